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
from git_cairn.text import one_line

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

    Each comes with a short diff and the commit that changed it. Reformatting, comments and moves do
    not count. With RANGE, only those that it made stale; a lone BASE means from its merge base with
    HEAD.

    \b
    Examples:
      git cairn drift
      git cairn drift origin/main --exit-code
    """
    if sum((revisions is not None, staged, at is not None)) > 1:
        raise WrongUsage("give only one of RANGE, --staged and --at")
    with terminal.open_store() as store:
        report = stale.build_report(
            store, revisions, staged=staged, at=at, paths=paths, include_fresh=include_fresh
        )
    stale_count = sum(item.entry.stale for item in report)
    if as_json:
        terminal.print_json([item.as_json() for item in report])
    else:
        terminal.page(_format_report(report))
        cause = "the staged change" if staged else revisions
        # With every anchored memory listed, some were stale before.
        if include_fresh:
            cause = None
        terminal.hint(_summarize_report(stale_count, cause))
    if exit_code and stale_count:
        ctx.exit(DRIFT_FOUND)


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

    It is anchored again, wherever its code has moved. Confirming what an agent wrote also makes you
    its writer, which is what cairn.inject.requireConfirm waits for.

    \b
    Examples:
      git cairn confirm 9f3c
      git cairn confirm 9f3c --on src/gateway.py::Gateway.renew
    """
    import git_cairn.memories.confirm

    with terminal.open_store() as store:
        results = git_cairn.memories.confirm.confirm(store, memory_ids, on or None)
    if as_json:
        terminal.print_json([{**item.entry.as_json(), "added": item.added} for item in results])
        return
    for written in results:
        name = listing.format_id(written.entry.id)
        anchors = ", ".join(map(listing.format_anchor, written.entry.anchors))
        if not written.added:
            terminal.say(f"unchanged {name}: it needs no confirming")
        elif anchors:
            terminal.say(f"confirmed {name} on {anchors}")
        else:
            terminal.say(f"confirmed {name}")


def _format_report(report: list[Stale]) -> Iterator[str]:
    for position, item in enumerate(report):
        if position:
            yield ""
        yield from format_stale(item)


def _summarize_report(stale_count: int, cause: str | None) -> str:
    number = listing.count_memories(stale_count) if stale_count else "no memory"
    if cause:
        return f"{one_line(cause)} makes {number} stale"
    verb = "are" if stale_count > 1 else "is"
    return f"{number} {verb} stale"


def format_stale(item: Stale) -> Iterator[str]:
    """Yield a stale memory, what changed in its code, and the commands that settle it."""
    entry = item.entry
    if not item.changes:
        yield from listing.format_entry(entry)
        return
    yield listing.format_heading(entry)
    yield from listing.indent_text(entry.text, whole=False)
    for change in item.changes:
        yield from _format_change(change)
    commands = {
        "still true:": f"confirm {entry.id}",
        "outdated:": f"revise {entry.id} TEXT",
        "obsolete:": f"forget {entry.id}",
    }
    if all(anchor.state == "gone" for anchor in entry.anchors):
        commands["still true:"] += " --on ANCHOR"
    for meaning, command in commands.items():
        yield click.style(f"  {meaning:11} git cairn {command}", dim=True)


def _format_change(change: Change) -> Iterator[str]:
    yield f"  {_describe_change(change)}{_describe_cause(change)}"
    for line in change.diff:
        yield click.style(f"    {line}".rstrip(), fg=_COLOURS.get(line[0]))
    if change.note:
        yield click.style(f"    ({change.note})", dim=True)


def _describe_change(change: Change) -> str:
    anchor = change.anchor
    name = click.style(one_line(anchor.spec), bold=True)
    if (change.was.path, change.was.symbol) != (anchor.path, anchor.symbol):
        name += f" (was {one_line(change.was.spec)})"
    verb = "went" if anchor.state == "gone" else "changed"
    return f"{name} {verb}"


def _describe_cause(change: Change) -> str:
    commit = change.commit
    if commit:
        author_name = one_line(commit.author.partition(" <")[0], 60)
        byline = f"{author_name}, {when.format_age(commit.time)}"
        return f" in {listing.format_id(commit.id[:8])} {one_line(commit.subject, 72)} ({byline})"
    return ", not yet committed" if change.uncommitted else ""
