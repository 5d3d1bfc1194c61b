"""Sessions among the results of `recall`.

Each is a title and a line or two, so that it cannot drown a memory.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain
from typing import TYPE_CHECKING

from git_cairn import when
from git_cairn.records.entry import Entry
from git_cairn.records.revision import PERSONAL
from git_cairn.records.session import SessionRevision
from git_cairn.search.penalties import lower_score
from git_cairn.search.words import split_words, stem_words
from git_cairn.sessions import catalogue, lookup
from git_cairn.sessions.session import load_sessions
from git_cairn.store import entries
from git_cairn.store.entries import Filters
from git_cairn.store.store import Store
from git_cairn.store.view import View
from git_cairn.text import one_line

if TYPE_CHECKING:
    from git_cairn.sessions.frame_index import Hit

_OTHER_PROJECT_WEIGHT = 0.8
"""What a session of another project, or a meeting, counts for beside one of this repository."""
_SUMMARY_WIDTH = 300


def find_active(
    store: Store, view: View, filters: Filters, span: when.Span, count: int
) -> list[Entry]:
    """Return the sessions in which something happened then, newest first."""
    if "session" not in filters.kinds:
        return []
    active = []
    with lookup.open_stores(store, personal=PERSONAL in filters.scopes) as stores:
        for holder in stores:
            holder_view = view if holder is store else View()
            ids = [row.id for row in lookup.list_sessions(holder, span, with_json=False)]
            visible = _load_matching(holder, holder_view, filters, ids, count)
            active += shorten_digests(holder, visible)
    return active


def add_frame_matches(
    store: Store,
    view: View,
    filters: Filters,
    text: str,
    match: str,
    found: Sequence[Entry],
    count: int,
) -> list[Entry]:
    """Return `found` with the sessions whose frames match. `match` is words, exact or regex."""
    if "session" not in filters.kinds:
        return list(found)
    results = {entry.id: entry for entry in shorten_digests(store, found)}
    wants_personal = not filters.scopes or PERSONAL in filters.scopes
    with lookup.open_stores(store, personal=wants_personal) as stores:
        for holder in stores:
            hits = {hit.session: hit for hit in _find_hits(holder, filters, text, match, count)}
            holder_view = view
            weight = 1.0
            if holder is not store:
                holder_view = View()
                weight = _OTHER_PROJECT_WEIGHT
                for session_id in load_sessions(store, hits):
                    del hits[session_id]
            for entry in _load_matching(holder, holder_view, filters, list(hits), count):
                hit = hits[entry.id]
                score = hit.score * weight
                if entry.id in results:
                    score = max(score, results[entry.id].score or 0)
                results[entry.id] = _cite_frame(entry, hit)._replace(score=score)

    factor = _find_best_full_match(text, found) if match == "words" else 1
    for entry_id, entry in results.items():
        if entry.kind == "session":
            results[entry_id] = lower_score(entry, factor)
    return list(results.values())


def shorten_digests(store: Store, found: Sequence[Entry]) -> list[Entry]:
    """Return the entries, with each session's digest cut down to its title and summary."""
    sessions = load_sessions(store, (entry.id for entry in found if entry.kind == "session"))
    shortened = []
    for entry in found:
        if entry.id in sessions:
            entry = _replace_digest(entry, one_line(sessions[entry.id].summary, _SUMMARY_WIDTH))
        shortened.append(entry)
    return shortened


def _find_best_full_match(query: str, found: Sequence[Entry]) -> float:
    """Return the best score among the memories that have all the query's words, or else 1.

    A conversation can repeat those words at length, and such a memory must still come first.
    """
    memories = [entry for entry in found if entry.kind == "memory"]
    memory_words = [split_words(" ".join([memory.text, *memory.tags])) for memory in memories]
    query_words = split_words(query, asking=True)
    stems = stem_words(chain(query_words, *memory_words))
    wanted = {stems[word] for word in query_words}
    scores = []
    for memory, words in zip(memories, memory_words, strict=True):
        if wanted <= {stems[word] for word in words}:
            scores.append(memory.score or 1)
    return max(scores, default=1)


def _find_hits(store: Store, filters: Filters, text: str, match: str, count: int) -> list[Hit]:
    if not store.has("session"):
        return []
    from git_cairn.sessions import frame_index, frame_search

    is_narrowed = filters != Filters(kinds=filters.kinds)
    limit = count * 50 if is_narrowed else count * 2
    with frame_index.open_index(store) as index:
        if match == "words":
            words = frame_search.split_query(text)
            hits = frame_search.find_by_words(index, words, limit)
            # The tokenizer takes a whole sentence of Chinese or Japanese for one word.
            if hits or text.isascii() or len(words) != 1:
                return hits
        from git_cairn.search import patterns

        ids = catalogue.list_ids(store)
        if match == "regex":
            return frame_search.find_by_pattern(index, ids, patterns.match_regex(text), limit)
        return frame_search.find_by_pattern(index, ids, patterns.match_exact(text), limit, text)


def _load_matching(
    store: Store, view: View, filters: Filters, ids: list[str], count: int
) -> list[Entry]:
    """Return the first of these sessions that the view sees and the filters admit."""
    matching = []
    for start in range(0, len(ids), count):
        batch = ids[start : start + count]
        visible = entries.load_by_ids(store, view, batch)
        for session_id in batch:
            if session_id in visible and filters.admits(visible[session_id]):
                matching.append(visible[session_id])
        if len(matching) >= count:
            break
    return matching[:count]


def _cite_frame(entry: Entry, hit: Hit) -> Entry:
    snippet = one_line(hit.text)
    if hit.n:
        cited = _replace_digest(entry, f"[#{hit.n}] {hit.role}: {snippet}")
        return cited._replace(frame=hit.n)
    record = entry.row.record_as(SessionRevision)
    if snippet == record.title:
        return _replace_digest(entry, one_line(record.summary, _SUMMARY_WIDTH))
    return _replace_digest(entry, snippet)


def _replace_digest(entry: Entry, line: str) -> Entry:
    """Return a session's entry with its title and this line for a text."""
    text = one_line(entry.revision.title or "", 200)
    if line and line != text:
        text += f"\n{line}"
    return entry._replace(row=entry.row.with_fields(text=text))
