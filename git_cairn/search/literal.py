"""Entries whose text matches a pattern, newest first."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing
from itertools import islice

from git_cairn.records.entry import Entry
from git_cairn.search.patterns import Matcher
from git_cairn.store import entries
from git_cairn.store.entries import Filters
from git_cairn.store.queries.search import iter_texts
from git_cairn.store.store import Store
from git_cairn.store.view import View

_BATCH_CHARACTERS = 2_000_000


def find_by_pattern(
    store: Store, view: View, filters: Filters, matcher: Matcher, count: int, holding: str = ""
) -> list[Entry]:
    """Return up to `count` of each kind. A pattern matches or does not, so every score is 1.

    `holding` is a text that every match has, which lets the index pass over most records.
    """
    results = []
    for kind in filters.kinds:
        seqs = _iter_matches(store, filters._replace(kinds=[kind]), matcher, holding)
        for _, entry in islice(entries.iter_current(store, view, seqs, filters), count):
            results.append(entry._replace(score=1.0))
    return results


def _iter_matches(store: Store, filters: Filters, matcher: Matcher, holding: str) -> Iterator[int]:
    with closing(iter_texts(store, filters, holding)) as rows:
        while True:
            seqs, texts = _take_batch(rows)
            if not seqs:
                return
            for position in matcher(texts):
                yield seqs[position]


def _take_batch(rows: Iterator[tuple[int, str]]) -> tuple[list[int], list[str]]:
    seqs, texts, size = [], [], 0
    for seq, text in rows:
        seqs.append(seq)
        texts.append(text)
        size += len(text)
        if size >= _BATCH_CHARACTERS:
            break
    return seqs, texts
