"""`purge`: choosing what to erase, condemning it with tombstones, and erasing it here and on the remotes."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from mmap import ACCESS_READ, mmap

from git_cairn.errors import CairnError, NoMatch, WrongUsage
from git_cairn.git import worktree, worktree_list
from git_cairn.records.format import JsonObject, RawRecord, make_record
from git_cairn.store import entries
from git_cairn.store.index.database import IN_JSON_ARRAY, to_json_array
from git_cairn.store.index.intake import PURGED, UNKNOWN, is_purged
from git_cairn.store.ledger import files
from git_cairn.store.ledger.locations import FETCHED, MEMORIES, OWN, SEEN, Ledger, Shelf
from git_cairn.store.store import Store
from git_cairn.sync import (
    erasure,
    exchange,
    ledgers,
    quarantine,
    remote,
    session_remote,
    state,
    tombstones,
)

SHELVES: tuple[Shelf, ...] = ("shared", "private", "personal")
_KEYS_A_TOMBSTONE = 3000
_RECORDED = ("session", "frames")


@dataclass
class Selection:
    ids: set[str] = field(default_factory=set)
    """Entries that go whole, and whose IDs can never be used again."""
    records: dict[str, RawRecord] = field(default_factory=dict)
    places: dict[str, set[Shelf]] = field(default_factory=dict)
    """Where each record needs a tombstone, by its name."""

    def add(self, record: RawRecord, source: str) -> None:
        kind, _, ref = source.partition(":")
        left = kind in ("shared", "outbox") or ref.startswith((SEEN, FETCHED))
        self.records[record.name] = record
        self.places.setdefault(record.name, set()).add(
            "shared" if left else "personal" if kind == "personal" else "private"
        )

    @property
    def is_shared(self) -> bool:
        return any("shared" in shelves for shelves in self.places.values())

    def described(self) -> list[JsonObject]:
        """Without any text, since that is what is to be got rid of."""
        counts: dict[tuple[str, str | None], int] = {}
        for record in self.records.values():
            entry = record.body.get("id") or record.body.get("about")
            key = record.kind, entry if isinstance(entry, str) else None
            counts[key] = counts.get(key, 0) + 1
        return [
            {"id": entry, "kind": kind, "records": count} for (kind, entry), count in counts.items()
        ]


@dataclass
class Outcome:
    remotes: list[str] = field(default_factory=list)
    """Those that no longer hold it."""
    failures: list[str] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    """Outbox files that were deleted. The code's own history keeps any that was committed."""


def gather(store: Store, *, fetch: bool) -> None:
    """Bring in what a purge must reach too: other work trees' spools, and what the remote has gained."""
    if not store.in_repository:
        return
    for root in worktree_list.list_roots(store.repo.git):
        if os.path.isdir(os.path.join(root, worktree.OWN_FOLDER)):
            with Store.open(root):
                pass
    store.refresh()
    if fetch and remote.is_configured(store.settings, store.settings.remote):
        # If it fails, so will the publishing, and that says why.
        with suppress(CairnError):
            exchange.sync(store, fetch_only=True, prompt=True)


def select_by_ids(store: Store, typed_ids: Sequence[str]) -> Selection:
    """With their annotations, and the copies that private scopes have of them."""
    ids = {_resolve(store, typed) for typed in typed_ids}
    copies = f"SELECT id FROM records WHERE scope != 'shared' AND json_extract(body, '$.copy_of') {IN_JSON_ARRAY}"
    ids.update(entry for (entry,) in store.db.execute(copies, [to_json_array(ids)]).fetchall())
    chosen = Selection(ids)
    _collect(
        store,
        chosen,
        lambda one: tombstones.condemn(ids, one),
        f"id {IN_JSON_ARRAY} OR about {IN_JSON_ARRAY}",
        [to_json_array(ids)] * 2,
    )
    return chosen


def select_containing(store: Store, text: str) -> Selection:
    """The records that hold this very text. A revision that does not hold it stays."""
    if not text.strip():
        raise WrongUsage("give the text to look for")
    chosen, encoded = (
        Selection(),
        json.dumps(text, ensure_ascii=False)[1:-1].encode(errors="replace").decode(),
    )
    _collect(
        store,
        chosen,
        lambda one: _holds(one.body, text),
        "kind = ? OR instr(body, ?)",
        [UNKNOWN, encoded],
    )
    touched = {key for one in chosen.records.values() if isinstance(key := one.body.get("id"), str)}
    revisions = f"SELECT id, name FROM records WHERE id {IN_JSON_ARRAY} AND kind NOT IN ('forget', 'unforget')"
    spared = {
        entry
        for entry, name in store.db.execute(revisions, [to_json_array(touched)])
        if name not in chosen.records
    }
    # A session is made from the agent's own file, and the next import would read the text again.
    sessions = (
        one.body.get("id") or one.body.get("about")
        for one in chosen.records.values()
        if one.kind in _RECORDED
    )
    chosen.ids = (touched - spared) | {entry for entry in sessions if isinstance(entry, str)}
    if ids := chosen.ids:
        _collect(
            store,
            chosen,
            lambda one: tombstones.condemn(ids, one),
            f"id {IN_JSON_ARRAY} OR about {IN_JSON_ARRAY}",
            [to_json_array(ids)] * 2,
        )
    return chosen


