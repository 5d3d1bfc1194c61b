"""Searching what a view sees: the one search behind every door."""

from __future__ import annotations

from itertools import islice
from typing import NamedTuple

from git_cairn.errors import CairnError, WrongUsage
from git_cairn.ledger.shelves import OWN, SESSIONS
from git_cairn.memories import selecting
from git_cairn.records.entry import Entry
from git_cairn.search import dates, finding, model, ranking
from git_cairn.search.standing import across_kinds, best_first, lowered, with_contradictions
from git_cairn.search.words import words
from git_cairn.store import entries
from git_cairn.store.filters import Filters
from git_cairn.store.store import Store
from git_cairn.store.view import View
from git_cairn.text import counted, one_line, tokens

KINDS = {"memories": "memory", "handoffs": "handoff", "sessions": "session", "docs": "doc"}
RANKS = ("hybrid", "keyword", "vector")
MATCHES = ("words", "exact", "regex")
DEFAULT_LIMIT = 8
LONGEST_QUERY = 100_000
HEADING_TOKENS = 20
"""What a result's ID, type, age and writer take of a budget."""
# Results past the limit, which may rise when others are lowered or do not fit the budget.
_SPARE = 24


class Query(NamedTuple):
    text: str = ""
    limit: int = DEFAULT_LIMIT
    filters: Filters = Filters(kinds=tuple(KINDS.values()))
    rank: str = "hybrid"
    match: str = "words"
    budget: int | None = None
    rerank: bool = False


def recall(store: Store, view: View, query: Query) -> list[Entry]:
    """Best first, with anchors checked. With no text, the newest, which have no score."""
    query = _checked(query)
    dated = _of_a_time(store, view, query)
    found = with_contradictions(store, view, dated or _found(store, view, query))
    if dated or not _asks(query):
        newest = sorted(found, key=lambda entry: entry.updated, reverse=True)
        return selecting.checked(store, view, [entry._replace(score=None) for entry in _packed(newest, query)])
    found, checked = across_kinds(found), set[str]()
    # Drift is worked out only for what would be shown, and a stale result may let another in.
    while unchecked := [entry for entry in _packed(found, query) if entry.id not in checked]:
        checked.update(entry.id for entry in unchecked)
        marked = {e.id: lowered(e, ranking.STALE) if e.stale else e for e in selecting.checked(store, view, unchecked)}
        found = best_first(marked.get(entry.id, entry) for entry in found)
    return _packed(found, query)


def why_empty(store: Store, view: View, query: Query) -> str:
    """For when `recall` found nothing: the reason, and what to try."""
    query, everything = _checked(query)._replace(rerank=False), Query().filters
    unfetched = "this clone has never fetched the team's memories, which `git cairn init` does"
    if not (any(map(store.has, KINDS.values())) or _has_sessions(store)):
        remedy = unfetched if store.never_fetched else 'write a memory with `git cairn remember "…"`'
        return f"nothing is stored yet; {remedy}"
    if query.budget is not None and (found := _found(store, view, query)):
        return f"no match fits in {counted(query.budget, 'token')}; the shortest takes {min(map(_cost, found))}"
    if elsewhere := _found(store, store.view_everything(), query):
        branches = sorted({one_line(entry.body["branch"], 40) for entry in elsewhere if entry.body.get("branch")})
        named = f" (written on {', '.join(branches[:3])})" if branches else ""
        return f"no match here, but {_some(elsewhere)} on other branches{named}; add --all-branches"
    if query.filters != everything and (unfiltered := _found(store, view, query._replace(filters=everything))):
        return f"no match, but {_some(unfiltered)} without the filters"
    for state, filters in (("forgotten", Filters(forgotten=True)), ("expired", Filters(expired=True))):
        if gone := best_first(_found(store, view, query._replace(filters=filters))):
            return f"no match, but a memory that is {state} matches; see `git cairn show {gone[0].id}`"
    if store.never_fetched:
        return f"no match; {unfetched}"
    missing = model.state(store.settings)
    return f"no match; {missing.line}" if missing.state == "missing" and query.match == "words" else "no match"


