"""Reading the keyword tables: counts, the best matches by BM25, and what was written around them."""

from __future__ import annotations

import sqlite3
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import accumulate

from git_cairn.search.document import Document
from git_cairn.search.ranking import Candidate
from git_cairn.search.tables import KIND_SPAN, first_place
from git_cairn.store.index.database import IN_JSON_ARRAY, to_json_array

SAME_SITTING = 600
"""Seconds within which two memories of one writer are taken to be about the same work."""
MAX_TERMS = 32

_BEST = (
    "SELECT rowid FROM search_text WHERE search_text MATCH ? AND rowid BETWEEN ? AND ?"
    " ORDER BY bm25(search_text), rowid DESC LIMIT ? OFFSET ?"
)
_NEXT_TWO = """(SELECT group_concat(seq) FROM (SELECT o.seq FROM search_entries o WHERE o.thread = e.thread
    AND (o.moment, o.time) {0} (e.moment, e.time) AND o.moment {1} AND o.id != e.id
    ORDER BY o.moment {2}, o.time {2} LIMIT 2))"""
_BEFORE = _NEXT_TWO.format("<", f">= e.moment - {SAME_SITTING}", "DESC")
_AFTER = _NEXT_TWO.format(">", f"<= e.moment + {SAME_SITTING}", "ASC")


class Corpus:
    """Its counts are over every revision on every branch."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self.db = db
        kinds = db.execute(
            "SELECT kind, entries, length FROM search_kinds WHERE entries"
        ).fetchall()
        self.size: int = sum(entries for _, entries, _ in kinds)
        self.sizes: dict[str, int] = {kind: entries for kind, entries, _ in kinds}
        self.mean_length: dict[str, float] = {
            kind: max(length / entries, 1) for kind, entries, length in kinds
        }

    def holding(self, terms: Iterable[str]) -> dict[str, int]:
        """How many records hold each of the terms that any holds."""
        return dict(
            self.db.execute(
                f"SELECT term, holding FROM search_terms WHERE term {IN_JSON_ARRAY}",
                [to_json_array(terms)],
            )
        )

    def completions(self, start: str, limit: int) -> list[str]:
        """The terms of the shortest words that begin so."""
        query = (
            "SELECT term FROM search_words WHERE term >= ?1 AND term < ?1 || char(0x10FFFF) AND instr(word, ?2) = 1"
            " GROUP BY term ORDER BY min(length(word)), term LIMIT ?3"
        )
        return [term for (term,) in self.db.execute(query, [start[:2], start, limit])]

    def lookalikes(self, word: str, slips: int) -> dict[str, str]:
        """The words, with their terms, of about this length that share its first two letters or all after the third."""
        query = (
            "SELECT word, term FROM search_words WHERE length(word) BETWEEN ? AND ?"
            " AND (substr(word, 1, 2) = ? OR substr(word, ?) = ?)"
        )
        return dict(
            self.db.execute(
                query, [len(word) - slips, len(word) + slips, word[:2], 3 - len(word), word[3:]]
            )
        )

    def best(
        self, holding: Mapping[str, int], kind: str, expected: int, effort: int
    ) -> Iterator[int]:
        """Lazily, the `seq` of each record that holds any of these terms. It is quickest for `expected` or fewer.

        BM25 takes time for each match, so the commonest terms, past `effort` matches, wait until the rest run out.
        """
        terms = sorted(holding, key=lambda term: (holding[term], term))
        affordable = sum(
            matches <= effort for matches in accumulate(map(holding.__getitem__, terms))
        )
        split = min(max(affordable, 1), MAX_TERMS)
        first = first_place(kind)
        for group in filter(None, (terms[:split], terms[split : split + MAX_TERMS])):
            asked = [" OR ".join(f'"{term}"' for term in group), first, first + KIND_SPAN - 1]
            page = self.db.execute(_BEST, [*asked, expected, 0]).fetchall()
            yield from (place - first for (place,) in page)
            if len(page) == expected:
                yield from (
                    place - first
                    for (place,) in self.db.execute(_BEST, [*asked, -1, expected]).fetchall()
                )

    def candidates(
        self, seqs: Collection[int], *, with_context: bool = True
    ) -> dict[int, Candidate]:
        """These, and the two memories that were written before and after each."""
        around: dict[int, dict[int, int]] = {seq: {} for seq in seqs}
        # Where runs overlap the later one wins, so their order must not depend on the order of indexing.
        query = (
            f"SELECT e.seq, {_BEFORE}, {_AFTER} FROM search_entries e"
            f" WHERE e.seq {IN_JSON_ARRAY} AND +e.thread IS NOT NULL ORDER BY e.moment, e.time"
        )
        for seq, before, after in (
            self.db.execute(query, [to_json_array(seqs)]) if with_context else ()
        ):
            run = [*reversed(_numbers(before)), seq, *_numbers(after)]
            for here, one in enumerate(run):
                near = {
                    there - here: other
                    for there, other in enumerate(run)
                    if 0 < abs(there - here) <= 2
                }
                around.setdefault(one, {}).update(near)
        query = f"SELECT seq, id, kind, moment, terms, length, subjects, asks FROM search_entries WHERE seq {IN_JSON_ARRAY}"
        return {
            row[0]: Candidate(row[1], row[2], row[3], Document._make(row[4:]), around[row[0]])
            for row in self.db.execute(query, [to_json_array(around)])
        }


def _numbers(joined: str | None) -> list[int]:
    return [int(number) for number in joined.split(",")] if joined else []
