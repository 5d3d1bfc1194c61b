"""The commits that `recall`, `show` and `why` give, for the command line, MCP and the web."""

from __future__ import annotations

import os
import re
import sqlite3
from collections.abc import Callable
from datetime import datetime
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from git_cairn.errors import CairnError, NoMatch
from git_cairn.history import access, meaning, search
from git_cairn.history.index import History, is_enabled
from git_cairn.history.search import CommitFilters, Hit
from git_cairn.recall.query import EVERY_KIND, Query, validate_query
from git_cairn.recall.search import explain_no_results, recall
from git_cairn.records.entry import Anchor, Entry
from git_cairn.records.format import JsonObject
from git_cairn.search import patterns
from git_cairn.store.entries import Filters
from git_cairn.store.store import Store
from git_cairn.store.view import View
from git_cairn.text import estimate_tokens

if TYPE_CHECKING:
    from git_cairn.history.build import Progress
    from git_cairn.recall.show import Story

OFFERED = 3
"""How many commits are offered after the memories."""
EXPLAINING = 5
HEADING_TOKENS = 20
MAX_FILE_BYTES = 2 << 20


class Answer(NamedTuple):
    entries: list[Entry]
    commits: list[Hit]

    def as_json(self) -> list[JsonObject]:
        return [entry.as_json() for entry in self.entries] + [hit.as_json() for hit in self.commits]


class CommitStory(NamedTuple):
    hit: Hit
    paths: list[str]

    def as_json(self) -> JsonObject:
        return {**self.hit.as_json(), "score": None, "paths": self.paths}


def answer_query(
    store: Store,
    view: View,
    query: Query,
    *,
    in_history: bool,
    may_offer: bool,
    seconds: float | None = None,
    progress: Progress | None = None,
) -> Answer:
    """Return the entries of the query's kinds, then commits: all that match if the history was
    asked for, or else the best few if they may be offered."""
    entries = recall(store, view, query) if query.filters.kinds else []
    if in_history:
        return Answer(entries, search_history(store, view, query, seconds, progress))
    offered = offer_commits(store, view, query) if may_offer else []
    return Answer(entries, offered)


def explain_answer(store: Store, view: View, query: Query, answer: Answer) -> str:
    """Return what to say of an answer that has no entry; nothing if that goes without saying."""
    if answer.entries:
        return ""
    if not query.filters.kinds:
        return "" if answer.commits else "no commit matches"
    reason = explain_no_results(store, view, query)
    return f"memories: {reason}" if answer.commits else reason


def search_history(
    store: Store,
    view: View,
    query: Query,
    seconds: float | None = None,
    progress: Progress | None = None,
) -> list[Hit]:
    """Return the commits that match, best first. By default it waits for the whole index."""
    query = validate_query(query)
    if not is_enabled(store.repo):
        raise CairnError("the history is not indexed here; set cairn.history.enabled to true")
    filters = _convert_filters(query.filters)
    if filters is None:
        return []

    def find(history: History) -> list[Hit]:
        _warn_if_incomplete(store, history)
        if seconds is None:
            meaning.embed_dead_ends(store, history)
        if query.match == "words" or not query.asks:
            return search.search_commits(history, query.text, query.limit, filters)
        match = patterns.match_exact if query.match == "exact" else patterns.match_regex
        return search.match_commits(history, match(query.text), query.limit, filters)

    hits = access.consult_history(store.repo, find, seconds, progress, view.commit)
    return _fit_budget(hits, query.budget)


def offer_commits(store: Store, view: View, query: Query) -> list[Hit]:
    """Return the few commits to show after the results of a search that did not ask for any."""
    filters = _convert_filters(query.filters)
    is_plain = query.asks and query.match == "words" and query.budget is None
    is_every_kind = set(query.filters.kinds) >= set(EVERY_KIND.kinds)
    if not (store.in_repository and is_plain and is_every_kind) or filters is None:
        return []
    text = validate_query(query).text
    limit = min(OFFERED, query.limit)
    find = partial(search.offer_commits, question=text, limit=limit, filters=filters)
    return _consult_or_warn(store, find, view.commit)


