"""`import` and `export`."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import click

from git_cairn.agents import hosts
from git_cairn.cli import terminal
from git_cairn.cli.options import filter_flags, json_flag, redact_flag, view_flags
from git_cairn.cli.progress import show_progress
from git_cairn.errors import WrongUsage
from git_cairn.memories import selection
from git_cairn.records.format import JsonObject
from git_cairn.store.modes import READ, needs
from git_cairn.store.store import Store
from git_cairn.text import pluralize

if TYPE_CHECKING:
    from git_cairn.memories.importers.batch import Imported
    from git_cairn.memories.importers.jsonl import Line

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
    from git_cairn.memories.importers import batch

    if path is None and source in ("jsonl", "cairn-handoff", "cairn-mcp"):
        raise WrongUsage("name what to import, or - for stdin")
    path = path or "."
    with terminal.open_store() as store, show_progress() as progress:
        if source == "cairn-handoff":
            from git_cairn.handoffs.importer import import_store

            imported = batch.Imported(*import_store(store, path, redact=redact, dry_run=dry_run))
        else:
            lines = _read_lines(store, source, path)
            imported = batch.import_lines(
                store, lines, commit=commit, redact=redact, dry_run=dry_run, progress=progress
            )
    if as_json:
        terminal.print_json({**imported._asdict(), "dry_run": dry_run})
    else:
        terminal.say(_summarize_import(imported, source, dry_run))


def _read_lines(store: Store, source: str, path: str) -> Iterable[Line]:
    from git_cairn.memories.importers import batch, cairn_mcp, jsonl

    if path != "-" or source not in ("jsonl", "beads", "cairn-mcp"):
        return batch.read(store, source, path)
    text = terminal.read_stdin()
    jsonl.refuse_markdown(text, path)
    if source == "cairn-mcp":
        return cairn_mcp.read_lines(store, text)
    return jsonl.read_lines(text)


def _summarize_import(imported: Imported, source: str, dry_run: bool) -> str:
    verb = "would import" if dry_run else "imported"
    if source == "cairn-handoff":
        summary = f"{verb} {pluralize(imported.added, 'handoff')}"
    else:
        summary = f"{verb} {pluralize(imported.added, 'memory', 'memories')}"
    if imported.existing:
        summary += f"; {imported.existing:,} already here"
    if imported.redacted:
        summary += f"; {imported.redacted:,} redacted"
    return summary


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
    from git_cairn.memories.export import (
        iter_all_records,
        list_visible,
        render_markdown,
        to_json_line,
    )

    with terminal.open_store() as store:
        if everything and form == "jsonl":
            _print_lines(iter_all_records(store), as_json)
            return
        view = selection.choose_view(store, at, all_branches or everything)
        filters = selection.build_filters(store, **typed)
        memories = list_visible(store, view, filters, every_scope=everything)
    if form == "markdown":
        terminal.page(render_markdown(memories))
    else:
        _print_lines(map(to_json_line, memories), as_json)


def _print_lines(lines: Iterable[JsonObject], as_json: bool) -> None:
    if as_json:
        terminal.print_json(list(lines))
        return
    for line in lines:
        print(terminal.format_json(line))
