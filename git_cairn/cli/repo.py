"""`repo`, and `recall` across repositories."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import click

from git_cairn.cli import listing, terminal
from git_cairn.cli.options import json_flag
from git_cairn.recall import cross_repo
from git_cairn.recall.query import Query
from git_cairn.repos import registry
from git_cairn.store.modes import NOTHING, needs
from git_cairn.store.store import Store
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
    added = registry.add(folders or ["."], name)
    if as_json:
        terminal.print_json([{**one.as_json(), "added": is_new} for one, is_new in added])
    else:
        terminal.page(
            f"{'added' if is_new else 'known'} {one.name}  {one_line(one.path)}"
            for one, is_new in added
        )


@repo.command("list")
@json_flag
@needs(NOTHING)
def list_(as_json: bool) -> None:
    """List the repositories that you have added."""
    repos = registry.list_repos()
    if as_json:
        return terminal.print_json([one.as_json() for one in repos])
    if not repos:
        terminal.hint("no repositories; add some with `git cairn repo add FOLDER`")
    width = max((len(one.name) for one in repos), default=0)
    return terminal.page(
        f"{one.name:{width}}  {one_line(one.path)}{'' if one.present else '  (missing)'}"
        for one in repos
    )


@repo.command()
@click.argument("names", nargs=-1, required=True, metavar="NAME...")
@json_flag
def rm(names: tuple[str, ...], as_json: bool) -> None:
    """Take repositories off the list. Their memories stay."""
    removed = registry.remove(names)
    if as_json:
        terminal.print_json([one.as_json() for one in removed])
    else:
        terminal.page(f"removed {one.name} from the list" for one in removed)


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


def chosen(names: Sequence[str], every: bool, at: str | None) -> list[str] | None:
    """The repositories for `recall`: none named means all. With neither flag, those under this folder, or else None."""
    if at and (names or every):
        raise click.UsageError(
            "a revision is one repository's, so --at cannot go with --repo or --all-repos"
        )
    if at or every:
        return [] if every else None
    return list(names) or [one.name for one in registry.find_under(os.getcwd())] or None


def recall_across(
    store: Store,
    names: list[str],
    asked: Query | Iterable[Query],
    typed: dict[str, Any],
    all_branches: bool,
    as_json: bool,
) -> None:
    """One query, or a stream of them."""
    for query in [asked] if isinstance(asked, Query) else asked:
        found = cross_repo.recall(store, names, query, typed, all_branches)
        lines = _found_lines(found, whole=query.budget is not None)
        if as_json:
            terminal.say(terminal.format_json([one.as_json() for one in found]))
        elif query is not asked:
            terminal.say("\n".join([click.style(f"? {one_line(query.text)}", bold=True), *lines]))
        elif found:
            terminal.page(lines)
        else:
            terminal.hint(f"no match in {', '.join(names) or 'any repository'}")


def _found_lines(found: Iterable[cross_repo.Found], *, whole: bool) -> Iterator[str]:
    for one in found:
        first, *rest = listing.format_entry(one.entry, whole=whole)
        yield from (f"{click.style(one.repo, bold=True)}  {first}" if one.repo else first, *rest)
