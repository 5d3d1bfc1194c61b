"""What lowers an entry whatever the query: being contradicted, superseded, or of a lesser kind."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence

from git_cairn.records.entry import Entry
from git_cairn.search import ranking
from git_cairn.store import entries
from git_cairn.store.entries import Filters
from git_cairn.store.queries.search import list_contradictions
from git_cairn.store.store import Store
from git_cairn.store.view import View

MEMORIES = Filters()


def with_contradictions(store: Store, view: View, scored: Sequence[Entry]) -> list[Entry]:
    """Mark and lower each entry that a memory of this view contradicts. Return them best first."""
    contradictions = list_contradictions(store, [entry.id for entry in scored])
    seqs = [seq for seq, _ in contradictions]
    current = dict(entries.iter_current(store, view, seqs, MEMORIES))
    critics: dict[str, set[str]] = {}
    for seq, target in contradictions:
        if seq in current:
            critics.setdefault(target, set()).add(current[seq].id)
    results = []
    for entry in scored:
        if entry.id in critics:
            entry = entry._replace(contradicted_by=tuple(sorted(critics[entry.id])))
            entry = lower_score(entry, ranking.CONTRADICTED)
        results.append(entry)
    return sort_best_first(results)


def rank_across_kinds(scored: Iterable[Entry]) -> list[Entry]:
    """Return the entries best first, after weighing each by its kind.

    Each further handoff, session or doc counts for less, so that they cannot crowd out memories.
    """
    seen = Counter[str]()
    results = []
    for entry in sort_best_first(map(_lower_if_superseded, scored)):
        factor = ranking.KINDS[entry.kind]
        if entry.kind != "memory":
            factor *= ranking.REPEATED_KIND ** min(seen[entry.kind], ranking.MAX_REPEATS)
        results.append(lower_score(entry, factor))
        seen[entry.kind] += 1
    return sort_best_first(results)


def is_superseded(entry: Entry) -> bool:
    """Return whether the entry is a section of a decision record that no longer stands."""
    if entry.kind != "doc":
        return False
    from git_cairn.records.doc import DocSection

    return entry.row.record_as(DocSection).superseded


def lower_score(entry: Entry, factor: float) -> Entry:
    return entry._replace(score=(entry.score or 0.0) * factor)


def sort_best_first(scored: Iterable[Entry]) -> list[Entry]:
    """Sort by score. Of two that score the same, the newer comes first."""
    return sorted(scored, key=_rank_order, reverse=True)


def keep_best_of_each(scored: Iterable[Entry]) -> list[Entry]:
    """Return each entry once, with its best score, best first."""
    best: dict[str, Entry] = {}
    for entry in sort_best_first(scored):
        best.setdefault(entry.id, entry)
    return list(best.values())


def _rank_order(entry: Entry) -> tuple[float, str, str, str]:
    return entry.score or 0.0, entry.created, entry.updated, entry.id


def _lower_if_superseded(entry: Entry) -> Entry:
    if is_superseded(entry):
        return lower_score(entry, ranking.SUPERSEDED)
    return entry
