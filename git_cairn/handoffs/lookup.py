"""Finding handoffs. They are read from every branch, since work may be picked up from another."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice

from git_cairn import when
from git_cairn.errors import NoMatch
from git_cairn.handoffs.handoff import Handoff
from git_cairn.records.entry import Entry, Row
from git_cairn.records.format import derive_id
from git_cairn.records.handoff import HandoffRevision, Resume
from git_cairn.records.record import Forget, Record
from git_cairn.store.queries import handoffs as queries
from git_cairn.store.queries import records
from git_cairn.store.queries.handoffs import HandoffFilter
from git_cairn.store.store import Store
from git_cairn.text import one_line

OPEN_DAYS = 30
RESUMED_DAYS = 7
DEFAULT_LIMIT = 20
_MIN_PREFIX = 4
_MAX_DAYS = 36_500
_FIRST_BATCH = 32


def make_key(store: Store, task: str | None, branch: str | None = None) -> str:
    """Return the key that handoffs which replace each other share.

    It stands for the task, else for the branch. With neither, each writer has their own.
    """
    if task:
        from unicodedata import normalize

        parts = ["task", normalize("NFKC", one_line(task)).casefold()]
    elif branch:
        parts = ["branch", branch]
    elif store.in_repository:
        parts = ["writer", store.settings.email.casefold()]
    else:
        parts = ["writer", ""]
    directory = identify_directory(store)
    if directory:
        parts.insert(0, directory)
    return derive_id(*parts)


def identify_directory(store: Store) -> str | None:
    """Return a hash of the current directory, to which a handoff belongs outside git."""
    if store.in_repository:
        return None
    from git_cairn.handoffs.places import Places

    return Places(store).identity


def list_handoffs(
    store: Store,
    *,
    status: str | None = None,
    branch: str | None = None,
    limit: int | None = DEFAULT_LIMIT,
    expired: bool = False,
) -> list[Handoff]:
    """Return the current handoffs, newest first; with `expired`, those too old for the list."""
    handoffs = _iter_of_branch(store, branch) if branch else _iter_current(store, HandoffFilter())
    wanted = (
        handoff
        for handoff in handoffs
        if handoff.expired == expired and _has_status(handoff, status)
    )
    return list(islice(wanted, limit))


def list_on_commits(store: Store, commits: Sequence[str]) -> list[Handoff]:
    """Return the current handoffs that were saved on these commits, even if they have expired."""
    return list(_iter_current(store, HandoffFilter(commits=commits)))


def find_open_on(store: Store, branch: str) -> Handoff | None:
    handoffs = list_handoffs(store, status="open", branch=branch, limit=1)
    return handoffs[0] if handoffs else None


def find_by_key(store: Store, key: str) -> Handoff | None:
    """Return the current handoff of a key, even if it has expired."""
    return next(_iter_current(store, HandoffFilter(key=key)), None)


def find_by_task(store: Store, task: str) -> Handoff | None:
    if not task.strip():
        return None
    return find_by_key(store, make_key(store, task))


def choose(store: Store, typed: str | None = None, *, any_branch: bool = False) -> Handoff:
    """Return the handoff with that task or ID or, with no name, the likeliest. Raises NoMatch.

    One that is named is found even if it has expired or was replaced.
    """
    if typed is not None:
        return find_by_task(store, typed) or _find_by_id(store, typed)
    for handoff in _iter_likeliest(store, any_branch):
        if not handoff.expired and not handoff.completion:
            return handoff
    if list_handoffs(store, limit=1):
        raise NoMatch(
            "there is no handoff of this branch or of yours; name one from `git cairn handoff list`"
        )
    if list_handoffs(store, limit=1, expired=True):
        raise NoMatch(
            "every handoff here has expired; name one from `git cairn handoff list --expired`"
        )
    raise NoMatch(
        "there is no handoff here; `git cairn handoff save` writes one,"
        " and `git cairn sync` fetches others'"
    )


def _has_status(handoff: Handoff, status: str | None) -> bool:
    """Whether a listing has it. Those that are done are listed only when they are asked for."""
    if status is None:
        return handoff.completion is None
    return handoff.status == status


def _iter_current(store: Store, wanted: HandoffFilter) -> Iterator[Handoff]:
    """Yield the one current handoff of each task or branch, newest first.

    Most callers want only the first few, so the records are read in batches that grow.
    """
    seqs = queries.list_unended_seqs(store, wanted._replace(directory=identify_directory(store)))
    size = _FIRST_BATCH
    while seqs:
        batch, seqs = seqs[:size], seqs[size:]
        size *= 4
        rows = {row.seq: row for row in records.load_by_seqs(store, batch)}
        by_key = _group_with_rivals(store, list(rows.values()))
        for seq in batch:
            newest, *rivals = by_key[rows[seq].record_as(HandoffRevision).key]
            if newest.entry.row.seq == seq:
                yield newest._replace(rivals=tuple(rivals))


def _iter_of_branch(store: Store, branch: str) -> Iterator[Handoff]:
    """Yield a branch's handoffs. The one that is checked out also has those of its former names."""
    yield from _iter_current(store, HandoffFilter(branches=[branch]))
    if store.in_repository and branch == store.repo.branch and store.has("handoff"):
        yield from _iter_current(store, HandoffFilter(branches=store.repo.former_names))


