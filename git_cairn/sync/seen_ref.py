"""The ref that holds all that was ever seen on a remote, from which any clone can heal it.

A plain `git fetch` overwrites or prunes the fetched ref, so that one cannot serve.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

from git_cairn.git.process import Git
from git_cairn.records.format import Malformed, RawRecord
from git_cairn.store.index import catch_up
from git_cairn.store.ledger import read
from git_cairn.store.ledger.locations import FETCHED, SEEN, Shelf
from git_cairn.store.store import Store
from git_cairn.sync import ledgers, sources, tombstones


def keep(store: Store, shelf: Shelf = "shared") -> None:
    """Let each such ref take in what has been fetched, and lose nothing that the remote has lost."""
    git = store.index.git(shelf)
    with store.index.lock():
        store.index.catch_up()
        tips = store.index.refs if shelf == "shared" else ledgers.read_tips(git)
        moves = {}
        for ref, tip in tips.items():
            kept = SEEN + ref.removeprefix(FETCHED)
            if (
                not ref.startswith(FETCHED)
                or tips.get(kept) == tip
                or not _is_readable(store, f"{shelf}:{ref}")
            ):
                continue
            missing = lost(store, git, tip, tips.get(kept))
            if not missing:
                moves[kept] = tip
            elif git.maybe("rev-parse", "-q", "--verify", f"{tips[kept]}^") != tip:
                moves[kept] = ledgers.extended(
                    git, tip, store.settings.author, missing, broken(store, f"{shelf}:{ref}")
                )
        ledgers.point(git, moves)
        if moves:
            store.index.catch_up()


def lost(store: Store, git: Git, fetched: str | None, seen: str | None) -> list[RawRecord]:
    """The records that were once on the remote, are not now, and were not purged."""
    if seen in (None, fetched):
        return []
    found, condemned = read.compare_trees(git, fetched, seen), tombstones.keys(store)
    return [
        one
        for one in _sound(read.read_records(git, found.added, found))
        if not tombstones.condemn(condemned, one)
    ]


def broken(store: Store, source: str) -> list[str]:
    return [path for path, why in sources.faults(store.db, source).items() if "folder" in why]


def _is_readable(store: Store, source: str) -> bool:
    return sources.is_whole(store.db, source) and "/" not in sources.faults(store.db, source)


def _sound(records: Iterator[RawRecord]) -> Iterator[RawRecord]:
    """Whoever took a malformed record off the remote does not want it back."""
    for record in records:
        with suppress(Malformed):
            catch_up.check(record, shared=True)
            yield record
