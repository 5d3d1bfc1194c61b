"""From a query to scored entries: gather candidates by keyword, rescore them, and try vectors if that gave little."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from itertools import islice

from git_cairn.records.entry import Entry
from git_cairn.search import ranking, vectors
from git_cairn.search.corpus import Corpus
from git_cairn.search.dates import find_period
from git_cairn.search.forms import expand_words
from git_cairn.search.model import RELATED_COSINE, Model
from git_cairn.search.ranking import Term
from git_cairn.search.words import split_words
from git_cairn.store import entries
from git_cairn.store.entries import Filters
from git_cairn.store.store import Store
from git_cairn.store.view import View

POOL = 48
EFFORT = 20_000
# Keywords have found little when they give fewer entries than this, and none with half of the query's words.
FEW_ENTRIES = 3
LEAST_COSINE = 0.35


def find_by_words(
    store: Store, view: View, filters: Filters, query: str, count: int, model: Model | None
) -> list[Entry]:
    """At least the best `count` of each kind, if there are so many, in no order."""
    corpus, said = Corpus(store), split_words(query, asking=True)
    terms = expand_words(corpus, said, _related(model, said))
    period = find_period(query, date.today())
    pool = max(POOL, count) * (4 if period else 1)

    found: dict[int, Entry] = {}
    for kind in corpus.kinds.intersection(filters.kinds):
        for holding, wanted in zip(
            _leading_and_other_forms(corpus, terms), (pool, pool // 3), strict=True
        ):
            matches = corpus.iter_best(holding, kind, 4 * wanted, EFFORT)
            found.update(islice(entries.iter_current(store, view, matches, filters), wanted))
    candidates = corpus.load_with_neighbours(found)
    scores = ranking.score_keywords(terms, candidates, corpus.mean_length)
    if period:
        for seq in scores:
            if period.contains(candidates[seq].created):
                scores[seq] *= 1 + ranking.PERIOD
    # A neighbour that BM25 passed over may have come out ahead.
    risen = [
        seq
        for seq in sorted(scores, key=scores.__getitem__, reverse=True)[:pool]
        if seq not in found
    ]
    found.update(entries.iter_current(store, view, risen, filters))
    scores = {seq: score for seq, score in scores.items() if seq in found}

    cosines: dict[int, float] = {}
    if model and said:
        vectors.level(store, model)
        vector = model.embed([query])[0]
        cosines = vectors.cosines(store.db, vector, scores)
        matched = max(
            (ranking.count_matches(terms, candidates[seq].document) for seq in scores), default=0
        )
        if len(scores) < FEW_ENTRIES and 2 * matched < len(set(said)):
            near = _nearest(store, view, filters, model, vector, count)
            for seq, entry in near.items():
                if (entry.score or 0) >= LEAST_COSINE:
                    found[seq], cosines[seq] = entry, entry.score or 0
    return _once_each(
        found[seq]._replace(score=score) for seq, score in ranking.blend(scores, cosines).items()
    )


def find_by_meaning(
    store: Store, view: View, filters: Filters, query: str, count: int, model: Model
) -> list[Entry]:
    """The nearest `count`, each with its cosine as its score."""
    vectors.level(store, model)
    return list(_nearest(store, view, filters, model, model.embed([query])[0], count).values())


def _nearest(
    store: Store, view: View, filters: Filters, model: Model, vector: bytes, count: int
) -> dict[int, Entry]:
    if not store.db.execute("SELECT 1 FROM search_vectors").fetchone():
        return {}
    from git_cairn.search import vector_index

    near = vector_index.nearest(store, model, vector, 4 * count + POOL)
    found = dict(islice(entries.iter_current(store, view, near, filters), count))
    cosines = vectors.cosines(store.db, vector, found)
    return {
        seq: found[seq]._replace(score=min(cosine, 1.0))
        for seq, cosine in cosines.items()
        if cosine > 0
    }


def _related(model: Model | None, said: Sequence[str]) -> dict[str, dict[str, float]]:
    related = model.related(list(dict.fromkeys(said))[:POOL]) if model else {}
    return {
        word: {
            term: (cosine - RELATED_COSINE) / (1 - RELATED_COSINE) for term, cosine in near.items()
        }
        for word, near in related.items()
    }


def _leading_and_other_forms(corpus: Corpus, terms: Sequence[Term]) -> Iterator[Mapping[str, int]]:
    """Apart, or BM25 would fill the pool with entries that hold only the looser forms."""
    leading = {term.closest for term in terms}
    yield corpus.count_documents(leading)
    yield corpus.count_documents({form for term in terms for form in term.forms} - leading)


def _once_each(scored: Iterator[Entry]) -> list[Entry]:
    """Two heads of a conflict may both have matched."""
    return list(
        {entry.id: entry for entry in sorted(scored, key=lambda entry: entry.score or 0)}.values()
    )
