"""Whether an entry has more in common with a prompt than chance would give it. Pure."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from math import log, sqrt

# A handful of memories says nothing about which words are rare, so counts are smoothed as if there were this many more.
SMOOTHING = 5000
EVERYDAY = 0.3
# An entry may share more than two texts of their lengths would by chance,
CHANCE, CHANCE_BY_SIZE, CHANCE_BY_LENGTHS = 0.05, 0.065, 0.15
# or much of the prompt or most of a passage, unless that is too little to single it out among so many entries,
COVERAGE, COVERAGE_BY_SIZE, PASSAGE_COVERAGE, FLOOR_BY_SIZE = 0.39, 0.02, 0.6, 0.19
# or all of the prompt, if that is worth one rare word.
RARE_WORD = 0.85
BY_PASSAGES = 0.45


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
        self.readings = [(whole, 0.0)]
        # Each passage is one more chance for a coincidence, and has to show that much more. Those at either end, where
        # people put what they want, pay less.
        for place, passage in enumerate(passages if len(passages) > 1 else ()):
            from_an_end = min(place + 1, len(passages) - place)
            self.readings.append((set(passage), BY_PASSAGES * log(min(len(passages), 6 * from_an_end))))

    def is_met_by(self, held: set[str]) -> bool:
        """Whether an entry with these terms bears on it."""
        common = held & self.weight.keys()
        if common == self.weight.keys() and self._worth(self.telling) >= RARE_WORD:
            return True
        for terms, toll in self.readings:
            shared = terms & common
            if shared.isdisjoint(self.telling):
                continue
            by_chance = CHANCE + CHANCE_BY_SIZE * self.size + CHANCE_BY_LENGTHS * sqrt(len(terms) * len(held))
            share = PASSAGE_COVERAGE if toll else COVERAGE + COVERAGE_BY_SIZE * self.size
            most_of_it = max(share * self._worth(terms), FLOOR_BY_SIZE * self.size + toll)
            if self._worth(shared) >= min(by_chance + toll, most_of_it):
                return True
        return False

    def _worth(self, terms: set[str]) -> float:
        return sum(map(self.weight.__getitem__, terms))
