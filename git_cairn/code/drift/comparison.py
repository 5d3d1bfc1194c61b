"""What has become of an anchor, judged from one file at a time. Pure."""

from __future__ import annotations

import os.path
from collections.abc import Callable, Iterator
from typing import NamedTuple

from git_cairn.code.anchors import ranges, text_fallback
from git_cairn.code.anchors.anchor import Finding
from git_cairn.code.anchors.ranges import DISTINCTIVE_WORDS
from git_cairn.code.anchors.sketch import Sketch
from git_cairn.code.anchors.source import Source
from git_cairn.records.anchor import Lines, StoredAnchor

Earlier = Callable[[], Source | None]
"""The file as it was when the anchor was taken: empty if it did not exist, None if this clone cannot tell."""


class Lead(NamedTuple):
    """A place to which the code may have gone. The greatest is the likeliest."""

    exact: bool
    weight: float
    finding: Finding


def at_home(anchor: StoredAnchor, source: Source) -> Finding | None:
    """The state of an anchor under its own path and name; None if it is not there."""
    if anchor.symbol:
        return _symbol_at_home(anchor, anchor.symbol, source)
    if anchor.lines:
        return _lines_at_home(anchor, anchor.lines, source)
    return (
        Finding.in_place(anchor, "fresh")
        if _same_file(anchor, source)
        else Finding.in_place(anchor, "changed", source.note)
    )


def may_have_left(anchor: StoredAnchor, source: Source, found: Finding) -> bool:
    """Whether what now lies between the neighbours of anchored lines is other code altogether."""
    sketch = Sketch.read(anchor.sketch)
    if (
        anchor.symbol
        or not (found.stale and found.lines)
        or len(sketch.marks) < DISTINCTIVE_WORDS
        or source.binary
    ):
        return False
    return sketch.likeness(source.marks(found.lines, sketch.level)) < 60


def best_lead(anchor: StoredAnchor, source: Source, earlier: Earlier) -> Lead | None:
    """What was there all along is a twin and no lead: code that is deleted has not moved to its duplicate."""
    follow = _symbol_leads if anchor.symbol else _lines_leads if anchor.lines else _file_leads
    bonus = 30 * (source.path == anchor.path) + 10 * (
        os.path.basename(source.path) == os.path.basename(anchor.path)
    )
    lead = max(follow(anchor, source, earlier), key=lambda lead: lead[:2], default=None)
    return lead and lead._replace(weight=lead.weight + bonus)


def _matches(anchor: StoredAnchor, fingerprint: str) -> bool:
    return fingerprint.rpartition(":")[2] == anchor.digest


def _same_file(anchor: StoredAnchor, source: Source) -> bool:
    if source.text_hash(None) == anchor.text:
        return True
    return _matches(
        anchor,
        source.text_fingerprint(None) if anchor.scheme.endswith(":text") else source.fingerprint,
    )


def _symbol_at_home(anchor: StoredAnchor, symbol: str, source: Source) -> Finding | None:
    lines = source.lines_of(symbol)
    counted = source.tree and anchor.scheme == source.scheme and source.tree.is_counted(symbol)
    same_text = lines and source.text_hash(lines) == anchor.text and not counted
    if same_text or (lines and _matches(anchor, source.symbol_fingerprint(symbol))):
        return Finding("fresh", source.path, symbol, lines)
    if lines and not (source.is_broken(symbol) or (source.conflicted and not source.sound)):
        same = anchor.scheme.endswith(":text") and _matches(anchor, source.text_fingerprint(lines))
        return Finding("fresh" if same else "changed", source.path, symbol, lines)
    if source.sound:
        return None
    return _by_eye(anchor, symbol, source, lines)


def _by_eye(
    anchor: StoredAnchor, symbol: str, source: Source, parsed: Lines | None
) -> Finding | None:
    """A symbol in a file that the parser cannot be trusted with."""
    sketch = Sketch.read(anchor.sketch)
    blocks = [
        (sketch.likeness(source.marks(block, sketch.level)), block)
        for block in text_fallback.blocks(source.rows, _leaf(symbol))
    ]
    namesakes = {
        source.lines_of(name): name for name in source.symbols() if _leaf(name) == _leaf(symbol)
    }
    # A parser that has lost count of braces finds the symbol, but inside the wrong things.
    for lines, name in namesakes.items() if parsed is None else ():
        is_it = len(blocks) == 1 or name.split(".")[-2:] == symbol.split(".")[-2:]
        if is_it and _matches(anchor, source.symbol_fingerprint(name)):
            return Finding("fresh", source.path, symbol, lines)
    # A namesake that the parser did find, and that looks different, belongs to another class.
    blocks = [
        (likeness, block) for likeness, block in blocks if likeness >= 50 or block not in namesakes
    ]
    same = {
        block: _same_text(anchor, source, block)
        for likeness, block in blocks
        if likeness >= 50 or len(blocks) == 1
    }
    # Where a near twin differs, it may be the anchored one.
    if same and all(same.values()):
        return Finding("fresh", source.path, symbol, next(iter(same.values())), source.note)
    seen = max(blocks, default=(0, None))[1]
    lines = (seen or parsed) if source.conflicted else (parsed or seen)
    return Finding("changed", source.path, symbol, lines, source.note) if lines else None


