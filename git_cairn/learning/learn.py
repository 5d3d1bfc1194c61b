"""`learn`: filling the inbox from the project's files, its history and its conversations."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, islice, zip_longest
from typing import NamedTuple

from git_cairn import system, when
from git_cairn.errors import CairnError
from git_cairn.inbox import items
from git_cairn.inbox.items import InboxItem
from git_cairn.learning import answers, instructions, readers, reverts, sources
from git_cairn.learning.bookmarks import Bookmarks
from git_cairn.learning.novelty import Sieve, add_to_inbox
from git_cairn.learning.reading import Reading, Workload
from git_cairn.records.proposal import Proposal
from git_cairn.store import entries, failures
from git_cairn.store.store import Store

ORIGINS = (instructions.ORIGIN, reverts.ORIGIN, answers.SESSIONS)
BATCH = 20
"""How many proposals that needed no model may wait at a time."""
FAILURE_TOPIC = "learn"


class Wishes(NamedTuple):
    origins: Sequence[str] = ()
    """By default all that can be read."""
    reader: str | None = None
    since: str | None = None
    dry_run: bool = False


class Watcher(NamedTuple):
    """How a door follows a run."""

    announce: Callable[[Workload], None]
    """It is called before anything is sent."""
    progress: Callable[[str, int, int], None]


@dataclass
class Learned:
    proposed: list[InboxItem] = field(default_factory=list)
    has_more: bool = False
    """Whether another run would find more."""
    workload: Workload | None = None
    unfounded: int = 0
    failure: str | None = None
    """Why the model stopped early. What it had read by then is kept."""


def learn(store: Store, wishes: Wishes, watcher: Watcher) -> Learned:
    """Put new proposals into the inbox. A dry run stores nothing and asks no model."""
    store.check_in_repository()
    if not wishes.dry_run:
        store.check_may_write()
    origins = wishes.origins or ORIGINS
    needs_reader = answers.SESSIONS in wishes.origins
    reader = readers.choose_reader(store, wishes.reader, is_needed=needs_reader)
    since = when.parse_span(wishes.since).start if wishes.since else None
    learned = Learned()
    with ExitStack() as stack:
        if not wishes.dry_run:
            stack.enter_context(hold_learning_lock(store, patience=1))
        sieve = Sieve(store)
        proposals, learned.has_more = _propose_without_model(store, sieve, origins, since, watcher)
        if not wishes.dry_run:
            add_to_inbox(store, proposals)
        if reader and set(origins) != {instructions.ORIGIN}:
            reading, workload = _plan_reading(store, reader, sieve, origins, since)
            learned.workload = workload
            learned.has_more |= workload.has_more
            watcher.announce(workload)
            if not wishes.dry_run:
                learned.failure = _run_reading(store, reading, workload, watcher)
            proposals += reading.proposals
            learned.unfounded = reading.unfounded
    learned.proposed = [_make_item(store, proposal) for proposal in proposals]
    return learned


def learn_without_model(store: Store) -> Learned:
    """Put into the inbox what instruction files and reverts give, whatever model is set up."""
    store.check_in_repository()
    store.check_may_write()
    silent = Watcher(announce=lambda _: None, progress=lambda *_: None)
    with hold_learning_lock(store, patience=1):
        proposals, has_more = _propose_without_model(store, Sieve(store), ORIGINS, None, silent)
        add_to_inbox(store, proposals)
    return Learned([_make_item(store, proposal) for proposal in proposals], has_more)


@contextmanager
def hold_learning_lock(store: Store, patience: float) -> Iterator[None]:
    """Keep two runs from sending the same conversation, and from paying for it twice."""
    with ExitStack() as stack:
        try:
            stack.enter_context(system.hold_lock(os.path.join(store.home, "learn.lock"), patience))
        except BlockingIOError:
            raise CairnError("`learn` is running already in this clone; try again later") from None
        store.refresh()
        yield


def _propose_without_model(
    store: Store, sieve: Sieve, origins: Sequence[str], since: str | None, watcher: Watcher
) -> tuple[list[Proposal], bool]:
    """Return as many of the best as there is room for, and whether there are more."""
    candidates = []
    if instructions.ORIGIN in origins:
        candidates.append(instructions.propose_rules(store))
    if reverts.ORIGIN in origins:
        progress = partial(watcher.progress, "reading the history")
        candidates.append(reverts.propose_dead_ends(store, since, progress))
    streams = [_iter_news(sieve, proposals) for proposals in candidates]
    waiting = [item for item in items.list_items(store) if item.proposal.origin in origins]
    room = max(0, BATCH - sum(item.proposal.origin != answers.SESSIONS for item in waiting))
    in_turn = filter(None, chain.from_iterable(zip_longest(*streams)))
    found = list(islice(in_turn, room + 1))
    return found[:room], len(found) > room


def _iter_news(sieve: Sieve, proposals: Sequence[Proposal]) -> Iterator[Proposal]:
    # Two rules or reverts may read alike, but while both stand, neither corrects the other.
    stated = {proposal.id for proposal in proposals}
    for proposal in proposals:
        admitted = sieve.admit(proposal, stated)
        if admitted:
            yield admitted


def _plan_reading(
    store: Store, reader: str, sieve: Sieve, origins: Sequence[str], since: str | None
) -> tuple[Reading, Workload]:
    bookmarks = Bookmarks(store.home)
    session_ids = []
    if answers.SESSIONS in origins:
        session_ids = sources.list_unread_sessions(store, bookmarks, since)
    commits: Iterator[sources.Source] = iter(())
    if reverts.ORIGIN in origins:
        commits = sources.iter_commit_sources(store, sieve, bookmarks, since)
    reading = Reading(store, reader, sieve, bookmarks)
    workload = reading.plan(session_ids, commits)
    if workload.commits == sources.MAX_COMMITS:
        workload = workload._replace(has_more=True)
    return reading, workload


def _run_reading(
    store: Store, reading: Reading, workload: Workload, watcher: Watcher
) -> str | None:
    """Return why the model failed, if it did."""
    stage = f"reading with {workload.reader}"
    try:
        reading.run(workload, lambda done: watcher.progress(stage, done, len(workload.requests)))
    except CairnError as error:
        return str(error)
    failures.clear(store.home, FAILURE_TOPIC)
    return None


def _make_item(store: Store, proposal: Proposal) -> InboxItem:
    if not proposal.revises:
        return InboxItem(proposal)
    return InboxItem(proposal, entries.load_by_id(store, store.view, proposal.revises))
