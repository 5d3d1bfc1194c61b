"""`sync`: fetch a remote's ledgers, then publish what has become publishable."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from git_cairn import when
from git_cairn.errors import CairnError, describe
from git_cairn.git import history
from git_cairn.records.format import JsonObject, RawRecord, derive_id
from git_cairn.store import failures
from git_cairn.store.ledger.locations import MEMORIES, PUBLISHED
from git_cairn.store.links import branch_diffs
from git_cairn.store.queries import purge as purge_queries
from git_cairn.store.queries import records
from git_cairn.store.queries import sync as queries
from git_cairn.store.queries.sync import Pending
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
from git_cairn.sync.backlog import Code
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
    """What a sync did. It counts entries, such as memories; only `erased` counts records."""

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
    """Return a phrase such as "2 memories and 1 handoff"."""
    counts = dict(kinds)
    named = [pluralize(counts.pop(kind), *noun) for kind, noun in _NOUNS.items() if kind in counts]
    if counts:
        named.append(pluralize(sum(counts.values()), "other record"))
    return " and ".join(named)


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
    """Exchange records with a remote, by default the usual one.

    With `prompt`, git may ask for a password if there is a terminal. With `unattended`, not even
    a credential helper may. With `purge_only` the remote gets tombstones and nothing new, and
    those only if it holds something purged.
    """
    attendance = _choose_attendance(prompt, unattended)
    sessions = session_remote.get_name(store)
    exchange = None
    if sessions and typed_remote == sessions:
        name = sessions
    else:
        name = remote.choose_remote(store.repo.settings, typed_remote)
        exchange = _Exchange(store, Remote(store.repo.git, store.settings, name, attendance))
    report = Report(name)
    if dry_run:
        return exchange.foresee(fetch_only) if exchange else report
    work = f"fetch from {name}" if fetch_only else f"sync with {name}"
    with _lock_and_note_failure(store, work):
        erased = 0
        try:
            if exchange:
                report = exchange.run(fetch_only, purge_only)
            erased = report.erased
            if sessions and name in (store.settings.remote, sessions):
                erased += session_remote.exchange(store, attendance, publish=not fetch_only)
        finally:
            # To rewrite a remote's ledger, this clone had to fetch what was purged.
            erasure.obey_tombstones(store, again=bool(erased))
    return report._replace(erased=erased)


def would_publish(store: Store) -> bool:
    """Whether a sync has something to send, going by the remote-tracking branches."""
    name = store.settings.remote
    prefix = f"refs/remotes/{name}/"
    tracked = store.repo.refs(prefix)
    code = Code([ref.removeprefix(prefix) for ref in tracked], sorted(set(tracked.values())))
    return bool(_list_publishable(store, name, code)) or session_remote.has_unsent(store)


class _Exchange:
    def __init__(self, store: Store, remote: Remote) -> None:
        self.store = store
        self.name = remote.name
        self.channel = Channel(store, "shared", remote, PUBLISHED)
        self.going: list[Pending] = []
        self.address = derive_id(store.settings.config[f"remote.{self.name}.url"][0])
        # At another address, what the old one had goes only as its code does.
        last_address = state.read(store, "address").get(self.name, self.address)
        self.channel.heals = last_address == self.address

    def run(self, fetch_only: bool, purge_only: bool) -> Report:
        store = self.store
        latest = records.get_latest_seq(store)
        listing = self.channel.fetch()
        state.update(store, "fetched", {self.name: when.format_shown(when.now())})
        self._note_address()
        if not latest:
            erasure.note_obeyed(store)
        fetched = queries.list_ids_after(store, latest)
        trunk = self._find_code(listing, [store.repo.default_branch or ""]).tips
        branch_diffs.record_branch_diffs(store.index, store.repo, trunk)
        taken_in = 0
        if purge_only:
            if purge_queries.list_purged_names(store, sources.list_fetched(self.name)):
                self.channel.publish(listing, self._offer_tombstones)
        elif not fetch_only:
            taken_in = self._take_in_outbox()
            for tip in trunk:
                merge_records.record_landings(store, tip)
            pulls.close_landed_handoffs(store)
            self.channel.publish(listing, self._offer_publishable)
        store.changed()
        published = backlog.collect_ids(self.going) - self.channel.restored
        return Report(
            self.name,
            fetched=len(fetched),
            published=len(published),
            restored=len(self.channel.restored),
            held_back=len(backlog.collect_held_back(backlog.list_unpublished(store, self.name))),
            taken_in=taken_in,
            erased=self.channel.erased,
            fetched_kinds=tuple(queries.count_by_kind(store, fetched).items()),
            published_kinds=tuple(queries.count_by_kind(store, published).items()),
        )

    def foresee(self, fetch_only: bool) -> Report:
        """Ask the remote what it has, and change nothing on either side."""
        store = self.store
        listing = self.channel.remote.list_refs()
        tips = ledgers.read_tips(self.channel.git)
        behind = any(name in listing.ledgers for name in self.channel.list_changed(listing, tips))
        if fetch_only:
            return Report(self.name, behind=behind)
        going = backlog.collect_ids(_list_publishable(store, self.name, self._find_code(listing)))
        restored = self._foresee_restored(listing, tips) if self.channel.heals else set()
        held_back = backlog.collect_held_back(backlog.list_unpublished(store, self.name))
        return Report(
            self.name,
            published=len(going - restored),
            restored=len(restored),
            held_back=len(held_back - going - restored),
            behind=behind,
            published_kinds=tuple(queries.count_by_kind(store, going - restored).items()),
        )

    def _foresee_restored(self, listing: Listing, tips: dict[str, str]) -> set[str]:
        theirs = self.channel.remote
        restored: set[str] = set()
        for name in PUBLISHED:
            tip = tips.get(theirs.fetched_ref(name)) if name in listing.ledgers else None
            lost = seen_ref.list_lost(self.store, theirs.git, tip, tips.get(theirs.seen_ref(name)))
            restored |= ledgers.collect_ids(lost)
        return restored

    def _note_address(self) -> None:
        """Trust a new address once it has all that the old one had."""
        tips = self.store.index.refs
        theirs = self.channel.remote
        has_everything = all(
            tips.get(theirs.seen_ref(name)) == tips.get(theirs.fetched_ref(name))
            for name in PUBLISHED
        )
        if self.channel.heals or has_everything:
            self.channel.heals = True
            state.update(self.store, "address", {self.name: self.address})

    def _take_in_outbox(self) -> int:
        repo = self.store.repo
        if repo.head and repo.branch == repo.default_branch and self.name == repo.settings.remote:
            return outbox.take_in(self.store, repo.head)
        return 0

    def _offer_publishable(self, listing: Listing) -> dict[str, list[RawRecord]]:
        former = [] if self.channel.heals else sources.list_seen(self.name)
        self.going = _list_publishable(self.store, self.name, self._find_code(listing), former)
        offer = {}
        for name in PUBLISHED:
            chosen = [record for record in self.going if record.ledger == name]
            offer[name] = backlog.load_records(self.store, chosen)
        return offer

    def _offer_tombstones(self, _: Listing) -> dict[str, list[RawRecord]]:
        pending = backlog.list_unpublished(self.store, self.name)
        going = [record for record in pending if record.kind == "tombstone"]
        return {MEMORIES: backlog.load_records(self.store, going)}

    def _find_code(self, listing: Listing, only: list[str] | None = None) -> Code:
        """Return the code that the remote has, in all its refs or `only` in some branches."""
        repo = self.store.repo
        branches = listing.branches
        tags = listing.tags
        if only is not None:
            branches = {name: tip for name, tip in branches.items() if name in only}
            tags = []
        here = history.filter_present(repo.git, [*branches.values(), *tags])
        # Where a branch has moved beyond what this clone has, its remote-tracking branch stands in.
        prefix = f"refs/remotes/{self.name}/"
        moved = [prefix + name for name, tip in branches.items() if tip not in here]
        if moved and self.channel.heals:
            tracked = repo.refs(prefix)
            here.update(tracked[ref] for ref in moved if ref in tracked)
        return Code(branches, sorted(here))


def _choose_attendance(prompt: bool, unattended: bool) -> Attendance:
    if unattended:
        return "background"
    if prompt and os.isatty(2):
        return "terminal"
    return "script"


def _list_publishable(
    store: Store, name: str, code: Code, also: Sequence[str] = ()
) -> list[Pending]:
    if not backlog.list_unpublished(store, name, also):
        return []
    store.view_of(code.tips)
    pending = backlog.list_unpublished(store, name, also)
    return backlog.select_publishable(store, name, code, pending)


@contextmanager
def _lock_and_note_failure(store: Store, work: str) -> Iterator[None]:
    """Take sync's lock, and keep a failure for `status` until the same work succeeds."""
    if not store.index.writable:
        raise CairnError(
            f"cannot write to {store.home}; sync from outside the sandbox, or check its permissions"
        )
    try:
        with state.lock(store):
            yield
    except (CairnError, OSError) as error:
        failures.note(store.home, state.TOPIC, work, describe(error))
        raise
    last = failures.load_last(store.home, state.TOPIC)
    if last and last.where in (work, work.replace("sync with", "fetch from")):
        failures.clear(store.home, state.TOPIC)
