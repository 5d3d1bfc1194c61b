"""Reads strings and numbers by their value: quote style is no change, and any space inside is."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence

from tree_sitter import Node

from git_cairn.code.syntax.tokens import BLANK, Item, Reader, Rule, Token, make_group, make_token

Piece = Token | Node
"""A run of a string's text, or the code in one of its holes."""

_HOLES = {
    "interpolation",
    "template_substitution",
    "interpolated_expression",
    "command_substitution",
}
_TEXT_KINDS = ("string_content", "escape_sequence")
_ESCAPE = re.compile(rb"\\(x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|.)", re.DOTALL)
_SINGLE_QUOTED_ESCAPE = re.compile(rb"\\([\\'])")
_OPENING = re.compile(rb"""([A-Za-z0-9]*)('''|\"\"\"|['"])""")
_DECIMAL = re.compile(rb"(\d*)(?:(\.)(\d*?)0*)?(?:e\+?(-?)0*(\d+))?([a-z]*)")
_C_COMMENT = rb"//.*|/\*[\s\S]*?(?:\*/|\Z)"
_C_LITERAL = rb""""(?:\\.|[^"\\])*"?|'(?:\\.|[^'\\])*'?"""
_C_OPERATOR = rb"[-+&|<>#=]{2}|[-+*/%&|^!<>]=|->|\S"
_C_TOKEN = re.compile(rb"%s|(%s|\w+|%s)" % (_C_COMMENT, _C_LITERAL, _C_OPERATOR))


def read_verbatim(node: Node, reader: Reader) -> Sequence[Item]:
    return [make_token(reader.read_text(node), node)]


def read_lower_case(node: Node, reader: Reader) -> Sequence[Item]:
    return [make_token(reader.read_text(node).lower(), node)]


def read_number(node: Node, reader: Reader) -> Sequence[Item]:
    """Read `1.` as `1.0` and `0XFF` as `0xff`, but not `1.0` as `1`."""
    spelling = reader.read_text(node).lower().replace(b"_", b"")
    decimal = _DECIMAL.fullmatch(spelling)
    if decimal:
        whole, point, fraction, sign, exponent, suffix = decimal.groups(b"")
        if point or exponent:
            spelling = b"%s.%se%s%s%s" % (whole or b"0", fraction, sign, exponent or b"0", suffix)
    return [make_token(spelling, node)]


def read_interpolated(node: Node, reader: Reader) -> Sequence[Item]:
    """Read a string's text as it is written, and the code in its holes as code."""
    pieces = _split_at_holes(_list_holes(node), reader, node.start_byte, node.end_byte)
    return make_group("string", list(pieces))


def read_indented(node: Node, reader: Reader) -> Sequence[Item]:
    """Read a block of text whose common indentation the language strips."""
    first_line, newline, rest = reader.read_text(node).partition(b"\n")
    if not newline:
        return read_interpolated(node, reader)
    opening = first_line.replace(b"<<< ", b"<<<")
    return [make_token(opening + newline + strip_indentation(rest), node)]


def strip_indentation(text: bytes) -> bytes:
    return textwrap.dedent(text.decode("latin-1")).encode("latin-1")


def read_quoted(node: Node, reader: Reader) -> Sequence[Item]:
    """Read a string of a language in which both quotes take the same escapes.

    Adjacent strings are read as one.
    """
    strings = [node]
    if "concatenated" in node.type:
        strings = [child for child in node.named_children if not child.is_extra]
    prefix_letters: set[int] = set()
    pieces: list[Piece] = []
    for string in strings:
        opening = _OPENING.match(reader.text, string.start_byte, string.end_byte)
        if not opening or string.type.startswith("raw_") or string.has_error:
            if string is node:
                pieces.append(make_token(reader.read_text(string), string))
            else:
                pieces.append(string)
            continue
        prefix, quote = opening.groups()
        if string.type == "string":
            prefix = prefix.lower()
            prefix_letters.update(prefix.replace(b"r", b"").replace(b"u", b""))
        else:
            prefix_letters.update(prefix)
        end = string.end_byte - len(quote)
        for piece in _split_at_holes(_list_holes(string), reader, opening.end(), end):
            if isinstance(piece, Node):
                pieces.append(piece)
            else:
                pieces.append((_normalize_escapes(piece[0], prefix), piece[1], piece[2]))
    opening_token = (bytes(sorted(prefix_letters)) + b'"', node.start_byte, node.start_byte + 1)
    return make_group("string", [opening_token, *join_text(pieces)])


