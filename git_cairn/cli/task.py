"""`task`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import click

from git_cairn import tasks
from git_cairn.cli import listing, terminal
from git_cairn.cli.options import drop_unused, json_flag, redact_flag, view_flags
from git_cairn.memories import selection
from git_cairn.memories.draft import Draft
from git_cairn.records.revision import RELATIONS
from git_cairn.store.modes import READ, needs
from git_cairn.tasks import STATUSES, Task
from git_cairn.text import one_line


@click.group()
def task() -> None:
    """Keep track of what is left to do.

    A task is a memory of the type task, so `recall`, `show`, `revise` and `forget` work on it too.
    """


@task.command()
@click.argument("text", metavar="TEXT|-")
@click.option(
    "--link",
    "links",
    multiple=True,
    metavar="ID",
    help="A memory that bears on it; may be repeated.",
)
@click.option("--tag", "tags", multiple=True, metavar="T", help="A tag; may be repeated.")
@click.option(
    "--on", multiple=True, metavar="ANCHOR", help="The code that it describes, as for `remember`."
)
@click.option(
    "--about", multiple=True, metavar="PATH|GLOB", help="Where it applies, as for `remember`."
)
@click.option("--scope", metavar="S", help="shared (the default), personal, or a private scope.")
@click.option("--everywhere", is_flag=True, help="Visible on every branch.")
@redact_flag
@json_flag
def add(text: str, links: tuple[str, ...], as_json: bool, **flags: Any) -> None:
    """Add a task.

    \b
    git cairn task add "Drop the v1 endpoint" --on api/v1.py --link 9f3c
    """
    draft = Draft(terminal.read_argument(text), **drop_unused(flags))
    with terminal.open_store() as store:
        added = tasks.add(store, draft, links)
    _report_task("added", added, as_json)


@task.command("list")
@click.option(
    "--status",
    type=click.Choice(STATUSES, case_sensitive=False),
    default="open",
    help="The default is open.",
)
@click.option("--all", "every", is_flag=True, help="The same as --status all.")
@click.option("--tag", "tags", multiple=True, metavar="T", help="Only with this tag.")
@click.option(
    "--path", "paths", multiple=True, metavar="P", help="Only anchored to this file or folder."
)
@click.option("--scope", "scopes", multiple=True, metavar="S", help="Only in this scope.")
@click.option(
    "--author",
    metavar="A",
    help="Only those last changed by an author whose name or address holds this.",
)
@view_flags
@json_flag
@needs(READ)
def list_(
    status: str, every: bool, at: str | None, all_branches: bool, as_json: bool, **typed: Any
) -> None:
    """List the open tasks, oldest first."""
    if every:
        status = "all"
    with terminal.open_store() as store:
        view = selection.choose_view(store, at, all_branches)
        filters = selection.build_filters(store, **typed)
        matching = tasks.list_tasks(store, view, status, filters)
    if as_json:
        terminal.print_json([item.as_json() for item in matching])
    elif matching:
        terminal.page(_format_tasks(matching))
    elif status == "all":
        terminal.hint("no tasks")
    else:
        terminal.hint(f"no task is {status}; --all shows every one")


@task.command()
@click.argument("ids", nargs=-1, required=True, metavar="ID...")
@click.option("--undo", is_flag=True, help="Open them again.")
@json_flag
def done(ids: tuple[str, ...], undo: bool, as_json: bool) -> None:
    """Complete tasks. Other branches see that once this one is merged into them."""
    with terminal.open_store() as store:
        changed = tasks.complete(store, ids, done=not undo)
    if as_json:
        terminal.print_json([item.as_json() for item in changed])
    else:
        verb = "reopened" if undo else "completed"
        terminal.report_entries(verb, [item.entry for item in changed], as_json=False)


@task.command()
@click.argument("task_id", metavar="TASK")
@click.argument("ids", nargs=-1, required=True, metavar="MEMORY...")
@click.option(
    "--relation", type=click.Choice(RELATIONS), default="related", help="The default is related."
)
@json_flag
def link(task_id: str, ids: tuple[str, ...], relation: str, as_json: bool) -> None:
    """Link a task to memories or to other tasks."""
    with terminal.open_store() as store:
        _report_task("linked", tasks.link(store, task_id, ids, relation), as_json)


def _report_task(verb: str, item: Task, as_json: bool) -> None:
    if as_json:
        terminal.print_json(item.as_json())
    else:
        terminal.report_entries(verb, [item.entry], as_json=False)


def _format_tasks(items: Sequence[Task]) -> Iterator[str]:
    for item in items:
        box = "[x]" if item.status == tasks.DONE else "[ ]"
        heading, *lines = listing.format_entry(item.entry)
        yield f"{box} {heading}"
        yield from lines
        for other in item.links:
            yield f"    see {listing.format_id(other.id)}  {one_line(other.text, 80)}"
