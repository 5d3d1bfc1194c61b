"""Entries as a view sees them, and the filters that narrow them."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from git_cairn.errors import NoMatch
from git_cairn.git.worktree import paths_overlap
from git_cairn.records.entry import Entry, Row, fold, group_by_id
from git_cairn.records.revision import TAGGED_TYPES, Memory
from git_cairn.store.index import lookups
from git_cairn.store.index.lookups import Prefilter
from git_cairn.store.store import Store
from git_cairn.store.view import View
from git_cairn.text import one_line

MIN_PREFIX = 4
_COMMANDS_BY_KIND = {"doc": "doc", "handoff": "handoff", "session": "session", "thought": "think"}
_FIRST_BATCH = 16
_MAX_BATCH = 2048
_MAX_CHOICES = 10


class Filters(NamedTuple):
    """An entry must have every tag, and one of the types, paths and scopes."""

    kinds: Sequence[str] = ("memory",)
    types: Sequence[str] = ()
    tags: Sequence[str] = ()
    paths: Sequence[str] = ()
    """From the root. A folder matches what is anchored under it, and a file its folder's too."""
    scopes: Sequence[str] = ()
    author: str | None = None
    agent: str | None = None
    session: str | None = None
    since: str | None = None
    until: str | None = None
    """Both are stored times, compared with the last revision's."""
    forgotten: bool = False
    expired: bool = False
    """These two ask for only the entries that are otherwise left out."""
    tracked: frozenset[str] = frozenset()
    """The versions of tracked docs that the view has: see docs/tracked.py."""
    moved: frozenset[str] = frozenset()
    """The IDs of entries whose code has moved to one of `paths`, or whose globs reach into one."""
    conflict: bool = False
    """Only the entries that were revised twice at once."""

    @property
    def prefilter(self) -> Prefilter:
        """The part that the index can test quickly. `admits` has the last word."""
        types = ["learning" if name in TAGGED_TYPES else name for name in self.types]
        return Prefilter(
            self.kinds, types, self.scopes, self.since, self.until, self.forgotten, self.expired
        )

    def admits(self, entry: Entry) -> bool:
        return (
            entry.kind in self.kinds
            and self._admits_state(entry)
            and self._admits_scope(entry)
            and self._admits_labels(entry)
            and self._admits_place(entry)
            and self._admits_writer(entry)
        )

    def _admits_state(self, entry: Entry) -> bool:
        if entry.forgotten != self.forgotten:
            return False
        if not self.forgotten and entry.expired != self.expired:
            return False
        if self.conflict and not entry.rivals:
            return False
        if self.since and entry.updated < self.since:
            return False
        return not self.until or entry.updated < self.until

    def _admits_scope(self, entry: Entry) -> bool:
        if self.scopes:
            return entry.scope in self.scopes
        # Until it is revised, a scope's copy would only repeat its original.
        record = entry.row.record
        return not (isinstance(record, Memory) and record.copy_of)

    def _admits_labels(self, entry: Entry) -> bool:
        if self.types and _list_types(entry).isdisjoint(self.types):
            return False
        if not self.tags:
            return True
        return {tag.casefold() for tag in self.tags} <= {tag.casefold() for tag in entry.tags}

    def _admits_place(self, entry: Entry) -> bool:
        version = _get_tracked_version(entry)
        if version is not None and version not in self.tracked:
            return False
        if not self.paths or entry.id in self.moved:
            return True
        if version is not None:
            return paths_overlap(self.paths, [entry.revision.source])
        if paths_overlap(self.paths, [anchor.path for anchor in entry.anchors]):
            return True
        if not entry.applies_to:
            return False
        from git_cairn.records import patterns

        return patterns.overlap(entry.applies_to, self.paths)

    def _admits_writer(self, entry: Entry) -> bool:
        record = entry.row.record
        if self.author and self.author.casefold() not in record.author.casefold():
            return False
        if self.agent and self.agent.casefold() != (record.agent or "").casefold():
            return False
        return not self.session or _matches_session(self.session, record.session or "")


def _list_types(entry: Entry) -> set[str]:
    """Return the types by which an entry may be asked for."""
    if entry.type == "learning":
        return {entry.type, *(tag for tag in entry.tags if tag in TAGGED_TYPES)}
    return {entry.type}


def _get_tracked_version(entry: Entry) -> str | None:
    """Return the version of the file, for a section of a tracked doc."""
    if entry.kind != "doc":
        return None
    from git_cairn.records.doc import DocSection

    return entry.row.record_as(DocSection).tracked


def _matches_session(typed: str, session: str) -> bool:
    return session.startswith(typed) or session.partition(":")[2].startswith(typed)


def load_by_ids(store: Store, view: View, ids: Iterable[str]) -> dict[str, Entry]:
    """Return those of the entries that the view sees, forgotten and expired ones included."""
    visible = {}
    for entry_id, rows in group_by_id(lookups.load_by_ids(store.db, ids)).items():
        entry = _fold_in_view(store, view, rows)
        if entry:
            visible[entry_id] = entry
    return visible


