"""`doc`."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from typing import Any

import click

from git_cairn.cli import terminal
from git_cairn.cli.options import json_flag, redact_flag, view_flags
from git_cairn.docs.doc import Added, Doc
from git_cairn.docs.files import MAX_BYTES
from git_cairn.errors import Rejected
from git_cairn.memories import selection
from git_cairn.records.revision import SHARED
from git_cairn.store.modes import READ, needs
from git_cairn.store.store import Store
from git_cairn.text import one_line, pluralize, strip_controls

_TYPES = "brief, PRD, plan, primer, write-up or guide"
_MAX_NAMED = 10


@click.group()
def doc() -> None:
    """Make ADRs, docs, notes and web pages searchable by `recall`."""


@doc.command()
@click.argument("places", nargs=-1, required=True, metavar="PATH|URL|-...")
@click.option("--type", metavar="T", help=f"One of {_TYPES}.")
@click.option(
    "--title", metavar="T", help="For one page, text or outside file. The default is its own."
)
@click.option("--tag", "tags", multiple=True, metavar="T", help="A tag; may be repeated.")
@click.option(
    "--scope", metavar="S", help="The default is shared, but private for what git does not track."
)
@redact_flag
@json_flag
def add(
    places: tuple[str, ...], title: str | None, redact: bool, as_json: bool, **labels: Any
) -> None:
    """Add files, folders, a web page, or text from stdin.

    What git tracks is indexed where it is, as committed, for the whole team. Any other file or
    folder is mirrored into the private scope `mirrors`, unless --scope is given. Pages and text are
    stored. Adding again brings it up to date.

    \b
    git cairn doc add docs/adr
    git cairn doc add ~/notes/payments
    pbpaste | git cairn doc add - --type plan --title "Billing rewrite"
    """
    from git_cairn.docs import additions, mirror_sync, tracked_folders

    added = Added()
    with terminal.open_store() as store:
        for place in dict.fromkeys(places):
            if place == "-":
                added += additions.add_text(
                    store, terminal.read_stdin(MAX_BYTES), title=title, redact=redact, **labels
                )
            elif re.match(r"[A-Za-z][\w+.-]*://", place):
                added += additions.add_url(
                    store, place, public_only=False, title=title, redact=redact, **labels
                )
            elif (path := _inside(store, place)) and tracked_folders.holds_docs(store, path):
                store.warnings.extend(
                    ["a tracked doc has its own title, so --title was ignored"] if title else []
                )
                added += tracked_folders.track(store, [path], **labels)
            else:
                added += mirror_sync.mirror(store, place, title=title, redact=redact, **labels)
    _report(added, as_json)
    if private := {one.head.scope for one in added.docs if one.origin == "mirror"} - {SHARED}:
        terminal.hint(
            f"mirrored into the scope {', '.join(private)}, which is not shared; `doc refresh` updates it"
        )


@doc.command()
@json_flag
def refresh(as_json: bool) -> None:
    """Bring every mirrored file and folder up to date."""
    from git_cairn.docs import mirror_sync

    with terminal.open_store() as store:
        _report(mirror_sync.refresh(store), as_json)


@doc.command("list")
@click.option("--type", "types", multiple=True, metavar="T", help=f"Only of this type: {_TYPES}.")
@view_flags
@json_flag
@needs(READ)
def list_(types: tuple[str, ...], at: str | None, all_branches: bool, as_json: bool) -> None:
    """List the docs."""
    from git_cairn.docs import library

    with terminal.open_store() as store:
        docs = library.list_docs(store, selection.choose_view(store, at, all_branches), types=types)
    if as_json:
        return terminal.print_json([one.as_json() for one in docs])
    if not docs:
        terminal.hint("no docs; add some with `git cairn doc add PATH`")
    return terminal.page(map(_line, docs))


@doc.command()
@click.argument("typed", metavar="ID|PATH|URL")
@view_flags
@json_flag
@needs(READ)
def show(typed: str, at: str | None, all_branches: bool, as_json: bool) -> None:
    """Print a whole doc. The ID of any of its sections, as `recall` gives it, will do."""
    from git_cairn.docs import library

    with terminal.open_store() as store:
        found = library.find(store, selection.choose_view(store, at, all_branches), typed)
    if as_json:
        return terminal.print_json(found.as_json(whole=True))
    terminal.hint(click.unstyle(_line(found)))
    return terminal.page([strip_controls(found.text).rstrip("\n")])


@doc.command()
@click.argument("places", nargs=-1, required=True, metavar="ID|PATH|URL...")
@json_flag
def rm(places: tuple[str, ...], as_json: bool) -> None:
    """Take docs, or a folder that was added, out of the search. No file is touched."""
    from git_cairn.docs import library

    with terminal.open_store() as store:
        removed = [one for place in dict.fromkeys(places) for one in library.remove(store, place)]
    if as_json:
        terminal.print_json([one.as_json() for one in removed])
    else:
        terminal.say(
            f"removed {_line(removed[0]) if len(removed) == 1 else pluralize(len(removed), 'doc')}"
        )


def _inside(store: Store, place: str) -> str | None:
    with suppress(Rejected):
        return store.repo.path_from_root(os.path.realpath(place)) if store.in_repository else None
    return None


def _line(found: Doc) -> str:
    facts = [
        found.origin,
        one_line(found.source, 100),
        found.type != "doc" and one_line(found.type),
    ]
    facts += [found.head.scope != SHARED and found.head.scope, found.head.waiting and "waiting"]
    about = click.style(" · ".join(fact for fact in facts if fact), dim=True)
    alarm = click.style("  [superseded]", fg="red") if found.superseded else ""
    return f"{click.style(found.id, fg='yellow')}  {one_line(found.title, 80)}  {about}{alarm}"


def _report(added: Added, as_json: bool) -> None:
    for why in added.skipped[:_MAX_NAMED]:
        terminal.warn(f"skipped {one_line(why)}")
    if more := added.skipped[_MAX_NAMED:]:
        terminal.warn(f"skipped {len(more):,} more; --json names them")
    if as_json:
        terminal.print_json(added.as_json())
    elif len(added.docs) == 1 and not added.removed:
        terminal.say(
            f"{'added' if added.added else 'updated' if added.updated else 'unchanged'} {_line(added.docs[0])}"
        )
    else:
        counts = (
            f"{n:,} {what}"
            for what in ("added", "updated", "unchanged", "removed")
            if (n := getattr(added, what))
        )
        terminal.say(
            ": ".join(filter(None, [pluralize(len(added.docs), "doc"), ", ".join(counts)]))
        )
