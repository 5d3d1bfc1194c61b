"""`purge`: choosing what to erase, condemning it, and erasing it here and on the remotes."""

from __future__ import annotations

import json
import os
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain
from mmap import ACCESS_READ, mmap
from typing import NamedTuple

from git_cairn.errors import CairnError, NoMatch, WrongUsage
from git_cairn.git import worktree, worktree_list
from git_cairn.records.format import RawRecord, make_record
from git_cairn.store import entries
from git_cairn.store.ledger import commits, files
from git_cairn.store.ledger.locations import FETCHED, MEMORIES, OWN, SEEN, Ledger, Location
from git_cairn.store.queries import purge as queries
from git_cairn.store.queries import records
from git_cairn.store.queries import sync as sync_queries
from git_cairn.store.queries.purge import Copy
from git_cairn.store.store import Store
from git_cairn.sync import (
    entry_ids,
    erasure,
    exchange,
    outbox,
    quarantine,
    remote,
    session_remote,
    sources,
    state,
    tombstones,
)

LOCATIONS: tuple[Location, ...] = ("shared", "private", "personal")
_MAX_NAMES_A_TOMBSTONE = 3000
_KINDS_OF_SESSIONS = ("session", "frames")


class Count(NamedTuple):
    """How many records of one kind an entry loses. It has no text, since that is what must go."""

    id: str | None
    kind: str
    records: int


@dataclass
class Selection:
    ids: set[str] = field(default_factory=set)
    """Entries that go whole, and whose IDs can never be used again."""
    records: dict[str, RawRecord] = field(default_factory=dict)
    places: dict[str, set[Location]] = field(default_factory=dict)
    """Where each record needs a tombstone, by its name."""

    @property
    def is_empty(self) -> bool:
        return not (self.records or self.ids)

    def add(self, copy: Copy) -> None:
        if copy.record.kind != "tombstone":
            self.records[copy.record.name] = copy.record
            self.places.setdefault(copy.record.name, set()).add(_choose_location(copy.source))

    def needs_tombstone_on(self, location: Location) -> bool:
        return any(location in locations for locations in self.places.values())

    def count_records(self) -> list[Count]:
        keys = ((entry_ids.get_subject(record), record.kind) for record in self.records.values())
        return [Count(entry_id, kind, count) for (entry_id, kind), count in Counter(keys).items()]


@dataclass
class Outcome:
    remotes: list[str] = field(default_factory=list)
    """Those that no longer hold it."""
    failures: list[str] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    """Outbox files that were deleted. The code's own history keeps any that was committed."""


def select(store: Store, typed_ids: Sequence[str], text: str | None, *, fetch: bool) -> Selection:
    """Return the records that hold the text or, with no text, those of these entries."""
    gather(store, fetch=fetch)
    if text is None:
        return select_by_ids(store, typed_ids)
    return select_containing(store, text)


def gather(store: Store, *, fetch: bool) -> None:
    """Bring in what a purge must reach too: other work trees' spools, and the remote's news."""
    if not store.in_repository:
        return
    for root in worktree_list.list_roots(store.repo.git):
        if os.path.isdir(os.path.join(root, worktree.OWN_FOLDER)):
            # Opening a store takes in its spool.
            with Store.open(root):
                pass
    store.refresh()
    if fetch and remote.is_configured(store.settings, store.settings.remote):
        # If it fails, so will the publishing, and that says why.
        with suppress(CairnError):
            exchange.sync(store, fetch_only=True, prompt=True)


def select_by_ids(store: Store, typed_ids: Sequence[str]) -> Selection:
    """Select these entries, their annotations, and the copies that private scopes have of them."""
    ids = {_resolve_id(store, typed) for typed in typed_ids}
    ids.update(queries.list_private_copies(store, ids))
    selection = Selection(ids)
    _add_whole_entries(store, selection)
    return selection


def select_containing(store: Store, text: str) -> Selection:
    """Select the records that hold this very text. A revision that does not hold it stays."""
    if not text.strip():
        raise WrongUsage("give the text to look for")
    selection = Selection()
    for copy in chain(queries.iter_copies_with_text(store, text), _iter_unindexed(store)):
        if _has_text(copy.record, text):
            selection.add(copy)
    touched = entry_ids.collect_ids(selection.records.values())
    revisions = queries.list_revision_names(store, touched)
    spared = {entry_id for entry_id, name in revisions if name not in selection.records}
    selection.ids = touched - spared
    for record in selection.records.values():
        subject = entry_ids.get_subject(record)
        # A session is made from the agent's own file, so the next import would bring the text back.
        if subject and record.kind in _KINDS_OF_SESSIONS:
            selection.ids.add(subject)
    if selection.ids:
        _add_whole_entries(store, selection)
    return selection


def purge(store: Store, selection: Selection) -> Outcome:
    """Erase the selection. If a remote cannot be reached, the next sync with it finishes."""
    store.check_may_write()
    if not store.index.writable:
        raise CairnError(
            f"cannot write to {store.home}; purge from outside the sandbox,"
            " or check its permissions"
        )
    outcome = Outcome(files=_empty_outboxes(store, selection.records))
    ids = entry_ids.collect_ids(selection.records.values())
    holding = [
        name
        for name in _list_remotes(store)
        if sync_queries.filter_held_ids(store, sources.list_latest(name), ids)
    ]
    _erase_here(store, selection)
    if selection.records and not selection.needs_tombstone_on("shared"):
        return outcome
    for name in _list_remotes(store):
        # Another remote may be one that the user only ever fetches from.
        purge_only = name != store.settings.remote
        try:
            report = exchange.sync(store, name, prompt=True, purge_only=purge_only)
        except CairnError as error:
            outcome.failures.append(str(error))
        else:
            if report.pushes_elsewhere and name in holding:
                cause = f"{name} is fetched from a repository that its push URL does not lead to"
                outcome.failures.append(f"{cause}; purge from a clone that can push there")
            else:
                outcome.remotes.append(report.remote)
    return outcome


