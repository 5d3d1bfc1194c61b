"""Takes an anchor from one version of a file."""

from __future__ import annotations

from git_cairn.code.anchors import ranges
from git_cairn.code.anchors.sketch import Sketch, words_of
from git_cairn.code.anchors.source import Source
from git_cairn.records.anchor import Lines, StoredAnchor

_CONTEXT_WORDS = 12
_CONTEXT_LINES = 30


def file_anchor(source: Source) -> StoredAnchor:
    return _anchor(source, None)._replace(fingerprint=source.fingerprint)


def symbol_anchor(source: Source, symbol: str, lines: Lines | None = None) -> StoredAnchor:
    """`lines` says where the symbol is, if the parser cannot."""
    fingerprint = source.text_fingerprint(lines) if lines else source.symbol_fingerprint(symbol)
    return _anchor(source, lines or source.lines_of(symbol))._replace(
        symbol=symbol, fingerprint=fingerprint
    )


def lines_anchor(source: Source, lines: Lines) -> StoredAnchor | None:
    """None if they are blank."""
    window = ranges.window(source, lines)
    if window is None:
        return None
    before = words_of(source.excerpt((max(1, lines[0] - _CONTEXT_LINES), lines[0] - 1)))
    after = words_of(source.excerpt((lines[1] + 1, lines[1] + _CONTEXT_LINES)))
    anchor = _anchor(source, lines)._replace(
        fingerprint=window.fingerprint,
        length=window.length,
        checksum=window.checksum,
        before=str(Sketch.of(before[-_CONTEXT_WORDS:])),
        after=str(Sketch.of(after[:_CONTEXT_WORDS])),
    )
    return anchor._replace(copies=len(ranges.copies(anchor, source)))


def again(anchor: StoredAnchor, source: Source, lines: Lines | None) -> StoredAnchor | None:
    """The same anchor with today's grammar, from a file that has its code on these lines."""
    if anchor.symbol:
        return symbol_anchor(source, anchor.symbol) if source.lines_of(anchor.symbol) else None
    return lines_anchor(source, lines) if lines else file_anchor(source)


def _anchor(source: Source, lines: Lines | None) -> StoredAnchor:
    sketch = "" if source.binary else str(Sketch.of(words_of(source.excerpt(lines))))
    return StoredAnchor(
        source.path, lines=lines, blob=source.blob, text=source.text_hash(lines), sketch=sketch
    )
