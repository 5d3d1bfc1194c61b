"""C and C++ laid out afresh for the parser.

Much real C does not parse without its preprocessor, and how tree-sitter recovers depends on the
length of lines. So the parser is given the tokens alone, in one layout, and a formatter cannot
change what it sees. Macros that only decorate a declaration become the only comments, which the
grammar accepts anywhere.
"""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

_TOKEN = re.compile(
    rb"""(?P<skip>[ \t\r\f]+|\\\n|//(?:\\\n|.)*|/\*[\s\S]*?(?:\*/|\Z))|\n
    |\#[ \t]*(?:include[ \t]*<[^>\n]*>|define(?:[ \t]|\\\n)+\w+\(|[a-z]+\b)
    |(?:u8|[uUL])?R"(?P<fence>[^ ()\\\n]{0,16})\([\s\S]*?(?:\)(?P=fence)"|\Z)
    |(?:u8|[uUL])?(?:"(?:\\[\s\S]|[^"\\\n])*(?:"(?:_\w+|sv?\b)?)?|'(?:\\.|[^'\\\n])*'?)
    |\.?\d(?:[eEpP][-+]|'\w|[\w.])*|[\w$\x80-\xff]+
    |<<=|>>=|<=>|\.\.\.|->\*?|\.\*
    |\[\[|\]\]|::|\#\#|&&|\|\||\+\+|--|<<|>>|[-+*/%&|^!<>=]=|[\s\S]""",
    re.VERBOSE,
)
_MACRO = re.compile(rb"_*[A-Z][A-Z0-9_]{2,}")
_WORD = re.compile(rb"[A-Za-z_]\w*")
_DECLARES = frozenset(
    b"auto void char short int long float double bool signed unsigned static inline extern virtual "
    b"explicit friend constexpr template namespace class struct union enum typedef using".split()
)
_NOT_TYPES = frozenset(
    b"const volatile static inline extern virtual explicit friend constexpr typedef typename "
    b"register mutable class struct union enum namespace return else do case new delete throw "
    b"goto sizeof public private protected".split()
)
_ENDS = (b";", b"{", b"}", b"\n", b"")


class _Token(NamedTuple):
    word: bytes
    span: tuple[int, int]
    in_directive: bool


class Layout(NamedTuple):
    text: bytes
    starts: list[int]
    """Where each token starts in `text`."""
    origins: list[tuple[int, int]]
    """Where each was in the file."""

    def map_to_file(self, start: int, end: int) -> tuple[int, int]:
        """Return where a range of this text was in the file."""
        if not self.origins:
            return 0, 0
        first = self._find_origin(start)
        last = self._find_origin(max(start, end - 1))
        return first[0], last[1]

    def _find_origin(self, offset: int) -> tuple[int, int]:
        return self.origins[max(0, bisect_right(self.starts, offset) - 1)]


def lay_out(text: bytes) -> Layout:
    tokens = list(_split_tokens(text))
    # Two empty words at each end let every token look at its neighbours.
    words = [b"", b"", *(token.word for token in tokens), b"", b""]
    pieces = []
    starts = []
    origins = []
    offset = 0
    comment_end = 0
    for position, (word, span, in_directive) in enumerate(tokens, 2):
        if position >= comment_end and not in_directive and _MACRO.fullmatch(word):
            length = _measure_decoration(words, position)
            if length:
                word = b"/*" + word
                comment_end = position + length
        if position == comment_end - 1:
            word += b" */"
        may_end_line = not in_directive and position >= comment_end
        piece = word + _choose_separator(word, words[position + 1], may_end_line)
        pieces.append(piece)
        if word != b"\n":
            starts.append(offset)
            origins.append(span)
        offset += len(piece)
    return Layout(b"".join(pieces) + b"\n", starts, origins)


def _choose_separator(word: bytes, following: bytes, may_end_line: bool) -> bytes:
    # After `#define A`, the grammar would take a space for the start of a body, and the next line
    # for the rest of it.
    if b"\n" in (word, following):
        return b""
    if may_end_line and (word in _ENDS or following.startswith(b"#")):
        return b"\n"
    return b" "


def _split_tokens(text: bytes) -> Iterator[_Token]:
    """Yield the tokens, without comments. The line break that ends a directive is one."""
    in_directive = False
    at_line_start = True
    for match in _TOKEN.finditer(text):
        if match["skip"]:
            continue
        word = match[0]
        if word != b"\n":
            if at_line_start and word.startswith(b"#"):
                in_directive = True
                directive = word[1:].replace(b"\\\n", b" ").replace(b"<", b" <")
                word = b"#" + b" ".join(directive.split())
            yield _Token(word, match.span(), in_directive)
        elif in_directive:
            yield _Token(word, match.span(), True)
            in_directive = False
        at_line_start = word == b"\n"


def _measure_decoration(words: list[bytes], position: int) -> int:
    """Return how many tokens, from this macro on, stand where the grammar would allow no name."""
    if words[position + 1] == b"(":
        return _measure_trailing_call(words, position)
    return int(_is_decoration(words, position))


def _measure_trailing_call(words: list[bytes], position: int) -> int:
    """Return the length of a call such as ends `int count GUARDED_BY(mutex);`, or else 0."""
    type_name, variable = words[position - 2 : position]
    if not _is_type_or_name(variable):
        return 0
    if not (_is_type_or_name(type_name) or type_name in (b">", b"*")):
        return 0
    following = words[position + 2 : position + 8]
    if b")" not in following:
        return 0
    arguments = following[: following.index(b")")]
    if b"(" in arguments or b"\n" in arguments:
        return 0
    length = len(arguments) + 3
    return length if words[position + length] == b";" else 0


def _is_decoration(words: list[bytes], position: int) -> bool:
    before, _, after, later = words[position - 1 : position + 3]
    if after in _DECLARES:
        return True
    if before in _ENDS and (after in (b"~", b"}", b"") or after.startswith(b"#")):
        return True
    if not _WORD.fullmatch(after) or after in (b"const", b"volatile", b"final", b"override"):
        return after == b"*" and _is_type_or_name(before)
    if before in (b"class", b"struct"):
        return later in (b"{", b":", b"final")
    if _is_type_or_name(before) or before in (b"*", b"&"):
        return True
    return _WORD.fullmatch(later) is not None or later in (b"*", b"&", b"<")


def _is_type_or_name(word: bytes) -> bool:
    return _WORD.fullmatch(word) is not None and word not in _NOT_TYPES
