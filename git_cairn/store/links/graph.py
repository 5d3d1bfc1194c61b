"""Following the links between commits, and writing new ones."""

from __future__ import annotations

import sqlite3
from collections.abc import Callable, Collection, Iterable, Mapping

from git_cairn.records.format import make_record
from git_cairn.records.stamp import Stamp
from git_cairn.store.index.index import Index
from git_cairn.store.ledger.locations import MEMORIES, OWN, Ledger
from git_cairn.store.links import tables

LEDGER = Ledger("shared", OWN + MEMORIES)


def list_copies(db: sqlite3.Connection, commits: Iterable[str]) -> list[str]:
    """Return these commits and all in which their work lives on, nearest first."""
    return _walk(commits, lambda frontier: tables.list_direct_copies(db, frontier))


def list_origins(db: sqlite3.Connection, commits: Iterable[str]) -> list[str]:
    """Return these commits and all whose work lives on in them."""
    return _walk(commits, lambda frontier: tables.list_direct_origins(db, frontier))


def find_carried(seen: Iterable[str], links: Iterable[tuple[str, str]]) -> set[str]:
    """Return `seen` and every commit from which a chain of these links leads to one of them."""
    origins: dict[str, list[str]] = {}
    for old, new in links:
        origins.setdefault(new, []).append(old)
    carried = set()
    pending = list(seen)
    while pending:
        commit = pending.pop()
        if commit not in carried:
            carried.add(commit)
            pending += origins.get(commit, ())
    return carried


def add(index: Index, links: Mapping[tuple[Stamp, str], Collection[str]]) -> int:
    """Record links, and return how many were new.

    `links` gives the old commits for each new commit and way in which it was found. Only a link
    made by `hand` overrides an earlier retraction.
    """
    records = []
    count = 0
    with index.cache_lock():
        for (new, via), olds in links.items():
            retractions = []
            if via == "hand":
                for old in olds:
                    retractions += tables.list_retractions(index.db, old, new.id)
            else:
                olds = [old for old in olds if not tables.is_decided(index.db, old, new.id)]
            if not olds:
                continue
            fields = {
                "from": sorted(olds),
                "commit": new.as_json(),
                "via": via,
                "supersedes": retractions,
            }
            records.append(make_record("link", index.settings.author, fields))
            count += len(olds)
        index.add(LEDGER, records, derived=all(via != "hand" for _, via in links))
    return count


def retract(index: Index, old: str, new: str) -> None:
    """Record that the work of `old` does not live in `new` after all."""
    index.add(LEDGER, [make_record("unlink", index.settings.author, {"from": [old], "to": new})])


def _walk(start: Iterable[str], list_neighbours: Callable[[list[str]], list[str]]) -> list[str]:
    visited = dict.fromkeys(start)
    frontier = list(visited)
    while frontier:
        frontier = [commit for commit in list_neighbours(frontier) if commit not in visited]
        visited |= dict.fromkeys(frontier)
    return list(visited)
