"""`task`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import click

from git_cairn import tasks
from git_cairn.cli import listing, terminal
from git_cairn.cli.options import json_flag, view_flags
from git_cairn.memories import selection
from git_cairn.memories.draft import Draft
from git_cairn.records.revision import RELATIONS
from git_cairn.store.modes import READ, needs
from git_cairn.store.validation import MAX_TEXT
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
    "--on", multiple=True, metavar="ANCHOR", help="The code that it is about, as for `remember`."
)
@click.option("--scope", metavar="S", help="shared (the default), personal, or a private scope.")
@click.option("--everywhere", is_flag=True, help="Visible on every branch.")
@click.option("--redact", is_flag=True, help="Replace likely secrets instead of refusing them.")
@json_flag
def add(text: str, links: tuple[str, ...], as_json: bool, **flags: Any) -> None:
    """Add a task.

    \b
    git cairn task add "Drop the v1 endpoint" --on api/v1.py --link 9f3c
    """
    given = {name: value for name, value in flags.items() if value != ()}
    with terminal.opened() as store:
        added = tasks.add(
            store, Draft(terminal.read_stdin(8 * MAX_TEXT) if text == "-" else text, **given), links
        )
    _report("added", added, as_json)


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
    with terminal.opened() as store:
        view, filters = (
            selection.choose_view(store, at, all_branches),
            selection.build_filters(store, **typed),
        )
        found = tasks.list_tasks(store, view, "all" if every else status, filters)
    if as_json:
        return terminal.print_json([one.as_json() for one in found])
    if not found:
        terminal.hint(
            "no tasks"
            if every or status == "all"
            else f"no task is {status}; --all shows every one"
        )
    return terminal.page(_lines(found))


@task.command()
@click.argument("ids", nargs=-1, required=True, metavar="ID...")
@click.option("--undo", is_flag=True, help="Open them again.")
@json_flag
def done(ids: tuple[str, ...], undo: bool, as_json: bool) -> None:
    """Complete tasks. Other branches see that once this one is merged into them."""
    with terminal.opened() as store:
        found = tasks.complete(store, ids, done=not undo)
    if as_json:
        terminal.print_json([one.as_json() for one in found])
    else:
        terminal.report("reopened" if undo else "completed", (one.entry for one in found), False)


@task.command()
@click.argument("task_id", metavar="TASK")
@click.argument("ids", nargs=-1, required=True, metavar="MEMORY...")
@click.option(
    "--relation", type=click.Choice(RELATIONS), default="related", help="The default is related."
)
@json_flag
def link(task_id: str, ids: tuple[str, ...], relation: str, as_json: bool) -> None:
    """Link a task to memories or to other tasks."""
    with terminal.opened() as store:
        _report("linked", tasks.link(store, task_id, ids, relation), as_json)


def _report(verb: str, one: Task, as_json: bool) -> None:
    if as_json:
        terminal.print_json(one.as_json())
    else:
        terminal.report(verb, [one.entry], False)


def _lines(found: Sequence[Task]) -> Iterator[str]:
    for one in found:
        first, *rest = listing.entry_lines(one.entry)
        yield from (f"[{'x' if one.status == tasks.DONE else ' '}] {first}", *rest)
        yield from (
            f"    see {click.style(other.id, fg='yellow')}  {one_line(other.text, 80)}"
            for other in one.links
        )
