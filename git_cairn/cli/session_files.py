"""`session import`, `session digest` and `session export`."""

from __future__ import annotations

from collections import Counter

import click

from git_cairn.cli import session_publish, terminal
from git_cairn.cli.options import json_flag
from git_cairn.cli.progress import show_progress
from git_cairn.sessions.imports.report import Report
from git_cairn.sessions.sources import AGENTS
from git_cairn.store.modes import READ, needs
from git_cairn.text import one_line, pluralize

_LISTED = 20
projects_flag = click.option(
    "--all-projects", is_flag=True, help="Those of the personal store too."
)


@click.command("import")
@click.argument("files", nargs=-1, metavar="[FILE...]")
@click.option(
    "--agent",
    type=click.Choice(AGENTS, case_sensitive=False),
    help="Only this agent's history, even if it is switched off; with a FILE, who wrote it.",
)
@click.option(
    "--since", metavar="WHEN", help="Only conversations that have been active since then."
)
@click.option(
    "--all",
    "again",
    is_flag=True,
    help="Read every conversation, even if its file has not changed.",
)
@click.option(
    "--all-projects", is_flag=True, help="Put other projects' conversations in the personal store."
)
@json_flag
@click.pass_context
def import_(
    ctx: click.Context,
    /,
    *,
    files: tuple[str, ...],
    agent: str | None,
    since: str | None,
    again: bool,
    all_projects: bool,
    as_json: bool,
) -> None:
    """Take in what is new in your agents' history.

    It finds this repository's conversations, in all its work trees, and retries those that a hook
    queued. A FILE, or a folder of them, is imported here wherever it was recorded. Secrets are
    redacted, and nothing is published.

    \b
      git cairn session import
      git cairn session import --since 2w --all-projects
      GRANOLA_API_KEY=… git cairn session import --agent granola
    """
    from git_cairn.sessions import sources
    from git_cairn.sessions.imports import importer

    if since and again:
        raise click.UsageError("give --since or --all, not both")
    wanted = importer.Wanted(agent, since, again, all_projects)
    with terminal.open_store() as store:
        with show_progress() as tell:
            report = (
                importer.import_paths(store, files, wanted, tell)
                if files
                else importer.import_discovered(store, wanted, tell)
            )
        if report.changed:
            from git_cairn.sessions import publication

            session_publish.offer(store, publication.prepare_automatic(store, report.changed))
    if as_json:
        terminal.print_json([one.as_json() for one in report.imported])
    else:
        _say(report)
    _warn(report)
    # A source that was only come across may fail; one that was asked for by name may not.
    if report.failures and (files or agent == sources.GRANOLA):
        ctx.exit(1)


def _say(report: Report) -> None:
    shown = [one for one in report.imported if not one.session.subagent] or report.imported
    for session, change in shown if len(shown) <= _LISTED else ():
        terminal.say(
            f"{change:9} {click.style(session.id, fg='yellow')}  {one_line(session.title, 70)}"
        )
    if len(shown) > _LISTED or len(shown) < len(report.imported):
        tally = Counter(
            (one.change, "subagent" if one.session.subagent else "session")
            for one in report.imported
        )
        terminal.say(
            ", ".join(
                f"{change} {pluralize(count, noun)}"
                for (change, noun), count in sorted(tally.items())
            )
        )
    if not (report.imported or report.failures):
        terminal.say("nothing new")


def _warn(report: Report) -> None:
    if report.skipped:
        terminal.warn(
            f"skipped {pluralize(report.skipped, 'line or record', 'lines or records')} that could not be read"
        )
    for failure in report.failures[:_LISTED]:
        terminal.hint(one_line(f"cairn: could not import {failure.source}: {failure.cause}"))
    if more := len(report.failures[_LISTED:]):
        terminal.hint(f"cairn: and {more:,} more")
    if report.purged:
        terminal.hint(f"left out {pluralize(len(report.purged), 'session')} that had been purged")


@click.command()
@click.argument("typed", metavar="WHEN")
@click.option(
    "--out",
    type=click.Path(file_okay=False),
    metavar="DIR",
    help="Write files here, and print their paths.",
)
@projects_flag
@json_flag
@needs(READ)
def digest(typed: str, out: str | None, all_projects: bool, as_json: bool) -> None:
    """Condense the sessions of one UTC day.

    With --out, each gives a Markdown file with frame markers, and a JSON Lines file of that day's
    frames with their hashes. It reads what has been imported, and exits 3 if nothing happened that
    day.

    \b
      git cairn session digest yesterday --out journal/
    """
    from git_cairn.sessions import export as session_export

    day = session_export.parse_day(typed)
    with terminal.open_store() as store:
        excerpts = session_export.list_excerpts_on(store, day, all_projects=all_projects)
    if out:
        written = session_export.write_day(excerpts, day, out)
        if as_json:
            terminal.print_json([one._asdict() for one in written])
        else:
            terminal.page(one_line(path) for one in written for path in one.files)
    elif as_json:
        terminal.print_json(
            [
                {
                    "id": one.session.id,
                    "title": one.session.title,
                    "frames": len(one.frames),
                    "text": text,
                }
                for one in excerpts
                for text in [session_export.condense(one, day)]
            ]
        )
    else:
        terminal.page(session_export.condense(one, day) for one in excerpts)


@click.command()
@click.argument("folder", type=click.Path(file_okay=False), metavar="DIR")
@projects_flag
@json_flag
@needs(READ)
def export(folder: str, all_projects: bool, as_json: bool) -> None:
    """Write each session as Markdown: front matter, digest, notes and frames."""
    from git_cairn.sessions import export as session_export

    with terminal.open_store() as store:
        written = list(session_export.write_all(store, folder, all_projects=all_projects))
    if as_json:
        terminal.print_json([one._asdict() for one in written])
    else:
        terminal.say(f"wrote {pluralize(len(written), 'session')} to {one_line(folder)}")
