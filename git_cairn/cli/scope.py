"""`scope`."""

from __future__ import annotations

import click

from git_cairn.cli import listing, terminal
from git_cairn.cli.options import COUNT, json_flag
from git_cairn.store import scopes
from git_cairn.store.ledger.locations import locate_scope
from git_cairn.store.modes import READ, needs
from git_cairn.text import pluralize


@click.group()
def scope() -> None:
    """Keep memories apart: shared, personal, or private to this clone."""


@scope.command()
@click.argument("name")
@click.option("--from", "origin", metavar="S", help="Start with copies from this scope.")
@click.option("--query", metavar="Q", help="Copy the memories that best match this.")
@click.option("--tag", "tags", multiple=True, metavar="T", help="Copy the memories with this tag.")
@click.option(
    "-k",
    "-n",
    "limit",
    type=COUNT,
    metavar="N",
    help="Copy at most N; with --query, 8.",
)
@json_flag
def add(
    name: str,
    origin: str | None,
    query: str | None,
    tags: tuple[str, ...],
    limit: int | None,
    as_json: bool,
) -> None:
    """Make a scope that never leaves this clone.

    A copy shows only when its scope is asked for, until it is revised.
    """
    from git_cairn.recall.seeds import choose_seeds

    with terminal.open_store() as store:
        seeds = choose_seeds(store, origin, query, tags, limit)
        name = scopes.add(store, name, seeds)
    if as_json:
        terminal.print_json({"name": name, "kind": "private", "memories": len(seeds)})
    elif seeds:
        copies = pluralize(len(seeds), "copy", "copies")
        terminal.say(f"added the private scope {name} with {copies}")
    else:
        terminal.say(f"added the private scope {name}")


@scope.command("list")
@json_flag
@needs(READ)
def list_(as_json: bool) -> None:
    """List the scopes, with the number of memories visible in each."""
    with terminal.open_store() as store:
        counts = scopes.count_memories(store)
    if as_json:
        terminal.print_json(
            [
                {"name": name, "kind": locate_scope(name), "memories": count}
                for name, count in counts.items()
            ]
        )
    else:
        width = max(map(len, counts))
        terminal.page(
            f"{name:{width}}  {locate_scope(name):8}  {listing.count_memories(count)}"
            for name, count in counts.items()
        )


@scope.command()
@click.argument("name")
@json_flag
def rm(name: str, as_json: bool) -> None:
    """Remove a private scope, and forget its memories."""
    with terminal.open_store() as store:
        forgotten = scopes.remove(store, name)
    name = scopes.normalize_name(name)
    if as_json:
        terminal.print_json({"name": name, "forgotten": forgotten})
    else:
        terminal.say(f"removed the scope {name} and forgot {listing.count_memories(forgotten)}")
