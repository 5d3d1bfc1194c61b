"""`doc`."""

from __future__ import annotations

import os
import re
from typing import Any

import click

from git_cairn.cli import terminal
from git_cairn.cli.listing import format_id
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
    added = Added()
    with terminal.open_store() as store:
        for place in dict.fromkeys(places):
            added += _add_place(store, place, title, redact, labels)
    _report_additions(added, as_json)
    scopes = {item.head.scope for item in added.docs if item.origin == "mirror"} - {SHARED}
    if scopes:
        terminal.hint(
            f"mirrored into the scope {', '.join(scopes)}, which is not shared;"
            " `doc refresh` updates it"
        )


def _add_place(
    store: Store, place: str, title: str | None, redact: bool, labels: dict[str, Any]
) -> Added:
    from git_cairn.docs import additions, mirror_sync, tracked_folders

    if place == "-":
        text = terminal.read_stdin(MAX_BYTES)
        return additions.add_text(store, text, title=title, redact=redact, **labels)
    if re.match(r"[A-Za-z][\w+.-]*://", place):
        return additions.add_url(
            store, place, public_only=False, title=title, redact=redact, **labels
        )
    path = _find_path_from_root(store, place)
    if not (path and tracked_folders.holds_docs(store, path)):
        return mirror_sync.mirror(store, place, title=title, redact=redact, **labels)
    if title:
        store.warnings.append("a tracked doc has its own title, so --title was ignored")
    return tracked_folders.track(store, [path], **labels)


@doc.command()
@click.argument("typed", metavar="ID")
@click.argument("file", metavar="FILE|-")
@click.option("--title", metavar="T", help="The default is the new text's, or one given before.")
@click.option("--type", metavar="T", help=f"One of {_TYPES}.")
@click.option(
    "--tag", "tags", multiple=True, metavar="T", help="Replace its tags; may be repeated."
)
@redact_flag
@json_flag
def revise(
    typed: str,
    file: str,
    title: str | None,
    type: str | None,
    tags: tuple[str, ...],
    redact: bool,
    as_json: bool,
) -> None:
    """Replace the text of a doc that was pasted or saved from the web.

    It keeps its ID, and its earlier versions stay in its history. A tracked or mirrored doc is a
    file, so edit that instead.

    \b
    git cairn doc show 9f3c > plan.md
    git cairn doc revise 9f3c plan.md
    """
    from git_cairn.docs import mirror_sync, revisions

    if file == "-":
        text = terminal.read_stdin(MAX_BYTES)
    else:
        text = mirror_sync.read_page(file).text
    edit = revisions.Edit(text, title, type, tags or None, redact)
    with terminal.open_store() as store:
        _report_additions(revisions.revise(store, typed, edit), as_json)


@doc.command()
@json_flag
def refresh(as_json: bool) -> None:
    """Bring every mirrored file and folder up to date."""
    from git_cairn.docs import mirror_sync

    with terminal.open_store() as store:
        _report_additions(mirror_sync.refresh(store), as_json)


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
        terminal.print_json([item.as_json() for item in docs])
    elif docs:
        terminal.page(map(_format_doc, docs))
    else:
        terminal.hint("no docs; add some with `git cairn doc add PATH`")


@doc.command()
@click.argument("typed", metavar="ID|PATH|URL")
@view_flags
@json_flag
@needs(READ)
def show(typed: str, at: str | None, all_branches: bool, as_json: bool) -> None:
    """Print a whole doc. The ID of any of its sections, as `recall` gives it, will do."""
    from git_cairn.docs import library

    with terminal.open_store() as store:
        chosen = library.find(store, selection.choose_view(store, at, all_branches), typed)
    if as_json:
        terminal.print_json(chosen.as_json(whole=True))
    else:
        terminal.hint(click.unstyle(_format_doc(chosen)))
        terminal.page([strip_controls(chosen.text).rstrip("\n")])


@doc.command()
@click.argument("places", nargs=-1, required=True, metavar="ID|PATH|URL...")
@json_flag
def rm(places: tuple[str, ...], as_json: bool) -> None:
    """Take docs, or a folder that was added, out of the search. No file is touched."""
    from git_cairn.docs import library

    removed: list[Doc] = []
    with terminal.open_store() as store:
        for place in dict.fromkeys(places):
            removed += library.remove(store, place)
    if as_json:
        terminal.print_json([item.as_json() for item in removed])
    elif len(removed) == 1:
        terminal.say(f"removed {_format_doc(removed[0])}")
    else:
        terminal.say(f"removed {pluralize(len(removed), 'doc')}")


def _find_path_from_root(store: Store, place: str) -> str | None:
    """Return the path from the root, or None for a place outside the repository."""
    if not store.in_repository:
        return None
    try:
        return store.repo.path_from_root(os.path.realpath(place))
    except Rejected:
        return None


def _format_doc(item: Doc) -> str:
    facts = [item.origin, one_line(item.source, 100)]
    if item.type != "doc":
        facts.append(one_line(item.type))
    if item.head.scope != SHARED:
        facts.append(item.head.scope)
    if item.head.waiting:
        facts.append("waiting")
    details = click.style(" · ".join(filter(None, facts)), dim=True)
    line = f"{format_id(item.id)}  {one_line(item.title, 80)}  {details}"
    if item.superseded:
        line += click.style("  [superseded]", fg="red")
    return line


def _report_additions(added: Added, as_json: bool) -> None:
    for reason in added.skipped[:_MAX_NAMED]:
        terminal.warn(f"skipped {one_line(reason)}")
    if len(added.skipped) > _MAX_NAMED:
        terminal.warn(f"skipped {len(added.skipped) - _MAX_NAMED:,} more; --json names them")
    if as_json:
        terminal.print_json(added.as_json())
        return
    counts = {
        "added": added.added,
        "updated": added.updated,
        "unchanged": added.unchanged,
        "removed": added.removed,
    }
    verbs = [verb for verb, count in counts.items() if count]
    total = pluralize(len(added.docs), "doc")
    if len(added.docs) == 1 and not added.removed:
        terminal.say(f"{verbs[0]} {_format_doc(added.docs[0])}")
    elif verbs:
        terminal.say(f"{total}: " + ", ".join(f"{counts[verb]:,} {verb}" for verb in verbs))
    else:
        terminal.say(total)
