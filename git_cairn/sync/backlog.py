"""Which of this clone's records a remote lacks, and which may go: none ahead of its code."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from git_cairn.git import history
from git_cairn.records.format import RawRecord
from git_cairn.records.kinds import parse_record
from git_cairn.records.placement import BranchDiff, Link
from git_cairn.records.record import Record
from git_cairn.store import privacy
from git_cairn.store.index.lookups import UNKNOWN
from git_cairn.store.ledger.locations import HANDOFFS, MEMORIES, SESSIONS
from git_cairn.store.queries import sync as queries
from git_cairn.store.queries.sync import HeldNames, Pending
from git_cairn.store.store import Store
from git_cairn.store.view import View
from git_cairn.sync import sources

FORGETTINGS = ("forget", "unforget")
_NEEDING_NO_CODE = ("tombstone", "unlink", "landing")
# A link that somebody asked for goes even before any published record needs it.
_DELIBERATE = ("merge", "hand")


class Code(NamedTuple):
    """What a remote has of the code, as far as this clone has those commits too."""

    branches: Collection[str]
    tips: Sequence[str]


def list_lacking(store: Store, label: str) -> list[Pending]:
    """Return the records of this clone's own ledgers that were never seen under this label."""
    cache_key = label if _is_usual(store, label) else None
    return queries.list_pending(store, sources.list_own(), sources.list_published(label), cache_key)


def list_unpublished(store: Store, label: str) -> list[Pending]:
    """Return those of the lacking records that are meant for this remote."""
    pending = _drop_withdrawn(store, list_lacking(store, label))
    return [record for record in pending if record.ledger != SESSIONS or _is_usual(store, label)]


def list_waiting(store: Store) -> list[Pending]:
    """Return the shared records that wait for a commit to be made."""
    return _drop_withdrawn(store, queries.list_waiting(store))


def list_inherited(store: Store, label: str, view: View) -> list[Pending]:
    """Return what the remote's former addresses had of the code that the view has.

    The new address may be for other readers, so an entry that belongs to no commit stays behind.
    """
    former = sources.list_former(store, label)
    if not former:
        return []
    inherited = []
    for record in queries.list_pending(store, former, sources.list_published(label)):
        is_revision = record.id and record.kind not in FORGETTINGS
        has_its_code = record.commit is not None and view.sees(record.commit, record.wait)
        if record.ledger != SESSIONS and (has_its_code or not is_revision):
            inherited.append(record)
    return _drop_withdrawn(store, inherited)


def select_publishable(
    store: Store, label: str, code: Code, pending: Sequence[Pending]
) -> list[Pending]:
    """Return those of the records that may go to a remote with this code.

    Every way out of the clone comes through here, and so through the privacy gate.
    """
    going = _select_by_code(store, label, code, pending)
    leaving = {record.name for record in privacy.select_leaving(store, load_records(store, going))}
    barred = {record.name for record in going} - leaving
    if not barred:
        return going
    # What only speaks of a barred record stays with it.
    allowed = [record for record in pending if record.name not in barred]
    return [
        record for record in _select_by_code(store, label, code, allowed) if record.name in leaving
    ]


def collect_ids(pending: Iterable[Pending]) -> set[str]:
    return {record.id for record in pending if record.id}


def drop_moot(pending: Sequence[Pending], published_ids: Collection[str]) -> list[Pending]:
    """Leave out the entries that will never go.

    Those are a handoff that was removed before it went, and an entry with only forgettings.
    """
    handoffs = [record for record in pending if record.ledger == HANDOFFS]
    saved = collect_ids(record for record in handoffs if record.kind == "handoff")
    ended = collect_ids(record for record in handoffs if record.kind == "forget")
    revised = collect_ids(record for record in pending if record.kind not in FORGETTINGS)
    live = revised.union(published_ids) - (saved & ended)
    return [record for record in pending if record.id in live]


def load_records(store: Store, chosen: Iterable[Pending]) -> list[RawRecord]:
    return list(queries.load_raw(store, (record.seq for record in chosen)).values())


def _is_usual(store: Store, label: str) -> bool:
    usual = store.settings.remote
    return label == usual or label.startswith(f"{usual}/push")