def purge(store: Store, chosen: Selection) -> Outcome:
    """It is erased here even if a remote cannot be reached; the next sync with that remote finishes the work."""
    store.check_may_write()
    if not store.index.writable:
        raise CairnError(
            f"cannot write to {store.home}; purge from outside the sandbox, or check its permissions"
        )
    outcome = Outcome(files=_empty_outboxes(store, chosen.records))
    for shelf in SHELVES:
        store.index.add(Ledger(shelf, OWN + MEMORIES), list(_tombstones(store, chosen, shelf)))
    store.refresh()
    quarantine.drop(store, lambda one: one.name in chosen.records)
    with state.lock(store):
        erasure.erase(store, SHELVES)
        if store.in_repository and not store.never_fetched:
            erasure.note_obeyed(store)
    if store.in_repository and any("personal" in shelves for shelves in chosen.places.values()):
        with Store.personal(store) as personal:
            personal.index.rebuild()
    for name in _remotes(store) if chosen.is_shared or not chosen.records else ():
        # Another remote may be one that the user only ever fetches from.
        purge_only = name != store.settings.remote
        try:
            outcome.remotes.append(
                exchange.sync(store, name, prompt=True, purge_only=purge_only).remote
            )
        except CairnError as error:
            outcome.failures.append(str(error))
    return outcome


def find_leftover_files(store: Store, text: str) -> list[str]:
    """Files in cairn's folder that are no records, such as a hook's log of an open session, and that hold the text."""
    forms = {text.encode(errors="replace"), json.dumps(text)[1:-1].encode()}
    found = []
    for folder, below, names in os.walk(store.home):
        below[:] = [
            name for name in below if name not in ("index", "hooks") and not name.endswith(".git")
        ]
        for path in (os.path.join(folder, name) for name in names):
            # An empty file cannot be mapped.
            with (
                suppress(OSError, ValueError),
                open(path, "rb") as file,
                mmap(file.fileno(), 0, access=ACCESS_READ) as data,
            ):
                found += [path] if any(data.find(form) >= 0 for form in forms) else []
    return found


def _resolve(store: Store, typed: str) -> str:
    """An ID that is purged already will do: its traces may be left, here or on a remote."""
    if is_purged(store.db, typed):
        return typed
    try:
        return entries.resolve_id(store, typed, _entry_kinds(store))
    except NoMatch:
        if not (store.in_repository and erasure.exists(store, "personal")):
            raise
        with suppress(NoMatch), Store.personal(store) as personal:
            return entries.resolve_id(personal, typed, _entry_kinds(personal))
        raise


def _entry_kinds(store: Store) -> list[str]:
    found = store.db.execute(
        "SELECT DISTINCT kind FROM records WHERE created IS NOT NULL AND kind != 'memory'"
    )
    return ["memory", *(kind for (kind,) in found)]


def _collect(
    store: Store,
    chosen: Selection,
    wanted: Callable[[RawRecord], bool],
    sieve: str,
    values: list[str],
) -> None:
    """`sieve` is SQL that every wanted record in the index meets. The ledgers outside it are read whole."""
    for record, source in _candidates(store, sieve, values):
        if record.kind != "tombstone" and wanted(record):
            chosen.add(record, source)


def _candidates(store: Store, sieve: str, values: list[str]) -> Iterator[tuple[RawRecord, str]]:
    query = f"""
        SELECT r.name, r.body, s.name FROM (SELECT seq, name, body FROM records WHERE kind != ? AND ({sieve})) r
        JOIN held USING (seq) JOIN sources s USING (source) WHERE s.name NOT LIKE 'tracked:%'"""
    for name, body, source in store.db.execute(query, [PURGED, *values]).fetchall():
        yield RawRecord(name, body.encode(), json.loads(body)), source
    for shelf in (shelf for shelf in SHELVES[1:] if erasure.exists(store, shelf)):
        git = store.index.git(shelf)
        for ref, tip in ledgers.read_tips(git).items():
            if not erasure.is_indexed(store, shelf, ref):
                yield from ((record, f"{shelf}:{ref}") for record in erasure.every_record(git, tip))
    yield from ((record, "private:withdrawn") for record in quarantine.iter_records(store))


def _holds(body: JsonObject, text: str) -> bool:
    pending: list[object] = [body]
    while pending:
        match pending.pop():
            case str(value) if text in value:
                return True
            case dict(members):
                pending += members.values()
            case list(items):
                pending += items
    return False


def _tombstones(store: Store, chosen: Selection, shelf: Shelf) -> Iterator[RawRecord]:
    """What never left this clone gets a tombstone that does not leave it either."""
    names = sorted(name for name, shelves in chosen.places.items() if shelf in shelves)
    for start in range(0, len(names), _KEYS_A_TOMBSTONE):
        some = names[start : start + _KEYS_A_TOMBSTONE]
        entries_of = (
            chosen.records[name].body.get(key) for name in some for key in ("id", "about")
        )
        ids = sorted(
            chosen.ids.intersection(entry for entry in entries_of if isinstance(entry, str))
        )
        yield make_record("tombstone", store.settings.author, {"ids": ids, "records": some})


def _empty_outboxes(store: Store, names: Collection[str]) -> list[str]:
    deleted = []
    for root in worktree_list.list_roots(store.repo.git) if store.in_repository else ():
        for path in files.list_outbox(root):
            if os.path.basename(path).removesuffix(".json") in names:
                os.unlink(os.path.join(root, path))
                deleted.append(path)
    return deleted


def _remotes(store: Store) -> list[str]:
    """The usual one, which takes the session remote along, and any other that this clone has synced with."""
    if not store.in_repository:
        return []
    names = dict.fromkeys([store.settings.remote, *state.read(store, "fetched")])
    found = [name for name in names if remote.is_configured(store.settings, name)]
    sessions = session_remote.remote_name(store)
    return found + ([sessions] if sessions and store.settings.remote not in found else [])
