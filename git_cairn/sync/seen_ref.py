"""The ref that holds all that was ever seen on a remote, from which any clone can heal it.

A plain `git fetch` overwrites or prunes the fetched ref, so that one cannot serve.
"""

from __future__ import annotations

from git_cairn.git.process import Git
from git_cairn.records.format import Malformed, RawRecord
from git_cairn.store.index import catch_up
from git_cairn.store.ledger import read
from git_cairn.store.ledger.locations import FETCHED, SEEN, Location
from git_cairn.store.queries import sync as queries
from git_cairn.store.store import Store
from git_cairn.sync import ledgers, tombstones


def keep_fetched(store: Store, location: Location = "shared") -> None:
    """Let each such ref take in what was fetched, and lose nothing that the remote has lost."""
    git = store.index.git(location)
    with store.index.lock():
        store.index.catch_up()
        tips = store.index.refs if location == "shared" else ledgers.read_tips(git)
        moves = {}
        for ref, tip in tips.items():
            seen = SEEN + ref.removeprefix(FETCHED)
            source = f"{location}:{ref}"
            is_news = ref.startswith(FETCHED) and tips.get(seen) != tip
            if not (is_news and _is_readable(store, source)):
                continue
            lost = list_lost(store, git, tip, tips.get(seen))
            if not lost:
                moves[seen] = tip
            elif git.maybe("rev-parse", "-q", "--verify", f"{tips[seen]}^") != tip:
                broken = list_broken_folders(store, source)
                moves[seen] = ledgers.extend(git, tip, store.settings.author, lost, broken)
        ledgers.move_refs(git, moves)
        if moves:
            store.index.catch_up()


def list_lost(store: Store, git: Git, fetched: str | None, seen: str | None) -> list[RawRecord]:
    """Return the records that were once on the remote, are not now, and were not purged."""
    if seen in (None, fetched):
        return []
    difference = read.compare_trees(git, fetched, seen)
    condemned = tombstones.collect_keys(store)
    # Whoever took a malformed record off the remote does not want it back.
    return [
        record
        for record in read.read_records(git, difference.added, difference)
        if _is_sound(record) and not tombstones.is_condemned(condemned, record)
    ]


def list_broken_folders(store: Store, source: str) -> list[str]:
    return [path for path, why in queries.load_faults(store, source).items() if "folder" in why]


def _is_readable(store: Store, source: str) -> bool:
    is_whole = source not in queries.list_incomplete(store)
    return is_whole and "/" not in queries.load_faults(store, source)


def _is_sound(record: RawRecord) -> bool:
    try:
        catch_up.check(record, shared=True)
    except Malformed:
        return False
    return True
