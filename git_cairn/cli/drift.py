"""`drift` and `confirm`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from git_cairn import when
from git_cairn.cli import listing, terminal
from git_cairn.cli.options import json_flag
from git_cairn.code.drift import stale
from git_cairn.errors import DRIFT_FOUND, WrongUsage
from git_cairn.store.modes import READ, needs
from git_cairn.text import one_line, pluralize

if TYPE_CHECKING:
    from git_cairn.code.drift.explanation import Change, Stale

_COLOURS = {"-": "red", "+": "green", "~": "yellow"}


@click.command()
@click.argument("revisions", required=False, metavar="[RANGE]")
@click.option("--staged", is_flag=True, help="Only those that the staged change makes stale.")
@click.option("--at", metavar="REV", help="As things stood at this revision.")
@click.option(
    "--path",
    "paths",
    multiple=True,
    metavar="P",
    help="Only those anchored to this file or folder.",
)
@click.option("--include-fresh", is_flag=True, help="Every anchored memory, stale or not.")
@click.option("--exit-code", is_flag=True, help=f"Exit {DRIFT_FOUND} if any is stale.")
@json_flag
@click.pass_context
@needs(READ)
def drift(
    ctx: click.Context,
    *,
    revisions: str | None,
    staged: bool,
    at: str | None,
    paths: tuple[str, ...],
    include_fresh: bool,
    exit_code: bool,
    as_json: bool,
) -> None:
    """Show the memories whose code has changed or gone.

    Each comes with a short diff and the commit that changed it. Reformatting, comments and moves do not count.
    With RANGE, only those that it made stale; a lone BASE means from its merge base with HEAD.

    \b
    Examples:
      git cairn drift
      git cairn drift origin/main --exit-code
    """
    if sum((revisions is not None, staged, at is not None)) > 1:
        raise WrongUsage("give only one of RANGE, --staged and --at")
    with terminal.opened() as store:
        found = stale.build_report(
            store, revisions, staged=staged, at=at, paths=paths, include_fresh=include_fresh
        )
    total = sum(one.entry.stale for one in found)
    if as_json:
        terminal.print_json([one.as_json() for one in found])
    else:
        terminal.page(
            line
            for place, one in enumerate(found)
            for line in [*[""] * (place > 0), *stale_lines(one)]
        )
        cause = (
            "the staged change makes "
            if staged
            else f"{one_line(revisions)} makes "
            if revisions
            else ""
        )
        # With every anchored memory listed, some were stale before.
        cause = "" if include_fresh else cause
        number = pluralize(total, "memory", "memories") if total else "no memory"
        terminal.hint(
            f"{cause}{number} stale" if cause else f"{number} {'are' if total > 1 else 'is'} stale"
        )
    ctx.exit(DRIFT_FOUND if exit_code and total else 0)


@click.command()
@click.argument("memory_ids", nargs=-1, required=True, metavar="ID...")
@click.option(
    "--on",
    multiple=True,
    metavar="ANCHOR",
    help="Anchor it here instead; may be repeated. '' means none.",
)
@json_flag
def confirm(memory_ids: tuple[str, ...], on: tuple[str, ...], as_json: bool) -> None:
    """Say that a memory is still true of the code as it is now.

    It is anchored again, wherever its code has moved. Confirming what an agent wrote also makes you its writer,
    which is what cairn.inject.requireConfirm waits for.

    \b
    Examples:
      git cairn confirm 9f3c
      git cairn confirm 9f3c --on src/gateway.py::Gateway.renew
    """
    from git_cairn.memories import confirm as confirming

    with terminal.opened() as store:
        written = confirming.confirm(store, memory_ids, on or None)
    if as_json:
        terminal.print_json([{**one.entry.as_json(), "added": one.added} for one in written])
        return
    for entry, added, *_ in written:
        places = f" on {', '.join(map(listing.place, entry.anchors))}" if entry.anchors else ""
        name = click.style(entry.id, fg="yellow")
        terminal.say(
            f"confirmed {name}{places}" if added else f"unchanged {name}: it needs no confirming"
        )


def stale_lines(found: Stale) -> Iterator[str]:
    entry = found.entry
    if not found.changes:
        yield from listing.entry_lines(entry)
        return
    yield listing.heading(entry)
    yield from listing.indented(entry.text, whole=False)
    for change in found.changes:
        yield from _change_lines(change)
    gone = " --on ANCHOR" if all(anchor.state == "gone" for anchor in entry.anchors) else ""
    choices = (f"confirm {entry.id}{gone}", f"revise {entry.id} TEXT", f"forget {entry.id}")
    for meaning, choice in zip(("still true:", "outdated:", "obsolete:"), choices, strict=True):
        yield click.style(f"  {meaning:11} git cairn {choice}", dim=True)


def _change_lines(change: Change) -> Iterator[str]:
    now, was, commit = change.anchor, change.was, change.commit
    origin = (
        f" (was {one_line(was.spec)})" if (was.path, was.symbol) != (now.path, now.symbol) else ""
    )
    what = f"  {click.style(one_line(now.spec), bold=True)}{origin} {'went' if now.state == 'gone' else 'changed'}"
    if commit:
        about = f"{one_line(commit.author.partition(' <')[0], 60)}, {when.format_age(commit.time)}"
        yield f"{what} in {click.style(commit.id[:8], fg='yellow')} {one_line(commit.subject, 72)} ({about})"
    else:
        yield f"{what}, not yet committed" if change.uncommitted else what
    yield from (click.style(f"    {row}".rstrip(), fg=_COLOURS.get(row[0])) for row in change.diff)
    if change.note:
        yield click.style(f"    ({change.note})", dim=True)
