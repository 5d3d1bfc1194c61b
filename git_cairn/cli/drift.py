"""`drift` and `confirm`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from git_cairn.cli import drift_report, listing, terminal
from git_cairn.cli.options import json_flag, verdict_option
from git_cairn.code.drift import stale
from git_cairn.errors import DRIFT_FOUND, WrongUsage
from git_cairn.store.modes import READ, WRITE, needs

if TYPE_CHECKING:
    pass


@click.command()
@click.argument("revisions", required=False, metavar="[RANGE]")
@click.option("--staged", is_flag=True, help="Only those that the staged change affects.")
@click.option("--at", metavar="REV", help="As things stood at this revision.")
@click.option(
    "--path",
    "paths",
    multiple=True,
    metavar="P",
    help="Only those anchored to this file or folder.",
)
@click.option(
    "--docs", is_flag=True, help="Lines of instruction files and docs that name code which is gone."
)
@click.option("--include-fresh", is_flag=True, help="Every anchored memory, stale or not.")
@verdict_option
@click.option("--review", is_flag=True, help="Settle the outdated and doubtful, a key for each.")
@click.option(
    "--exit-code",
    is_flag=True,
    help=f"Exit {DRIFT_FOUND} if any is stale or, with --verdict, if any is listed.",
)
@json_flag
@click.pass_context
@needs(READ, review=WRITE)
def drift(
    ctx: click.Context,
    *,
    revisions: str | None,
    staged: bool,
    at: str | None,
    paths: tuple[str, ...],
    docs: bool,
    include_fresh: bool,
    verdicts: tuple[str, ...],
    review: bool,
    exit_code: bool,
    as_json: bool,
) -> None:
    """Show the memories whose code has changed, and whether each is still true.

    A memory is outdated if something that it states is gone or different, and doubtful if the code
    that it speaks of has changed. Those come first, each with the reason, a short diff and the
    commit. One that holds gets a line. With RANGE, only those that it affected; a lone BASE means
    from its merge base with HEAD.

    \b
    Examples:
      git cairn drift
      git cairn drift --review
      git cairn drift --docs
      git cairn drift origin/main --verdict outdated --exit-code
    """
    if sum((revisions is not None, staged, at is not None)) > 1:
        raise WrongUsage("give only one of RANGE, --staged and --at")
    if docs and (review or verdicts or include_fresh):
        raise WrongUsage(
            "--docs lists lines, so it takes no --review, --verdict or --include-fresh"
        )
    if docs:
        has_stale_lines = _report_stale_lines(revisions, staged, at, paths, as_json)
        ctx.exit(DRIFT_FOUND if exit_code and has_stale_lines else 0)
    if review and (as_json or at is not None):
        raise WrongUsage("--review settles memories in the work tree; leave out --json and --at")
    is_brief = not (as_json or include_fresh or verdicts)
    with terminal.open_store() as store:
        report = stale.build_report(
            store,
            revisions,
            staged=staged,
            at=at,
            paths=paths,
            include_fresh=include_fresh,
            wanted_verdicts=verdicts,
            is_brief=is_brief,
        )
    if review:
        from git_cairn.cli.drift_review import review_memories

        review_memories([item for item in report if verdicts or item.entry.alarming])
        return
    if as_json:
        terminal.print_json([item.as_json() for item in report])
    else:
        terminal.page(drift_report.format_report(report, is_brief=is_brief))
        cause = "the staged change" if staged else revisions
        # With every anchored memory listed, some were stale before.
        if include_fresh:
            cause = None
        terminal.hint(drift_report.summarize_report(report, cause, verdicts))
    if exit_code and any(verdicts or item.entry.stale for item in report):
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

    It is anchored again, wherever its code has moved. It keeps its author, and gives way to a
    revision or a forgetting that somebody made in the meantime. A person's confirmation is what
    cairn.inject.requireConfirm waits for.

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


def _report_stale_lines(
    revisions: str | None, staged: bool, at: str | None, paths: tuple[str, ...], as_json: bool
) -> bool:
    """Print the stale lines of docs, and return whether there are any."""
    from git_cairn.cli import commit_lines
    from git_cairn.docs.stale.report import build_report

    with terminal.open_store() as store:
        lines = build_report(store, revisions, staged=staged, at=at, paths=paths)
    if as_json:
        terminal.print_json([line.as_json() for line in lines])
    elif lines:
        terminal.page(commit_lines.format_stale_lines(lines))
    else:
        terminal.hint("no line of the instruction files or docs names code that is gone")
    return bool(lines)
