"""Memories that say nearly the same thing. They may still differ in what matters: a number, or a "not"."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from git_cairn.errors import CairnError
from git_cairn.records.entry import Entry
from git_cairn.search import model, tables, vectors
from git_cairn.search.corpus import Corpus
from git_cairn.search.penalties import MEMORIES, sort_best_first
from git_cairn.search.words import split_words, stem_words
from git_cairn.store import entries
from git_cairn.store.entries import Filters
from git_cairn.store.store import Store
from git_cairn.store.view import View

SAME_TERMS, SAME_LETTERS, SAME_MEANING = 0.75, 0.85, 0.9
# Letters and meaning are compared only for texts that have this share of their terms in common.
SOME_TERMS = 0.5
_POOL, _EFFORT = 8, 4000
_COMPARED_CHARACTERS = 4000
_KEYS, _BUCKET = 5, 40


class _Text(NamedTuple):
    text: str
    terms: set[str]


def find_near_duplicates(
    store: Store, view: View, text: str, limit: int = 3, filters: Filters = MEMORIES
) -> list[Entry]:
    """The closest first, each with its likeness as its score. A memory that has this very text is among them."""
    tables.level(store)
    corpus, [new] = Corpus(store.db), _parsed([text])
    matches = corpus.best(corpus.holding(new.terms), "memory", 4 * _POOL, _EFFORT)
    found = dict(islice(entries.iter_current(store, view, matches, filters), _POOL))
    parsed = dict(zip(found, _parsed([entry.text for entry in found.values()]), strict=True))
    close = [seq for seq in found if _shared(new, parsed[seq]) >= SOME_TERMS]
    cosines: dict[int, float] = {}
    # A model that cannot be loaded must not stop a write; `status` reports it.
    with suppress(CairnError):
        if close and (static := model.load(store.settings)):
            vectors.level(store, static)
            cosines = vectors.cosines(store.db, static.embed([text])[0], close)
    scored = (
        found[seq]._replace(score=_likeness(new, parsed[seq], cosines.get(seq, 0.0)))
        for seq in close
    )
    return sort_best_first(entry for entry in scored if entry.score)[:limit]


def find_duplicate_pairs(memories: Sequence[Entry]) -> list[tuple[Entry, Entry, float]]:
    """The earlier in `memories`, the later and their likeness, by wording alone, in linear time."""
    parsed = _parsed([memory.text for memory in memories])
    holding = Counter(term for one in parsed for term in one.terms)
    buckets: dict[str, list[int]] = {}
    pairs = []
    for place, one in enumerate(parsed):
        # Near-duplicates share at least one of their rarest shared terms.
        keys = sorted(
            (term for term in one.terms if holding[term] > 1),
            key=lambda term: (holding[term], term),
        )[:_KEYS]
        for other in sorted({other for key in keys for other in buckets.get(key, [])[-_BUCKET:]}):
            if likeness := _likeness(one, parsed[other], 0.0):
                pairs.append((memories[other], memories[place], likeness))
        for key in keys:
            buckets.setdefault(key, []).append(place)
    return pairs


def _parsed(texts: Sequence[str]) -> list[_Text]:
    said = [split_words(text) for text in texts]
    term_of = stem_words(word for one in said for word in one)
    return [
        _Text(text, {term_of[word] for word in one}) for text, one in zip(texts, said, strict=True)
    ]


def _shared(one: _Text, other: _Text) -> float:
    return 2 * len(one.terms & other.terms) / (len(one.terms) + len(other.terms) or 1)


def _likeness(one: _Text, other: _Text, cosine: float) -> float:
    """0 unless they are near-duplicates."""
    shared = _shared(one, other)
    if shared < SOME_TERMS:
        return 0.0
    from rapidfuzz.distance import Indel

    mine, theirs = (
        " ".join(side.text[:_COMPARED_CHARACTERS].casefold().split()) for side in (one, other)
    )
    letters: float = Indel.normalized_similarity(mine, theirs, score_cutoff=SAME_LETTERS)
    alike = shared >= SAME_TERMS or letters >= SAME_LETTERS or cosine >= SAME_MEANING
    return min(max(shared, letters, cosine), 1.0) if alike else 0.0