def _checked(query: Query) -> Query:
    if query.rank not in RANKS or query.match not in MATCHES:
        raise WrongUsage(f"rank must be one of {', '.join(RANKS)}, and match one of {', '.join(MATCHES)}")
    if query.limit < 1 or (query.budget is not None and query.budget < 1):
        raise WrongUsage("the number of results and the budget must be at least 1")
    return query._replace(
        text=query.text[:LONGEST_QUERY].encode(errors="replace").decode(), limit=min(query.limit, 10**6)
    )


def _asks(query: Query) -> bool:
    return bool(query.text.strip() if query.match == "words" else query.text)


def _of_a_time(store: Store, view: View, query: Query) -> list[Entry]:
    """For a query that only names a time: what was written then, and the sessions that were active then."""
    if query.match != "words" or not (span := dates.only_a_time(query.text)):
        return []
    from git_cairn.sessions import searching

    filters, count = query.filters, query.limit + _SPARE
    then = filters._replace(
        kinds=[kind for kind in filters.kinds if kind in ("memory", "handoff")],
        since=max(span.start, filters.since or ""),
        until=min(span.end, filters.until or span.end),
    )
    return [*islice(entries.newest(store, view, then), count), *searching.active(store, view, filters, span, count)]


def _found(store: Store, view: View, query: Query) -> list[Entry]:
    found = _entries(store, view, query)
    if "session" not in query.filters.kinds or not _has_sessions(store):
        return found
    from git_cairn.sessions import searching

    if not _asks(query) or query.rank == "vector":
        return searching.brief(store, found)
    return searching.with_frames(store, view, query.filters, query.text, query.match, found, query.limit + _SPARE)


def _has_sessions(store: Store) -> bool:
    return store.has("session") or OWN + SESSIONS in store.index.personal.tips()


def _entries(store: Store, view: View, query: Query) -> list[Entry]:
    text, filters, count = query.text, query.filters, query.limit + _SPARE
    if not _asks(query):
        # Adding a folder of docs is not news.
        kinds = [kind for kind in filters.kinds if kind != "doc" or filters.kinds != Query().filters.kinds]
        return list(islice(entries.newest(store, view, filters._replace(kinds=kinds)), count))
    if query.match != "words" or (query.rank != "vector" and not words(text)):
        from git_cairn.search import literal, patterns

        matcher = {"exact": patterns.exact, "regex": patterns.regex, "words": patterns.phrase}[query.match](text)
        return literal.by_pattern(store, view, filters, matcher, count)
    if query.rank == "vector":
        static = model.load(store.settings)
        if static is None:
            raise CairnError(f"--rank vector needs a model, and there is none: {model.state(store.settings).line}")
        found = finding.by_meaning(store, view, filters, text, count, static)
    else:
        found = finding.by_words(store, view, filters, text, count, _model(store) if query.rank == "hybrid" else None)
    return _reranked(store, query, found) if query.rerank and found else found


def _model(store: Store) -> model.Model | None:
    """Warns of a model that the user chose and that cannot be used."""
    try:
        static = model.load(store.settings)
        state = model.state(store.settings) if static is None else None
        trouble = state.line if state and state.state == "missing" and state.name != model.DEFAULT else None
    except CairnError as error:
        static, trouble = None, f"searching by keyword: {error}"
    if trouble and trouble not in store.warnings:
        store.warnings.append(trouble)
    return static


def _reranked(store: Store, query: Query, found: list[Entry]) -> list[Entry]:
    from git_cairn.search.document import prose
    from git_cairn.search.rerank import DEPTH, reranked

    top = best_first(found)[: max(DEPTH, query.limit)]
    scores = reranked(store.settings, query.text, [prose(e.body) for e in top], [e.score or 0.0 for e in top])
    return [entry._replace(score=score) for entry, score in zip(top, scores, strict=True)]


def _packed(found: list[Entry], query: Query) -> list[Entry]:
    """The first that fit, passing over any that is too long for what is left."""
    if query.budget is None:
        return found[: query.limit]
    packed, left = list[Entry](), query.budget
    for entry in found:
        if len(packed) < query.limit and _cost(entry) <= left:
            packed.append(entry)
            left -= _cost(entry)
    return packed


def _cost(entry: Entry) -> int:
    return HEADING_TOKENS + tokens(" ".join([entry.text, *entry.tags, *(anchor.path for anchor in entry.anchors)]))


def _some(found: list[Entry]) -> str:
    return f"{len(found)}" if len(found) < _SPARE else "many"
