"""Flattens a syntax tree to the tokens and the shape that carry its meaning."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from tree_sitter import Node

Token = tuple[bytes, int, int]
"""A token's canonical text, and the range of bytes that it came from."""
Item = Node | Token | bytes
"""A node that is still to be flattened, a token, or a mark of shape, which is bare bytes."""

OPEN = b"\x01"
CLOSE = b"\x02"
BLANK = b"\x03"
PARENTHESES = ("(", ")")

_IGNORED = frozenset(
    ("line_continuation", "empty_statement", "preproc_region", "preproc_endregion")
)
_CLOSERS = frozenset(")]}>|")


class Style(NamedTuple):
    """What formatters are free to change in one language."""

    rules: Mapping[str, Rule]
    """For the kinds of node that have several spellings."""
    literals: Mapping[str, Rule]
    """For strings and numbers. These rules hold in broken code too."""
    control: Mapping[str, Rule] = {}
    """For statements with optional braces. These hold in broken code too."""
    loose: Mapping[str, Collection[str]] = {}
    """The punctuation that is optional in a kind of node."""
    separators: Collection[str] = ()
    """The punctuation that is optional everywhere else."""
    tuples: Collection[str] = ()
    """The kinds in which a lone trailing comma makes a tuple."""
    unordered: Collection[str] = ()
    """The kinds that formatters sort, such as imports."""
    comments: tuple[str, ...] = ("comment",)
    """How the names of the kinds of comment end."""


class Reader:
    """Reads the nodes of one file in the style of its language."""

    def __init__(self, text: bytes, style: Style) -> None:
        self.text = text
        self.style = style
        self._rules_for_broken_code = {**style.literals, **style.control}
        self._rules = {**self._rules_for_broken_code, **style.rules}

    def read_text(self, node: Node) -> bytes:
        return self.text[node.start_byte : node.end_byte]

    def list_parts(self, node: Node) -> list[Item]:
        """Return a node's children, without comments and optional punctuation.

        Any text that the grammar hides between them is added as tokens.
        """
        text = self.text
        style = self.style
        kind = node.type
        optional = style.loose.get(kind, style.separators)
        parts: list[Item] = []
        comma_positions = []
        unordered_count = 0
        offset, node_end = node.byte_range
        for child in node.children:
            start, end = child.byte_range
            if start > offset and not text[offset:start].isspace():
                parts += self._read_hidden_text(offset, start, optional)
            offset = end
            child_kind = child.type
            if child_kind in optional or child_kind in _IGNORED or start == end:
                continue
            if child_kind.endswith(style.comments):
                continue
            if child_kind == ",":
                comma_positions.append(len(parts))
            elif child_kind in style.unordered:
                unordered_count += 1
            parts.append(child)
        if offset < node_end:
            parts += self._read_hidden_text(offset, node_end, optional)

        if comma_positions and _is_trailing_comma(parts, comma_positions[-1]):
            makes_tuple = len(comma_positions) == 1 and kind in style.tuples
            if not makes_tuple:
                del parts[comma_positions[-1]]
        if unordered_count > 1:
            self._sort_unordered(parts)
        return parts

    def flatten(
        self, items: Sequence[Item], *, shaped: bool = True, blank: Collection[tuple[int, int]] = ()
    ) -> list[Token | bytes]:
        """Return the tokens of `items`, with one mark for whatever fills a `blank` range of bytes.

        Unless `shaped`, it trusts the parser for nothing but where tokens start and end.
        """
        if shaped:
            return self._flatten_by_rules(items, self._rules, blank)
        strict_reader = Reader(self.text, self.style._replace(loose={}))
        tokens = strict_reader._flatten_by_rules(items, self._rules_for_broken_code, blank)
        return [token for token in tokens if not isinstance(token, bytes)]

    def _flatten_by_rules(
        self, items: Sequence[Item], rules: Mapping[str, Rule], blank: Collection[tuple[int, int]]
    ) -> list[Token | bytes]:
        tokens: list[Token | bytes] = []
        pending = list(reversed(items))
        while pending:
            item = pending.pop()
            if isinstance(item, bytes):
                tokens.append(item)
                continue
            if isinstance(item, tuple):
                if item[1:] in blank:
                    tokens.append(BLANK)
                else:
                    tokens.append(item)
                continue
            span = item.byte_range
            kind = item.type
            if span in blank:
                tokens.append(BLANK)
            elif kind in rules and item.is_named:
                pending += reversed(rules[kind](item, self))
            elif item.child_count:
                pending += reversed(make_group(kind, self.list_parts(item)))
            else:
                start, end = span
                spelling = self.text[start:end]
                if not item.is_named:
                    spelling = b"".join(spelling.split())
                if spelling:
                    tokens.append((spelling, start, end))
        return tokens

    def _read_hidden_text(self, start: int, end: int, optional: Collection[str]) -> list[Item]:
        hidden = self.text[start:end].replace(b"\\\n", b" ")
        words = [hidden.strip()] if b'"' in hidden else hidden.split()
        return [
            (word, start, end) for word in words if word.decode(errors="replace") not in optional
        ]

    def _sort_unordered(self, parts: list[Item]) -> None:
        """Sort the imports or modifiers among the parts, and leave the others where they are."""
        positions = [
            position
            for position, part in enumerate(parts)
            if get_kind(part) in self.style.unordered
        ]
        unordered = [parts[position] for position in positions]
        unordered.sort(key=lambda part: list_spellings(self.flatten([part])))
        for position, part in zip(positions, unordered, strict=True):
            parts[position] = part


Rule = Callable[[Node, Reader], Sequence[Item]]
"""Returns the parts of one kind of node in the one spelling that stands for all."""


def make_group(kind: str, parts: Sequence[Item]) -> Sequence[Item]:
    """Return the parts between marks of shape.

    A node with one part adds nothing to it. So parentheses vanish, and the order they gave stays.
    """
    if len(parts) < 2:
        return parts
    return [OPEN + kind.encode(), *parts, CLOSE]


def make_token(text: bytes, node: Node) -> Token:
    return (text, node.start_byte, node.end_byte)


def get_kind(item: Item | None) -> str:
    """Return the kind of a node, and "" for anything else."""
    return item.type if isinstance(item, Node) else ""


def drop_kinds(parts: Iterable[Item], *kinds: str) -> list[Item]:
    return [part for part in parts if get_kind(part) not in kinds]


def list_spellings(items: Iterable[Token | bytes]) -> list[bytes]:
    """Return the text of each token, and each mark of shape as it is."""
    spellings = []
    for item in items:
        if isinstance(item, bytes):
            spellings.append(item)
        else:
            spellings.append(item[0])
    return spellings


def _is_trailing_comma(parts: list[Item], position: int) -> bool:
    if position == 0 or get_kind(parts[position - 1]) in (",", "[", "(", "<"):
        return False  # a hole, as in JavaScript's [a,,]
    return position == len(parts) - 1 or get_kind(parts[position + 1]) in _CLOSERS
