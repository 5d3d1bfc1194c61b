"""What lowers an entry whatever the query: being contradicted, superseded, or of a less curated kind."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence

from git_cairn.records.entry import Entry
from git_cairn.search import ranking
from git_cairn.store import entries
from git_cairn.store.entries import Filters
from git_cairn.store.index.database import IN_JSON_ARRAY, to_json_array
from git_cairn.store.store import Store
from git_cairn.store.view import View

MEMORIES = Filters()


def with_contradictions(store: Store, view: View, scored: Sequence[Entry]) -> list[Entry]:
    """Best first, after marking and lowering each that a memory of this view contradicts."""
    query = f"SELECT seq, key FROM edges WHERE role = 'relates' AND key {IN_JSON_ARRAY} AND +value = 'contradicts'"
    edges = store.db.execute(query, [to_json_array(entry.id for entry in scored)]).fetchall()
    standing = dict(entries.iter_current(store, view, [seq for seq, _ in edges], MEMORIES))
    critics: dict[str, set[str]] = {}
    for seq, target in edges:
        if seq in standing:
            critics.setdefault(target, set()).add(standing[seq].id)
    return sort_best_first(
        lower_score(
            entry._replace(contradicted_by=tuple(sorted(critics[entry.id]))), ranking.CONTRADICTED
        )
        if entry.id in critics
        else entry
        for entry in scored
    )


def rank_across_kinds(scored: Iterable[Entry]) -> list[Entry]:
    """Best first. Each further handoff, session or doc counts for less, so that they cannot crowd out the memories."""
    seen = Counter[str]()
    weighed = []
    for entry in sort_best_first(
        lower_score(e, ranking.SUPERSEDED) if e.body.get("superseded") else e for e in scored
    ):
        repeats = 0 if entry.kind == "memory" else min(seen[entry.kind], ranking.MAX_REPEATS)
        weighed.append(
            lower_score(entry, ranking.KINDS[entry.kind] * ranking.REPEATED_KIND**repeats)
        )
        seen[entry.kind] += 1
    return sort_best_first(weighed)


def lower_score(entry: Entry, factor: float) -> Entry:
    return entry._replace(score=(entry.score or 0.0) * factor)


def sort_best_first(scored: Iterable[Entry]) -> list[Entry]:
    """Of two that score the same, the newer."""
    return sorted(
        scored,
        key=lambda entry: (entry.score or 0.0, entry.created, entry.updated, entry.id),
        reverse=True,
    )
