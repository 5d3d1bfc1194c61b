"""Sessions among the results of `recall`: each is a title and a line or two, so that it cannot drown a memory."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain, islice
from typing import TYPE_CHECKING

from git_cairn import when
from git_cairn.records.entry import Entry
from git_cairn.records.revision import PERSONAL
from git_cairn.search.penalties import lower_score
from git_cairn.search.words import split_words, stem_words
from git_cairn.sessions import catalogue, lookup
from git_cairn.sessions.session import load
from git_cairn.store import entries
from git_cairn.store.entries import Filters
from git_cairn.store.store import Store
from git_cairn.store.view import View
from git_cairn.text import one_line

if TYPE_CHECKING:
    from git_cairn.sessions.frame_index import Hit

ELSEWHERE = 0.8
"""What a session of another project, or a meeting, counts for beside one of this repository."""


def find_active(
    store: Store, view: View, filters: Filters, span: when.Span, count: int
) -> list[Entry]:
    """The sessions in which something happened then, newest first."""
    found: list[Entry] = []
    if "session" in filters.kinds:
        with lookup.stores(store, personal=PERSONAL in filters.scopes) as places:
            for place in places:
                names = [row.id for row in lookup.list_sessions(place, span, with_json=False)]
                found += shorten_digests(
                    place,
                    _admitted(place, view if place is store else View(), filters, names, count),
                )
    return found


def add_frame_matches(
    store: Store,
    view: View,
    filters: Filters,
    text: str,
    match: str,
    found: Sequence[Entry],
    count: int,
) -> list[Entry]:
    """`found`, with the sessions that match only in their frames. `match` is words, exact or regex."""
    if "session" not in filters.kinds:
        return list(found)
    results = {entry.id: entry for entry in shorten_digests(store, found)}
    with lookup.stores(store, personal=not filters.scopes or PERSONAL in filters.scopes) as places:
        for place in places:
            hits = {hit.session: hit for hit in _hits(place, filters, text, match, count)}
            for name in load(store, hits) if place is not store else ():
                del hits[name]
            for entry in _admitted(
                place, view if place is store else View(), filters, list(hits), count
            ):
                hit, earlier = hits[entry.id], results.get(entry.id)
                score = max(
                    hit.score * (1 if place is store else ELSEWHERE),
                    (earlier and earlier.score) or 0,
                )
                results[entry.id] = _citing(entry, hit)._replace(score=score)
    ceiling = _ceiling(text, found) if match == "words" else 1
    return [
        lower_score(entry, ceiling) if entry.kind == "session" else entry
        for entry in results.values()
    ]


def _ceiling(text: str, found: Sequence[Entry]) -> float:
    """A conversation can repeat a query's words at length. A memory that has them all still comes first."""
    held = {
        entry.id: split_words(" ".join([entry.text, *entry.tags]))
        for entry in found
        if entry.kind == "memory"
    }
    asked = split_words(text, asking=True)
    term = stem_words(chain(asked, *held.values()))
    wanted = {term[word] for word in asked}
    return max(
        (e.score or 1 for e in found if e.id in held and wanted <= {term[w] for w in held[e.id]}),
        default=1,
    )


def shorten_digests(store: Store, found: Sequence[Entry]) -> list[Entry]:
    """With each session's digest cut down to its title and summary."""
    sessions = load(store, (entry.id for entry in found if entry.kind == "session"))
    return [
        _saying(entry, one_line(sessions[entry.id].summary, 300)) if entry.id in sessions else entry
        for entry in found
    ]


def _hits(store: Store, filters: Filters, text: str, match: str, count: int) -> list[Hit]:
    if catalogue.is_empty(store):
        return []
    from git_cairn.sessions import frame_index

    is_narrowed = filters != Filters(kinds=filters.kinds)
    most = count * (50 if is_narrowed else 2)
    with frame_index.opened(store) as db:
        if match == "words":
            asked = frame_index.words_of(text)
            # The tokenizer takes a whole sentence of Chinese or Japanese for one word.
            if (hits := frame_index.by_words(db, asked, most)) or text.isascii() or len(asked) != 1:
                return hits
        from git_cairn.search import patterns

        names = [
            name for (name,) in store.db.execute("SELECT id FROM sessions ORDER BY ended DESC")
        ]
        if match == "regex":
            return frame_index.by_pattern(db, names, patterns.match_regex(text), most)
        return frame_index.by_pattern(db, names, patterns.match_exact(text), most, text)


def _admitted(
    store: Store, view: View, filters: Filters, names: list[str], count: int
) -> list[Entry]:
    batches = (names[start : start + count] for start in range(0, len(names), count))
    seen = (
        found.get(name)
        for batch in batches
        for found in [entries.load_by_ids(store, view, batch)]
        for name in batch
    )
    return list(islice((entry for entry in seen if entry and filters.admits(entry)), count))


def _citing(entry: Entry, hit: Hit) -> Entry:
    said = one_line(hit.text)
    if not hit.n:
        return _saying(
            entry,
            one_line(entry.body.get("summary", ""), 300) if said == entry.body["title"] else said,
        )
    cited = _saying(entry, f"[#{hit.n}] {hit.role}: {said}")
    return cited._replace(frame=hit.n)


def _saying(entry: Entry, line: str) -> Entry:
    title = one_line(entry.body["title"], 200)
    text = f"{title}\n{line}" if line and line != title else title
    return entry._replace(row=entry.row.with_fields(text=text))
