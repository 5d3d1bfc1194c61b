"""`import` and `export`."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import click

from git_cairn.agents import hosts
from git_cairn.cli import terminal
from git_cairn.cli.options import filter_flags, json_flag, redact_flag, view_flags
from git_cairn.cli.progress import show_progress
from git_cairn.errors import WrongUsage
from git_cairn.memories import selection
from git_cairn.store.modes import READ, needs
from git_cairn.text import pluralize

_AGENT_NOTES = [f"{name}-memory" for name in hosts.list_hosts_with("notes")]
SOURCES = ("jsonl", "beads", "fornix", *_AGENT_NOTES, "cairn-handoff", "cairn-mcp", "notes")


@click.command("import")
@click.argument("path", required=False, metavar="FILE|DIR|-")
@click.option(
    "--from",
    "source",
    type=click.Choice(SOURCES, case_sensitive=False),
    default="jsonl",
    help="What wrote it.",
)
@click.option("--commit", metavar="REV", help="The commit that they all belong to.")
@redact_flag
@click.option("--dry-run", is_flag=True, help="Check and count, but write nothing.")
@json_flag
def import_(
    path: str | None, source: str, commit: str | None, redact: bool, dry_run: bool, as_json: bool
) -> None:
    """Bring in memories from a file or another tool.

    JSON Lines have `text`, and perhaps `id`, `ts`, `type`, `tags`, `source` and `on`. It is all or
    nothing, and a second run adds nothing. With `--from notes`, name the notes ref; the default is
    the one that `git notes` uses. A beads `issues.jsonl` comes in as tasks.
    """
    from git_cairn.memories.importers import batch, cairn_mcp, jsonl

    if path is None and source in ("jsonl", "cairn-handoff", "cairn-mcp"):
        raise WrongUsage("name what to import, or - for stdin")
    with terminal.open_store() as store, show_progress() as report:
        if source == "cairn-handoff":
            from git_cairn.handoffs.importer import import_store

            done = batch.Imported(*import_store(store, path or ".", redact=redact, dry_run=dry_run))
        else:
            if path == "-" and source in ("jsonl", "beads", "cairn-mcp"):
                text = terminal.read_stdin()
                jsonl.refuse_markdown(text, path)
                lines: Iterable[jsonl.Line] = (
                    jsonl.read_lines(text)
                    if source != "cairn-mcp"
                    else cairn_mcp.read_lines(store, text)
                )
            else:
                lines = batch.read(store, source, path or ".")
            done = batch.import_lines(
                store, lines, commit=commit, redact=redact, dry_run=dry_run, progress=report
            )
    if as_json:
        terminal.print_json({**done._asdict(), "dry_run": dry_run})
    else:
        added = (
            pluralize(done.added, "handoff")
            if source == "cairn-handoff"
            else pluralize(done.added, "memory", "memories")
        )
        remarks = [
            f"{count:,} {what}"
            for count, what in ((done.existing, "already here"), (done.redacted, "redacted"))
            if count
        ]
        terminal.say("; ".join([f"{'would import' if dry_run else 'imported'} {added}", *remarks]))


@click.command()
@click.option(
    "--format",
    "form",
    type=click.Choice(["jsonl", "markdown"], case_sensitive=False),
    default="jsonl",
    help="JSON Lines (the default), or Markdown for people.",
)
@click.option(
    "--all",
    "everything",
    is_flag=True,
    help="Every record of every branch and scope, with history.",
)
@filter_flags
@view_flags
@json_flag
@needs(READ)
def export(
    form: str, everything: bool, at: str | None, all_branches: bool, as_json: bool, **typed: Any
) -> None:
    """Print the shared memories that are visible here, or everything.

    `import` reads the JSON Lines back. `--all` includes what is private, so treat its output as a
    backup.
    """
    from git_cairn.memories import export as exporting
    from git_cairn.store import scopes

    with terminal.open_store() as store:
        if everything and form == "jsonl":
            lines = exporting.iter_all_records(store)
        else:
            typed["scopes"] = typed["scopes"] or (scopes.list_names(store) if everything else ())
            view = selection.choose_view(store, at, all_branches or everything)
            found = exporting.list_visible(store, view, selection.build_filters(store, **typed))
            if form == "markdown":
                return terminal.page(exporting.render_markdown(found))
            lines = map(exporting.to_json_line, found)
        if as_json:
            return terminal.print_json(list(lines))
        for line in lines:
            print(terminal.format_json(line))
        return None
