"""`session import`, `session digest` and `session export`."""

from __future__ import annotations

from collections import Counter

import click

from git_cairn.cli import terminal
from git_cairn.cli.listing import format_id
from git_cairn.cli.options import json_flag
from git_cairn.cli.progress import show_progress
from git_cairn.sessions.imports.report import Report
from git_cairn.sessions.sources import AGENTS
from git_cairn.store.modes import READ, needs
from git_cairn.text import one_line, pluralize

_MAX_LISTED = 20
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
            if files:
                report = importer.import_paths(store, files, wanted, tell)
            else:
                report = importer.import_discovered(store, wanted, tell)
        if report.changed:
            from git_cairn.sync.session_sharing import publish_changed

            publish_changed(store, report.changed)
    if as_json:
        terminal.print_json([item.as_json() for item in report.imported])
    else:
        _print_imported(report)
    _warn_of_trouble(report)
    # A source that was only come across may fail; one that was asked for by name may not.
    if report.failures and (files or agent == sources.GRANOLA):
        ctx.exit(1)


def _print_imported(report: Report) -> None:
    """Name each session if they are few, and count them if any is left unnamed."""
    named = [item for item in report.imported if not item.session.subagent] or report.imported
    if len(named) > _MAX_LISTED:
        named = []
    for session, change in named:
        terminal.say(f"{change:9} {format_id(session.id)}  {one_line(session.title, 70)}")
    if len(named) < len(report.imported):
        terminal.say(_count_imported(report))
    if not (report.imported or report.failures):
        terminal.say("nothing new")


def _count_imported(report: Report) -> str:
    counts: Counter[tuple[str, str]] = Counter()
    for session, change in report.imported:
        noun = "subagent" if session.subagent else "session"
        counts[change, noun] += 1
    return ", ".join(
        f"{change} {pluralize(count, noun)}" for (change, noun), count in sorted(counts.items())
    )


def _warn_of_trouble(report: Report) -> None:
    if report.skipped:
        skipped = pluralize(report.skipped, "line or record", "lines or records")
        terminal.warn(f"skipped {skipped} that could not be read")
    for failure in report.failures[:_MAX_LISTED]:
        terminal.hint(one_line(f"cairn: could not import {failure.source}: {failure.cause}"))
    if len(report.failures) > _MAX_LISTED:
        terminal.hint(f"cairn: and {len(report.failures) - _MAX_LISTED:,} more")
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
    from git_cairn.sessions.export import condense, list_excerpts_on, parse_day, write_day

    day = parse_day(typed)
    with terminal.open_store() as store:
        excerpts = list_excerpts_on(store, day, all_projects=all_projects)
    if out:
        written = write_day(excerpts, day, out)
        if as_json:
            terminal.print_json([item._asdict() for item in written])
        else:
            terminal.page(one_line(path) for item in written for path in item.files)
    elif as_json:
        digests = [
            {
                "id": excerpt.session.id,
                "title": excerpt.session.title,
                "frames": len(excerpt.frames),
                "text": condense(excerpt, day),
            }
            for excerpt in excerpts
        ]
        terminal.print_json(digests)
    else:
        terminal.page(condense(excerpt, day) for excerpt in excerpts)


@click.command()
@click.argument("folder", type=click.Path(file_okay=False), metavar="DIR")
@projects_flag
@json_flag
@needs(READ)
def export(folder: str, all_projects: bool, as_json: bool) -> None:
    """Write each session as Markdown: front matter, digest, notes and frames."""
    from git_cairn.sessions.export import write_all

    with terminal.open_store() as store:
        written = list(write_all(store, folder, all_projects=all_projects))
    if as_json:
        terminal.print_json([item._asdict() for item in written])
    else:
        terminal.say(f"wrote {pluralize(len(written), 'session')} to {one_line(folder)}")