def _iter_likeliest(store: Store, any_branch: bool) -> Iterator[Handoff]:
    """Yield this branch's handoffs, then the user's own."""
    if any_branch or not store.in_repository:
        yield from _iter_current(store, HandoffFilter())
        return
    if store.repo.branch:
        yield from _iter_of_branch(store, store.repo.branch)
    yield from _iter_current(store, HandoffFilter(author_email=store.settings.email))


def _find_by_id(store: Store, typed: str) -> Handoff:
    shown = one_line(typed.encode(errors="replace").decode(), 80)
    rows = []
    if len(shown) >= _MIN_PREFIX:
        rows = queries.load_by_prefix(store, shown.lower())
    matches = [handoff for handoff in _add_marks(store, rows) if handoff.status != "removed"]
    if len(matches) > 1:
        choices = "".join(f"\n  {match.id}  {one_line(match.title, 70)}" for match in matches)
        raise NoMatch(f"{shown} could be more than one handoff; type more of it:{choices}")
    if not matches:
        remedy = "`git cairn handoff list` shows what there is"
        if store.never_fetched:
            remedy = "this clone has fetched none yet, so run `git cairn sync`"
        raise NoMatch(f"no handoff has the task or ID {shown!r}; {remedy}")
    [handoff] = matches
    if handoff.ending:
        return handoff
    [group] = _group_with_rivals(store, [handoff.entry.row]).values()
    return handoff._replace(rivals=tuple(rival for rival in group if rival.id != handoff.id))


def _group_with_rivals(store: Store, rows: list[Row]) -> dict[str, list[Handoff]]:
    """Return these handoffs and the others of their keys, by key and newest first."""
    keys = {row.record_as(HandoffRevision).key for row in rows}
    rivals = queries.load_unended_with_keys(store, keys, but=[row.seq for row in rows])
    handoffs = _add_marks(store, [*rows, *rivals])
    handoffs.sort(key=lambda handoff: (handoff.created, handoff.entry.row.name), reverse=True)
    by_key: dict[str, list[Handoff]] = {}
    for handoff in handoffs:
        by_key.setdefault(handoff.revision.key, []).append(handoff)
    return by_key


def _add_marks(store: Store, rows: list[Row]) -> list[Handoff]:
    """Return a handoff for each row, with the records that resumed, completed or ended it."""
    resumes: dict[str | None, list[Record]] = {}
    endings: dict[str, Forget] = {}
    completions: dict[str | None, Resume] = {}
    for mark in queries.load_marks(store, [row.record.id for row in rows]):
        if isinstance(mark.record, Forget):
            endings[mark.record.id] = mark.record
        elif mark.record_as(Resume).done:
            completions[mark.record.about] = mark.record_as(Resume)
        else:
            resumes.setdefault(mark.record.about, []).append(mark.record)
    open_cutoff = _compute_cutoff(store, "handoff.openDays", OPEN_DAYS)
    resumed_cutoff = _compute_cutoff(store, "handoff.resumedDays", RESUMED_DAYS)
    handoffs = []
    for row in rows:
        its_resumes = tuple(resumes.get(row.record.id, ()))
        # An imported handoff counts its days from the import, which is its record's time.
        last_touched = max(record.time for record in (row.record, *its_resumes))
        cutoff = resumed_cutoff if its_resumes else open_cutoff
        entry = Entry(row, commit=row.commit or None)
        ending = endings.get(row.record.id)
        completion = completions.get(row.record.id)
        expired = last_touched <= cutoff
        handoffs.append(Handoff(entry, its_resumes, ending, expired, completion=completion))
    return handoffs


def _compute_cutoff(store: Store, setting: str, default_days: int) -> str:
    days = min(store.settings.number(setting, default_days), _MAX_DAYS)
    return when.now(-86_400 * days)
