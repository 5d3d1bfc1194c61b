"""Says whether anchored code is still under its own path and name, and whether it has changed."""

from __future__ import annotations

from git_cairn.code.anchors import ranges, text_fallback
from git_cairn.code.anchors.finding import Finding
from git_cairn.code.anchors.sketch import Sketch
from git_cairn.code.anchors.source import Source
from git_cairn.code.syntax.documents.formats import MARKDOWN
from git_cairn.records.anchor import Lines, StoredAnchor

# Each is a likeness, from 0 to 100.
_SAME_LINES_EDITED = 60
_SAME_BLOCK_EDITED = 50
_SAME_NEIGHBOURS = 80
_NEARBY_LINES = 10


def find_in_place(anchor: StoredAnchor, source: Source) -> Finding | None:
    """Return the state of an anchor under its own path and name, or None if it is not there."""
    if anchor.symbol and anchor.is_key:
        return _find_key(anchor, anchor.symbol, source)
    if anchor.symbol:
        return _find_symbol(anchor, anchor.symbol, source)
    if anchor.lines:
        return _find_lines(anchor, anchor.lines, source)
    if is_same_file(anchor, source):
        return Finding.in_place(anchor, "fresh")
    return Finding.in_place(anchor, "changed", source.note)


def may_have_left(anchor: StoredAnchor, source: Source, finding: Finding) -> bool:
    """Whether what now lies between the neighbours of anchored lines is other code altogether."""
    if anchor.symbol or source.is_binary or not (finding.stale and finding.lines):
        return False
    sketch = Sketch.parse(anchor.sketch)
    if not sketch.is_distinctive:
        return False
    return measure_likeness(sketch, source, finding.lines) < _SAME_LINES_EDITED


def measure_likeness(sketch: Sketch, source: Source, lines: Lines | None) -> float:
    return sketch.measure_likeness(source.sketch_lines(lines, sketch.level))


def has_fingerprint(anchor: StoredAnchor, fingerprint: str) -> bool:
    return fingerprint.rpartition(":")[2] in (anchor.digest, anchor.meaning or None)


def is_same_file(anchor: StoredAnchor, source: Source) -> bool:
    if source.hash_lines(None) == anchor.text:
        return True
    if anchor.meaning and anchor.meaning == source.get_meaning(None):
        return True
    if anchor.is_text:
        return has_fingerprint(anchor, source.fingerprint_text(None))
    return has_fingerprint(anchor, source.fingerprint)


def find_reformatted(old: Source, old_lines: Lines | None, source: Source) -> Finding | None:
    """Return where some lines of a document are now, if they say the same in another layout.

    They do if the smallest key or section around them does, or else the whole file.
    """
    if old.document is None:
        return None
    key = old.document.find_enclosing(old_lines) if old_lines else None
    if old.get_meaning(key) != source.get_meaning(key):
        return None
    if old_lines is None:
        return Finding("fresh", source.path)
    # A comment is no part of what a file of data means, so only its text can tell.
    rows = old.read_lines(old_lines).split(b"\n")
    is_comment = all(row.lstrip()[:1] in (b"#", b"/", b"") for row in rows)
    if is_comment and source.format is not MARKDOWN:
        return None
    lines = source.find_lines(key) if key else (1, len(source.rows))
    return Finding("fresh", source.path, None, lines)


def _find_key(anchor: StoredAnchor, key: str, source: Source) -> Finding | None:
    if source.document is None:
        # Half an edit or a merge conflict hides every key, and only the text can tell.
        copies = ranges.find_copies(anchor, source)
        if copies:
            return Finding("fresh", source.path, key, copies[0])
        note = f"{source.path} does not parse, so it is compared as text"
        return Finding.in_place(anchor, "changed", note)
    if key not in source.document.parts:
        return None
    state = "fresh" if source.get_meaning(key) == anchor.meaning else "changed"
    return Finding(state, source.path, key, source.find_lines(key))


def get_leaf(symbol: str) -> str:
    return symbol.rpartition(".")[2]


def _find_symbol(anchor: StoredAnchor, symbol: str, source: Source) -> Finding | None:
    lines = source.find_lines(symbol)
    if lines:
        if _is_same_symbol(anchor, symbol, source, lines):
            return Finding("fresh", source.path, symbol, lines)
        is_conflicted = source.has_conflict_markers and not source.parses_cleanly
        if not (source.is_broken(symbol) or is_conflicted):
            is_same = anchor.is_text and has_fingerprint(anchor, source.fingerprint_text(lines))
            state = "fresh" if is_same else "changed"
            return Finding(state, source.path, symbol, lines)
    if source.parses_cleanly:
        return None
    return _find_symbol_in_broken_file(anchor, symbol, source, lines)


