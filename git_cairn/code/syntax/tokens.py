"""Flattens a syntax tree to the tokens and the shape that carry its meaning.

Strings and numbers count by their value, so that quote style counts for nothing and every space inside counts.
"""

from __future__ import annotations

import re
import textwrap
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from tree_sitter import Node

# A token is its canonical text and the bytes that it came from. A mark of shape is bare bytes.
Token = tuple[bytes, int, int]
Item = Node | Token | bytes
OPEN, CLOSE, BLANK = b"\x01", b"\x02", b"\x03"
PARENTHESES = ("(", ")")

_IGNORED = frozenset(
    ("line_continuation", "empty_statement", "preproc_region", "preproc_endregion")
)
_CLOSERS = frozenset(")]}>|")

_HOLES = {
    "interpolation",
    "template_substitution",
    "interpolated_expression",
    "command_substitution",
}
_ESCAPE = re.compile(rb"\\(x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|.)", re.DOTALL)
_OPENING = re.compile(rb"""([A-Za-z0-9]*)('''|\"\"\"|['"])""")
_DECIMAL = re.compile(rb"(\d*)(?:(\.)(\d*?)0*)?(?:e\+?(-?)0*(\d+))?([a-z]*)")
_C_TOKEN = re.compile(
    rb"""//.*|/\*[\s\S]*?(?:\*/|\Z)|("(?:\\.|[^"\\])*"?|'(?:\\.|[^'\\])*'?|\w+|[-+&|<>#=]{2}|[-+*/%&|^!<>]=|->|\S)"""
)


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
        return [
            (word, start, end) for word in words if word.decode(errors="replace") not in optional
        ]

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
        rules = {
            **self.style.literals,
            **self.style.control,
            **(self.style.rules if shaped else {}),
        }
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


def verbatim(node: Node, reader: Reader) -> Sequence[Item]:
    return [token(reader.spelling(node), node)]


def lower_case(node: Node, reader: Reader) -> Sequence[Item]:
    return [token(reader.spelling(node).lower(), node)]


def number(node: Node, reader: Reader) -> Sequence[Item]:
    """`1.` is `1.0` and `0XFF` is `0xff`, but `1.0` is not `1`."""
    spelling = reader.spelling(node).lower().replace(b"_", b"")
    if (found := _DECIMAL.fullmatch(spelling)) and (found[2] or found[5]):
        whole, _, fraction, sign, exponent, suffix = found.groups(b"")
        spelling = b"%s.%se%s%s%s" % (whole or b"0", fraction, sign, exponent or b"0", suffix)
    return [token(spelling, node)]


def interpolated(node: Node, reader: Reader) -> Sequence[Item]:
    """Text as it is written, with the code in its holes read as code."""
    return group("string", list(_pieces(node, reader, node.start_byte, node.end_byte)))


def indented(node: Node, reader: Reader) -> Sequence[Item]:
    """A block of text whose common indentation the language strips."""
    first, newline, rest = reader.spelling(node).partition(b"\n")
    if not newline:
        return interpolated(node, reader)
    return [token(first.replace(b"<<< ", b"<<<") + newline + dedented(rest), node)]


def dedented(text: bytes) -> bytes:
    return textwrap.dedent(text.decode("latin-1")).encode("latin-1")


