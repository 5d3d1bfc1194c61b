"""Finds a range of lines again.

It is found exactly by its fingerprint, or roughly by its sketch and those of its neighbours.
"""

from __future__ import annotations

from typing import NamedTuple

from git_cairn.code.anchors.sketch import Sketch, hash_words, make_marks
from git_cairn.code.anchors.source import TEXT_SCHEME, Source, Units, hash_parts
from git_cairn.records.anchor import Lines, StoredAnchor

_MAX_COPIES = 1000
# Possible copies are hashed until they add up to this many times the file.
_MAX_PASSES = 50
_CONTEXT_LINES = 30
_MIN_LIKENESS_WITH_NEIGHBOURS = 55
_MIN_LIKENESS_ALONE = 65


class Window(NamedTuple):
    """A run of a file's units."""

    fingerprint: str
    length: int
    checksum: int


class Resemblance(NamedTuple):
    likeness: float
    lines: Lines


class _Alignment(NamedTuple):
    """A part of a file's marks, and how well it matched."""

    likeness: float
    start: int
    end: int


def take_window(source: Source, lines: Lines) -> Window | None:
    """Return the tokens on these lines or, if they hold only comments or no code, their text."""
    for units in filter(None, (source.code_units, source.text_units)):
        positions = [
            position
            for position, span in enumerate(units.lines)
            if span and span[0] <= lines[1] and span[1] >= lines[0]
        ]
        if positions:
            start = positions[0]
            end = positions[-1] + 1
            fingerprint = f"{units.scheme}:{_hash_window(source, units, start, end)}"
            return Window(fingerprint, end - start, units.sums[end] - units.sums[start])
    return None


def find_context(lines: Lines) -> tuple[Lines, Lines]:
    """Return the lines above and below, from which a range's neighbouring words are taken."""
    first, last = lines
    return (max(1, first - _CONTEXT_LINES), first - 1), (last + 1, last + _CONTEXT_LINES)


def find_copies(anchor: StoredAnchor, source: Source) -> list[Lines]:
    """Return every place in the file that has the anchor's fingerprint."""
    units = source.text_units if anchor.is_text else source.code_units
    if units is None or anchor.length < 1:
        return []
    totals = zip(units.sums, units.sums[anchor.length :], strict=False)
    starts = [start for start, (low, high) in enumerate(totals) if high - low == anchor.checksum]
    limit = min(_MAX_COPIES, 1 + _MAX_PASSES * len(units.items) // anchor.length)
    copies = []
    for start in starts[:limit]:
        end = start + anchor.length
        spans = [span for span in units.lines[start:end] if span]
        if spans and _hash_window(source, units, start, end) == anchor.digest:
            copies.append((min(span[0] for span in spans), max(span[1] for span in spans)))
    return copies


def compare_neighbours(anchor: StoredAnchor, source: Source, lines: Lines) -> float:
    """Return from 0 to 100 how much the words around these lines are those that the anchor had."""
    old_above = Sketch.parse(anchor.before).marks
    old_below = Sketch.parse(anchor.after).marks
    lines_above, lines_below = find_context(lines)
    above = source.sketch_lines(lines_above, 0)[-len(old_above) :] if old_above else b""
    below = source.sketch_lines(lines_below, 0)[: len(old_below)]
    return Sketch(0, old_above + old_below).measure_likeness(above + below)


def find_resemblance(anchor: StoredAnchor, source: Source) -> Resemblance | None:
    """Return where the anchored lines seem to be after an edit.

    It is None if nothing is like them, or if their neighbours now meet.
    """
    body = Sketch.parse(anchor.sketch)
    marks, line_of_mark = _mark_file(source, body.level)
    # The neighbours are sketched at level 0, so they cannot be joined to a sparser sketch.
    above = b"" if body.level else Sketch.parse(anchor.before).marks
    below = b"" if body.level else Sketch.parse(anchor.after).marks
    attempts = [(above, below, _MIN_LIKENESS_WITH_NEIGHBOURS)]
    if body.is_distinctive:
        attempts.append((b"", b"", _MIN_LIKENESS_ALONE))
    for above, below, min_likeness in attempts:
        alignment = _align_marks(above, body.marks, below, marks, min_likeness)
        if alignment is None:
            continue
        likeness, start, end = alignment
        if start < end:
            return Resemblance(likeness, (line_of_mark[start], line_of_mark[end - 1]))
        if not body.marks and 0 < start < len(marks):
            # Lines with no words are whatever lies between their neighbours.
            first = line_of_mark[start - 1] + 1
            last = line_of_mark[start] - 1
            if first <= last:
                return Resemblance(likeness, (first, last))
    return None


def _mark_file(source: Source, level: int) -> tuple[bytes, list[int]]:
    """Return the marks of a whole file, and the line of each."""
    marks = bytearray()
    line_of_mark = []
    for number, row in enumerate(source.rows, 1):
        row_marks = make_marks(hash_words(row), level)
        marks += row_marks
        line_of_mark += [number] * len(row_marks)
    return bytes(marks), line_of_mark


def _align_marks(
    above: bytes, body: bytes, below: bytes, marks: bytes, min_likeness: int
) -> _Alignment | None:
    """Return the part of `marks` that lies where `body` did, between the same neighbours."""
    from rapidfuzz import fuzz

    needle = above + body + below
    if not (needle and marks):
        return None
    best = fuzz.partial_ratio_alignment(needle, marks, score_cutoff=min_likeness)
    if best is None:
        return None
    slack = len(needle) // 2
    pairs = _pair_marks(needle, marks, max(0, best.dest_start - slack), best.dest_end + slack)
    body_end = len(above) + len(body)
    matched_above = [there for here, there in pairs if here < len(above)]
    matched_body = [there for here, there in pairs if len(above) <= here < body_end]
    matched_below = [there for here, there in pairs if here >= body_end]
    if matched_body:
        return _Alignment(best.score, matched_body[0], matched_body[-1] + 1)

    if not pairs or (above and not matched_above) or (below and not matched_below):
        return None
    start = matched_above[-1] + 1 if matched_above else max(0, matched_below[0] - len(body))
    end = matched_below[0] if matched_below else min(len(marks), start + len(body))
    return _Alignment(best.score, start, end)


def _pair_marks(needle: bytes, marks: bytes, start: int, end: int) -> list[tuple[int, int]]:
    """Return the position of each mark that the needle shares with this part, in both."""
    from rapidfuzz.distance import Levenshtein

    pairs = []
    for run in Levenshtein.editops(needle, marks[start:end]).as_matching_blocks():
        # A single mark is alike by chance one time in 256, and the slack gives it many chances.
        if run.size > 1 or len(needle) < 6:
            pairs += [(run.a + step, start + run.b + step) for step in range(run.size)]
    return pairs


def _hash_window(source: Source, units: Units, start: int, end: int) -> str:
    first_span = units.lines[start]
    blocks = []
    if units.scheme != TEXT_SCHEME and source.tree and first_span:
        blocks = source.tree.list_enclosing_blocks(source.find_first_word(first_span[0]))
    return hash_parts([*blocks, *units.items[start:end]])
