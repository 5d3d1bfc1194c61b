"""Keeping all that was ever seen on each remote, from which any clone can heal it.

A remote's ledger has three refs in a clone, under a label that is usually the remote's name:

- the fetched ref belongs to the user's own git, which overwrites it, prunes it, and after
  `git remote rename` fills it from another repository;
- the latest ref is what cairn itself last found on the remote;
- the seen ref is the union of all that those two ever held.

Healing sends the seen ref's records back without asking about their code. So a record is kept
under the repository that it came from, and moves when that repository gets another name.
"""

from __future__ import annotations

import json
import os
from collections import defaultdict
from collections.abc import Mapping

from git_cairn.git import remotes
from git_cairn.git.remotes import Endpoint
from git_cairn.git.repository import Repository
from git_cairn.records.format import derive_id
from git_cairn.store import seen_notes
from git_cairn.store.index import sources
from git_cairn.store.index.index import Index
from git_cairn.store.ledger import commits, locations
from git_cairn.store.ledger.locations import FETCHED, PUBLISHED, SEEN, Location
from git_cairn.store.seen_notes import SeenNotes

FORMER = "/former-"
"""In the label of what came from an address that the remote before it no longer has."""
_LATEST = "/latest"
_MIXED = "mixed"

Moves = dict[str, str | None]


def name_fetched_ref(label: str, ledger: str) -> str:
    return f"{FETCHED}{label}/{ledger}"


def name_seen_ref(label: str, ledger: str) -> str:
    return f"{SEEN}{label}/{ledger}"


def name_latest_ref(label: str, ledger: str) -> str:
    return name_seen_ref(label + _LATEST, ledger)


def keep_fetched(
    index: Index,
    repo: Repository,
    endpoints: Mapping[str, Endpoint] | None = None,
    *,
    show_latest_of: str | None = None,
) -> None:
    """Add what was fetched to the seen refs, and follow the remotes' changes of name and address.

    `show_latest_of` also points that label's fetched refs at the latest ones. Only a command that
    the user waits for may ask for that, since their own `git fetch` moves the same refs.
    """
    if endpoints is None:
        endpoints = remotes.list_endpoints(repo.git)
    with index.lock():
        index.catch_up()
        tips = {ref: tip for ref, tip in index.refs.items() if locations.is_indexed(ref)}
        before = seen_notes.load_notes(index.home)
        sorter = _Sorter(repo, before, endpoints)
        incomplete = sources.list_incomplete(index.db)
        complete = [ref for ref in tips if f"shared:{ref}" not in incomplete]
        sorter.sort_seen(tips)
        sorter.sort_fetched(tips, complete)
        moves = _merge_groups(index, "shared", tips, sorter.groups)
        for ref in sorter.abandoned:
            moves.setdefault(ref, None)
        moves |= _drop_emptied_formers(index, tips, moves)
        if show_latest_of:
            moves |= sorter.show_latest(show_latest_of, tips, complete)
        _apply_moves(index, "shared", tips, moves)
        if sorter.notes != before:
            seen_notes.save_notes(index.home, sorter.notes)


def keep_latest_in_private_store(index: Index, label: str) -> None:
    """Do the same for a remote whose ledgers the private store keeps, where no user fetches."""
    with index.lock():
        index.catch_up()
        tips = index.private.tips()
        groups = {}
        for ledger in PUBLISHED:
            refs = (name_latest_ref(label, ledger), name_seen_ref(label, ledger))
            groups[refs[1]] = [ref for ref in refs if ref in tips]
        _apply_moves(index, "private", tips, _merge_groups(index, "private", tips, groups))


def list_broken_folders(index: Index, source: str) -> list[str]:
    """Return the folders of a ledger that no reader would enter."""
    return [path for path, why in sources.load_faults(index.db, source).items() if "folder" in why]