def load_by_id(store: Store, view: View, entry_id: str) -> Entry | None:
    return load_by_ids(store, view, [entry_id]).get(entry_id)


def iter_current(
    store: Store, view: View, seqs: Iterable[int], filters: Filters
) -> Iterator[tuple[int, Entry]]:
    """Yield those of these records that an admitted entry displays, or has as a rival.

    It is lazy, keeps their order, and gives each entry once.
    """
    yielded: set[str] = set()
    for batch in _split_into_batches(seqs):
        ids_by_seq = {
            seq: entry_id
            for seq, entry_id, commit, wait in lookups.list_places(store.db, batch)
            if entry_id and view.sees(commit, wait)
        }
        entries_by_id = load_by_ids(store, view, set(ids_by_seq.values()) - yielded)
        for seq in batch:
            entry = entries_by_id.get(ids_by_seq.get(seq, ""))
            if entry is None or entry.id in yielded:
                continue
            is_current = any(row.seq == seq for row in (entry.row, *entry.rivals))
            if is_current and filters.admits(entry):
                yielded.add(entry.id)
                yield seq, entry


def _split_into_batches(seqs: Iterable[int]) -> Iterator[list[int]]:
    """Yield batches that grow, since most callers want only the first few entries."""
    remaining = iter(seqs)
    size = _FIRST_BATCH
    while True:
        batch = list(islice(remaining, size))
        if not batch:
            return
        yield batch
        size = min(2 * size, _MAX_BATCH)


def iter_newest(store: Store, view: View, filters: Filters) -> Iterator[Entry]:
    """Yield the admitted entries lazily, by the time of their last revision."""
    seqs = lookups.list_newest_seqs(store.db, filters.prefilter)
    return (entry for _, entry in iter_current(store, view, seqs, filters))


def iter_newest_among(
    store: Store, view: View, filters: Filters, seqs: Iterable[int]
) -> Iterator[Entry]:
    """Like `iter_newest`, for the entries whose displayed revision is one of these records."""
    newest_first = lookups.list_newest_seqs(store.db, filters.prefilter, among=seqs)
    return (entry for _, entry in iter_current(store, view, newest_first, filters))


def resolve_id(store: Store, typed: str, kinds: Sequence[str] = ("memory",)) -> str:
    """Return the whole ID of the entry, on any branch, whose ID starts so. Raises NoMatch."""
    typed = one_line(typed.encode(errors="replace").decode())
    noun = " or ".join(kinds)
    for prefix in dict.fromkeys((typed, typed.lower())):
        ids = list(lookups.find_ids_by_prefix(store.db, prefix, kinds, _MAX_CHOICES))
        if prefix in ids:
            return prefix
        if not ids or len(prefix) < MIN_PREFIX:
            continue
        if len(ids) == 1:
            return ids[0]
        choices = load_by_ids(store, store.view_everything(), ids).values()
        listing = "".join(f"\n  {entry.id}  {one_line(entry.text, 70)}" for entry in choices)
        raise NoMatch(f"{typed} could be more than one {noun}; type more of it:{listing}")
    raise NoMatch(_explain_no_match(store, typed, noun))


def _explain_no_match(store: Store, typed: str, noun: str) -> str:
    if len(typed) < MIN_PREFIX:
        return f"no {noun} has the ID {typed!r}; type at least {MIN_PREFIX} characters of one"
    for kind in lookups.find_ids_by_prefix(store.db, typed.lower(), _COMMANDS_BY_KIND, 1).values():
        return f"{typed} is a {kind}, not a {noun}; see `git cairn help {_COMMANDS_BY_KIND[kind]}`"
    return f"no {noun} has the ID {typed[:80]}; `git cairn list --all-branches` shows what there is"


def find(
    store: Store, typed: str, kinds: Sequence[str] = ("memory",), *, anywhere: bool = False
) -> Entry:
    """Return the entry as the work tree sees it or, failing that, `anywhere` on any branch."""
    entry_id = resolve_id(store, typed, kinds)
    entry = load_by_id(store, store.view, entry_id)
    if entry:
        return entry
    elsewhere = load_by_id(store, store.view_everything(), entry_id)
    if elsewhere and anywhere:
        return elsewhere
    origin = ""
    if elsewhere and elsewhere.revision.branch:
        origin = f" (it was written on {one_line(elsewhere.revision.branch)})"
    raise NoMatch(
        f"{entry_id} is not visible here{origin};"
        f" switch branch, or bring it here with `git cairn attach {entry_id}`"
    )


def _fold_in_view(store: Store, view: View, rows: list[Row]) -> Entry | None:
    entry = fold(view.filter_rows(rows))
    if entry is None:
        return None
    if entry.forgotten:
        for fallback in view.fallback_views:
            other = _fold_in_view(store, fallback, rows)
            if other and not other.forgotten:
                return other
        return entry
    if entry.commit:
        return entry._replace(commit=view.home_of(store.db, entry.commit))
    return entry