def _drop_withdrawn(store: Store, pending: list[Pending]) -> list[Pending]:
    withdrawn = queries.filter_withdrawn(store, [record.name for record in pending])
    return [record for record in pending if record.name not in withdrawn]


def _select_by_code(
    store: Store, label: str, code: Code, pending: Sequence[Pending]
) -> list[Pending]:
    view = store.view_of(code.tips)
    theirs = sources.list_published(label)
    going = [
        record for record in pending if record.ledger == SESSIONS or record.kind in _NEEDING_NO_CODE
    ]
    going += _select_handoffs(store, view, code, theirs, pending)
    if code.branches or code.tips:
        going += _select_memories(store, view, theirs, pending)
        placings = _select_placings(store, view, code, pending)
        going += _drop_unneeded(store, placings, theirs, going)
    return list({record.seq: record for record in going}.values())


def _select_handoffs(
    store: Store, view: View, code: Code, theirs: list[str], pending: Sequence[Pending]
) -> list[Pending]:
    handoffs = [
        record for record in pending if record.ledger == HANDOFFS and record.kind != UNKNOWN
    ]
    if not handoffs:
        return []
    from git_cairn.handoffs import publication

    allowed = publication.select_publishable(store, code.branches, view, HeldNames(store, theirs))
    return [record for record in handoffs if record.name in allowed]


def _select_memories(
    store: Store, view: View, theirs: list[str], pending: Sequence[Pending]
) -> list[Pending]:
    """Return the records of entries that the view sees.

    What only speaks of an entry, such as its forgetting, does not go ahead of that entry.
    """
    revisions = []
    subjects: dict[Pending, str] = {}
    for record in pending:
        subject = record.id or record.about
        if record.ledger != MEMORIES or not subject or not view.sees(record.commit, record.wait):
            continue
        if record.id and record.kind not in FORGETTINGS:
            revisions.append(record)
        else:
            subjects[record] = subject
    known = collect_ids(revisions) | queries.filter_held_ids(store, theirs, subjects.values())
    return revisions + [record for record, subject in subjects.items() if subject in known]


def _select_placings(
    store: Store, view: View, code: Code, pending: Sequence[Pending]
) -> dict[Pending, Record]:
    """Return the records that describe a commit whose work the remote has."""
    placings = [
        record for record in pending if record.kind in ("link", "attach", "branch", UNKNOWN)
    ]
    stored = queries.load_raw(store, (record.seq for record in placings))
    parsed = {record: parse_record(stored[record.seq].fields) for record in placings}
    # The view speaks only for the commits that records name, and these are not among them.
    unnamed = {
        record: _find_commit(parsed[record])
        for record in placings
        if record.kind in ("branch", UNKNOWN)
    }
    commits = {commit for commit in unnamed.values() if commit}
    here = history.filter_present(store.repo.git, commits)
    unpushed = (commits - here).union(history.list_between(store.repo.git, here, code.tips))
    selected = {}
    for record in placings:
        if record in unnamed:
            has_arrived = unnamed[record] not in unpushed
        else:
            has_arrived = view.sees(_find_commit(parsed[record]), None)
        if has_arrived:
            selected[record] = parsed[record]
    return selected


def _drop_unneeded(
    store: Store, placings: dict[Pending, Record], theirs: list[str], going: list[Pending]
) -> list[Pending]:
    """Leave out the links and whole diffs that serve no record that the remote has or gets."""
    served: dict[Pending, list[str]] = {}
    for pending, record in placings.items():
        if isinstance(record, BranchDiff):
            served[pending] = record.covers
        elif isinstance(record, Link) and record.via not in _DELIBERATE:
            served[pending] = record.originals
    commits = (commit for commits in served.values() for commit in commits)
    needed = queries.filter_carrying(store, commits, theirs, (record.seq for record in going))
    return [
        pending
        for pending in placings
        if pending not in served or not needed.isdisjoint(served[pending])
    ]


def _find_commit(record: Record) -> str | None:
    """Return the commit that a record describes.

    One of an unknown kind is passed on, but if it names a commit as the known ones do, not ahead
    of that commit.
    """
    if isinstance(record, BranchDiff):
        return record.head
    match record.fields:
        case {"commit": {"id": str(commit)}} if commit.isalnum():
            return commit
    return None
