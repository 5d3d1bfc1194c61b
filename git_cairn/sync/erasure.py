"""Erasing from this clone what tombstones condemn: the ledgers and their history, the notes, the index, the objects."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from contextlib import suppress

from git_cairn.git import fast_import, objects
from git_cairn.git.process import Git
from git_cairn.records.format import Malformed, RawRecord, load, name_of
from git_cairn.store.ledger import locations, notes, read
from git_cairn.store.ledger.locations import NOTES, OWN, Shelf
from git_cairn.store.store import Store
from git_cairn.sync import ledgers, sources, state, tombstones

_UNREFERENCED = ("--expire=all", "--expire-unreachable=all")


def are_due(store: Store) -> bool:
    return not tombstones.names(store) <= state.read(store, "obeyed").keys()


def note_obeyed(store: Store) -> None:
    if are_due(store):
        state.update(store, "obeyed", dict.fromkeys(tombstones.names(store), True))


def obey(store: Store, *, again: bool = False) -> None:
    """Once for each new tombstone; `again` when a purged record has come back since. Call it under sync's lock."""
    from git_cairn.sync import quarantine

    if again or are_due(store) or sources.purged_in(store.db, sources.own(store.db)):
        erase(store, ("shared", "private"))
        note_obeyed(store)
    quarantine.expire(store)


def erase(store: Store, where: Collection[Shelf]) -> None:
    from git_cairn.sessions.hook_log import drop_traces
    from git_cairn.sync import blob_removal, quarantine

    with store.index.lock():
        store.index.catch_up()
        condemned, by_us = tombstones.keys(store), tombstones.keys(store, [])
        for shelf in filter(lambda shelf: exists(store, shelf), where):
            git = store.index.git(shelf)
            # No remote has a say in what the user keeps for all repositories.
            keys = by_us if shelf == "personal" else condemned
            moves = {}
            for ref, tip in ledgers.read_tips(git).items():
                if doomed := [
                    one
                    for one in _suspects(store, shelf, ref, tip)
                    if tombstones.condemn(keys, one)
                ]:
                    moves[ref] = ledgers.rerooted(
                        git, tip, store.settings.author, (one.name for one in doomed)
                    )
                if ref.startswith(OWN):
                    quarantine.keep(
                        store, [one for one in doomed if not tombstones.condemn(by_us, one)]
                    )
            ledgers.point(git, moves)
            old_notes = _strip_notes(git, store.settings.author) if shelf == "shared" else set()
            for ref in (*ledgers.read_tips(git), NOTES):
                git.call("reflog", "expire", *_UNREFERENCED, ref)
            blob_removal.shred(
                git,
                lambda blob, data: blob in old_notes or _is_condemned(keys, data),  # noqa: B023
            )
        drop_traces(store, condemned)
        store.index.rebuild()
        store.changed()
        _ = store.view
        store.refresh_notes()


def exists(store: Store, shelf: Shelf) -> bool:
    import os

    if shelf == "shared":
        return store.in_repository
    return os.path.isdir(
        (store.index.personal if shelf == "personal" else store.index.private).path
    )


def every_record(git: Git, tip: str) -> Iterator[RawRecord]:
    found = read.compare_trees(git, None, tip)
    return read.read_records(git, found.added, found)


def is_indexed(store: Store, shelf: Shelf, ref: str) -> bool:
    query = "SELECT 1 FROM sources WHERE name = ? AND tip IS NOT NULL"
    return (
        locations.is_indexed(ref)
        and store.db.execute(query, [f"{shelf}:{ref}"]).fetchone() is not None
    )


def _suspects(store: Store, shelf: Shelf, ref: str, tip: str) -> Iterator[RawRecord]:
    git = store.index.git(shelf)
    if not is_indexed(store, shelf, ref):
        return every_record(git, tip)
    return read.read_named(
        git, tip, sources.purged_in(store.db, sources.numbers(store.db, [f"{shelf}:{ref}"]))
    )


def _is_condemned(keys: Collection[str], data: bytes) -> bool:
    with suppress(Malformed):
        return b'"nonce"' in data and tombstones.condemn(
            keys, RawRecord(name_of(data), data, load(data))
        )
    return False


def _strip_notes(git: Git, author: str) -> set[str]:
    """Start the notes again with only what people wrote in them. Returns every object of their old history."""
    if not git.maybe("rev-parse", "-q", "--verify", NOTES):
        return set()
    history = set(git.text("rev-list", "--objects", "--no-object-names", NOTES, "--").split())
    paths = [
        item.split(" ", 2)[2].split("\t", 1)
        for item in git.fields("ls-tree", "-r", "-z", "--full-tree", NOTES)
    ]
    infos = objects.describe(git, (blob for blob, _ in paths))
    changes = []
    for (_, path), data in zip(
        paths, objects.read(git, [infos[blob] for blob, _ in paths]), strict=True
    ):
        if theirs := notes.strip_cairn_section(data.decode(errors="surrogateescape")):
            note = fast_import.encode_blob(f"{theirs}\n".encode(errors="surrogateescape"))
            changes.append(f"M 100644 inline {path}\n".encode() + note)
    tip = (
        ledgers.commit_aside(git, None, author, "Start again after a purge", changes)
        if changes
        else None
    )
    ledgers.point(git, {NOTES: tip})
    return history
