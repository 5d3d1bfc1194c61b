"""`review`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import chain

import click

from git_cairn.cli import commit_lines, listing, terminal
from git_cairn.cli.drift_report import format_stale
from git_cairn.cli.options import Number, json_flag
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
    type=Number(comment.MIN_SIZE),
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
    """Show what a change makes untrue, and what it teaches.

    It compares as a pull request does, from the merge base, and shows only what the team can see.

    \b
    Examples:
      git cairn review origin/main
      git cairn review main..feature --format markdown
    """
    with terminal.open_store() as store:
        result = report.build_review(store, revisions)
        if store.never_fetched and result.is_empty:
            terminal.warn(
                "this clone has never fetched memories; run `git cairn sync --fetch-only` first"
            )
    if as_json or form == "json":
        terminal.print_json(result.as_json())
    elif result.is_empty:
        terminal.hint(f"{one_line(revisions)} bears on no memory")
    elif form == "markdown":
        click.echo(comment.render_comment(result, max_size), nl=False)
    else:
        terminal.page(_format_review(result))
    if exit_code and result.stale:
        ctx.exit(DRIFT_FOUND)


def _format_review(result: Review) -> Iterator[str]:
    yield comment.render_headline(result).capitalize()
    for heading, items in (("Outdated", result.outdated), ("Doubtful", result.doubtful)):
        yield from _format_section(heading, chain.from_iterable(map(format_stale, items)))
    setbacks, stale_lines = result.warnings
    yield from _format_section(comment.SETBACKS, commit_lines.format_setbacks(setbacks))
    yield from _format_section(comment.STALE_LINES, commit_lines.format_stale_lines(stale_lines))
    yield from _format_section(comment.UNAPPROVED, listing.format_entries(result.unapproved))
    yield from _format_section("Added", listing.format_entries(result.added, whole=True))
    yield from _format_section("Revised", _format_revised(result))
    yield from _format_section("Forgotten", _format_forgotten(result))
    yield from _format_section(comment.HOLDING_HEADING, listing.format_entries(result.holding))
    yield from _format_section("Still valid, about this code", _format_related(result))
    yield from _format_section("Handoff", _format_handoffs(result))
    yield from _format_section("Conversations", listing.format_entries(result.sessions))


def _format_section(heading: str, lines: Iterable[str]) -> list[str]:
    content = list(lines)
    if not content:
        return []
    return ["", click.style(heading, bold=True), *content]


def _format_revised(result: Review) -> Iterator[str]:
    for revision in result.revised:
        yield from listing.format_entry(revision.entry, whole=True)
        if revision.reworded:
            yield "  it said:"
            yield from listing.indent_text(revision.before.text, whole=False)
        else:
            yield "  in the same words"


def _format_forgotten(result: Review) -> Iterator[str]:
    for forgetting in result.forgotten:
        yield from listing.format_entry(forgetting.entry)
        line = f"  forgotten by {one_line(forgetting.by.writer, 60)}"
        if forgetting.why:
            line += f": {one_line(forgetting.why, 300)}"
        yield line


def _format_related(result: Review) -> Iterator[str]:
    shown = result.related[: comment.RELATED_SHOWN]
    yield from listing.format_entries(shown)
    if len(shown) < len(result.related):
        yield f"… and {len(result.related) - len(shown):,} more, which --json lists"


def _format_handoffs(result: Review) -> Iterator[str]:
    for handoff in result.handoffs:
        yield f"{briefing.format_heading(handoff)}; {handoff.status}"
        yield from listing.indent_text(handoff.text, whole=False)
