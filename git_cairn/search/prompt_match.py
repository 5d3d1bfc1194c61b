"""The few memories that bear on a prompt, or none. A hook runs this, so it needs no model and imports little."""

import re
from collections.abc import Collection, Mapping, Sequence
from itertools import islice
from math import log, sqrt
from typing import NamedTuple

from git_cairn.records.entry import Entry
from git_cairn.search import ranking
from git_cairn.search.corpus import MAX_TERMS, Corpus
from git_cairn.search.penalties import MEMORIES, with_contradictions
from git_cairn.search.words import EVERYDAY, split_words, stem_words
from git_cairn.store import entries
from git_cairn.store.entries import Filters
from git_cairn.store.store import Store
from git_cairn.store.view import View

# A handful of memories says nothing about which words are rare, so counts are smoothed as if there were this many more.
SMOOTHING = 5000
EVERYDAY_WEIGHT = 0.3
# An entry may share more than two texts of their lengths would by chance,
CHANCE, CHANCE_BY_SIZE, CHANCE_BY_LENGTHS = 0.05, 0.065, 0.15
# or much of the prompt or most of a passage, unless that is too little to single it out among so many entries,
COVERAGE, COVERAGE_BY_SIZE, PASSAGE_COVERAGE, FLOOR_BY_SIZE = 0.39, 0.02, 0.6, 0.19
# or all of the prompt, if that is worth one rare word.
RARE_WORD = 0.85
BY_PASSAGES = 0.45

# Of a longer prompt, the start and the end are read: the middle is usually something pasted.
READ_CHARACTERS = 12_000
PASSAGE_WORDS = 16
POOL = 16
EFFORT = 4000
JUDGED = 5
# A memory that falls short of the rule is shown if it ranks about as well as one that meets it.
ABOUT_AS_WELL = 0.7


class Prompt:
    """Evidence is counted in rare words: one that a single entry holds is worth about 1."""

    def __init__(
        self,
        passages: Sequence[Collection[str]],
        holding: Mapping[str, int],
        everyday: Collection[str],
        size: int,
    ) -> None:
        whole = {term for passage in passages for term in passage}
        self.telling = {
            term for term in whole if len(term) > 1 and not term.isdigit() and term not in everyday
        }
        self.weight = {
            term: (1 - log(holding.get(term, 0) + 1) / log(size + SMOOTHING))
            * (1 if term in self.telling else EVERYDAY_WEIGHT)
            for term in whole
        }
        self.size = log(size + 2)
        self.readings = [(whole, 0.0)]
        # Each passage is one more chance for a coincidence, and has to show that much more. Those at either end, where
        # people put what they want, pay less.
        for place, passage in enumerate(passages if len(passages) > 1 else ()):
            from_an_end = min(place + 1, len(passages) - place)
            self.readings.append(
                (set(passage), BY_PASSAGES * log(min(len(passages), 6 * from_an_end)))
            )

    def is_met_by(self, held: set[str]) -> bool:
        """Whether an entry with these terms bears on it."""
        common = held & self.weight.keys()
        if common == self.weight.keys() and self._worth(self.telling) >= RARE_WORD:
            return True
        for terms, toll in self.readings:
            shared = terms & common
            if shared.isdisjoint(self.telling):
                continue
            by_chance = (
                CHANCE
                + CHANCE_BY_SIZE * self.size
                + CHANCE_BY_LENGTHS * sqrt(len(terms) * len(held))
            )
            share = PASSAGE_COVERAGE if toll else COVERAGE + COVERAGE_BY_SIZE * self.size
            most_of_it = max(share * self._worth(terms), FLOOR_BY_SIZE * self.size + toll)
            if self._worth(shared) >= min(by_chance + toll, most_of_it):
                return True
        return False

    def _worth(self, terms: set[str]) -> float:
        return sum(map(self.weight.__getitem__, terms))


class Bearing(NamedTuple):
    entry: Entry
    words: list[str]
    """Those of the prompt that it holds, the most telling first."""


def find_relevant(
    store: Store, view: View, prompt: str, limit: int = 5, filters: Filters = MEMORIES
) -> list[Bearing]:
    """Best first, with anchors not yet checked. In a hurry, it raises IndexOutOfDate if there is much to index."""
    if len(prompt) > READ_CHARACTERS:
        prompt = f"{prompt[: READ_CHARACTERS // 2]}\n{prompt[-READ_CHARACTERS // 2 :]}"
    sentences = [
        split_words(sentence, asking=True)
        for sentence in re.split(r"[.!?]\s|\n", prompt.replace("。", "\n"))
    ]
    said = [word for sentence in sentences for word in sentence]
    if not said:
        return []
    corpus, everyday = Corpus(store), EVERYDAY.split()
    term_of = stem_words([*said, *everyday])
    holding = corpus.count_documents({term_of[word] for word in said})
    passages = [
        [term_of[word] for word in sentence[start : start + PASSAGE_WORDS]]
        for sentence in sentences
        for start in range(0, len(sentence), PASSAGE_WORDS)
    ]
    asked = Prompt(passages, holding, {term_of[word] for word in everyday}, corpus.size)
    if asked.telling.isdisjoint(holding):
        return []

    # Only so many terms can be looked up, and the numbers in a pasted log would take their places.
    sought = (
        holding
        if len(holding) <= MAX_TERMS
        else {term: holding[term] for term in asked.telling & holding.keys()}
    )
    found: dict[int, Entry] = {}
    for kind in corpus.kinds.intersection(filters.kinds):
        matches = corpus.iter_best(sought, kind, 4 * POOL, EFFORT)
        found.update(islice(entries.iter_current(store, view, matches, filters), POOL))
    candidates = corpus.load_with_neighbours(found)
    word_of = {term_of[word]: word for word in said if term_of[word] in holding}
    terms = [ranking.Term(ranking.idf(holding[term], corpus.size), {term: 1.0}) for term in word_of]
    scores = ranking.score_keywords(terms, candidates, corpus.mean_length)
    order = sorted(scores, key=lambda seq: (-scores[seq], -candidates[seq].created))
    found.update(
        entries.iter_current(
            store, view, [seq for seq in order[:POOL] if seq not in found], filters
        )
    )
    order = [seq for seq in order if seq in found][: max(limit, JUDGED)]

    held = {seq: set(candidates[seq].document.terms.split()) for seq in order}
    passing = [seq for seq in order if asked.is_met_by(held[seq])]
    if not passing:
        return []
    shown = {
        found[seq].id: (
            found[seq]._replace(score=scores[seq] / scores[order[0]]),
            held[seq] & word_of.keys(),
        )
        for seq in order
        if seq in passing
        or (
            scores[seq] >= ABOUT_AS_WELL * scores[passing[0]]
            and len(held[seq] & word_of.keys()) > 1
        )
    }
    return [
        Bearing(
            entry,
            [
                word_of[term]
                for term in sorted(shown[entry.id][1], key=lambda t: (-asked.weight[t], t))
            ],
        )
        for entry in with_contradictions(store, view, [entry for entry, _ in shown.values()])[
            :limit
        ]
    ]
