"""Entries whose text matches a pattern, newest first."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

from git_cairn.records.entry import Entry
from git_cairn.search.patterns import Matcher
from git_cairn.store import entries
from git_cairn.store.entries import Filters
from git_cairn.store.store import Store
from git_cairn.store.view import View

_BATCH_CHARACTERS = 2_000_000


def find_by_pattern(
    store: Store, view: View, filters: Filters, matcher: Matcher, count: int
) -> list[Entry]:
    """Up to `count` of each kind. A pattern matches or does not, so every score is 1."""
    found: list[Entry] = []
    for kind in filters.kinds:
        matches = _matching(store, filters._replace(kinds=[kind]), matcher)
        found += (
            entry for _, entry in islice(entries.iter_current(store, view, matches, filters), count)
        )
    return [entry._replace(score=1.0) for entry in found]


def _matching(store: Store, filters: Filters, matcher: Matcher) -> Iterator[int]:
    sieve, values = filters.sql()
    text = "coalesce(json_extract(body, '$.text'), '') || coalesce(char(10) || json_extract(body, '$.title'), '')"
    rows = store.db.execute(
        f"SELECT r.seq, {text} FROM records r WHERE {sieve} ORDER BY r.time DESC", values
    )
    try:
        while True:
            seqs, texts, size = [], [], 0
            while size < _BATCH_CHARACTERS and (row := rows.fetchone()):
                seqs.append(row[0])
                texts.append(row[1])
                size += len(row[1])
            if not seqs:
                return
            yield from (seqs[place] for place in matcher(texts))
    finally:
        rows.close()
