"""Finds, in one file, the places to which anchored code may have moved.

What was there all along is a twin and no lead: deleted code has not moved to its duplicate.
"""

from __future__ import annotations

import os.path
from collections.abc import Callable, Iterator
from typing import NamedTuple

from git_cairn.code.anchors import ranges
from git_cairn.code.anchors.finding import Finding
from git_cairn.code.anchors.sketch import Sketch
from git_cairn.code.anchors.source import Source
from git_cairn.code.drift.comparison import (
    get_leaf,
    has_fingerprint,
    is_same_file,
    measure_likeness,
)
from git_cairn.records.anchor import StoredAnchor

ReadEarlier = Callable[[], Source | None]
"""Returns the file as it was when the anchor was taken.

That is empty if the file did not exist, and None if this clone cannot tell.
"""

# What a lead gains in weight, on top of its likeness.
_SAME_FILE = 30
_SAME_FILE_NAME = 10
_SAME_LEAF = 50
_SAME_SYMBOL = 50
# The least likeness, from 0 to 100, at which edited code is taken for the anchored code.
_MIN_FOR_SAME_SYMBOL = 20
_MIN_FOR_NAMESAKE = 45
_MIN_FOR_OTHER_SYMBOL = 65
_MIN_FOR_OTHER_FILE = 60
_MIN_FOR_LINES = 70
_MIN_FOR_NEIGHBOURS = 60
# Below this, it is not worth asking whether a function was renamed along with its calls of itself.
_MIN_FOR_RENAME = 50


class Lead(NamedTuple):
    """A place to which the code may have gone."""

    is_exact: bool
    weight: float
    finding: Finding

    @property
    def rank(self) -> tuple[bool, float]:
        """The greatest is the likeliest."""
        return self.is_exact, self.weight


def find_best_lead(anchor: StoredAnchor, source: Source, read_earlier: ReadEarlier) -> Lead | None:
    if anchor.symbol:
        leads = _find_symbol_leads(anchor, source, read_earlier)
    elif anchor.lines:
        leads = _find_lines_leads(anchor, source, read_earlier)
    else:
        leads = _find_file_leads(anchor, source, read_earlier)
    lead = max(leads, key=lambda lead: lead.rank, default=None)
    if lead is None:
        return None
    weight = lead.weight
    if source.path == anchor.path:
        weight += _SAME_FILE
    if _has_same_file_name(anchor, source):
        weight += _SAME_FILE_NAME
    return lead._replace(weight=weight)


def _has_same_file_name(anchor: StoredAnchor, source: Source) -> bool:
    return os.path.basename(source.path) == os.path.basename(anchor.path)


def _find_symbol_leads(
    anchor: StoredAnchor, source: Source, read_earlier: ReadEarlier
) -> Iterator[Lead]:
    names = source.list_names()
    if not names:
        return
    sketch = Sketch.parse(anchor.sketch)
    earlier = read_earlier()
    earlier_names = set(earlier.list_names()) if earlier else set()
    may_be_renamed = sketch.is_distinctive or (earlier is not None and source.path == anchor.path)
    for name in names:
        is_namesake = get_leaf(name) == anchor.leaf
        if not is_namesake and (name in earlier_names or not may_be_renamed):
            continue
        lead = _weigh_symbol(anchor, sketch, source, name, knows_past=earlier is not None)
        if lead is None:
            continue
        if earlier is None or name not in earlier_names:
            yield lead
        elif lead.is_exact and not has_fingerprint(anchor, earlier.fingerprint_symbol(name)):
            # A namesake that was there before counts only if it has taken on this very code.
            yield lead


def _weigh_symbol(
    anchor: StoredAnchor, sketch: Sketch, source: Source, name: str, *, knows_past: bool
) -> Lead | None:
    lines = source.find_lines(name)
    likeness = measure_likeness(sketch, source, lines)
    is_namesake = get_leaf(name) == anchor.leaf
    weight = likeness
    if is_namesake:
        weight += _SAME_LEAF
    if name == anchor.symbol:
        weight += _SAME_SYMBOL

    is_exact = has_fingerprint(anchor, source.fingerprint_symbol(name))
    is_exact = is_exact or source.hash_lines(lines) == anchor.text
    if not (is_exact or is_namesake) and likeness >= _MIN_FOR_RENAME:
        is_exact = has_fingerprint(anchor, source.fingerprint_symbol(name, anchor.leaf))
    if is_exact:
        return Lead(True, weight, Finding("moved", source.path, name, lines))

    if knows_past and name == anchor.symbol:
        is_alike = likeness >= _MIN_FOR_SAME_SYMBOL
    elif is_namesake:
        is_alike = likeness >= _MIN_FOR_NAMESAKE
    else:
        is_alike = sketch.is_distinctive and likeness >= _MIN_FOR_OTHER_SYMBOL
    return Lead(False, weight, Finding("changed", source.path, name, lines)) if is_alike else None


def _find_lines_leads(
    anchor: StoredAnchor, source: Source, read_earlier: ReadEarlier
) -> Iterator[Lead]:
    if source.is_binary or source.path == anchor.path:
        return
    is_distinctive = Sketch.parse(anchor.sketch).is_distinctive
    resemblance = ranges.find_resemblance(anchor, source)
    if resemblance is None and not is_distinctive:
        return
    copies = ranges.find_copies(anchor, source)
    earlier = read_earlier()
    earlier_copies = ranges.find_copies(anchor, earlier) if earlier and copies else []
    if len(copies) > len(earlier_copies):
        had_neighbours = bool(anchor.before or anchor.after)
        for copy in copies:
            neighbours = ranges.compare_neighbours(anchor, source, copy)
            if is_distinctive or neighbours >= _MIN_FOR_NEIGHBOURS or not had_neighbours:
                yield Lead(True, neighbours, Finding("moved", source.path, None, copy))
    elif resemblance and resemblance.likeness >= _MIN_FOR_LINES:
        twin = ranges.find_resemblance(anchor, earlier) if earlier else None
        if twin is None or twin.likeness < resemblance.likeness:
            finding = Finding("changed", source.path, None, resemblance.lines, source.note)
            yield Lead(False, resemblance.likeness, finding)


def _find_file_leads(
    anchor: StoredAnchor, source: Source, read_earlier: ReadEarlier
) -> Iterator[Lead]:
    earlier = read_earlier()
    if earlier and earlier.blob:
        return
    sketch = Sketch.parse(anchor.sketch)
    likeness = 0 if source.is_binary else measure_likeness(sketch, source, None)
    is_namesake = _has_same_file_name(anchor, source)
    min_likeness = _MIN_FOR_NAMESAKE if is_namesake else _MIN_FOR_OTHER_FILE
    if is_same_file(anchor, source) and (is_namesake or source.is_binary or sketch.marks):
        yield Lead(True, likeness, Finding("moved", source.path))
    elif likeness >= min_likeness:
        yield Lead(False, likeness, Finding("changed", source.path, note=source.note))
