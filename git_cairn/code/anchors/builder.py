"""Builds an anchor from one version of a file."""

from __future__ import annotations

from git_cairn.code.anchors import ranges
from git_cairn.code.anchors.sketch import Sketch, hash_words
from git_cairn.code.anchors.source import Source
from git_cairn.records.anchor import Lines, StoredAnchor

_CONTEXT_WORDS = 12


def build_file_anchor(source: Source) -> StoredAnchor:
    return _build_anchor(source, None, source.fingerprint)._replace(
        meaning=source.get_meaning(None)
    )


def build_symbol_anchor(source: Source, symbol: str, lines: Lines | None = None) -> StoredAnchor:
    """Anchor a symbol. `lines` says where it is, if the parser cannot."""
    if source.get_meaning(symbol):
        return _build_key_anchor(source, symbol)
    if lines:
        anchor = _build_anchor(source, lines, source.fingerprint_text(lines))
    else:
        anchor = _build_anchor(source, source.find_lines(symbol), source.fingerprint_symbol(symbol))
    return anchor._replace(symbol=symbol)


def build_lines_anchor(source: Source, lines: Lines) -> StoredAnchor | None:
    """Anchor some lines, or return None if they are blank."""
    window = ranges.take_window(source, lines)
    if window is None:
        return None
    lines_above, lines_below = ranges.find_context(lines)
    words_above = hash_words(source.read_lines(lines_above))[-_CONTEXT_WORDS:]
    words_below = hash_words(source.read_lines(lines_below))[:_CONTEXT_WORDS]
    anchor = _build_anchor(source, lines, window.fingerprint)._replace(
        length=window.length,
        checksum=window.checksum,
        before=str(Sketch.from_words(words_above)),
        after=str(Sketch.from_words(words_below)),
    )
    return anchor._replace(copies=len(ranges.find_copies(anchor, source)))


def _build_key_anchor(source: Source, key: str) -> StoredAnchor:
    """Anchor a key or a heading. It is an anchor to its lines too: see `StoredAnchor.as_json`."""
    lines = source.find_lines(key)
    anchor = build_lines_anchor(source, lines) if lines else None
    if anchor is None:
        anchor = _build_anchor(source, lines, source.fingerprint_text(lines))
    return anchor._replace(symbol=key, meaning=source.get_meaning(key))


def rebuild_anchor(
    anchor: StoredAnchor, source: Source, lines: Lines | None
) -> StoredAnchor | None:
    """Build the same anchor with today's grammar, from a file that has its code on these lines."""
    if anchor.symbol:
        if not source.find_lines(anchor.symbol):
            return None
        return build_symbol_anchor(source, anchor.symbol)
    if lines:
        return build_lines_anchor(source, lines)
    return build_file_anchor(source)


def _build_anchor(source: Source, lines: Lines | None, fingerprint: str) -> StoredAnchor:
    sketch = ""
    if not source.is_binary:
        sketch = str(Sketch.from_words(hash_words(source.read_lines(lines))))
    return StoredAnchor(
        source.path,
        lines=lines,
        blob=source.blob,
        text=source.hash_lines(lines),
        fingerprint=fingerprint,
        sketch=sketch,
    )
