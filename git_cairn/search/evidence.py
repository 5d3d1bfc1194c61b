"""Whether an entry has more in common with a prompt than chance would give it. Pure."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from math import log, sqrt

# A handful of memories says nothing about which words are rare, so counts are smoothed as if there were this many more.
SMOOTHING = 5000
EVERYDAY = 0.3
COVERAGE, COVERAGE_BY_SIZE = 0.52, 0.008
FLOOR_BY_SIZE, BY_PASSAGES = 0.17, 0.42
CHANCE, CHANCE_BY_SIZE, CHANCE_BY_LENGTHS = 0.05, 0.065, 0.148


class Prompt:
    """Evidence is counted in rare words: one that a single entry holds is worth about 1."""

    def __init__(
        self, passages: Sequence[Collection[str]], holding: Mapping[str, int], everyday: Collection[str], size: int
    ) -> None:
        whole = {term for passage in passages for term in passage}
        self.telling = {term for term in whole if len(term) > 1 and not term.isdigit() and term not in everyday}
        self.weight = {
            term: (1 - log(holding.get(term, 0) + 1) / log(size + SMOOTHING))
            * (1 if term in self.telling else EVERYDAY)
            for term in whole
        }
        self.size = log(size + 2)
        # Each passage is one more chance for a coincidence, and has to show that much more.
        toll = BY_PASSAGES * log(max(len(passages), 1))
        self.readings = [(whole, 0.0), *((set(passage), toll) for passage in passages if len(passages) > 1)]

    def margin(self, held: set[str]) -> float:
        """The evidence for an entry with these terms, as a multiple of what it needs. From 1 up, it bears on this."""
        best, common = 0.0, held & self.weight.keys()
        for terms, toll in self.readings:
            shared = terms & common
            if shared.isdisjoint(self.telling):
                continue
            evidence = sum(map(self.weight.__getitem__, shared))
            by_chance = CHANCE + CHANCE_BY_SIZE * self.size + CHANCE_BY_LENGTHS * sqrt(len(terms) * len(held))
            most_of_it = (COVERAGE + COVERAGE_BY_SIZE * self.size) * sum(map(self.weight.__getitem__, terms))
            best = max(best, evidence / min(by_chance + toll, max(most_of_it, FLOOR_BY_SIZE * self.size + toll)))
        return best
