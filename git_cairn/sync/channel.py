"""The ledgers of one remote and this clone's copies of them: fetching, and compare-and-swap."""

from __future__ import annotations

import random
import time
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress

from git_cairn.errors import CairnError
from git_cairn.git.remotes import Endpoint
from git_cairn.records.format import RawRecord
from git_cairn.store import seen
from git_cairn.store.ledger import commits, read
from git_cairn.store.ledger.locations import OWN, Location
from git_cairn.store.queries import purge as purge_queries
from git_cairn.store.queries import sync as queries
from git_cairn.store.store import Store
from git_cairn.sync import entry_ids, state, tombstones
from git_cairn.sync.refusals import Contended, Refused
from git_cairn.sync.remote import Listing, Move, Remote

Offer = Callable[[Listing], Mapping[str, list[RawRecord]]]
"""Gives the records to publish, by ledger, for a remote with these refs."""
_MAX_ATTEMPTS = 50
_MAX_UNEXPLAINED_REFUSALS = 3


class Channel:
    """`endpoints` are all the clone's. Without them, the refs are kept in the private store."""

    def __init__(
        self,
        store: Store,
        remote: Remote,
        names: Collection[str],
        endpoints: Mapping[str, Endpoint] | None = None,
        label: str | None = None,
    ) -> None:
        self.store = store
        self.remote = remote
        self.names = names
        self.endpoints = endpoints
        self.location: Location = "shared" if endpoints else "private"
        self.label = label or remote.endpoint.label
        self.git = remote.git
        self.restored: set[str] = set()
        """The IDs of the entries that the remote had lost."""
        self.erased = 0
        self._signs = remote.can_sign and bool(state.read(store, "signs").get(self.label))

    def fetch(self) -> Listing:
        """Fetch the ledgers that have moved. It is one round trip if there is nothing new."""
        listing = self.remote.list_refs()
        tips = self._read_tips()
        wanted = {}
        gone: dict[str, str | None] = {}
        for name in self.names:
            ref = self._name_latest(name)
            if name not in listing.ledgers and ref in tips:
                gone[ref] = None
            elif listing.ledgers.get(name) != tips.get(ref):
                wanted[name] = ref
        commits.move_refs(self.git, gone)
        if wanted:
            self.remote.fetch(wanted)
        self._take_in()
        self._fetch_missing_objects()
        return listing

    def publish(self, listing: Listing, offer: Offer) -> None:
        """Push what `offer` gives and what the remote has lost, and drop what was purged.

        `listing` is the one that `fetch` returned.
        """
        refusals = 0
        for attempt in range(1, _MAX_ATTEMPTS + 1):
            try:
                return self._push(listing, offer(listing))
            except Refused as refusal:
                is_race = isinstance(refusal, Contended)
                if is_race:
                    time.sleep(random.uniform(0, min(2, 0.1 * attempt)))
                before = listing.ledgers
                listing = self.fetch()
                # Forges word a lost race in many ways, but after one the remote has moved.
                if listing.ledgers != before:
                    continue
                refusals += 1
                if is_race and refusals < _MAX_UNEXPLAINED_REFUSALS:
                    continue
                # Signing may want a passphrase or a touch, so only a remote that insists gets it.
                if self._signs or not self.remote.can_sign:
                    raise
                self._signs = True
        raise CairnError(
            f"others kept publishing to {self.remote.title} first; run `git cairn sync` again"
        )

    def foresee(self, listing: Listing) -> tuple[bool, set[str]]:
        """Return whether there is something to fetch, and the entries that would be restored."""
        tips = self._read_tips()
        is_behind = False
        lost: list[RawRecord] = []
        for name in self.names:
            known = (
                self._name_latest(name),
                seen.name_fetched_ref(self.label, name),
                seen.name_seen_ref(self.label, name),
            )
            same = [ref for ref in known if ref in tips and tips[ref] == listing.ledgers.get(name)]
            if same or name not in listing.ledgers:
                lost += self._load_missing(name, same[:1])
            else:
                is_behind = True
        return is_behind, entry_ids.collect_ids(lost)

    def _push(self, listing: Listing, offered: Mapping[str, list[RawRecord]]) -> None:
        author = self.store.settings.author
        tips = self._read_tips()
        moves: dict[str, Move] = {}
        restored: set[str] = set()
        erased = 0
        for name in self.names:
            tip = tips.get(self._name_latest(name))
            lost = []
            if tip != tips.get(seen.name_seen_ref(self.label, name)):
                lost = self._load_missing(name, [self._name_latest(name)])
            records = {record.name: record for record in (*lost, *offered.get(name, ()))}.values()
            condemned = self._list_condemned(name, tip) if tip else []
            if tip and condemned:
                commit = commits.reroot(self.git, tip, author, condemned, records)
            elif records:
                commit = commits.extend(self.git, tip, author, records, self._list_broken(name))
            else:
                continue
            if self._signs:
                commit = self.remote.sign(commit)
            moves[name] = Move(tip, commit)
            restored |= entry_ids.collect_ids(lost)
            erased += len(condemned)
        if not moves:
            return
        self.remote.push(moves)
        self.restored |= restored
        self.erased += erased
        commits.move_refs(
            self.git, {self._name_latest(name): new for name, (_, new) in moves.items()}
        )
        self._take_in()
        if self._signs:
            state.update(self.store, "signs", {self.label: True})
        if erased and listing.mirrored:
            self.remote.delete(listing.mirrored)

    def _read_tips(self) -> dict[str, str]:
        index = self.store.index
        return index.refs if self.location == "shared" else index.private.tips()

    def _name_latest(self, name: str) -> str:
        return seen.name_latest_ref(self.label, name)

    def _name_source(self, ref: str) -> str:
        return f"{self.location}:{ref}"

    def _load_missing(self, name: str, refs: list[str]) -> list[RawRecord]:
        """Return the records that were once on the remote, and are not in these refs or purged."""
        ever = self._name_source(seen.name_seen_ref(self.label, name))
        return queries.load_missing(self.store, [ever], map(self._name_source, refs))

    def _list_condemned(self, name: str, tip: str) -> list[str]:
        """Return the names of the purged records that a ledger still holds."""
        source = self._name_source(self._name_latest(name))
        names = purge_queries.list_purged_names(self.store, [source])
        if not names:
            return []
        # Another remote's tombstone has no say here.
        heeded = self.remote.endpoint.remote if self.endpoints else self.store.settings.remote
        keys = tombstones.collect_keys(self.store, [heeded])
        records = read.read_named(self.git, tip, names)
        return [record.name for record in records if tombstones.is_condemned(keys, record)]

    def _list_broken(self, name: str) -> list[str]:
        source = self._name_source(self._name_latest(name))
        why = queries.load_faults(self.store, source).get("/", "")
        if why.startswith("it holds more"):
            raise CairnError(
                f"{OWN}{name} on {self.remote.title} cannot be read: {why}; delete it with"
                f" `git push {self.remote.endpoint.remote} :{OWN}{name}`,"
                " and each clone's next sync restores what it had"
            )
        return seen.list_broken_folders(self.store.index, source)

    def _take_in(self) -> None:
        store = self.store
        if not self.endpoints:
            seen.keep_latest_in_private_store(store.index, self.label)
        elif self.remote.unattended or self.label != self.remote.endpoint.remote:
            seen.keep_fetched(store.index, store.repo, self.endpoints)
        else:
            seen.keep_fetched(store.index, store.repo, self.endpoints, show_latest_of=self.label)
        store.changed()

    def _fetch_missing_objects(self) -> None:
        """Fetch the records that a partial clone's plain `git fetch` left out."""
        incomplete = queries.list_incomplete(self.store)
        latest = [self._name_latest(name) for name in self.names]
        latest = [ref for ref in latest if self._name_source(ref) in incomplete]
        fetched = [seen.name_fetched_ref(self.label, name) for name in self.names]
        fetched = [ref for ref in fetched if self._name_source(ref) in incomplete]
        if not (latest or fetched):
            return
        self._complete_refs(latest)
        # The remote may have dropped these since.
        with suppress(CairnError):
            self._complete_refs(fetched)
        self.store.refresh(retry_absent=True)
        self._take_in()

    def _complete_refs(self, refs: list[str]) -> None:
        options = ("--objects", "--missing=print", "--no-object-names", "--no-walk")
        asked: list[str] = []
        while refs:
            listing = self.git.text("rev-list", *options, *refs, "--")
            missing = [line[1:] for line in listing.split("\n") if line.startswith("?")]
            if not missing or missing == asked:
                return
            self.remote.fetch_objects(missing)
            asked = missing
