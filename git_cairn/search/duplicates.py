"""Memories that say nearly the same thing. They may still differ in a number, or in a "not"."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from git_cairn.errors import CairnError
from git_cairn.records.entry import Entry
from git_cairn.search.corpus import Corpus
from git_cairn.search.embedder import load_embedder
from git_cairn.search.penalties import MEMORIES, sort_best_first
from git_cairn.search.words import split_words, stem_words
from git_cairn.store import entries
from git_cairn.store.entries import Filters
from git_cairn.store.store import Store
from git_cairn.store.view import View

# Two texts are near-duplicates if they are this much alike in any one way.
SAME_TERMS = 0.75
SAME_LETTERS = 0.85
SAME_MEANING = 0.9
SOME_TERMS = 0.5
"""Letters and meaning are compared only for texts that have this share of their terms in common."""
_POOL = 8
_EFFORT = 4000
_MAX_COMPARED_CHARACTERS = 4000
_MAX_KEYS = 5
_MAX_COMPARED_PER_KEY = 40


class _Text(NamedTuple):
    text: str
    terms: set[str]


def find_near_duplicates(
    store: Store, view: View, text: str, limit: int = 3, filters: Filters = MEMORIES
) -> list[Entry]:
    """Return the closest first, with their likeness as their score. The very same text counts."""
    corpus = Corpus(store)
    [new] = _parse_texts([text])
    matches = corpus.iter_best(corpus.count_documents(new.terms), "memory", 4 * _POOL, _EFFORT)
    pool = dict(islice(entries.iter_current(store, view, matches, filters), _POOL))
    parsed = dict(zip(pool, _parse_texts([entry.text for entry in pool.values()]), strict=True))
    close = [seq for seq in pool if _compare_terms(new, parsed[seq]) >= SOME_TERMS]
    likeness = {seq: _measure_likeness(new, parsed[seq]) for seq in close}
    # Loading the model takes longer than the rest of a write, so it is asked only if in doubt.
    doubtful = [seq for seq in close if not likeness[seq]]
    for seq, cosine in _compare_meaning(store, text, doubtful).items():
        if cosine >= SAME_MEANING:
            likeness[seq] = cosine
    duplicates = [pool[seq]._replace(score=likeness[seq]) for seq in close if likeness[seq]]
    return sort_best_first(duplicates)[:limit]


def are_near_duplicates(text: str, other: str) -> bool:
    """Compare two texts by their wording alone."""
    first, second = _parse_texts([text, other])
    return _measure_likeness(first, second) > 0


def find_duplicate_pairs(memories: Sequence[Entry]) -> list[tuple[Entry, Entry, float]]:
    """Return the earlier in `memories`, the later and their likeness, for each pair.

    It goes by wording alone, and takes linear time.
    """
    texts = _parse_texts([memory.text for memory in memories])
    frequencies = Counter(term for text in texts for term in text.terms)
    earlier_by_key: dict[str, list[int]] = {}
    pairs = []
    for position, text in enumerate(texts):
        # Near-duplicates have at least one of their rarest shared terms in common.
        shared = [term for term in text.terms if frequencies[term] > 1]
        keys = sorted(shared, key=lambda term: (frequencies[term], term))[:_MAX_KEYS]
        suspects: set[int] = set()
        for key in keys:
            earlier = earlier_by_key.setdefault(key, [])
            suspects.update(earlier[-_MAX_COMPARED_PER_KEY:])
            earlier.append(position)
        for other in sorted(suspects):
            likeness = _measure_likeness(text, texts[other])
            if likeness:
                pairs.append((memories[other], memories[position], likeness))
    return pairs


def _parse_texts(texts: Sequence[str]) -> list[_Text]:
    word_lists = [split_words(text) for text in texts]
    term_of = stem_words(word for words in word_lists for word in words)
    return [
        _Text(text, {term_of[word] for word in words})
        for text, words in zip(texts, word_lists, strict=True)
    ]


def _compare_terms(first: _Text, second: _Text) -> float:
    """Return the share of their terms that two texts have in common."""
    return 2 * len(first.terms & second.terms) / (len(first.terms) + len(second.terms) or 1)


def _compare_meaning(store: Store, text: str, seqs: Sequence[int]) -> dict[int, float]:
    if not seqs:
        return {}
    # A model that cannot be loaded must not stop a write; `status` reports it.
    with suppress(CairnError):
        embedder = load_embedder(store)
        if embedder and embedder.can_read(text):
            embedder.catch_up()
            embedder.embed_records(seqs)
            return embedder.compare(embedder.embed([text]), seqs)
    return {}


def _measure_likeness(first: _Text, second: _Text) -> float:
    """Return a number up to 1 for near-duplicates by their wording, and 0 for others."""
    by_terms = _compare_terms(first, second)
    if by_terms < SOME_TERMS:
        return 0.0
    from rapidfuzz.distance import Indel

    by_letters: float = Indel.normalized_similarity(
        _normalize(first.text), _normalize(second.text), score_cutoff=SAME_LETTERS
    )
    if by_terms >= SAME_TERMS or by_letters >= SAME_LETTERS:
        return max(by_terms, by_letters)
    return 0.0


def _normalize(text: str) -> str:
    return " ".join(text[:_MAX_COMPARED_CHARACTERS].casefold().split())