def make_quote_rule(escapes: bytes) -> Rule:
    """Return the rule for a language in which only double quotes take variables.

    `escapes` is a pattern for what a backslash may escape in double quotes alone.
    """
    double_quoted_escape = re.compile(rb'\\([\\"$#])|\\(%s)' % escapes, re.DOTALL)

    def read_string(node: Node, reader: Reader) -> Sequence[Item]:
        start, end = node.byte_range
        quote = reader.text[start : start + 1]
        if quote not in b"'\"" or node.has_error:
            return read_interpolated(node, reader)
        holes = [child for child in node.named_children if child.type not in _TEXT_KINDS]
        pieces: list[Piece] = []
        for piece in _split_at_holes(holes, reader, start + 1, end - 1):
            if isinstance(piece, Node):
                pieces.append(piece)
                continue
            text = piece[0]
            if quote == b'"':
                text = double_quoted_escape.sub(lambda match: match[1] or BLANK + match[2], text)
            elif node.type != "raw_string":
                text = _SINGLE_QUOTED_ESCAPE.sub(rb"\1", text)
            pieces.append((text, piece[1], piece[2]))
        return make_group("string", [(b'"', start, start + 1), *join_text(pieces)])

    return read_string


def read_macro_body(node: Node, reader: Reader) -> Sequence[Item]:
    """Split the body of a macro, which a grammar leaves as one run of text, into tokens.

    Adjacent strings are one token, since formatters split long ones.
    """
    words: list[list[bytes]] = []
    for word in filter(None, _C_TOKEN.findall(reader.read_text(node))):
        if word.startswith(b'"') and words and words[-1][-1].endswith(b'"'):
            earlier_string = words[-1].pop()
            words[-1] += [earlier_string[:-1], word[1:]]
        else:
            words.append([word])
    return [make_token(b"".join(word), node) for word in words]


def join_text(pieces: Iterable[Piece]) -> Iterator[Piece]:
    """Yield the pieces with each run of text as one token."""
    run: list[Token] = []
    for piece in (*pieces, None):
        if isinstance(piece, tuple):
            run.append(piece)
            continue
        text = b"".join(token[0] for token in run)
        if text:
            yield (b'"' + text, run[0][1], run[-1][2])
        run = []
        if piece is not None:
            yield piece


def _list_holes(string: Node) -> list[Node]:
    return [child for child in string.named_children if child.type in _HOLES]


def _split_at_holes(holes: Iterable[Node], reader: Reader, start: int, end: int) -> Iterator[Piece]:
    """Yield the holes, and the text around them from `start` to `end`."""
    for hole in holes:
        hole_start = hole.start_byte
        # Bash's grammar gives the space before a variable to the variable.
        if reader.text[hole_start] in b" \t\n":
            hole_start = hole.end_byte - len(reader.read_text(hole).lstrip())
        yield (reader.text[start:hole_start], start, hole_start)
        yield hole
        start = hole.end_byte
    yield (reader.text[start:end], start, end)


def _normalize_escapes(text: bytes, prefix: bytes) -> bytes:
    if b"r" in prefix:
        text = text.replace(b"\\", b"\\\\")
    else:
        text = _ESCAPE.sub(_respell_escape, text)
    if b"f" in prefix:
        text = text.replace(b"{{", b"{").replace(b"}}", b"}")
    return text.replace(b"\n", b"\\n")


def _respell_escape(escape: re.Match[bytes]) -> bytes:
    escaped = escape[1]
    if escaped in b"'\"":
        return escaped
    if escaped == b"\n":
        return b""
    return b"\\" + escaped[:1] + escaped[1:].lower()