def find_leftover_files(store: Store, text: str) -> list[str]:
    """Return the files in cairn's folder that hold the text and are no records, such as logs."""
    forms = {text.encode(errors="replace"), json.dumps(text)[1:-1].encode()}
    leftovers = []
    for folder, below, names in os.walk(store.home):
        below[:] = [
            name for name in below if name not in ("index", "hooks") and not name.endswith(".git")
        ]
        paths = [os.path.join(folder, name) for name in names]
        leftovers += [path for path in paths if _has_any(path, forms)]
    return leftovers


def _has_any(path: str, forms: Collection[bytes]) -> bool:
    try:
        with open(path, "rb") as file, mmap(file.fileno(), 0, access=ACCESS_READ) as data:
            return any(data.find(form) >= 0 for form in forms)
    except (OSError, ValueError):  # an empty file cannot be mapped
        return False


def _choose_location(source: str) -> Location:
    """Return where a tombstone belongs. What never left this clone gets one that stays too."""
    kind, _, ref = source.partition(":")
    if kind in ("shared", "outbox") or ref.startswith((SEEN, FETCHED)):
        return "shared"
    return "personal" if kind == "personal" else "private"


def _resolve_id(store: Store, typed: str) -> str:
    """Return the whole ID. One that is purged already will do, since traces of it may be left."""
    if records.is_purged(store, typed):
        return typed
    try:
        return entries.resolve_id(store, typed, queries.list_entry_kinds(store))
    except NoMatch:
        if not (store.in_repository and erasure.has_location(store, "personal")):
            raise
        with suppress(NoMatch), Store.personal(store) as personal:
            return entries.resolve_id(personal, typed, queries.list_entry_kinds(personal))
        raise


def _add_whole_entries(store: Store, selection: Selection) -> None:
    for copy in chain(queries.iter_copies_of_entries(store, selection.ids), _iter_unindexed(store)):
        if tombstones.is_condemned(selection.ids, copy.record):
            selection.add(copy)


def _iter_unindexed(store: Store) -> Iterator[Copy]:
    """Yield the records that the index does not have: bulky ones, and those in quarantine."""
    for location in LOCATIONS:
        if location == "shared" or not erasure.has_location(store, location):
            continue
        git = store.index.git(location)
        for ref, tip in commits.read_tips(git).items():
            if not erasure.is_indexed(store, location, ref):
                for record in erasure.iter_ledger(git, tip):
                    yield Copy(record, f"{location}:{ref}")
    for record in quarantine.iter_records(store):
        yield Copy(record, "private:withdrawn")


def _has_text(record: RawRecord, text: str) -> bool:
    values: list[object] = [json.loads(record.data)]
    while values:
        match values.pop():
            case str(value) if text in value:
                return True
            case dict(members):
                values += members.values()
            case list(items):
                values += items
    return False


def _erase_here(store: Store, selection: Selection) -> None:
    for location in LOCATIONS:
        store.index.add(
            Ledger(location, OWN + MEMORIES), _make_tombstones(store, selection, location)
        )
    store.refresh()
    quarantine.delete_records(store, selection.records)
    with state.lock(store):
        erasure.erase_locations(store, LOCATIONS)
        if store.in_repository and not store.never_fetched:
            erasure.note_obeyed(store)
    if store.in_repository and selection.needs_tombstone_on("personal"):
        with Store.personal(store) as personal:
            personal.index.rebuild()


def _make_tombstones(store: Store, selection: Selection, location: Location) -> list[RawRecord]:
    names = sorted(name for name, locations in selection.places.items() if location in locations)
    made = []
    for start in range(0, len(names), _MAX_NAMES_A_TOMBSTONE):
        batch = names[start : start + _MAX_NAMES_A_TOMBSTONE]
        keys = {key for name in batch for key in tombstones.list_keys(selection.records[name])}
        fields = {"ids": sorted(selection.ids & keys), "records": batch}
        made.append(make_record("tombstone", store.settings.author, fields))
    return made


def _empty_outboxes(store: Store, names: Collection[str]) -> list[str]:
    if not store.in_repository:
        return []
    deleted = []
    for root in worktree_list.list_roots(store.repo.git):
        for path in files.list_outbox(root):
            if outbox.get_record_name(path) in names:
                os.unlink(os.path.join(root, path))
                deleted.append(path)
    return deleted


def _list_remotes(store: Store) -> list[str]:
    """Return the usual remote, which takes the session remote along, and any other synced with."""
    if not store.in_repository:
        return []
    known = dict.fromkeys([store.settings.remote, *state.read(store, "fetched")])
    names = [name for name in known if remote.is_configured(store.settings, name)]
    sessions = session_remote.get_name(store)
    if sessions and store.settings.remote not in names:
        names.append(sessions)
    return names
