"""From a query to scored entries: the best by keyword and the nearest by meaning, blended."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import date
from itertools import islice

from git_cairn.records.entry import Entry
from git_cairn.search import ranking
from git_cairn.search.corpus import Corpus
from git_cairn.search.dates import find_period
from git_cairn.search.embedder import Embedder
from git_cairn.search.forms import expand_words
from git_cairn.search.penalties import keep_best_of_each
from git_cairn.search.ranking import Term
from git_cairn.search.words import split_words
from git_cairn.store import entries
from git_cairn.store.entries import Filters
from git_cairn.store.store import Store
from git_cairn.store.view import View

POOL = 48
EFFORT = 20_000
MIN_COSINE = 0.3
"""An entry that shares no word with the query must be this close in meaning."""
# While the vectors catch up, this many of the best matches by keyword get theirs at once.
_MAX_EMBEDDED_EARLY = 24
_WORDS_IN_GOOD_MATCH = 3


def find_by_words(
    store: Store, view: View, filters: Filters, query: str, count: int, embedder: Embedder | None
) -> list[Entry]:
    """Return at least the best `count` of each kind, if there are so many, best first."""
    words = split_words(query, asking=True)
    results, scores = _match_keywords(store, view, filters, query, words, count)
    cosines: dict[int, float] = {}
    weight = 0.0
    full_score = max(scores.values(), default=1.0)
    if embedder and words and embedder.can_read(query):
        best_first = sorted(scores, key=scores.__getitem__, reverse=True)
        if not embedder.catch_up():
            embedder.embed_records(best_first[:_MAX_EMBEDDED_EARLY])
        queries = embedder.embed([query])
        cosines = embedder.compare(queries, best_first)
        for seq, entry in _find_nearest(embedder, view, filters, queries, count).items():
            if entry.score and entry.score >= MIN_COSINE:
                results[seq] = entry
                cosines[seq] = entry.score
        # The best match by keyword may be a poor one, and must not then outweigh meaning.
        rare_word = ranking.idf(1, Corpus(store).size)
        full_score = max(full_score, rare_word * min(len(words), _WORDS_IN_GOOD_MATCH))
        weight = ranking.STATIC_COSINE if embedder.model.is_static else ranking.COSINE
    shares = {seq: score / full_score for seq, score in scores.items()}
    blended = ranking.blend(shares, cosines, weight)
    # Two revisions that conflict may both have matched.
    return keep_best_of_each(results[seq]._replace(score=score) for seq, score in blended.items())


def find_by_meaning(
    store: Store, view: View, filters: Filters, query: str, count: int, embedder: Embedder
) -> list[Entry]:
    """Return the nearest `count`, each with its cosine as its score."""
    if not embedder.catch_up():
        warn_of_missing_vectors(store)
    return list(_find_nearest(embedder, view, filters, embedder.embed([query]), count).values())


def warn_of_missing_vectors(store: Store) -> None:
    warning = "the model has not read every entry yet; it is catching up in the background"
    if warning not in store.warnings:
        store.warnings.append(warning)


def _match_keywords(
    store: Store, view: View, filters: Filters, query: str, words: Sequence[str], count: int
) -> tuple[dict[int, Entry], dict[int, float]]:
    """Return the entries that match, and their scores, both by `seq`."""
    corpus = Corpus(store)
    terms = expand_words(corpus, words)
    period = find_period(query, date.today())
    pool = max(POOL, count)
    if period:
        pool *= 4
    results = _fill_pool(corpus, view, filters, terms, pool)
    candidates = corpus.load_with_neighbours(results)
    scores = ranking.score_keywords(terms, candidates, corpus.mean_length)
    for seq in scores:
        if period and period.contains(candidates[seq].created):
            scores[seq] *= 1 + ranking.PERIOD
    # A neighbour that BM25 passed over may have come out ahead.
    best = sorted(scores, key=scores.__getitem__, reverse=True)[:pool]
    risen = [seq for seq in best if seq not in results]
    results.update(entries.iter_current(store, view, risen, filters))
    return results, {seq: score for seq, score in scores.items() if seq in results}


def _fill_pool(
    corpus: Corpus, view: View, filters: Filters, terms: Sequence[Term], size: int
) -> dict[int, Entry]:
    # Searched together, the looser forms would fill the pool with entries that hold only those.
    closest = {term.closest for term in terms}
    looser = {form for term in terms for form in term.forms} - closest
    searches = [
        (corpus.count_documents(closest), size),
        (corpus.count_documents(looser), size // 3),
    ]
    pool: dict[int, Entry] = {}
    for kind in corpus.sizes.keys() & filters.kinds:
        for frequencies, wanted in searches:
            matches = corpus.iter_best(frequencies, kind, 4 * wanted, EFFORT)
            pool.update(islice(entries.iter_current(corpus.store, view, matches, filters), wanted))
    return pool


def _find_nearest(
    embedder: Embedder, view: View, filters: Filters, queries: Sequence[bytes], count: int
) -> dict[int, Entry]:
    seqs = embedder.iter_nearest(queries, 4 * count + POOL)
    nearest = dict(islice(entries.iter_current(embedder.store, view, seqs, filters), count))
    cosines = embedder.compare(queries, list(nearest))
    return {
        seq: nearest[seq]._replace(score=cosine) for seq, cosine in cosines.items() if cosine > 0
    }