class _Sorter:
    """Works out to which seen ref each ref's records belong now."""

    def __init__(
        self, repo: Repository, notes: SeenNotes, endpoints: Mapping[str, Endpoint]
    ) -> None:
        addresses = {label: endpoint.address for label, endpoint in endpoints.items()}
        self.repo = repo
        self.addresses = addresses
        self.old_addresses = notes.addresses or _read_released_addresses(repo, addresses)
        self.old_feeds = notes.feeds
        self.feeds = _list_feeds(repo, endpoints)
        self.notes = SeenNotes(
            dict(addresses), dict(self.feeds), dict(notes.kept), dict(notes.outdated_tips)
        )
        self.groups: dict[str, list[str]] = defaultdict(list)
        """By seen ref, the refs whose records it must hold, the newest first."""
        self.abandoned: list[str] = []
        for label, address in addresses.items():
            if self.old_addresses.get(label, address) != address:
                tracked = repo.refs(f"refs/remotes/{label}/")
                self.notes.outdated_tips[label] = sorted(set(tracked.values()))

    def sort_seen(self, tips: Mapping[str, str]) -> None:
        # A latest ref sorts before its seen ref, and so is preferred as the seen ref's commit.
        for ref in sorted(tips, key=lambda ref: _LATEST not in ref):
            if not ref.startswith(SEEN):
                continue
            label, _, ledger = ref.removeprefix(SEEN).rpartition("/")
            label = label.removesuffix(_LATEST)
            home = self._find_label(label, self.old_addresses.get(label))
            self.groups[name_seen_ref(home, ledger)].append(ref)
            if home != label:
                self.abandoned.append(ref)

    def sort_fetched(self, tips: Mapping[str, str], complete: list[str]) -> None:
        for ref, tip in tips.items():
            if not ref.startswith(FETCHED) or self.notes.kept.get(ref) == tip:
                continue
            label, _, ledger = ref.removeprefix(FETCHED).rpartition("/")
            origins = self._list_origins(label)
            if ref not in complete:
                self.notes.feeds[label] = origins
                continue
            if len(origins) > 1:
                home = label + FORMER + _MIXED
            else:
                home = self._find_label(label, next(iter(origins), None))
            self.groups[name_seen_ref(home, ledger)].append(ref)
            self.notes.kept[ref] = tip

    def show_latest(self, label: str, tips: Mapping[str, str], complete: list[str]) -> Moves:
        moves: Moves = {}
        for ledger in PUBLISHED:
            fetched = name_fetched_ref(label, ledger)
            latest = name_latest_ref(label, ledger)
            if latest not in tips:
                moves[fetched] = None
            elif latest in complete:
                moves[fetched] = self.notes.kept[fetched] = tips[latest]
        return moves

    def _list_origins(self, label: str) -> list[str]:
        """Return each repository that may have filled a label's fetched refs since last time."""
        earlier = self.old_feeds.get(label)
        if earlier is None and label in self.old_addresses:
            earlier = [self.old_addresses[label]]
        return sorted({*(earlier or ()), *self.feeds.get(label, ())})

    def _find_label(self, label: str, address: str | None) -> str:
        """Return the label for what came from an address, and was under `label`."""
        if address is None or self.addresses.get(label) == address:
            return label
        for other, other_address in self.addresses.items():
            if other_address == address:
                return other
        if label in self.addresses or self.old_addresses.get(label, address) != address:
            label += FORMER + address
        self.notes.addresses[label] = address
        return label


def _list_feeds(repo: Repository, endpoints: Mapping[str, Endpoint]) -> dict[str, list[str]]:
    """Return, by label, the repositories whose refspecs write to its fetched refs.

    A push URL counts, since git also moves those refs to whatever a mirror push has sent.
    """
    feeds: dict[str, list[str]] = {}
    for endpoint in endpoints.values():
        for refspec in repo.settings.config.get(f"remote.{endpoint.remote}.fetch", ()):
            destination = refspec.partition(":")[2]
            if destination.startswith(FETCHED):
                label = destination.removeprefix(FETCHED).rpartition("/")[0]
                feeds.setdefault(label, []).append(endpoint.address)
    return feeds


def _read_released_addresses(repo: Repository, addresses: Mapping[str, str]) -> dict[str, str]:
    """Return the addresses that an earlier release noted, which are hashes of URLs as typed."""
    try:
        with open(os.path.join(repo.common_dir, "cairn", "sync.json"), "rb") as file:
            noted = dict(json.load(file)["address"])
    except (OSError, ValueError, TypeError, KeyError):
        return {}
    by_hash = {}
    for remote, address in addresses.items():
        for url in repo.settings.config.get(f"remote.{remote}.url", [])[:1]:
            by_hash[derive_id(url)] = address
    return {remote: by_hash.get(url_hash, url_hash) for remote, url_hash in noted.items()}


def _merge_groups(
    index: Index, location: Location, tips: Mapping[str, str], groups: Mapping[str, list[str]]
) -> Moves:
    return {seen: _merge_refs(index, location, tips, refs) for seen, refs in groups.items() if refs}


def _merge_refs(
    index: Index, location: Location, tips: Mapping[str, str], refs: list[str]
) -> str | None:
    """Return a commit with all the records of these refs: one of theirs, if one has them all."""
    db = index.db
    names = {f"{location}:{ref}": tips[ref] for ref in refs}
    incomplete = sources.list_incomplete(db)
    readable = [
        name
        for name in names
        if name not in incomplete and "/" not in sources.load_faults(db, name)
    ]
    for name in readable:
        others = [other for other, tip in names.items() if tip != names[name]]
        if not (others and sources.list_missing(db, others, [name])):
            return names[name]
    base = readable[:1]
    records = sources.load_records(db, sources.list_missing(db, names, base))
    if not records:
        return None
    git = index.git(location)
    if not base:
        return commits.extend(git, None, index.settings.author, records)
    broken = list_broken_folders(index, base[0])
    return commits.extend(git, names[base[0]], index.settings.author, records, broken)


def _drop_emptied_formers(index: Index, tips: Mapping[str, str], moves: Moves) -> Moves:
    """Drop what came from a former address once the present one has all of it."""
    dropped: Moves = {}
    for ref, tip in tips.items():
        label, is_former, _ = ref.removeprefix(SEEN).rpartition(FORMER)
        successor = name_seen_ref(label, ref.rpartition("/")[2])
        is_settled = moves.get(ref) == tip and moves.get(successor) == tips.get(successor)
        if is_former and is_settled:
            missing = sources.list_missing(index.db, [f"shared:{ref}"], [f"shared:{successor}"])
            if not missing:
                dropped[ref] = None
    return dropped


def _apply_moves(index: Index, location: Location, tips: Mapping[str, str], moves: Moves) -> None:
    changes = {ref: tip for ref, tip in moves.items() if tips.get(ref) != tip}
    if changes:
        commits.move_refs(index.git(location), changes)
        index.catch_up()
