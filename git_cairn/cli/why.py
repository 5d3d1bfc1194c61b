"""`why`."""

from __future__ import annotations

from collections.abc import Iterator

import click

from git_cairn import when
from git_cairn.cli import commit_lines, listing, terminal
from git_cairn.cli.options import json_flag
from git_cairn.recall.why import DEFAULT_LIMIT, Why, explain_code
from git_cairn.records.session import SessionRevision
from git_cairn.store.modes import READ, needs
from git_cairn.text import one_line


@click.command()
@click.argument("place", metavar="PATH[:LINE|::SYMBOL]|SYMBOL")
@click.option(
    "-n",
    "--limit",
    type=click.IntRange(1, 10_000),
    default=DEFAULT_LIMIT,
    metavar="N",
    help=f"At most N of each kind. The default is {DEFAULT_LIMIT}.",
)
@json_flag
@needs(READ)
def why(place: str, limit: int, as_json: bool) -> None:
    """Explain why some code is as it is.

    It shows the memories anchored there, then the memories and sessions of the commits that last
    touched it, even if those were squashed, then dead ends and older commits that explain it, then
    the latest commits' own messages.

    \b
    Examples:
      git cairn why src/gateway.py:52
      git cairn why src/gateway.py::Gateway.refresh
      git cairn why Gateway.refresh
    """
    with terminal.open_store() as store:
        explanation = explain_code(store, place, limit)
    if as_json:
        terminal.print_json(explanation.as_json())
        return
    terminal.page(_format_explanation(explanation))
    if explanation.sessions:
        session_id = one_line(explanation.sessions[0].id)
        terminal.hint(f"to read one: git cairn session show {session_id}")
    if explanation.uncommitted:
        terminal.hint(f"{one_line(explanation.place.spec)} has changes that are not committed yet")
    if explanation.more:
        terminal.hint(f"{explanation.more:,} more left out; raise -n to see them")


def _format_explanation(explanation: Why) -> list[str]:
    sections = {
        "Anchored here": list(listing.format_entries(explanation.anchored, whole=True)),
        "Remembered with its commits": list(listing.format_entries(explanation.from_commits)),
        "Sessions that made its commits": list(_format_sessions(explanation)),
        "From its history": list(commit_lines.format_hits(explanation.further_history)),
        "Commits that last touched it": list(_format_commits(explanation)),
    }
    lines = []
    for title, content in sections.items():
        if content:
            lines += ["", click.style(title, bold=True), *content]
    return lines[1:]


def _format_sessions(explanation: Why) -> Iterator[str]:
    for entry in explanation.sessions:
        session = entry.row.record_as(SessionRevision)
        age = click.style(when.format_age(entry.updated), dim=True)
        yield f"{listing.format_id(one_line(entry.id))}  {age}"
        yield from listing.indent_text(f"{session.title}\n{session.summary}", whole=False)


def _format_commits(explanation: Why) -> Iterator[str]:
    for position, commit in enumerate(explanation.commits):
        author_name = one_line(commit.author.partition(" <")[0], 60)
        byline = click.style(f"{when.format_age(commit.time)} · {author_name}", dim=True)
        yield f"{listing.format_id(commit.id[:8])}  {byline}"
        yield from listing.indent_text(commit.subject)
        if commit.body:
            yield from listing.indent_text(commit.body, whole=position == 0)
