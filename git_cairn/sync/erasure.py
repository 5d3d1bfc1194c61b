"""Erasing what tombstones condemn from this clone's ledgers, notes, index and objects."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator

from git_cairn.git import fast_import, objects
from git_cairn.git.process import Git
from git_cairn.records.format import Malformed, RawRecord, load, name_of
from git_cairn.store import seen
from git_cairn.store.ledger import commits, locations, notes, read
from git_cairn.store.ledger.locations import FETCHED, NOTES, OWN, Location
from git_cairn.store.queries import purge as queries
from git_cairn.store.queries import sync as sync_queries
from git_cairn.store.store import Store
from git_cairn.sync import sources, state, tombstones


def is_due(store: Store) -> bool:
    """Whether there is a tombstone that this clone has not wholly obeyed yet."""
    return _has_new_tombstone(store) or _is_unfinished(store)


def note_obeyed(store: Store) -> None:
    if _has_new_tombstone(store):
        state.update(store, "obeyed", dict.fromkeys(queries.list_tombstone_names(store), True))


def obey_tombstones(store: Store, *, again: bool = False, unattended: bool = False) -> None:
    """Erase once for each new tombstone, or `again` when a purged record has come back since.

    Call it under sync's lock. If `unattended`, the fetched refs are left alone, and what they hold
    is erased once they have moved on.
    """
    from git_cairn.sync import quarantine

    is_held_up = unattended and bool(queries.list_purged_names(store, sources.list_fetched(store)))
    is_news = (
        again or _has_new_tombstone(store) or queries.list_purged_names(store, sources.list_own())
    )
    if is_news or (_is_unfinished(store) and not is_held_up):
        erase_locations(store, ("shared", "private"), unattended=unattended)
        note_obeyed(store)
        state.update(store, "erasure", {"unfinished": is_held_up})
    quarantine.delete_expired(store)


def drop_tainted_fetched_refs(store: Store) -> None:
    """Delete the fetched refs that hold something purged. The seen refs have the rest of them."""
    tainted = [
        name for name in sources.list_fetched(store) if queries.list_purged_names(store, [name])
    ]
    if tainted:
        seen.keep_fetched(store.index, store.repo)
        commits.move_refs(store.repo.git, {name.partition(":")[2]: None for name in tainted})
        store.refresh()


def erase_locations(store: Store, where: Collection[Location], *, unattended: bool = False) -> None:
    from git_cairn.sessions.hook_log import drop_traces

    with store.index.lock():
        store.index.catch_up()
        if store.in_repository and not unattended:
            drop_tainted_fetched_refs(store)
        for location in where:
            if has_location(store, location):
                _erase_location(store, location)
        drop_traces(store, tombstones.collect_keys(store))
        store.index.rebuild()
        store.changed()
        store.refresh_notes()


def _has_new_tombstone(store: Store) -> bool:
    return not queries.list_tombstone_names(store) <= state.read(store, "obeyed").keys()


def _is_unfinished(store: Store) -> bool:
    return bool(state.read(store, "erasure").get("unfinished"))


def has_location(store: Store, location: Location) -> bool:
    if location == "shared":
        return store.in_repository
    bare_store = store.index.personal if location == "personal" else store.index.private
    return os.path.isdir(bare_store.path)


def iter_ledger(git: Git, tip: str) -> Iterator[RawRecord]:
    difference = read.compare_trees(git, None, tip)
    return read.read_records(git, difference.added, difference)


def is_indexed(store: Store, location: Location, ref: str) -> bool:
    return locations.is_indexed(ref) and sync_queries.is_indexed(store, f"{location}:{ref}")


def _erase_location(store: Store, location: Location) -> None:
    from git_cairn.sync import blob_removal, quarantine

    git = store.index.git(location)
    author = store.settings.author
    own_keys = tombstones.collect_keys(store, [])
    # No remote has a say in what the user keeps for all repositories.
    keys = own_keys if location == "personal" else tombstones.collect_keys(store)
    moves = {}
    for ref, tip in commits.read_tips(git).items():
        if location == "shared" and ref.startswith(FETCHED) and is_indexed(store, location, ref):
            continue
        suspects = _iter_suspects(store, location, ref, tip)
        doomed = [record for record in suspects if tombstones.is_condemned(keys, record)]
        if doomed:
            moves[ref] = commits.reroot(git, tip, author, (record.name for record in doomed))
        if ref.startswith(OWN):
            by_others = [
                record for record in doomed if not tombstones.is_condemned(own_keys, record)
            ]
            quarantine.keep_records(store, by_others)
    commits.move_refs(git, moves)
    old_notes = _restart_notes(git, author) if location == "shared" else set()
    for ref in (*commits.read_tips(git), NOTES):
        git.call("reflog", "expire", "--expire=all", "--expire-unreachable=all", ref)
    blob_removal.delete_blobs(
        git, lambda blob, data: blob in old_notes or _is_condemned(keys, data)
    )


def _iter_suspects(store: Store, location: Location, ref: str, tip: str) -> Iterator[RawRecord]:
    git = store.index.git(location)
    if not is_indexed(store, location, ref):
        return iter_ledger(git, tip)
    return read.read_named(git, tip, queries.list_purged_names(store, [f"{location}:{ref}"]))


def _is_condemned(keys: Collection[str], data: bytes) -> bool:
    if b'"nonce"' not in data:
        return False
    try:
        return tombstones.is_condemned(keys, RawRecord(name_of(data), data, load(data)))
    except Malformed:
        return False


def _restart_notes(git: Git, author: str) -> set[str]:
    """Start the notes again with only what people wrote in them.

    Returns every object of their old history.
    """
    if not git.maybe("rev-parse", "-q", "--verify", NOTES):
        return set()
    old_objects = set(git.text("rev-list", "--objects", "--no-object-names", NOTES, "--").split())
    blobs = {}
    for item in git.fields("ls-tree", "-r", "-z", "--full-tree", NOTES):
        description, _, path = item.partition("\t")
        blobs[path] = description.split(" ")[2]
    infos = objects.describe(git, blobs.values())
    contents = objects.read(git, [infos[blob] for blob in blobs.values()])
    changes = []
    for path, data in zip(blobs, contents, strict=True):
        by_people = notes.strip_cairn_section(data.decode(errors="surrogateescape"))
        if by_people:
            note = fast_import.encode_blob(f"{by_people}\n".encode(errors="surrogateescape"))
            changes.append(f"M 100644 inline {path}\n".encode() + note)
    tip = None
    if changes:
        tip = commits.commit_aside(git, None, author, "Start again after a purge", changes)
    commits.move_refs(git, {NOTES: tip})
    return old_objects
