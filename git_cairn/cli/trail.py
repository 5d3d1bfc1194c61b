"""`trail`."""

from __future__ import annotations

from collections.abc import Iterator

import click

from git_cairn.cli import listing, session_lines, terminal
from git_cairn.cli.options import COUNT, json_flag
from git_cairn.errors import NeedsRepository
from git_cairn.sessions.trail import Step, list_recent
from git_cairn.store.modes import READ, needs
from git_cairn.text import one_line


@click.command()
@click.option(
    "-n",
    "--limit",
    type=COUNT,
    default=10,
    metavar="N",
    help="The newest N (default 10).",
)
@json_flag
@needs(READ)
def trail(limit: int, as_json: bool) -> None:
    """Show the recent sessions on this line of history.

    Newest first, each with its summary, its commits and the memories that it wrote.
    `git cairn session list` shows those of every branch.
    """
    with terminal.open_store() as store:
        if not store.in_repository:
            raise NeedsRepository
        steps = list_recent(store, limit)
    if as_json:
        terminal.print_json([step.as_json() for step in steps])
    elif steps:
        terminal.page(line for step in steps for line in _format_step(step))
    else:
        terminal.hint(
            "no session on this line of history;"
            " `git cairn session import` takes in your agents' history"
        )


def _format_step(step: Step) -> Iterator[str]:
    session = step.session
    yield session_lines.format_heading(session)
    yield f"    {click.style(one_line(session.title, 100), bold=True)}"
    if session.summary and one_line(session.summary) != session.title:
        yield from listing.indent_text(session.summary, whole=False)
    for stamp in session.stamps:
        yield f"    commit {listing.format_id(stamp.id[:8])}  {one_line(stamp.subject, 90)}"
    for memory in step.memories:
        name = f"{one_line(memory.type)} {listing.format_id(memory.id)}"
        yield f"    {name}  {one_line(memory.text, 90)}"
