"""`sync`: fetch a remote's ledgers, then publish what has become publishable."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from git_cairn import when
from git_cairn.errors import CairnError, describe
from git_cairn.git import history, remotes
from git_cairn.git.remotes import Endpoint
from git_cairn.records.format import RawRecord
from git_cairn.store import failures, seen, seen_notes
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
    merge_records,
    outbox,
    own_ledgers,
    pulls,
    remote,
    session_remote,
    sources,
    state,
    status,
)
from git_cairn.sync.backlog import Code
from git_cairn.sync.channel import Channel
from git_cairn.sync.remote import Attendance, Listing, Remote
from git_cairn.sync.report import Report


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
    a credential helper may, and no ref is moved that the user's own git moves. With `purge_only`
    the remote gets tombstones and nothing new, and those only if it holds something purged.
    """
    attendance = _choose_attendance(prompt, unattended)
    sessions = session_remote.get_name(store)
    exchange = None
    if sessions and typed_remote == sessions:
        name = sessions
    else:
        name = remote.choose_remote(store.repo.settings, typed_remote)
        exchange = _Exchange(store, name, attendance)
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
            erasure.obey_tombstones(store, again=bool(erased), unattended=unattended)
    return report._replace(erased=erased)


def would_publish(store: Store) -> bool:
    """Whether a sync has something to send, going by the remote-tracking branches."""
    name = store.settings.remote
    prefix = f"refs/remotes/{name}/"
    tracked = store.repo.refs(prefix)
    code = Code([ref.removeprefix(prefix) for ref in tracked], sorted(set(tracked.values())))
    label = status.find_destination(store, name)
    own_ledgers.put_in_order(store, label)
    return bool(_list_publishable(store, label, code)) or session_remote.has_unsent(store)


def fetch_before_overwrite(store: Store, name: str) -> None:
    """Keep what a remote's ledgers hold, because the user's push is about to replace them.

    It erases nothing, since that push has already chosen the objects that it will send.
    """
    exchange = _Exchange(store, name, "background")
    with state.lock(store):
        seen.keep_fetched(store.index, store.repo, exchange.endpoints)
        for channel in exchange.destinations:
            channel.fetch()


