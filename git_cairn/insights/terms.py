"""The terms of many texts: as points for clustering, and as the keywords of a group. Pure."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain, count, pairwise

import numpy as np
from numpy.typing import NDArray

from git_cairn.insights.density import Points
from git_cairn.insights.geometry import find_main_axes, normalize_rows
from git_cairn.search.words import EVERYDAY, split_words, stem_words

Indexes = NDArray[np.intp]

_MAX_CHARACTERS = 2000
_MAX_TERMS = 3000
_MAX_DIMENSIONS = 96
_DULL_WEIGHT = 0.3


class TermCounts:
    """How often each text holds each term: a sparse table, in order of text."""

    def __init__(self, texts: Sequence[str]) -> None:
        words, text_column, word_column = _number_words(texts)
        stems = stem_words(words)
        # A term is shown as the commonest of its words.
        self._spellings: dict[str, str] = {}
        for word in np.argsort(-np.bincount(word_column), kind="stable").tolist():
            self._spellings.setdefault(stems[words[word]], words[word])
        self._stems = list(self._spellings)
        term_numbers = {stem: number for number, stem in enumerate(self._stems)}
        term_column = np.array([term_numbers[stems[word]] for word in words], np.intp)[word_column]

        width = max(len(self._stems), 1)
        cells, self._counts = np.unique(text_column * width + term_column, return_counts=True)
        self._texts, self._terms = np.divmod(cells, width)
        self._text_count = len(texts)
        self._starts = np.searchsorted(self._texts, np.arange(len(texts) + 1)).tolist()
        self._frequencies = np.bincount(self._terms, minlength=width)
        """In how many texts each term is."""
        self._dull = set(stem_words(EVERYDAY.split()).values())

    def embed_texts(self, sample: Indexes) -> Points | None:
        """Return a point for each text, by latent semantic analysis of the sample.

        It tells apart a project's own terms, which a general model lumps together.
        """
        commonest = np.argsort(-self._frequencies, kind="stable")[:_MAX_TERMS]
        vocabulary = commonest[self._frequencies[commonest] > 1]
        if len(vocabulary) < 2:
            return None
        rows = self._weigh_terms(vocabulary)
        matrix = np.zeros((len(sample), len(vocabulary)), np.float32)
        for row, text in zip(matrix, sample, strict=True):
            columns, weights = rows[text]
            row[columns] = weights
        dimensions = min(_MAX_DIMENSIONS, max(self._text_count // 2, 2))
        axes = find_main_axes(normalize_rows(matrix), dimensions)
        return normalize_rows(np.array([weights @ axes[columns] for columns, weights in rows]))

    def choose_keywords(self, members: Sequence[int], limit: int) -> list[str]:
        """Return the words that many of these texts hold, and few of the others."""
        rows = [self._terms[self._starts[text] : self._starts[text + 1]] for text in members]
        terms, held = np.unique(np.concatenate(rows), return_counts=True)
        everywhere = self._frequencies[terms]
        scores = held**2 / np.sqrt(everywhere) * np.log(1 + self._text_count / everywhere)
        candidates = {}
        for index in np.argsort(-scores, kind="stable")[: 10 * limit]:
            stem = self._stems[terms[index]]
            candidates[stem] = scores[index] * self._weigh_interest(stem)
        best = sorted(candidates, key=candidates.__getitem__, reverse=True)[:limit]
        return [self._spellings[stem] for stem in best]

    def _weigh_interest(self, stem: str) -> float:
        is_dull = stem in self._dull or len(stem) < 2 or not any(map(str.isalpha, stem))
        return _DULL_WEIGHT if is_dull else 1

    def _weigh_terms(self, vocabulary: Indexes) -> list[tuple[Indexes, Points]]:
        """Return, for each text, its terms' places in the vocabulary and their TF-IDF weights."""
        places = np.full(len(self._frequencies), -1)
        places[vocabulary] = np.arange(len(vocabulary))
        kept = places[self._terms] >= 0
        terms = self._terms[kept]
        rarities = 1 + np.log((1 + self._text_count) / (1 + self._frequencies[terms]))
        weights = ((1 + np.log(self._counts[kept])) * rarities).astype(np.float32)
        columns = places[terms]
        starts = np.searchsorted(self._texts[kept], np.arange(self._text_count + 1)).tolist()
        return [(columns[start:end], weights[start:end]) for start, end in pairwise(starts)]


def _number_words(texts: Sequence[str]) -> tuple[list[str], Indexes, Indexes]:
    """Return the distinct words and, for each use of one, the numbers of its text and its word."""
    # Most chunks (runs of characters between spaces) recur, so each is split only once.
    chunks = [text[:_MAX_CHARACTERS].split() for text in texts]
    chunk_numbers: dict[str, int] = defaultdict(count().__next__)
    uses = np.fromiter(map(chunk_numbers.__getitem__, chain.from_iterable(chunks)), np.intp)
    texts_of_uses = np.repeat(np.arange(len(texts)), [len(row) for row in chunks])

    chunk_words = [split_words(chunk) for chunk in chunk_numbers]
    word_numbers: dict[str, int] = defaultdict(count().__next__)
    words = np.fromiter(map(word_numbers.__getitem__, chain.from_iterable(chunk_words)), np.intp)
    lengths = np.array([len(row) for row in chunk_words], np.intp)

    # Each use of a chunk stands for that chunk's stretch of `words`.
    use_lengths = lengths[uses]
    shifts = np.cumsum(lengths)[uses] - np.cumsum(use_lengths)
    positions = np.arange(use_lengths.sum()) + np.repeat(shifts, use_lengths)
    return list(word_numbers), np.repeat(texts_of_uses, use_lengths), words[positions]
