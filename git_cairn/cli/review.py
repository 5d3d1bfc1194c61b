"""`review`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import click

from git_cairn.cli import listing, terminal
from git_cairn.cli.drift import stale_lines
from git_cairn.cli.options import json_flag
from git_cairn.errors import DRIFT_FOUND
from git_cairn.handoffs import briefing
from git_cairn.review import comment, report
from git_cairn.review.report import Review
from git_cairn.store.modes import READ, needs
from git_cairn.text import one_line


@click.command()
@click.argument("revisions", metavar="RANGE")
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", "markdown", "json"], case_sensitive=False),
    default="text",
    help="markdown is a pull request's comment.",
)
@click.option(
    "--max-size",
    type=click.IntRange(comment.MIN_SIZE),
    default=comment.MAX_SIZE,
    metavar="N",
    help=f"The most bytes of Markdown; the default is {comment.MAX_SIZE}.",
)
@click.option("--exit-code", is_flag=True, help=f"Exit {DRIFT_FOUND} if it makes any memory stale.")
@json_flag
@click.pass_context
@needs(READ)
def review(
    ctx: click.Context, revisions: str, form: str, max_size: int, exit_code: bool, as_json: bool
) -> None:
    """Show what a change makes stale, and what it teaches.

    It compares as a pull request does, from the merge base, and shows only what the team can see.

    \b
    Examples:
      git cairn review origin/main
      git cairn review main..feature --format markdown
    """
    with terminal.opened() as store:
        found = report.build_review(store, revisions)
        if store.never_fetched and found.is_empty:
            terminal.warn(
                "this clone has never fetched memories; run `git cairn sync --fetch-only` first"
            )
    if as_json or form == "json":
        terminal.print_json(found.as_json())
    elif found.is_empty:
        terminal.hint(f"{one_line(revisions)} bears on no memory")
    elif form == "markdown":
        click.echo(comment.render_comment(found, max_size), nl=False)
    else:
        terminal.page(_lines(found))
    ctx.exit(DRIFT_FOUND if exit_code and found.stale else 0)


def _lines(found: Review) -> Iterator[str]:
    yield comment.render_headline(found).capitalize()
    yield from _section("Made stale", (line for one in found.stale for line in stale_lines(one)))
    yield from _section("Added", listing.entries_lines(found.added, whole=True))
    yield from _section("Revised", _revisions(found))
    yield from _section("Forgotten", _forgettings(found))
    related, more = (
        found.related[: comment.RELATED_SHOWN],
        len(found.related[comment.RELATED_SHOWN :]),
    )
    rest = [f"… and {more:,} more, which --json lists"] if more else []
    yield from _section("Still valid, about this code", [*listing.entries_lines(related), *rest])
    yield from _section("Handoff", _handoffs(found))
    yield from _section("Conversations", listing.entries_lines(found.sessions))


def _section(heading: str, lines: Iterable[str]) -> list[str]:
    body = list(lines)
    return ["", click.style(heading, bold=True), *body] if body else []


def _revisions(found: Review) -> Iterator[str]:
    for revision in found.revised:
        yield from listing.entry_lines(revision.entry, whole=True)
        yield "  it said:" if revision.reworded else "  in the same words"
        yield from listing.indented(revision.before.text, whole=False) if revision.reworded else ()


def _forgettings(found: Review) -> Iterator[str]:
    for one in found.forgotten:
        yield from listing.entry_lines(one.entry)
        yield f"  forgotten by {one_line(one.by.writer, 60)}{f': {one_line(one.why, 300)}' if one.why else ''}"


def _handoffs(found: Review) -> Iterator[str]:
    for handoff in found.handoffs:
        yield f"{briefing.format_heading(handoff)}; {handoff.status}"
        yield from listing.indented(handoff.text, whole=False)
