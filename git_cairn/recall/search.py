"""Searching what a view sees: the one search behind every door."""

from __future__ import annotations

from git_cairn.memories import selection
from git_cairn.recall.candidates import SPARE, assisted, gathered, has_sessions, of_a_time
from git_cairn.recall.query import KINDS, Query, checked
from git_cairn.records.entry import Entry
from git_cairn.search import model, ranking
from git_cairn.search.penalties import (
    lower_score,
    rank_across_kinds,
    sort_best_first,
    with_contradictions,
)
from git_cairn.store.entries import Filters
from git_cairn.store.store import Store
from git_cairn.store.view import View
from git_cairn.text import estimate_tokens, one_line, pluralize

HEADING_TOKENS = 20
"""What a result's ID, type, age and writer take of a budget."""


def recall(store: Store, view: View, query: Query) -> list[Entry]:
    """Best first, with anchors checked. With no text, the newest, which have no score."""
    query = checked(query)
    dated = of_a_time(store, view, query)
    found = with_contradictions(store, view, dated or assisted(store, view, query))
    if dated or not query.asks:
        newest = sorted(found, key=lambda entry: entry.updated, reverse=True)
        return selection.with_drift(
            store, view, [entry._replace(score=None) for entry in packed(newest, query)]
        )
    found, judged = rank_across_kinds(found), set[str]()
    # Drift is worked out only for what would be shown, and a stale result may let another in.
    while unchecked := [entry for entry in packed(found, query) if entry.id not in judged]:
        judged.update(entry.id for entry in unchecked)
        marked = {
            e.id: lower_score(e, ranking.STALE) if e.stale else e
            for e in selection.with_drift(store, view, unchecked)
        }
        found = sort_best_first(marked.get(entry.id, entry) for entry in found)
    return packed(found, query)


def explain_no_results(store: Store, view: View, query: Query) -> str:
    """For when `recall` found nothing: the reason, and what to try."""
    query, everything = checked(query)._replace(rerank=False), Query().filters
    unfetched = "this clone has never fetched the team's memories, which `git cairn init` does"
    if not (any(map(store.has, KINDS.values())) or has_sessions(store)):
        remedy = (
            unfetched if store.never_fetched else 'write a memory with `git cairn remember "…"`'
        )
        return f"nothing is stored yet; {remedy}"
    if query.budget is not None and (found := gathered(store, view, query)):
        return f"no match fits in {pluralize(query.budget, 'token')}; the shortest takes {min(map(_cost, found))}"
    if elsewhere := gathered(store, store.view_everything(), query):
        branches = sorted(
            {one_line(entry.body["branch"], 40) for entry in elsewhere if entry.body.get("branch")}
        )
        named = f" (written on {', '.join(branches[:3])})" if branches else ""
        return f"no match here, but {_some(elsewhere)} on other branches{named}; add --all-branches"
    if query.filters != everything and (
        unfiltered := gathered(store, view, query._replace(filters=everything))
    ):
        return f"no match, but {_some(unfiltered)} without the filters"
    for state, filters in (
        ("forgotten", Filters(forgotten=True)),
        ("expired", Filters(expired=True)),
    ):
        if gone := sort_best_first(gathered(store, view, query._replace(filters=filters))):
            return (
                f"no match, but a memory that is {state} matches; see `git cairn show {gone[0].id}`"
            )
    if store.never_fetched:
        return f"no match; {unfetched}"
    missing = model.get_state(store.settings)
    return (
        f"no match; {missing.line}"
        if missing.state == "missing" and query.match == "words"
        else "no match"
    )


def packed(found: list[Entry], query: Query) -> list[Entry]:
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
    return HEADING_TOKENS + estimate_tokens(
        " ".join([entry.text, *entry.tags, *(anchor.path for anchor in entry.anchors)])
    )


def _some(found: list[Entry]) -> str:
    return f"{len(found)}" if len(found) < SPARE else "many"
