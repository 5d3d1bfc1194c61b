"""The ledgers of one remote and this clone's copies of them: fetching, and compare-and-swap."""

from __future__ import annotations

import random
import time
from collections.abc import Callable, Collection, Mapping

from git_cairn.errors import CairnError
from git_cairn.records.format import RawRecord
from git_cairn.store.ledger import read
from git_cairn.store.ledger.locations import OWN, Location
from git_cairn.store.queries import purge as purge_queries
from git_cairn.store.queries import sync as queries
from git_cairn.store.store import Store
from git_cairn.sync import fetch_wait, ledgers, seen_ref, tombstones
from git_cairn.sync.refusals import Contended, Refused
from git_cairn.sync.remote import INCOMING, Listing, Move, Remote

Offer = Callable[[Listing], Mapping[str, list[RawRecord]]]
"""Gives the records to publish, by ledger, for a remote with these refs."""
_MAX_ATTEMPTS = 50
_MAX_UNEXPLAINED_REFUSALS = 3


class Channel:
    def __init__(
        self, store: Store, location: Location, remote: Remote, names: Collection[str]
    ) -> None:
        self.store = store
        self.location = location
        self.remote = remote
        self.names = names
        self.git = remote.git
        self.restored: set[str] = set()
        """The IDs of the entries that the remote had lost."""
        self.erased = 0
        self.heals = True

    def fetch(self) -> Listing:
        """Fetch the ledgers that have moved. It is one round trip if there is nothing new."""
        self._take_in()
        listing = self.remote.list_refs()
        tips = ledgers.read_tips(self.git)
        changed = self.list_changed(listing, tips)
        if changed:
            present = [name for name in changed if name in listing.ledgers]
            if present:
                self.remote.fetch(present)
            self._adopt(changed, present, tips)
            self._take_in()
        self._fetch_missing_objects(listing)
        return listing

    def list_changed(self, listing: Listing, tips: Mapping[str, str]) -> list[str]:
        return [
            name
            for name in self.names
            if listing.ledgers.get(name) != tips.get(self.remote.fetched_ref(name))
        ]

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
                if listing.ledgers == before:
                    refusals += 1
                    if refusals == _MAX_UNEXPLAINED_REFUSALS or not is_race:
                        raise
        raise CairnError(
            f"others kept publishing to {self.remote.name} first; run `git cairn sync` again"
        )

    def _adopt(self, changed: list[str], present: list[str], before: Mapping[str, str]) -> None:
        """Move the fetched refs. What a plain `git fetch` has brought in the meantime stays."""
        if self.remote.unattended and self.location == "shared":
            fetch_wait.give_way(self.store.repo)
        tips = ledgers.read_tips(self.git)
        moves: dict[str, str | None] = {INCOMING + name: None for name in present}
        for name in changed:
            ref = self.remote.fetched_ref(name)
            if tips.get(ref) == before.get(ref):
                moves[ref] = tips[INCOMING + name] if name in present else None
        ledgers.move_refs(self.git, moves)

    def _push(self, listing: Listing, offered: Mapping[str, list[RawRecord]]) -> None:
        remote = self.remote
        author = self.store.settings.author
        tips = ledgers.read_tips(self.git)
        moves: dict[str, Move] = {}
        restored: set[str] = set()
        erased = 0
        for name in self.names:
            tip = tips.get(remote.fetched_ref(name))
            lost = []
            if self.heals:
                lost = seen_ref.list_lost(
                    self.store, self.git, tip, tips.get(remote.seen_ref(name))
                )
            records = {record.name: record for record in (*lost, *offered.get(name, ()))}.values()
            condemned = self._list_condemned(name, tip) if tip else []
            if tip and condemned:
                moves[name] = Move(tip, ledgers.reroot(self.git, tip, author, condemned, records))
                erased += len(condemned)
            elif records:
                broken = self._list_broken(name)
                moves[name] = Move(tip, ledgers.extend(self.git, tip, author, records, broken))
            restored |= ledgers.collect_ids(lost)
        if not moves:
            return
        remote.push(moves)
        self.restored |= restored
        self.erased += erased
        refs = {remote.fetched_ref(name): move.new for name, move in moves.items()}
        if self.heals:
            refs |= {remote.seen_ref(name): move.new for name, move in moves.items()}
        ledgers.move_refs(self.git, refs)
        self._take_in()
        if erased and listing.mirrored:
            remote.delete(listing.mirrored)

    def _list_condemned(self, name: str, tip: str) -> list[str]:
        """Return the names of the purged records that a ledger still holds."""
        refs = (self.remote.fetched_ref(name), self.remote.seen_ref(name))
        names = purge_queries.list_purged_names(
            self.store, (f"{self.location}:{ref}" for ref in refs)
        )
        if not names:
            return []
        # Another remote's tombstone has no say here.
        heeded = self.remote.name if self.location == "shared" else self.store.settings.remote
        keys = tombstones.collect_keys(self.store, [heeded])
        records = read.read_named(self.git, tip, names)
        return [record.name for record in records if tombstones.is_condemned(keys, record)]

    def _list_broken(self, name: str) -> list[str]:
        source = f"{self.location}:{self.remote.fetched_ref(name)}"
        why = queries.load_faults(self.store, source).get("/", "")
        if why.startswith("it holds more"):
            raise CairnError(
                f"{OWN}{name} on {self.remote.name} cannot be read: {why}; delete it with"
                f" `git push {self.remote.name} :{OWN}{name}`,"
                " and each clone's next sync restores what it had"
            )
        return seen_ref.list_broken_folders(self.store, source)

    def _take_in(self) -> None:
        seen_ref.keep_fetched(self.store, self.location)
        self.store.changed()

    def _fetch_missing_objects(self, listing: Listing) -> None:
        """Fetch the records that a partial clone's plain `git fetch` left out."""
        incomplete = queries.list_incomplete(self.store)
        refs = [self.remote.fetched_ref(name) for name in self.names if name in listing.ledgers]
        refs = [ref for ref in refs if f"{self.location}:{ref}" in incomplete]
        if not refs:
            return
        asked: list[str] = []
        missing = self._list_missing_objects(refs)
        while missing and missing != asked:
            self.remote.fetch_objects(missing)
            asked = missing
            missing = self._list_missing_objects(refs)
        self.store.refresh(retry_absent=True)
        self._take_in()

    def _list_missing_objects(self, refs: list[str]) -> list[str]:
        options = ("--objects", "--missing=print", "--no-object-names", "--no-walk")
        listing = self.git.text("rev-list", *options, *refs, "--")
        return [line[1:] for line in listing.split("\n") if line.startswith("?")]