def _same_text(anchor: StoredAnchor, source: Source, block: Lines) -> Lines | None:
    """The anchored text, if it ends where this block does: its decorators may start above."""
    first = block[1] - (anchor.lines[1] - anchor.lines[0] if anchor.lines else 0)
    return (
        (first, block[1])
        if first > 0 and source.text_hash((first, block[1])) == anchor.text
        else None
    )


def _lines_at_home(anchor: StoredAnchor, lines: Lines, source: Source) -> Finding | None:
    if source.binary:
        return Finding.in_place(anchor, "changed", source.note)
    copies = ranges.copies(anchor, source)
    if len(copies) < anchor.copies:
        # One of several copies was edited or removed, and only the neighbours can say which.
        copies = [copy for copy in copies if ranges.neighbourliness(anchor, source, copy) >= 80]
    if copies:
        nearest = max(
            copies,
            key=lambda copy: (
                ranges.neighbourliness(anchor, source, copy),
                -abs(copy[0] - lines[0]),
            ),
        )
        return Finding("fresh", source.path, None, nearest)
    place = ranges.resembling(anchor, source)
    if place and source.note and (same := _same_lines(anchor, source, lines, place.lines)):
        return Finding("fresh", source.path, None, same, source.note)
    return place and Finding("changed", source.path, None, place.lines, source.note)


def _same_lines(anchor: StoredAnchor, source: Source, was: Lines, near: Lines) -> Lines | None:
    spans = [
        (first, first + was[1] - was[0]) for first in range(max(1, near[0] - 10), near[0] + 10)
    ]
    return next((span for span in spans if source.text_hash(span) == anchor.text), None)


def _leaf(symbol: str) -> str:
    return symbol.rpartition(".")[2]


def _symbol_leads(anchor: StoredAnchor, source: Source, earlier: Earlier) -> Iterator[Lead]:
    symbol, sketch = anchor.symbol or "", Sketch.read(anchor.sketch)
    distinctive = len(sketch.marks) >= DISTINCTIVE_WORDS
    names = source.symbols()
    if not names:
        return
    old = earlier()
    existed = set(old.symbols()) if old else set()
    for name in names:
        namesake = _leaf(name) == _leaf(symbol)
        if not namesake and (
            name in existed or not (distinctive or (old and source.path == anchor.path))
        ):
            continue
        lines = source.lines_of(name)
        likeness = sketch.likeness(source.marks(lines, sketch.level))
        weight = likeness + 50 * namesake + 50 * (name == symbol)
        exact = (
            _matches(anchor, source.symbol_fingerprint(name))
            or source.text_hash(lines) == anchor.text
        )
        if not (exact or namesake) and likeness >= 50:
            exact = _matches(anchor, source.symbol_fingerprint(name, called=_leaf(symbol)))
        if old and name in existed:
            # A namesake that was there before counts only if it has taken on this very code.
            if exact and not _matches(anchor, old.symbol_fingerprint(name)):
                yield Lead(True, weight, Finding("moved", source.path, name, lines))
        elif exact:
            yield Lead(True, weight, Finding("moved", source.path, name, lines))
        elif likeness >= (20 if old and name == symbol else 45 if namesake else 65) and (
            namesake or distinctive
        ):
            yield Lead(False, weight, Finding("changed", source.path, name, lines))


def _lines_leads(anchor: StoredAnchor, source: Source, earlier: Earlier) -> Iterator[Lead]:
    if source.binary or source.path == anchor.path:
        return
    distinctive = len(Sketch.read(anchor.sketch).marks) >= DISTINCTIVE_WORDS
    place = ranges.resembling(anchor, source)
    if place is None and not distinctive:
        return
    copies, old = ranges.copies(anchor, source), earlier()
    if copies and len(copies) > len(ranges.copies(anchor, old) if old else ()):
        for copy in copies:
            neighbours = ranges.neighbourliness(anchor, source, copy)
            if distinctive or neighbours >= 60 or not (anchor.before or anchor.after):
                yield Lead(True, neighbours, Finding("moved", source.path, None, copy))
    elif place and place.likeness >= 70:
        was = old and ranges.resembling(anchor, old)
        if not was or was.likeness < place.likeness:
            yield Lead(
                False,
                place.likeness,
                Finding("changed", source.path, None, place.lines, source.note),
            )


def _file_leads(anchor: StoredAnchor, source: Source, earlier: Earlier) -> Iterator[Lead]:
    old = earlier()
    if old and old.blob:
        return
    sketch = Sketch.read(anchor.sketch)
    likeness = 0 if source.binary else sketch.likeness(source.marks(None, sketch.level))
    namesake = os.path.basename(source.path) == os.path.basename(anchor.path)
    if _same_file(anchor, source) and (namesake or source.binary or len(sketch.marks) > 0):
        yield Lead(True, likeness, Finding("moved", source.path))
    elif likeness >= (45 if namesake else 60):
        yield Lead(False, likeness, Finding("changed", source.path, note=source.note))
