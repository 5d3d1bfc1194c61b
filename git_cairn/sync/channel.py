"""The ledgers of one remote and this clone's copies of them, brought level by fetching and by compare-and-swap."""

from __future__ import annotations

import random
import time
from collections.abc import Callable, Collection, Mapping

from git_cairn.errors import CairnError
from git_cairn.records.format import RawRecord
from git_cairn.store.ledger import read
from git_cairn.store.ledger.locations import OWN, Shelf
from git_cairn.store.store import Store
from git_cairn.sync import fetch_wait, ledgers, seen_ref, sources, tombstones
from git_cairn.sync.remote import INCOMING, Contended, Listing, Refused, Remote

Offer = Callable[[Listing], Mapping[str, list[RawRecord]]]
_ATTEMPTS, _UNEXPLAINED_REFUSALS = 50, 3


class Channel:
    def __init__(self, store: Store, shelf: Shelf, remote: Remote, names: Collection[str]) -> None:
        self.store, self.shelf, self.remote, self.names = store, shelf, remote, names
        self.git = remote.git
        self.restored: set[str] = set()
        """The IDs of the entries that the remote had lost."""
        self.erased = 0
        self.heals = True

    def fetch(self) -> Listing:
        """One round trip if there is nothing new."""
        self._take_in()
        listing, tips = self.remote.listing(), ledgers.read_tips(self.git)
        if changed := self.behind(listing, tips):
            if there := [name for name in changed if name in listing.ledgers]:
                self.remote.fetch(there)
            self._adopt(changed, there, tips)
            self._take_in()
        self._complete(listing)
        return listing

    def behind(self, listing: Listing, tips: Mapping[str, str]) -> list[str]:
        return [
            name
            for name in self.names
            if listing.ledgers.get(name) != tips.get(self.remote.fetched(name))
        ]

    def publish(self, listing: Listing, offer: Offer) -> None:
        """What `offer` gives, with what the remote has lost and without what was purged. `listing` is from `fetch`."""
        refusals = 0
        for attempt in range(1, _ATTEMPTS + 1):
            try:
                return self._push(listing, offer(listing))
            except Refused as refusal:
                if isinstance(refusal, Contended):
                    time.sleep(random.uniform(0, min(2, 0.1 * attempt)))
                before, listing = listing.ledgers, self.fetch()
                # Forges word a lost race in many ways, but after one the remote has moved.
                if listing.ledgers == before:
                    refusals += 1
                    if refusals == _UNEXPLAINED_REFUSALS or not isinstance(refusal, Contended):
                        raise
        raise CairnError(
            f"others kept publishing to {self.remote.name} first; run `git cairn sync` again"
        )

    def _adopt(self, changed: list[str], there: list[str], before: Mapping[str, str]) -> None:
        """What a plain `git fetch` has brought in the meantime stays, since it goes with the code that came."""
        if self.remote.unattended and self.shelf == "shared":
            fetch_wait.give_way(self.store.repo)
        tips = ledgers.read_tips(self.git)
        moves: dict[str, str | None] = {INCOMING + name: None for name in there}
        for name in changed:
            if tips.get(ref := self.remote.fetched(name)) == before.get(ref):
                moves[ref] = tips[INCOMING + name] if name in there else None
        ledgers.point(self.git, moves)

    def _push(self, listing: Listing, offered: Mapping[str, list[RawRecord]]) -> None:
        store, remote, tips = self.store, self.remote, ledgers.read_tips(self.git)
        moves: dict[str, tuple[str | None, str]] = {}
        restored, erased = set[str](), 0
        for name in self.names:
            tip = tips.get(remote.fetched(name))
            lost = (
                seen_ref.lost(store, self.git, tip, tips.get(remote.seen(name)))
                if self.heals
                else []
            )
            records = list(
                {record.name: record for record in (*lost, *offered.get(name, ()))}.values()
            )
            if tip and (condemned := self._condemned(name, tip)):
                moves[name] = (
                    tip,
                    ledgers.rerooted(self.git, tip, store.settings.author, condemned, records),
                )
                erased += len(condemned)
            elif records:
                moves[name] = (
                    tip,
                    ledgers.extended(
                        self.git, tip, store.settings.author, records, self._broken(name)
                    ),
                )
            restored.update(str(record.body["id"]) for record in lost if "id" in record.body)
        if not moves:
            return
        remote.push(moves)
        self.restored |= restored
        self.erased += erased
        ledgers.point(self.git, {remote.fetched(name): new for name, (_, new) in moves.items()})
        if self.heals:
            ledgers.point(self.git, {remote.seen(name): new for name, (_, new) in moves.items()})
        self._take_in()
        if erased and listing.mirrored:
            remote.delete(listing.mirrored)

    def _condemned(self, name: str, tip: str) -> list[str]:
        """The names of the purged records that it still holds. Another remote's tombstone has no say here."""
        db, refs = self.store.db, (self.remote.fetched(name), self.remote.seen(name))
        names = sources.purged_in(db, sources.numbers(db, (f"{self.shelf}:{ref}" for ref in refs)))
        if not names:
            return []
        keys = tombstones.keys(
            self.store, [self.remote.name if self.shelf == "shared" else self.store.settings.remote]
        )
        return [
            one.name
            for one in read.read_named(self.git, tip, names)
            if tombstones.condemn(keys, one)
        ]

    def _broken(self, name: str) -> list[str]:
        source = f"{self.shelf}:{self.remote.fetched(name)}"
        if (why := sources.faults(self.store.db, source).get("/", "")).startswith("it holds more"):
            raise CairnError(
                f"{OWN}{name} on {self.remote.name} cannot be read: {why}; delete it with"
                f" `git push {self.remote.name} :{OWN}{name}`, and each clone's next sync restores what it had"
            )
        return seen_ref.broken(self.store, source)

    def _take_in(self) -> None:
        seen_ref.keep(self.store, self.shelf)
        self.store.changed()

    def _complete(self, listing: Listing) -> None:
        """Fetch the records that a partial clone's plain `git fetch` left out."""
        refs = [self.remote.fetched(name) for name in self.names if name in listing.ledgers]
        refs = [ref for ref in refs if not sources.is_whole(self.store.db, f"{self.shelf}:{ref}")]
        if not refs:
            return
        before: list[str] = []
        while (missing := self._missing(refs)) and missing != before:
            self.remote.fetch_objects(before := missing)
        self.store.refresh(retry_absent=True)
        self._take_in()

    def _missing(self, refs: list[str]) -> list[str]:
        listing = self.git.text(
            "rev-list",
            "--objects",
            "--missing=print",
            "--no-object-names",
            "--no-walk",
            *refs,
            "--",
        )
        return [line[1:] for line in listing.split("\n") if line.startswith("?")]
