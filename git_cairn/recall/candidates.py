"""The candidates for a query, of every kind, each with a first score."""

from __future__ import annotations

from itertools import islice

from git_cairn.docs import tracked
from git_cairn.errors import CairnError
from git_cairn.llm.switches import is_on
from git_cairn.recall.query import EVERY_KIND, Query
from git_cairn.records.entry import Entry
from git_cairn.search import dates, model, retrieval
from git_cairn.search.document import extract_prose
from git_cairn.search.embedder import Embedder, load_embedder
from git_cairn.search.penalties import sort_best_first
from git_cairn.search.words import split_words
from git_cairn.store import entries
from git_cairn.store.entries import Filters
from git_cairn.store.ledger.locations import OWN, SESSIONS
from git_cairn.store.store import Store
from git_cairn.store.view import View

SPARE = 24
"""Results past the limit, which may rise when others are lowered or do not fit the budget."""


def find_by_time(store: Store, view: View, query: Query) -> list[Entry]:
    """For a query that only names a time, return what was written or was active then."""
    span = dates.parse_time_only_query(query.text) if query.match == "words" else None
    if not span:
        return []
    from git_cairn.sessions import search

    filters = query.filters
    count = query.limit + SPARE
    written_then = filters._replace(
        kinds=[kind for kind in filters.kinds if kind in ("memory", "handoff")],
        since=max(span.start, filters.since or ""),
        until=min(span.end, filters.until or span.end),
    )
    written = islice(entries.iter_newest(store, view, written_then), count)
    return [*written, *search.find_active(store, view, filters, span, count)]


def gather_with_llm(store: Store, view: View, query: Query) -> list[Entry]:
    """Gather the candidates with the language model's help, where that is switched on."""
    is_by_words = query.asks and query.match == "words"
    if not (is_by_words and (is_on(store, "expand") or is_on(store, "check"))):
        return gather(store, view, query)
    from git_cairn.llm.search import search_with_model

    def search(text: str) -> list[Entry]:
        return gather(store, view, query._replace(text=text))

    return search_with_model(store, query.text, search)


def gather(store: Store, view: View, query: Query) -> list[Entry]:
    """Return the entries that match, and the sessions in whose transcripts something does."""
    results = _find_entries(store, view, query)
    if "session" not in query.filters.kinds or not has_sessions(store):
        return results
    from git_cairn.sessions import search

    if not query.asks or query.rank == "vector":
        return search.shorten_digests(store, results)
    return search.add_frame_matches(
        store, view, query.filters, query.text, query.match, results, query.limit + SPARE
    )


def has_sessions(store: Store) -> bool:
    return store.has("session") or OWN + SESSIONS in store.index.personal.tips()


def _find_entries(store: Store, view: View, query: Query) -> list[Entry]:
    filters = query.filters
    count = query.limit + SPARE
    if "doc" in filters.kinds:
        filters = filters._replace(tracked=tracked.load_versions(store, view))
    if not query.asks:
        return _list_newest(store, view, filters, count)
    if query.match != "words" or (query.rank != "vector" and not split_words(query.text)):
        return _find_by_pattern(store, view, filters, query, count)
    if query.rank == "vector":
        embedder = _require_model(store)
        results = retrieval.find_by_meaning(store, view, filters, query.text, count, embedder)
    else:
        results = _find_by_words(store, view, filters, query, count)
    if query.rerank and results:
        return _rerank_best(store, query, results)
    return results


def _list_newest(store: Store, view: View, filters: Filters, count: int) -> list[Entry]:
    if filters.kinds == EVERY_KIND.kinds:
        # Adding a folder of docs is not news.
        filters = filters._replace(kinds=[kind for kind in filters.kinds if kind != "doc"])
    return list(islice(entries.iter_newest(store, view, filters), count))


def _find_by_pattern(
    store: Store, view: View, filters: Filters, query: Query, count: int
) -> list[Entry]:
    from git_cairn.search import literal, patterns

    if query.match == "exact":
        matcher = patterns.match_exact(query.text)
        return literal.find_by_pattern(store, view, filters, matcher, count, holding=query.text)
    if query.match == "regex":
        matcher = patterns.match_regex(query.text)
    else:
        matcher = patterns.match_phrase(query.text)
    return literal.find_by_pattern(store, view, filters, matcher, count)


def _require_model(store: Store) -> Embedder:
    embedder = load_embedder(store)
    if embedder is None:
        reason = model.get_state(store.settings).line
        raise CairnError(f"--rank vector needs a model, and there is none: {reason}")
    return embedder


def _find_by_words(
    store: Store, view: View, filters: Filters, query: Query, count: int
) -> list[Entry]:
    """Search with the model if there is one, and warn if one that the user chose is unusable."""
    if query.rank == "hybrid":
        try:
            embedder = load_embedder(store)
            if embedder:
                return retrieval.find_by_words(store, view, filters, query.text, count, embedder)
        except CairnError as error:
            _warn_once(store, f"searching by keyword: {error}")
        state = model.get_state(store.settings)
        if state.state == "missing" and state.name != model.DEFAULT:
            _warn_once(store, state.line)
    return retrieval.find_by_words(store, view, filters, query.text, count, None)


def _warn_once(store: Store, warning: str) -> None:
    if warning not in store.warnings:
        store.warnings.append(warning)


def _rerank_best(store: Store, query: Query, results: list[Entry]) -> list[Entry]:
    from git_cairn.search.rerank import DEPTH, rerank

    best = sort_best_first(results)[: max(DEPTH, query.limit)]
    texts = [extract_prose(entry.revision) for entry in best]
    scores = rerank(store.settings, query.text, texts, [entry.score or 0.0 for entry in best])
    return [entry._replace(score=score) for entry, score in zip(best, scores, strict=True)]
