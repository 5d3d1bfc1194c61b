"""Colouring code, with the grammars that drift uses. A lexer of regular expressions can be hung by a crafted file."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from markupsafe import Markup, escape
from tree_sitter import Node

from git_cairn.drift.syntax.languages import language_of
from git_cairn.drift.syntax.parsing import Unparsable, parse

# Recovering from errors takes quadratic time, so only this much is coloured.
MAX_BYTES = 8000
# The grammars name their nodes alike.
_COLOURS = {
    "comment": re.compile(r"comment$"),
    "string": re.compile(r"^(raw_|template_|encapsed_)?string$|(string|char|character|rune)_literal$"),
    "number": re.compile(r"^(number|integer|float)$|(number|int|integer|float|floating_point|real)_literal$"),
    "keyword": re.compile(r"^(true|false|none|null|nil|this|self)$"),
}


def coloured(lines: Sequence[str], path: str) -> list[Markup]:
    """Each line, escaped. The lines need not be a whole file, nor valid."""
    text, end, pieces = "\n".join(lines).encode(errors="replace"), 0, list[str]()
    for node, colour in _painted(text, path):
        pieces.append(escape(text[end : node.start_byte].decode(errors="replace")))
        inside = text[node.start_byte : node.end_byte].decode(errors="replace").split("\n")
        pieces.append("\n".join(f'<span class="{colour}">{escape(line)}</span>' for line in inside))
        end = node.end_byte
    pieces.append(escape(text[end:].decode(errors="replace")))
    return [Markup(line) for line in "".join(pieces).split("\n")]


def _painted(text: bytes, path: str) -> Iterator[tuple[Node, str]]:
    """In order, and none inside another."""
    language = language_of(path, text)
    try:
        pending: list[tuple[Node, str | None]] = [(parse(language, text[:MAX_BYTES]), None)] if language else []
    except Unparsable:
        return
    while pending:
        node, colour = pending.pop()
        if colour := colour or _colour(node):
            yield node, colour
        else:
            defines = node.type.endswith(("_definition", "_item", "function_declaration", "method_declaration"))
            name = node.child_by_field_name("name") if defines else None
            pending += [(child, "name" if child == name else None) for child in reversed(node.children)]


def _colour(node: Node) -> str | None:
    if not node.is_named:
        return "keyword" if node.type.isalpha() else None
    return next((colour for colour, pattern in _COLOURS.items() if pattern.search(node.type)), None)
