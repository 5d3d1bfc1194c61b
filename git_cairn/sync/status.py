"""How this clone stands with its remote, without asking it."""

from collections.abc import Iterable
from typing import NamedTuple

from git_cairn.git import remotes
from git_cairn.store import failures
from git_cairn.store.ledger.locations import MEMORIES
from git_cairn.store.queries import records
from git_cairn.store.queries import sync as queries
from git_cairn.store.queries.sync import Pending
from git_cairn.store.store import Store
from git_cairn.sync import backlog, remote, sources, state


class Standing(NamedTuple):
    remote: str | None
    initialised: bool
    unpublished: int
    last_fetch: str | None
    never_fetched: bool
    failure: failures.Failure | None


class Unsent(NamedTuple):
    """Counts of entries, as the fields of the same names in a sync's report."""

    held_back: int
    waiting: int
    corrections: int
    correction_branches: tuple[str, ...]


def load_status(store: Store) -> Standing:
    name = store.settings.remote
    configured = name if remote.is_configured(store.settings, name) else None
    last_fetch = state.read(store, "fetched").get(name)
    if not isinstance(last_fetch, str):
        last_fetch = None
    return Standing(
        remote=configured,
        initialised=state.is_initialised(store),
        unpublished=len(list_unpublished_ids(store)),
        last_fetch=last_fetch,
        never_fetched=store.never_fetched,
        failure=failures.load_last(store.home, state.TOPIC),
    )


def find_destination(store: Store, name: str) -> str:
    """Return the label of the first repository that a push to this remote reaches."""
    destinations = remotes.list_destinations(remotes.list_endpoints(store.repo.git), name)
    return destinations[0].label if destinations else name


def list_unpublished_ids(store: Store) -> set[str]:
    """Return the entries that `Standing.unpublished` counts."""
    unsent = _list_unsent(store, find_destination(store, store.settings.remote), ())
    return backlog.collect_ids(record for record in unsent if record.wait is None)


def _list_unsent(store: Store, label: str, going: Iterable[Pending]) -> list[Pending]:
    """Return the records that are still to go."""
    sent = {record.seq for record in going}
    pending = [
        record for record in backlog.list_unpublished(store, label) if record.seq not in sent
    ]
    # What a reset made wait again is in the ledger too.
    unsent = [record for record in pending if record.wait is None] + backlog.list_waiting(store)
    # Only an entry that is forgotten can be moot, so the rest need not be looked up.
    forgotten = backlog.collect_ids(r for r in unsent if r.kind in backlog.FORGETTINGS)
    known = queries.filter_held_ids(store, sources.list_published(label), forgotten)
    return backlog.drop_moot(unsent, known)


def count_unsent(store: Store, label: str, going: Iterable[Pending] = ()) -> Unsent:
    """Count what will go once its code does, apart from what is `going` now."""
    unsent = _list_unsent(store, label, going)
    published = sources.list_published(label)
    known = queries.filter_held_ids(store, published, backlog.collect_ids(unsent))
    corrections = [record for record in unsent if record.ledger == MEMORIES and record.id in known]
    rows = records.load_by_seqs(store, [record.seq for record in corrections])
    return Unsent(
        held_back=len(backlog.collect_ids(record for record in unsent if record.wait is None)),
        waiting=len(backlog.collect_ids(record for record in unsent if record.wait is not None)),
        corrections=len(backlog.collect_ids(corrections)),
        correction_branches=tuple(sorted({row.record.branch for row in rows if row.record.branch})),
    )