def load_story_or_commit(store: Store, typed_id: str) -> tuple[Story | CommitStory, list[Hit]]:
    """Return the entry with this ID and the commits behind its code, or else a commit."""
    from git_cairn.recall.show import load_story

    try:
        story = load_story(store, typed_id)
    except NoMatch:
        commit = _load_commit(store, typed_id)
        if commit is None:
            raise
        return commit, []
    return story, explain_anchors(store, story.entry)


def _load_commit(store: Store, typed_id: str) -> CommitStory | None:
    """Return the commit of this branch whose hash starts so, if there is one."""
    if not (store.in_repository and re.fullmatch(r"[0-9a-fA-F]{7,64}", typed_id.strip())):
        return None

    def load(history: History) -> CommitStory | None:
        commit = history.find_commit(typed_id.strip())
        if commit is None:
            return None
        [hit] = search.make_hits(history, [(commit, 1.0)])
        return CommitStory(hit, history.db.read_paths(commit.number))

    return access.consult_history(store.repo, load)


def explain_place(store: Store, place: Anchor, limit: int = EXPLAINING) -> list[Hit]:
    """Return the dead ends at a place in the work tree, then the commits that explain its code."""
    path = os.path.join(store.repo.root or store.repo.git_dir, place.path)
    is_inside = os.path.realpath(path).startswith(f"{store.repo.root}{os.sep}")
    if not (is_inside and os.path.isfile(path)):
        return []
    with open(path, "rb") as file:
        rows = file.read(MAX_FILE_BYTES).decode(errors="replace").split("\n")
    if place.lines:
        rows = rows[place.lines[0] - 1 : place.lines[1]]
    explain = partial(search.explain_code, path=place.path, text="\n".join(rows), limit=limit)
    return _consult_or_warn(store, explain)


def explain_anchors(store: Store, entry: Entry) -> list[Hit]:
    """Return the best commits behind the code that a memory is anchored to."""
    if not store.in_repository:
        return []
    hits: dict[str, Hit] = {}
    for anchor in entry.anchors[:OFFERED]:
        if anchor.state != "gone":
            hits.update((hit.commit.id, hit) for hit in explain_place(store, anchor, OFFERED))
    return list(hits.values())[:OFFERED]


def _consult_or_warn(
    store: Store, question: Callable[[History], list[Hit]], at: str | None = None
) -> list[Hit]:
    """Ask for commits that only add to another answer, which a failure must not cost."""
    try:
        return access.consult_history(store.repo, question, at=at)
    except (CairnError, sqlite3.Error, OSError) as error:
        store.warnings.append(f"the history could not be read: {error}")
        return []


def _convert_filters(filters: Filters) -> CommitFilters | None:
    """Return None for filters that no commit can pass, such as a tag."""
    only_for_entries = (filters.types, filters.tags, filters.scopes, filters.agent, filters.session)
    if any(only_for_entries) or filters.forgotten or filters.expired:
        return None
    since = _to_seconds(filters.since) if filters.since else 0
    until = _to_seconds(filters.until) if filters.until else None
    return CommitFilters(filters.paths, filters.author or "", since, until)


def _to_seconds(stored_time: str) -> int:
    return round(datetime.fromisoformat(stored_time).timestamp())


def _warn_if_incomplete(store: Store, history: History) -> None:
    if history.db.count_unread():
        store.warnings.append("the history is still being indexed, so older commits are missing")


def _fit_budget(hits: list[Hit], budget: int | None) -> list[Hit]:
    if budget is None:
        return hits
    taken = []
    for hit in hits:
        tokens = HEADING_TOKENS + estimate_tokens(hit.commit.message)
        if tokens <= budget:
            taken.append(hit)
            budget -= tokens
    return taken
