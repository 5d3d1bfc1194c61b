"""Flattens a syntax tree to the tokens and the shape that carry its meaning."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from tree_sitter import Node

# A token is its canonical text and the bytes that it came from. A mark of shape is bare bytes.
Token = tuple[bytes, int, int]
Item = Node | Token | bytes
OPEN, CLOSE, BLANK = b"\x01", b"\x02", b"\x03"
PARENTHESES = ("(", ")")

_IGNORED = frozenset(("line_continuation", "empty_statement", "preproc_region", "preproc_endregion"))
_CLOSERS = frozenset(")]}>|")


class Style(NamedTuple):
    """What formatters are free to change in one language."""

    rules: Mapping[str, Rule]  # kinds of node that have several spellings
    literals: Mapping[str, Rule]  # strings and numbers, whose rules hold in broken code too
    control: Mapping[str, Rule] = {}  # statements with optional braces, likewise
    loose: Mapping[str, Collection[str]] = {}  # punctuation that is optional in a kind of node
    separators: Collection[str] = ()  # punctuation that is optional everywhere else
    tuples: Collection[str] = ()  # kinds in which a lone trailing comma makes a tuple
    unordered: Collection[str] = ()  # imports, which get sorted
    comments: tuple[str, ...] = ("comment",)  # how the names of their kinds end


class Reader(NamedTuple):
    text: bytes
    style: Style

    def spelling(self, node: Node) -> bytes:
        return self.text[node.start_byte : node.end_byte]

    def parts(self, node: Node) -> list[Item]:
        """A node's children without comments and optional punctuation, and any text that the grammar hides."""
        text, style, kind = self.text, self.style, node.type
        optional = style.loose.get(kind, style.separators)
        parts: list[Item] = []
        commas = []
        imports = 0
        position = node.start_byte
        for child in node.children:
            start, child_kind = child.start_byte, child.type
            if start > position and not text[position:start].isspace():
                parts += self._hidden(position, start, optional)
            position = child.end_byte
            if (
                child_kind in optional
                or child_kind in _IGNORED
                or child_kind.endswith(style.comments)
                or start == position
            ):
                continue
            if child_kind == ",":
                commas.append(len(parts))
            elif child_kind in style.unordered:
                imports += 1
            parts.append(child)
        if position < node.end_byte:
            parts += self._hidden(position, node.end_byte, optional)
        if commas and (len(commas) > 1 or kind not in style.tuples) and _trails(parts, commas):
            del parts[commas[-1]]
        return self._sorted(parts) if imports > 1 else parts

    def _hidden(self, start: int, end: int, optional: Collection[str]) -> list[Item]:
        hidden = self.text[start:end].replace(b"\\\n", b" ")
        words = [hidden.strip()] if b'"' in hidden else hidden.split()
        return [(word, start, end) for word in words if word.decode(errors="replace") not in optional]

    def _sorted(self, parts: list[Item]) -> list[Item]:
        imports = {n: part for n, part in enumerate(parts) if kind_of(part) in self.style.unordered}
        in_order = sorted(imports.values(), key=lambda part: spelled(self.flatten([part])))
        for place, part in zip(imports, in_order, strict=True):
            parts[place] = part
        return parts

    def flatten(
        self, items: Sequence[Item], *, shaped: bool = True, blank: Collection[tuple[int, int]] = ()
    ) -> list[Token | bytes]:
        """The tokens of `items`, with one mark in place of whatever fills a `blank` range of bytes.

        Not `shaped`, it trusts the parser for nothing but where tokens start and end.
        """
        text = self.text
        rules = {**self.style.literals, **self.style.control, **(self.style.rules if shaped else {})}
        reader = self if shaped else Reader(text, self.style._replace(loose={}))
        found: list[Token | bytes] = []
        pending = list(reversed(items))
        while pending:
            item = pending.pop()
            if not isinstance(item, Node):
                found.append(BLANK if item[1:] in blank else item)
            elif (span := item.byte_range) in blank:
                found.append(BLANK)
            elif (rule := rules.get(item.type)) and item.is_named:
                pending += reversed(rule(item, reader))
            elif not item.child_count:
                start, end = span
                if token := text[start:end] if item.is_named else b"".join(text[start:end].split()):
                    found.append((token, start, end))
            else:
                pending += reversed(group(item.type, reader.parts(item)))
        return found if shaped else [item for item in found if not isinstance(item, bytes)]


Rule = Callable[[Node, Reader], Sequence[Item]]


def group(kind: str, parts: Sequence[Item]) -> Sequence[Item]:
    """A node with one part adds nothing to it: so parentheses vanish, and the order that they gave stays."""
    return parts if len(parts) < 2 else [OPEN + kind.encode(), *parts, CLOSE]


def kind_of(item: Item) -> str:
    return item.type if isinstance(item, Node) else ""


def without(parts: Iterable[Item], *kinds: str) -> list[Item]:
    return [part for part in parts if kind_of(part) not in kinds]


def token(text: bytes, node: Node) -> Token:
    return (text, node.start_byte, node.end_byte)


def spelled(items: Iterable[Token | bytes]) -> list[bytes]:
    return [item if isinstance(item, bytes) else item[0] for item in items]


def _trails(parts: list[Item], commas: list[int]) -> bool:
    last = commas[-1]
    if last == 0 or kind_of(parts[last - 1]) in (",", "[", "(", "<"):
        return False  # a hole, as in JavaScript's [a,,]
    return last == len(parts) - 1 or kind_of(parts[last + 1]) in _CLOSERS