def quoted(node: Node, reader: Reader) -> Sequence[Item]:
    """For languages in which both quotes take the same escapes. Adjacent strings are one string."""
    strings = (
        [child for child in node.named_children if not child.is_extra]
        if "concatenated" in node.type
        else [node]
    )
    prefixes: set[int] = set()
    pieces: list[Token | Node] = []
    for string in strings:
        opening = _OPENING.match(reader.text, string.start_byte, string.end_byte)
        if not opening or string.type.startswith("raw_") or string.has_error:
            pieces.append(token(reader.spelling(string), string) if string is node else string)
            continue
        prefix = opening[1].lower() if string.type == "string" else opening[1]
        prefixes.update(
            prefix.replace(b"r", b"").replace(b"u", b"") if string.type == "string" else prefix
        )
        for piece in _pieces(string, reader, opening.end(), string.end_byte - len(opening[2])):
            if not isinstance(piece, Node):
                text = (
                    piece[0].replace(b"\\", b"\\\\")
                    if b"r" in prefix
                    else _ESCAPE.sub(_unescaped, piece[0])
                )
                text = text.replace(b"{{", b"{").replace(b"}}", b"}") if b"f" in prefix else text
                piece = (text.replace(b"\n", b"\\n"), piece[1], piece[2])
            pieces.append(piece)
    return group(
        "string",
        [(bytes(sorted(prefixes)) + b'"', node.start_byte, node.start_byte + 1), *joined(pieces)],
    )


def either_quote(escapes: bytes) -> Rule:
    """For languages in which only double quotes take variables, and the escapes that match this pattern."""
    single, double = (
        re.compile(rb"\\([\\'])"),
        re.compile(rb'\\([\\"$#])|\\(%s)' % escapes, re.DOTALL),
    )

    def rule(node: Node, reader: Reader) -> Sequence[Item]:
        start, end = node.byte_range
        quote = reader.text[start : start + 1]
        if quote not in b"'\"" or node.has_error:
            return interpolated(node, reader)
        holes = [
            child
            for child in node.named_children
            if child.type not in ("string_content", "escape_sequence")
        ]
        pieces = list(_around(holes, reader, start + 1, end - 1))
        for place, piece in enumerate(pieces):
            if not isinstance(piece, Node) and quote == b'"':
                pieces[place] = (
                    double.sub(lambda found: found[1] or BLANK + found[2], piece[0]),
                    *piece[1:],
                )
            elif not isinstance(piece, Node) and node.type != "raw_string":
                pieces[place] = (single.sub(rb"\1", piece[0]), *piece[1:])
        return group("string", [(b'"', start, start + 1), *joined(pieces)])

    return rule


def macro_body(node: Node, reader: Reader) -> Sequence[Item]:
    """A grammar leaves a macro's body as one run of text. Adjacent strings are one: formatters split long ones."""
    words: list[list[bytes]] = []
    for word in filter(None, _C_TOKEN.findall(reader.spelling(node))):
        if word[:1] == b'"' and words and words[-1][-1][-1:] == b'"':
            words[-1][-1:] = [words[-1][-1][:-1], word[1:]]
        else:
            words.append([word])
    return [token(b"".join(word), node) for word in words]


def joined(pieces: Iterable[Token | Node]) -> Iterator[Token | Node]:
    """Each run of text as one token."""
    run: list[Token] = []
    for piece in (*pieces, None):
        if isinstance(piece, tuple):
            run.append(piece)
            continue
        if text := b"".join(part[0] for part in run):
            yield (b'"' + text, run[0][1], run[-1][2])
        run = []
        if piece is not None:
            yield piece


def _pieces(node: Node, reader: Reader, start: int, end: int) -> Iterator[Token | Node]:
    return _around(
        [child for child in node.named_children if child.type in _HOLES], reader, start, end
    )


def _around(holes: Iterable[Node], reader: Reader, start: int, end: int) -> Iterator[Token | Node]:
    for hole in holes:
        # Bash's grammar gives the space before a variable to the variable.
        opening = (
            hole.end_byte - len(reader.spelling(hole).lstrip())
            if reader.text[hole.start_byte] in b" \t\n"
            else hole.start_byte
        )
        yield (reader.text[start:opening], start, opening)
        yield hole
        start = hole.end_byte
    yield (reader.text[start:end], start, end)


def _unescaped(escape: re.Match[bytes]) -> bytes:
    what = escape[1]
    if what in b"'\"":
        return what
    return b"" if what == b"\n" else b"\\" + what[:1] + what[1:].lower()