class _Exchange:
    """One sync with one remote, which is fetched from one repository and may push to others."""

    def __init__(self, store: Store, name: str, attendance: Attendance) -> None:
        self.store = store
        self.name = name
        self.attendance = attendance
        self.endpoints = remotes.list_endpoints(store.repo.git)
        if name not in self.endpoints:
            raise CairnError(f"the remote {name} has no URL; check `git remote -v`")
        self.source = self._open_channel(self.endpoints[name])
        self.destinations: list[Channel] = []
        for endpoint in remotes.list_destinations(self.endpoints, name):
            channel = self.source if endpoint.label == name else self._open_channel(endpoint)
            self.destinations.append(channel)
        self.offered: dict[str, list[Pending]] = {}
        """By label, what was offered last."""

    def run(self, fetch_only: bool, purge_only: bool) -> Report:
        store = self.store
        seen.keep_fetched(store.index, store.repo, self.endpoints)
        latest = records.get_latest_seq(store)
        listing = self.source.fetch()
        state.update(store, "fetched", {self.name: when.format_shown(when.now())})
        if not latest:
            erasure.note_obeyed(store)
        fetched = queries.list_ids_after(store, latest)
        trunk = self._find_code(self.source, listing, [store.repo.default_branch or ""]).tips
        branch_diffs.record_branch_diffs(store.index, store.repo, trunk)
        taken_in = 0
        if not (fetch_only or purge_only):
            taken_in = self._take_in_outbox()
            for tip in trunk:
                merge_records.record_landings(store, tip)
            pulls.close_landed_handoffs(store)
        if not fetch_only:
            for channel in self.destinations:
                theirs = listing if channel is self.source else channel.fetch()
                self._publish(channel, theirs, purge_only)
        store.changed()
        restored = {entry_id for channel in self.destinations for entry_id in channel.restored}
        return self._make_report(restored)._replace(
            fetched=len(fetched),
            fetched_kinds=tuple(queries.count_by_kind(store, fetched).items()),
            taken_in=taken_in,
            erased=sum(channel.erased for channel in self.destinations),
        )

    def foresee(self, fetch_only: bool) -> Report:
        """Ask the remote what it has, and neither fetch nor publish anything."""
        store = self.store
        if store.index.writable:
            seen.keep_fetched(store.index, store.repo, self.endpoints)
        listing = self.source.remote.list_refs()
        behind, _ = self.source.foresee(listing)
        if fetch_only:
            return Report(self.name, behind=behind)
        restored: set[str] = set()
        for channel in self.destinations:
            theirs = listing if channel is self.source else channel.remote.list_refs()
            restored |= channel.foresee(theirs)[1]
            code = self._find_code(channel, theirs)
            self.offered[channel.label] = _list_publishable(store, channel.label, code)
        return self._make_report(restored)._replace(behind=behind)

    def _open_channel(self, endpoint: Endpoint) -> Channel:
        theirs = Remote(self.store.repo.git, self.store.settings, endpoint, self.attendance)
        return Channel(self.store, theirs, PUBLISHED, self.endpoints)

    def _make_report(self, restored: set[str]) -> Report:
        offered = [record for going in self.offered.values() for record in going]
        published = backlog.collect_ids(offered) - restored
        unsent = status.count_unsent(self.store, self.destinations[0].label, offered)
        return Report(
            self.name,
            published=len(published),
            published_kinds=tuple(queries.count_by_kind(self.store, published).items()),
            restored=len(restored),
            held_back=unsent.held_back,
            waiting=unsent.waiting,
            corrections=unsent.corrections,
            correction_branches=unsent.correction_branches,
            pushes_elsewhere=self.source not in self.destinations,
        )

    def _take_in_outbox(self) -> int:
        repo = self.store.repo
        if repo.head and repo.branch == repo.default_branch and self.name == repo.settings.remote:
            return outbox.take_in(self.store, repo.head)
        return 0

    def _publish(self, channel: Channel, listing: Listing, purge_only: bool) -> None:
        own_ledgers.put_in_order(self.store, channel.label)
        if not purge_only:
            channel.publish(listing, lambda theirs: self._offer_publishable(channel, theirs))
        elif purge_queries.list_purged_names(self.store, sources.list_latest(channel.label)):
            channel.publish(listing, lambda _: self._offer_tombstones(channel))

    def _offer_publishable(self, channel: Channel, listing: Listing) -> dict[str, list[RawRecord]]:
        going = _list_publishable(self.store, channel.label, self._find_code(channel, listing))
        self.offered[channel.label] = going
        offer = {}
        for name in PUBLISHED:
            chosen = [record for record in going if record.ledger == name]
            offer[name] = backlog.load_records(self.store, chosen)
        return offer

    def _offer_tombstones(self, channel: Channel) -> dict[str, list[RawRecord]]:
        pending = backlog.list_unpublished(self.store, channel.label)
        going = [record for record in pending if record.kind == "tombstone"]
        return {MEMORIES: backlog.load_records(self.store, going)}

    def _find_code(self, channel: Channel, listing: Listing, only: list[str] | None = None) -> Code:
        """Return the code that a repository has, in all its refs or `only` in some branches."""
        repo = self.store.repo
        branches = listing.branches
        tags = listing.tags
        if only is not None:
            branches = {name: tip for name, tip in branches.items() if name in only}
            tags = []
        here = history.filter_present(repo.git, [*branches.values(), *tags])
        # Where a branch has moved beyond what this clone has, its remote-tracking branch stands in.
        # With a push URL to another repository, that branch may be either one's.
        prefix = f"refs/remotes/{self.name}/"
        moved = [prefix + name for name, tip in branches.items() if tip not in here]
        if moved and channel is self.source and self.source in self.destinations:
            tracked = repo.refs(prefix)
            outdated = seen_notes.load_notes(self.store.home).outdated_tips.get(self.name, ())
            here |= {tracked[ref] for ref in moved if ref in tracked}.difference(outdated)
        return Code(branches, sorted(here))


def _choose_attendance(prompt: bool, unattended: bool) -> Attendance:
    if unattended:
        return "background"
    if prompt and os.isatty(2):
        return "terminal"
    return "script"


def _list_publishable(store: Store, label: str, code: Code) -> list[Pending]:
    if not (backlog.list_unpublished(store, label) or sources.list_former(store, label)):
        return []
    # Looking at the code may find more links, which are then pending too.
    view = store.view_of(code.tips)
    pending = backlog.list_unpublished(store, label) + backlog.list_inherited(store, label, view)
    return backlog.select_publishable(store, label, code, pending)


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
