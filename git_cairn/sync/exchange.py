"""`sync`: fetch a remote's ledgers, then publish what has become publishable."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from git_cairn import when
from git_cairn.errors import CairnError, describe
from git_cairn.git import history
from git_cairn.records.format import JsonObject, RawRecord, derive_id
from git_cairn.store import failures
from git_cairn.store.index.database import IN_JSON_ARRAY, to_json_array
from git_cairn.store.ledger.locations import MEMORIES, PUBLISHED
from git_cairn.store.links import copies
from git_cairn.store.store import Store
from git_cairn.sync import (
    backlog,
    erasure,
    ledgers,
    merge_records,
    outbox,
    pulls,
    remote,
    seen_ref,
    session_remote,
    sources,
    state,
)
from git_cairn.sync.backlog import Code, Pending
from git_cairn.sync.channel import Channel
from git_cairn.sync.remote import Attendance, Listing, Remote
from git_cairn.text import pluralize

_NOUNS = {
    "memory": ("memory", "memories"),
    "handoff": ("handoff",),
    "session": ("session",),
    "doc": ("doc section",),
}


class Report(NamedTuple):
    """The counts are of entries: memories, handoffs and so on. Only `erased` is of records."""

    remote: str
    fetched: int = 0
    published: int = 0
    restored: int = 0
    held_back: int = 0
    taken_in: int = 0
    erased: int = 0
    behind: bool = False
    """After a dry run: whether there is something to fetch."""
    fetched_kinds: tuple[tuple[str, int], ...] = ()
    published_kinds: tuple[tuple[str, int], ...] = ()

    def as_json(self) -> JsonObject:
        kinds = {
            "fetched_kinds": dict(self.fetched_kinds),
            "published_kinds": dict(self.published_kinds),
        }
        return {**self._asdict(), **kinds}


def describe_counts(kinds: Iterable[tuple[str, int]]) -> str:
    """Such as "2 memories and 1 handoff"."""
    counts = dict(kinds)
    named = [pluralize(counts.pop(kind), *noun) for kind, noun in _NOUNS.items() if kind in counts]
    return " and ".join(
        [*named, *([pluralize(sum(counts.values()), "other record")] if counts else [])]
    )


def sync(
    store: Store,
    typed_remote: str | None = None,
    *,
    fetch_only: bool = False,
    dry_run: bool = False,
    prompt: bool = False,
    unattended: bool = False,
    purge_only: bool = False,
) -> Report:
    """With `prompt`, git may ask for a password if there is a terminal. `unattended`, not even a helper may.

    With `purge_only` the remote gets tombstones and nothing new, and those only if it holds something purged.
    """
    attendance: Attendance = (
        "background" if unattended else "terminal" if prompt and os.isatty(2) else "script"
    )
    sessions, usual = session_remote.remote_name(store), store.repo.settings.remote
    name = (
        sessions
        if sessions and typed_remote == sessions
        else remote.choose_remote(store.settings, typed_remote)
    )
    exchange = (
        None
        if name == sessions
        else _Exchange(store, Remote(store.repo.git, store.settings, name, attendance))
    )
    if dry_run:
        return exchange.foresee(fetch_only) if exchange else Report(name)
    with _noted(store, f"{'fetch from' if fetch_only else 'sync with'} {name}"):
        erased = 0
        try:
            report = exchange.run(fetch_only, purge_only) if exchange else Report(name)
            erased = report.erased
            if sessions and name in (usual, sessions):
                erased += session_remote.exchange(store, attendance, publish=not fetch_only)
        finally:
            # To rewrite a remote's ledger, this clone had to fetch what was purged.
            erasure.obey(store, again=bool(erased))
    return report._replace(erased=erased)


def would_publish(store: Store) -> bool:
    """By the remote-tracking branches, with no network."""
    name = store.settings.remote
    known = store.repo.refs(f"refs/remotes/{name}/")
    code = Code(
        [ref.removeprefix(f"refs/remotes/{name}/") for ref in known], sorted(set(known.values()))
    )
    return bool(_publishable(store, name, code)) or session_remote.are_unsent(store)


class _Exchange:
    def __init__(self, store: Store, remote: Remote) -> None:
        self.store, self.name = store, remote.name
        self.channel = Channel(store, "shared", remote, PUBLISHED)
        self.going: list[Pending] = []
        self.address = derive_id(store.settings.config[f"remote.{self.name}.url"][0])
        # At another address, what the old one had goes only as its code does.
        self.channel.heals = (
            state.read(store, "address").get(self.name, self.address) == self.address
        )

    def run(self, fetch_only: bool, purge_only: bool) -> Report:
        store, repo = self.store, self.store.repo
        (latest,) = store.db.execute("SELECT coalesce(max(seq), 0) FROM records").fetchone()
        listing = self.channel.fetch()
        state.update(store, "fetched", {self.name: when.format_shown(when.now())})
        tips, theirs = store.index.refs, self.channel.remote
        if self.channel.heals or all(
            tips.get(theirs.seen(name)) == tips.get(theirs.fetched(name)) for name in PUBLISHED
        ):
            self.channel.heals = True
            state.update(store, "address", {self.name: self.address})
        if not latest:
            erasure.note_obeyed(store)
        news = store.db.execute(
            "SELECT id FROM records WHERE seq > ? AND +id IS NOT NULL", [latest]
        )
        fetched = {entry for (entry,) in news}
        _ = store.view
        trunk = self._code(listing, [repo.default_branch or ""]).tips
        copies.record_branch_diffs(store.index, repo, trunk)
        taken_in = 0
        if purge_only:
            if sources.purged_in(store.db, sources.fetched(store.db, self.name)):
                self.channel.publish(listing, self._offer_tombstones)
        elif not fetch_only:
            if (
                repo.head
                and repo.branch == repo.default_branch
                and self.name == store.settings.remote
            ):
                taken_in = outbox.take_in(store, repo.head)
            for tip in trunk:
                merge_records.record(store, tip)
            pulls.close_landed_handoffs(store)
            self.channel.publish(listing, self._offer)
        store.changed()
        restored = self.channel.restored
        published = backlog.entries_among(self.going) - restored
        held_back = backlog.held_back(backlog.unpublished(store, self.name))
        counts = (len(published), len(restored), len(held_back), taken_in, self.channel.erased)
        return Report(
            self.name, len(fetched), *counts, False, self._kinds(fetched), self._kinds(published)
        )

    def foresee(self, fetch_only: bool) -> Report:
        """It asks the remote what it has, and changes nothing on either side."""
        store, channel = self.store, self.channel
        listing, tips = channel.remote.listing(), ledgers.read_tips(channel.git)
        behind = any(name in listing.ledgers for name in channel.behind(listing, tips))
        if fetch_only:
            return Report(self.name, behind=behind)
        going = backlog.entries_among(_publishable(store, self.name, self._code(listing)))
        restored: set[str] = set()
        for name in PUBLISHED if channel.heals else ():
            theirs = tips.get(channel.remote.fetched(name)) if name in listing.ledgers else None
            lost = seen_ref.lost(store, channel.git, theirs, tips.get(channel.remote.seen(name)))
            restored.update(str(record.body["id"]) for record in lost if "id" in record.body)
        held_back = backlog.held_back(backlog.unpublished(store, self.name)) - going - restored
        going -= restored
        counts = (len(going), len(restored), len(held_back))
        return Report(self.name, 0, *counts, behind=behind, published_kinds=self._kinds(going))

    def _kinds(self, ids: set[str]) -> tuple[tuple[str, int], ...]:
        query = f"SELECT +kind, count(DISTINCT id) FROM records WHERE id {IN_JSON_ARRAY} AND created IS NOT NULL GROUP BY 1"
        return tuple(self.store.db.execute(query, [to_json_array(ids)]))

    def _offer(self, listing: Listing) -> dict[str, list[RawRecord]]:
        db, remote = self.store.db, self.channel.remote
        former = (
            []
            if self.channel.heals
            else sources.numbers(db, (f"shared:{remote.seen(name)}" for name in PUBLISHED))
        )
        self.going = _publishable(self.store, self.name, self._code(listing), former)
        return {
            name: backlog.records(db, (one for one in self.going if one.ledger == name))
            for name in PUBLISHED
        }

    def _offer_tombstones(self, _: Listing) -> dict[str, list[RawRecord]]:
        going = (
            one for one in backlog.unpublished(self.store, self.name) if one.kind == "tombstone"
        )
        return {MEMORIES: backlog.records(self.store.db, going)}

    def _code(self, listing: Listing, only: list[str] | None = None) -> Code:
        """Where a branch has moved beyond what this clone has, its remote-tracking branch stands in."""
        repo, prefix = self.store.repo, f"refs/remotes/{self.name}/"
        theirs = {
            branch: tip
            for branch, tip in listing.branches.items()
            if only is None or branch in only
        }
        here = history.filter_present(
            repo.git, [*theirs.values(), *(listing.tags if only is None else ())]
        )
        if self.channel.heals and (
            moved := [prefix + branch for branch, tip in theirs.items() if tip not in here]
        ):
            tracked = repo.refs(prefix)
            here.update(tracked[ref] for ref in moved if ref in tracked)
        return Code(theirs, sorted(here))


def _publishable(
    store: Store, name: str, code: Code, also: list[int] | None = None
) -> list[Pending]:
    _ = store.view
    if not backlog.unpublished(store, name, also or ()):
        return []
    store.view_of(code.tips)
    return backlog.publishable(store, name, code, backlog.unpublished(store, name, also or ()))


@contextmanager
def _noted(store: Store, what: str) -> Iterator[None]:
    """Takes the lock, and keeps a failure for `status` until the same work succeeds."""
    if not store.index.writable:
        raise CairnError(
            f"cannot write to {store.home}; sync from outside the sandbox, or check its permissions"
        )
    try:
        with state.lock(store):
            yield
    except (CairnError, OSError) as error:
        failures.note(store.home, state.TOPIC, what, describe(error))
        raise
    last = failures.load_last(store.home, state.TOPIC)
    if last and last.where in (what, what.replace("sync with", "fetch from")):
        failures.clear(store.home, state.TOPIC)
