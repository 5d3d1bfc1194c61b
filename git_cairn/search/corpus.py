"""The indexed records as a whole: how common each term is, and which records match best."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import accumulate

from git_cairn.search import tables
from git_cairn.search.ranking import Candidate
from git_cairn.store.store import Store

MAX_TERMS = 32


class Corpus:
    """Its counts are over every revision on every branch. Making one indexes what is new."""

    def __init__(self, store: Store) -> None:
        tables.catch_up(store)
        totals = tables.count_by_kind(store)
        self.store = store
        self.sizes = {kind: total.entries for kind, total in totals.items()}
        self.size = sum(self.sizes.values())
        self.mean_length = {
            kind: max(total.words / total.entries, 1) for kind, total in totals.items()
        }

    def count_documents(self, terms: Iterable[str]) -> dict[str, int]:
        """Return how many records hold each term. One that none holds is left out."""
        return tables.count_documents(self.store, terms)

    def iter_best(
        self, frequencies: Mapping[str, int], kind: str, expected: int, effort: int
    ) -> Iterator[int]:
        """Yield the `seq` of each record that holds any of these terms, best first.

        It is quickest if no more than `expected` are taken. BM25 takes time for each match, so the
        commonest terms, past `effort` matches, wait until the others have run out.
        """
        terms = sorted(frequencies, key=lambda term: (frequencies[term], term))
        running_totals = accumulate(frequencies[term] for term in terms)
        affordable = sum(total <= effort for total in running_totals)
        split = min(max(affordable, 1), MAX_TERMS)
        for group in (terms[:split], terms[split : split + MAX_TERMS]):
            if not group:
                continue
            first_page = tables.list_matches(self.store, group, kind, limit=expected)
            yield from first_page
            if len(first_page) == expected:
                yield from tables.list_matches(self.store, group, kind, offset=expected)

    def load_with_neighbours(self, seqs: Collection[int]) -> dict[int, Candidate]:
        """Return these candidates, and the two memories written before and after each."""
        neighbours: dict[int, dict[int, int]] = {seq: {} for seq in seqs}
        for run in tables.list_runs(self.store, seqs):
            for position, seq in enumerate(run):
                by_offset = neighbours.setdefault(seq, {})
                for offset, other in enumerate(run, -position):
                    if 0 < abs(offset) <= 2:
                        by_offset[offset] = other
        candidates = tables.load_candidates(self.store, neighbours)
        return {
            seq: candidate._replace(neighbours=neighbours[seq])
            for seq, candidate in candidates.items()
        }