def _is_same_symbol(anchor: StoredAnchor, symbol: str, source: Source, lines: Lines) -> bool:
    if source.hash_lines(lines) == anchor.text:
        # The same text may mean something else in another place, which only the fingerprint shows.
        tree = source.tree
        if not (tree and anchor.scheme == source.scheme and tree.depends_on_position(symbol)):
            return True
    return has_fingerprint(anchor, source.fingerprint_symbol(symbol))


def _find_symbol_in_broken_file(
    anchor: StoredAnchor, symbol: str, source: Source, parsed_lines: Lines | None
) -> Finding | None:
    sketch = Sketch.parse(anchor.sketch)
    leaf = get_leaf(symbol)
    blocks = text_fallback.find_blocks(source.rows, leaf)
    namesakes = {
        source.find_lines(name): name for name in source.list_symbols() if get_leaf(name) == leaf
    }
    if parsed_lines is None:
        # A parser that has lost count of braces finds the symbol, but inside the wrong things.
        for lines, name in namesakes.items():
            is_meant = len(blocks) == 1 or name.split(".")[-2:] == symbol.split(".")[-2:]
            if is_meant and has_fingerprint(anchor, source.fingerprint_symbol(name)):
                return Finding("fresh", source.path, symbol, lines)

    likeness = {block: measure_likeness(sketch, source, block) for block in blocks}
    alike = [block for block in blocks if likeness[block] >= _SAME_BLOCK_EDITED]
    # A namesake that the parser did find, and that looks different, belongs to another class.
    blocks = [block for block in blocks if block in alike or block not in namesakes]
    suspects = blocks if len(blocks) == 1 else alike
    unchanged = [_match_text_at_end(anchor, source, block) for block in suspects]
    # Where a near twin differs, it may be the anchored one.
    if unchanged and all(unchanged):
        return Finding("fresh", source.path, symbol, unchanged[0], source.note)

    likeliest = max(blocks, key=lambda block: (likeness[block], block), default=None)
    if source.has_conflict_markers:
        lines = likeliest or parsed_lines
    else:
        lines = parsed_lines or likeliest
    return Finding("changed", source.path, symbol, lines, source.note) if lines else None


def _match_text_at_end(anchor: StoredAnchor, source: Source, block: Lines) -> Lines | None:
    """Return the anchored lines, if they end where this block does. Decorators may start above."""
    last = block[1]
    first = last
    if anchor.lines:
        first -= anchor.lines[1] - anchor.lines[0]
    if first > 0 and source.hash_lines((first, last)) == anchor.text:
        return first, last
    return None


def _find_lines(anchor: StoredAnchor, old_lines: Lines, source: Source) -> Finding | None:
    if source.is_binary:
        return Finding.in_place(anchor, "changed", source.note)
    copy = _choose_copy(anchor, old_lines, source)
    if copy:
        return Finding("fresh", source.path, None, copy)
    resemblance = ranges.find_resemblance(anchor, source)
    if resemblance is None:
        return None
    if source.note:
        same_text = _match_text_nearby(anchor, source, old_lines, resemblance.lines)
        if same_text:
            return Finding("fresh", source.path, None, same_text, source.note)
    return Finding("changed", source.path, None, resemblance.lines, source.note)


def _choose_copy(anchor: StoredAnchor, old_lines: Lines, source: Source) -> Lines | None:
    """Return the copy of the anchored lines that has their neighbours, or else is nearest."""
    copies = ranges.find_copies(anchor, source)
    neighbours = {copy: ranges.compare_neighbours(anchor, source, copy) for copy in copies}
    if len(copies) < anchor.copies:
        # One of several copies was edited or removed, and only the neighbours can say which.
        copies = [copy for copy in copies if neighbours[copy] >= _SAME_NEIGHBOURS]

    def rank_copy(copy: Lines) -> tuple[float, int]:
        return neighbours[copy], -abs(copy[0] - old_lines[0])

    return max(copies, key=rank_copy, default=None)


def _match_text_nearby(
    anchor: StoredAnchor, source: Source, old_lines: Lines, near: Lines
) -> Lines | None:
    height = old_lines[1] - old_lines[0]
    for first in range(max(1, near[0] - _NEARBY_LINES), near[0] + _NEARBY_LINES):
        if source.hash_lines((first, first + height)) == anchor.text:
            return first, first + height
    return None
