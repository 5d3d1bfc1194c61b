"""`why`."""

from __future__ import annotations

from collections.abc import Iterator

import click

from git_cairn import when
from git_cairn.cli import listing, terminal
from git_cairn.cli.options import json_flag
from git_cairn.recall import why as asking
from git_cairn.store.modes import READ, needs
from git_cairn.text import one_line


@click.command()
@click.argument("place", metavar="PATH[:LINE|::SYMBOL]")
@click.option(
    "-n",
    "--limit",
    type=click.IntRange(1, 10_000),
    default=asking.DEFAULT_LIMIT,
    metavar="N",
    help=f"At most N of each kind. The default is {asking.DEFAULT_LIMIT}.",
)
@json_flag
@needs(READ)
def why(place: str, limit: int, as_json: bool) -> None:
    """Explain why some code is as it is.

    It shows the memories anchored there, then the memories and sessions of the commits that last touched it, even
    if those were squashed, then the commits' own messages.

    \b
    Examples:
      git cairn why src/gateway.py:52
      git cairn why src/gateway.py::Gateway.refresh
    """
    with terminal.opened() as store:
        found = asking.explain_code(store, place, limit)
    if as_json:
        terminal.print_json(found.as_json())
        return
    sections = {
        "Anchored here": list(listing.entries_lines(found.anchored, whole=True)),
        "Remembered with its commits": list(listing.entries_lines(found.from_commits)),
        "Sessions that made its commits": list(_session_lines(found)),
        "Commits that last touched it": list(_commit_lines(found)),
    }
    blocks = [
        ["", click.style(title, bold=True), *lines] for title, lines in sections.items() if lines
    ]
    terminal.page([line for block in blocks for line in block][1:])
    if found.sessions:
        terminal.hint(f"to read one: git cairn session show {one_line(found.sessions[0].id)}")
    if found.uncommitted:
        terminal.hint(f"{one_line(found.place.spec)} has changes that are not committed yet")
    if found.more:
        terminal.hint(f"{found.more:,} more left out; raise -n to see them")


def _session_lines(found: asking.Why) -> Iterator[str]:
    for entry in found.sessions:
        yield f"{click.style(one_line(entry.id), fg='yellow')}  {click.style(when.format_age(entry.updated), dim=True)}"
        yield from listing.indented(
            f"{entry.body['title']}\n{entry.body.get('summary', '')}", whole=False
        )


def _commit_lines(found: asking.Why) -> Iterator[str]:
    for commit in found.commits:
        about = f"{when.format_age(commit.time)} · {one_line(commit.author.partition(' <')[0], 60)}"
        yield f"{click.style(commit.id[:8], fg='yellow')}  {click.style(about, dim=True)}"
        yield from listing.indented(commit.subject)
        if commit.body:
            yield from listing.indented(commit.body, whole=commit is found.commits[0])
