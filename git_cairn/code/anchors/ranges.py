"""Finds a range of lines again: exactly, by its fingerprint, or roughly, by its sketch and its neighbours."""

from __future__ import annotations

from typing import NamedTuple

from git_cairn.code.anchors import sketch
from git_cairn.code.anchors.sketch import Sketch
from git_cairn.code.anchors.source import TEXT, Source, Units, digest
from git_cairn.records.anchor import Lines, StoredAnchor

# Fewer words than this turn up by chance, so only their neighbours can vouch for them.
DISTINCTIVE_WORDS = 8
_MAX_COPIES = 1000


class Window(NamedTuple):
    fingerprint: str
    length: int
    checksum: int


class Place(NamedTuple):
    likeness: float
    lines: Lines


def window(source: Source, lines: Lines) -> Window | None:
    """The tokens on these lines; where they hold only comments, or the file is not code, their text."""
    for units in filter(None, (source.code_units, source.text_units)):
        inside = [
            n
            for n, span in enumerate(units.lines)
            if span and span[0] <= lines[1] and span[1] >= lines[0]
        ]
        if inside:
            start, end = inside[0], inside[-1] + 1
            fingerprint = f"{units.scheme}:{_digest(source, units, start, end)}"
            return Window(fingerprint, end - start, units.sums[end] - units.sums[start])
    return None


def copies(anchor: StoredAnchor, source: Source) -> list[Lines]:
    """Every place in the file that has the anchor's fingerprint."""
    units = source.text_units if anchor.scheme.endswith(":text") else source.code_units
    if units is None or anchor.length < 1:
        return []
    totals = zip(units.sums, units.sums[anchor.length :], strict=False)
    starts = [start for start, (low, high) in enumerate(totals) if high - low == anchor.checksum]
    if len(starts) * anchor.length > 50 * len(units.items) or len(starts) > _MAX_COPIES:
        starts = starts[: min(_MAX_COPIES, 1 + 50 * len(units.items) // anchor.length)]
    return [
        (min(span[0] for span in spans), max(span[1] for span in spans))
        for start in starts
        if _digest(source, units, start, start + anchor.length) == anchor.digest
        and (spans := list(filter(None, units.lines[start : start + anchor.length])))
    ]


def neighbourliness(anchor: StoredAnchor, source: Source, lines: Lines) -> float:
    """From 0 to 100: how much the words on either side are those that the anchor had."""
    before, after = Sketch.read(anchor.before), Sketch.read(anchor.after)
    above = (
        source.marks((max(1, lines[0] - 30), lines[0] - 1), 0)[-len(before.marks) :]
        if before.marks
        else b""
    )
    below = source.marks((lines[1] + 1, lines[1] + 30), 0)[: len(after.marks)]
    return Sketch(0, before.marks + after.marks).likeness(above + below)


def resembling(anchor: StoredAnchor, source: Source) -> Place | None:
    """Where the lines seem to be after an edit. None if nothing is like them, or their neighbours now meet."""
    body = Sketch.read(anchor.sketch)
    before, after = (
        b"" if body.level else Sketch.read(side).marks for side in (anchor.before, anchor.after)
    )
    numbered = [
        (n, sketch.marks(sketch.words_of(row), body.level)) for n, row in enumerate(source.rows, 1)
    ]
    marks = b"".join(row for _, row in numbered)
    line_of = [number for number, row in numbered for _ in row]
    attempts = [(before, after, 55)] + [(b"", b"", 65)] * (len(body.marks) >= DISTINCTIVE_WORDS)
    for left, right, cutoff in attempts:
        if aligned := _aligned(left, body.marks, right, marks, cutoff):
            likeness, start, end = aligned
            if start < end:
                return Place(likeness, (line_of[start], line_of[end - 1]))
            if (
                not body.marks
                and 0 < start < len(marks)
                and line_of[start] - line_of[start - 1] > 1
            ):
                return Place(likeness, (line_of[start - 1] + 1, line_of[start] - 1))
    return None


def _aligned(
    before: bytes, body: bytes, after: bytes, marks: bytes, cutoff: int
) -> tuple[float, int, int] | None:
    """The part of `marks` that lies where `body` did, between the same neighbours."""
    from rapidfuzz import fuzz
    from rapidfuzz.distance import Levenshtein

    needle = before + body + after
    best = (
        fuzz.partial_ratio_alignment(needle, marks, score_cutoff=cutoff)
        if needle and marks
        else None
    )
    if best is None:
        return None
    slack = len(needle) // 2
    low = max(0, best.dest_start - slack)
    around = marks[low : best.dest_end + slack]
    blocks = Levenshtein.editops(needle, around).as_matching_blocks()
    # A single mark is alike by chance one time in 256, and the margins give it many chances.
    pairs = [
        (b.a + n, low + b.b + n)
        for b in blocks
        for n in range(b.size)
        if b.size > 1 or len(needle) < 6
    ]
    left = [there for here, there in pairs if here < len(before)]
    middle = [there for here, there in pairs if len(before) <= here < len(before) + len(body)]
    right = [there for here, there in pairs if here >= len(before) + len(body)]
    if middle:
        return best.score, middle[0], middle[-1] + 1
    if (before and not left) or (after and not right) or not (left or right):
        return None
    start = left[-1] + 1 if left else max(0, right[0] - len(body))
    return best.score, start, right[0] if right else min(len(marks), start + len(body))


def _digest(source: Source, units: Units, start: int, end: int) -> str:
    first = units.lines[start]
    coded = units.scheme != TEXT and source.tree is not None and first is not None
    around = (
        source.tree.blocks_around(source.offset(first[0]))
        if coded and source.tree and first
        else []
    )
    return digest([*around, *units.items[start:end]])
