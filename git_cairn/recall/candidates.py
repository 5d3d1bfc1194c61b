"""The candidates for a query, of every kind, each with a first score."""

from __future__ import annotations

from itertools import islice

from git_cairn.docs import tracked
from git_cairn.errors import CairnError
from git_cairn.llm.switches import is_on
from git_cairn.recall.query import Query
from git_cairn.records.entry import Entry
from git_cairn.search import dates, model, retrieval
from git_cairn.search.penalties import sort_best_first
from git_cairn.search.words import split_words
from git_cairn.store import entries
from git_cairn.store.ledger.locations import OWN, SESSIONS
from git_cairn.store.store import Store
from git_cairn.store.view import View

SPARE = 24
"""Results past the limit, which may rise when others are lowered or do not fit the budget."""


def of_a_time(store: Store, view: View, query: Query) -> list[Entry]:
    """For a query that only names a time: what was written then, and the sessions that were active then."""
    if query.match != "words" or not (span := dates.parse_time_only_query(query.text)):
        return []
    from git_cairn.sessions import search

    filters, count = query.filters, query.limit + SPARE
    then = filters._replace(
        kinds=[kind for kind in filters.kinds if kind in ("memory", "handoff")],
        since=max(span.start, filters.since or ""),
        until=min(span.end, filters.until or span.end),
    )
    return [
        *islice(entries.iter_newest(store, view, then), count),
        *search.find_active(store, view, filters, span, count),
    ]


def assisted(store: Store, view: View, query: Query) -> list[Entry]:
    """With the language model's help, where that is switched on."""
    if not (
        query.asks and query.match == "words" and (is_on(store, "expand") or is_on(store, "check"))
    ):
        return gathered(store, view, query)
    from git_cairn.llm import search as llm_search

    return llm_search.search_with_model(
        store, query.text, lambda text: gathered(store, view, query._replace(text=text))
    )


def gathered(store: Store, view: View, query: Query) -> list[Entry]:
    found = _entries(store, view, query)
    if "session" not in query.filters.kinds or not has_sessions(store):
        return found
    from git_cairn.sessions import search

    if not query.asks or query.rank == "vector":
        return search.shorten_digests(store, found)
    return search.add_frame_matches(
        store, view, query.filters, query.text, query.match, found, query.limit + SPARE
    )


def has_sessions(store: Store) -> bool:
    return store.has("session") or OWN + SESSIONS in store.index.personal.tips()


def _entries(store: Store, view: View, query: Query) -> list[Entry]:
    text, filters, count = query.text, query.filters, query.limit + SPARE
    if "doc" in filters.kinds:
        filters = filters._replace(tracked=tracked.load_versions(store, view))
    if not query.asks:
        # Adding a folder of docs is not news.
        kinds = [
            kind
            for kind in filters.kinds
            if kind != "doc" or filters.kinds != Query().filters.kinds
        ]
        return list(islice(entries.iter_newest(store, view, filters._replace(kinds=kinds)), count))
    if query.match != "words" or (query.rank != "vector" and not split_words(text)):
        from git_cairn.search import literal, patterns

        matcher = {
            "exact": patterns.match_exact,
            "regex": patterns.match_regex,
            "words": patterns.match_phrase,
        }[query.match](text)
        return literal.find_by_pattern(store, view, filters, matcher, count)
    if query.rank == "vector":
        static = model.load(store.settings)
        if static is None:
            raise CairnError(
                f"--rank vector needs a model, and there is none: {model.get_state(store.settings).line}"
            )
        found = retrieval.find_by_meaning(store, view, filters, text, count, static)
    else:
        found = retrieval.find_by_words(
            store, view, filters, text, count, _model(store) if query.rank == "hybrid" else None
        )
    return _reranked(store, query, found) if query.rerank and found else found


def _model(store: Store) -> model.Model | None:
    """Warns of a model that the user chose and that cannot be used."""
    try:
        static = model.load(store.settings)
        state = model.get_state(store.settings) if static is None else None
        trouble = (
            state.line
            if state and state.state == "missing" and state.name != model.DEFAULT
            else None
        )
    except CairnError as error:
        static, trouble = None, f"searching by keyword: {error}"
    if trouble and trouble not in store.warnings:
        store.warnings.append(trouble)
    return static


def _reranked(store: Store, query: Query, found: list[Entry]) -> list[Entry]:
    from git_cairn.search.document import extract_prose
    from git_cairn.search.rerank import DEPTH, rerank

    top = sort_best_first(found)[: max(DEPTH, query.limit)]
    scores = rerank(
        store.settings,
        query.text,
        [extract_prose(e.body) for e in top],
        [e.score or 0.0 for e in top],
    )
    return [entry._replace(score=score) for entry, score in zip(top, scores, strict=True)]
