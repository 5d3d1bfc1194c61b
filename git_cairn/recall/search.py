"""Searching what a view sees: the one search behind the command line, MCP and the web."""

from __future__ import annotations

from git_cairn.memories.selection import with_drift
from git_cairn.recall.candidates import SPARE, find_by_time, gather, gather_with_llm, has_sessions
from git_cairn.recall.query import EVERY_KIND, KINDS, Query, validate_query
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
_NEVER_FETCHED = "this clone has never fetched the team's memories, which `git cairn init` does"


def recall(store: Store, view: View, query: Query) -> list[Entry]:
    """Return the results best first, with their anchors checked.

    A query with no text, or with only a time, gets the newest entries, which have no score.
    """
    query = validate_query(query)
    by_time = find_by_time(store, view, query)
    results = with_contradictions(store, view, by_time or gather_with_llm(store, view, query))
    if query.asks and not by_time:
        ranked = rank_across_kinds(results)
        if query.match == "words" and any(entry.kind == "doc" for entry in ranked):
            from git_cairn.docs.decisions import present_decisions

            ranked = present_decisions(store, view, ranked)
        return _choose_best(store, view, query, ranked)
    newest = sorted(results, key=lambda entry: entry.updated, reverse=True)
    shown = [entry._replace(score=None) for entry in take_within_limits(newest, query)]
    return with_drift(store, view, shown)


def explain_no_results(store: Store, view: View, query: Query) -> str:
    """Return why `recall` found nothing, and what to try."""
    from git_cairn.store.absence import add_reasons

    return add_reasons(store, _explain_in_this_store(store, view, query))


def _explain_in_this_store(store: Store, view: View, query: Query) -> str:
    query = validate_query(query)._replace(rerank=False)
    if not (any(map(store.has, KINDS.values())) or has_sessions(store)):
        if store.never_fetched:
            return f"nothing is stored yet; {_NEVER_FETCHED}"
        return 'nothing is stored yet; write a memory with `git cairn remember "…"`'
    reason = (
        _explain_budget(store, view, query)
        or _explain_other_branches(store, query)
        or _explain_filters(store, view, query)
    )
    if reason:
        return reason
    if store.never_fetched:
        return f"no match; {_NEVER_FETCHED}"
    state = model.get_state(store.settings)
    if state.state == "missing" and query.match == "words":
        return f"no match; {state.line}"
    return "no match"


def take_within_limits(results: list[Entry], query: Query) -> list[Entry]:
    """Return the first that fit the limit and the budget, passing over any that is too long."""
    if query.budget is None:
        return results[: query.limit]
    taken: list[Entry] = []
    tokens_left = query.budget
    for entry in results:
        tokens = _count_tokens(entry)
        if len(taken) < query.limit and tokens <= tokens_left:
            taken.append(entry)
            tokens_left -= tokens
    return taken


def _choose_best(store: Store, view: View, query: Query, ranked: list[Entry]) -> list[Entry]:
    """Check drift only for what would be shown. Lowering a doubtful result may let another in."""
    checked: set[str] = set()
    while True:
        shown = take_within_limits(ranked, query)
        unchecked = [entry for entry in shown if entry.id not in checked]
        if not unchecked:
            return shown
        checked.update(entry.id for entry in unchecked)
        updated = {
            entry.id: _lower_if_alarming(entry) for entry in with_drift(store, view, unchecked)
        }
        ranked = sort_best_first(updated.get(entry.id, entry) for entry in ranked)


def _lower_if_alarming(entry: Entry) -> Entry:
    if entry.alarming:
        return lower_score(entry, ranking.STALE)
    return entry


def _explain_budget(store: Store, view: View, query: Query) -> str | None:
    if query.budget is None:
        return None
    matches = gather(store, view, query)
    if not matches:
        return None
    shortest = min(map(_count_tokens, matches))
    return f"no match fits in {pluralize(query.budget, 'token')}; the shortest takes {shortest}"


def _explain_other_branches(store: Store, query: Query) -> str | None:
    matches = gather(store, store.view_everything(), query)
    if not matches:
        return None
    branches = {one_line(entry.revision.branch, 40) for entry in matches if entry.revision.branch}
    where = "on other branches"
    if branches:
        where += f" (written on {', '.join(sorted(branches)[:3])})"
    return f"no match here, but {_format_count(matches)} {where}; add --all-branches"


def _explain_filters(store: Store, view: View, query: Query) -> str | None:
    kinds, *other_filters = query.filters
    if set(kinds) != set(EVERY_KIND.kinds) or any(other_filters):
        matches = gather(store, view, query._replace(filters=EVERY_KIND))
        if matches:
            return f"no match, but {_format_count(matches)} without the filters"
    left_out = {"forgotten": Filters(forgotten=True), "expired": Filters(expired=True)}
    for state, filters in left_out.items():
        matches = sort_best_first(gather(store, view, query._replace(filters=filters)))
        if matches:
            command = f"git cairn show {matches[0].id}"
            return f"no match, but a memory that is {state} matches; see `{command}`"
    return None


def _count_tokens(entry: Entry) -> int:
    paths = [anchor.path for anchor in entry.anchors]
    return HEADING_TOKENS + estimate_tokens(" ".join([entry.text, *entry.tags, *paths]))


def _format_count(matches: list[Entry]) -> str:
    return str(len(matches)) if len(matches) < SPARE else "many"
