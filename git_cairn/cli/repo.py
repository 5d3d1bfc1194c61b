"""`repo`."""

from __future__ import annotations

from collections.abc import Iterator

import click

from git_cairn.cli import terminal
from git_cairn.cli.options import json_flag
from git_cairn.repos import registry
from git_cairn.store.modes import NOTHING, needs
from git_cairn.text import one_line


@click.group()
def repo() -> None:
    """Work with several repositories at once. Each keeps its own memories.

    \b
    git cairn repo add ~/src
    git cairn recall --all-repos "retry policy"
    git cairn repo move 9f3c billing
    """


@repo.command()
@click.argument("folders", nargs=-1, metavar="[FOLDER...]")
@click.option(
    "--name",
    metavar="NAME",
    help="What to call it, where there is one. The default is its folder's name.",
)
@json_flag
def add(folders: tuple[str, ...], name: str | None, as_json: bool) -> None:
    """Add a repository, or all those under a folder, to your own list."""
    results = registry.add(folders or ["."], name)
    if as_json:
        terminal.print_json([{**item.as_json(), "added": is_new} for item, is_new in results])
        return
    for item, is_new in results:
        verb = "added" if is_new else "known"
        terminal.say(f"{verb} {item.name}  {one_line(item.path)}")


@repo.command("list")
@json_flag
@needs(NOTHING)
def list_(as_json: bool) -> None:
    """List the repositories that you have added."""
    repos = registry.list_repos()
    if as_json:
        terminal.print_json([item.as_json() for item in repos])
    elif repos:
        terminal.page(_format_repos(repos))
    else:
        terminal.hint("no repositories; add some with `git cairn repo add FOLDER`")


def _format_repos(repos: list[registry.Repo]) -> Iterator[str]:
    width = max(len(item.name) for item in repos)
    for item in repos:
        remark = "" if item.present else "  (missing)"
        yield f"{item.name:{width}}  {one_line(item.path)}{remark}"


@repo.command()
@click.argument("names", nargs=-1, required=True, metavar="NAME...")
@json_flag
def rm(names: tuple[str, ...], as_json: bool) -> None:
    """Take repositories off the list. Their memories stay."""
    removed = registry.remove(names)
    if as_json:
        terminal.print_json([item.as_json() for item in removed])
    else:
        terminal.page(f"removed {item.name} from the list" for item in removed)


@repo.command()
@click.argument("memory_id", metavar="ID")
@click.argument("name", metavar="NAME")
@json_flag
def move(memory_id: str, name: str, as_json: bool) -> None:
    """Move a memory from this repository to another.

    It keeps its ID, author and scope, and is forgotten here.
    """
    from git_cairn.repos import transfer

    with terminal.open_store() as store:
        moved = transfer.move(store, memory_id, name)
    for spec in moved.dropped_anchors:
        terminal.warn(
            f"{moved.repo} has no {one_line(spec)}, so the memory is no longer anchored to it"
        )
    if as_json:
        terminal.print_json(moved.as_json())
    else:
        terminal.say(f"moved {click.style(moved.entry.id, fg='yellow')} to {moved.repo}")
