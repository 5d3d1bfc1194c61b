"""`session publish`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from git_cairn.cli import session_lines, terminal
from git_cairn.cli.listing import format_id
from git_cairn.cli.options import json_flag
from git_cairn.sessions import lookup
from git_cairn.store.modes import READ, WRITE, needs
from git_cairn.text import one_line, pluralize

if TYPE_CHECKING:
    from git_cairn.sessions.publication import Publication


@click.command()
@click.argument("names", nargs=-1, required=True, metavar="SESSION...")
@click.option(
    "--full",
    is_flag=True,
    help="Its frames too: every prompt, answer and tool output, as redacted.",
)
@click.option("--dry-run", is_flag=True, help="Only show what would leave.")
@click.option("--yes", is_flag=True, help="On a terminal, do not ask.")
@json_flag
@needs(WRITE, dry_run=READ)
def publish(names: tuple[str, ...], full: bool, dry_run: bool, yes: bool, as_json: bool) -> None:
    """Share a session's digest with the team.

    It shows what will leave, then moves the digest to refs/cairn/sessions and onto its commits'
    notes. The next sync or push sends it: to cairn.session.remote if that is set, and then to no
    other. Notes on it stay here.
    """
    from git_cairn.sessions import publication
    from git_cairn.sync import transcripts

    with terminal.open_store() as store:
        remote = one_line(store.settings.text("session.remote") or store.repo.settings.remote)
        sessions = {session.id: session for session in (lookup.find(store, name) for name in names)}
        prepared = [publication.prepare(store, session, full=full) for session in sessions.values()]
        records = [record for item in prepared for record in item.records]
        if not as_json:
            for item in prepared:
                terminal.say("\n".join(_format_publication(item)))
        if records and not dry_run:
            if terminal.can_ask():
                terminal.confirm(f"Publish to {remote}?", yes)
            transcripts.offer(store, records)
    count = pluralize(sum(bool(item.records) for item in prepared), "session")
    if as_json:
        terminal.print_json([{**item.as_json(), "remote": remote} for item in prepared])
    elif records and dry_run:
        terminal.say(f"would publish {count} to {remote}")
    elif records:
        terminal.say(f"published {count}; `git cairn sync` or the next push sends this to {remote}")


def _format_publication(publication: Publication) -> Iterator[str]:
    name = format_id(publication.session.id)
    if not publication.records:
        yield f"{name} is published already"
        return
    frames = "no frames"
    if publication.frames:
        frames = f"all {pluralize(publication.frames, 'frame')} that `session show` prints"
    yield f"{name}: this will leave, with its branch, times and commits, and {frames}"
    yield from session_lines.format_digest(publication.text)
    yield ""
