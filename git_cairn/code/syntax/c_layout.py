"""C and C++ laid out afresh for the parser.

Much real C does not parse without its preprocessor, and how tree-sitter recovers depends on the length of lines. So the
parser is given the tokens alone, in one layout, and a formatter cannot change what it sees. Macros that only decorate a
declaration become the only comments, which the grammar accepts anywhere.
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
    |<<=|>>=|<=>|\.\.\.|->\*?|\.\*|\[\[|\]\]|::|\#\#|&&|\|\||\+\+|--|<<|>>|[-+*/%&|^!<>=]=|[\s\S]""",
    re.VERBOSE,
)
_MACRO = re.compile(rb"_*[A-Z][A-Z0-9_]{2,}")
_WORD = re.compile(rb"[A-Za-z_]\w*")
_DECLARES = frozenset(
    b"auto void char short int long float double bool signed unsigned static inline extern virtual explicit friend "
    b"constexpr template namespace class struct union enum typedef using".split()
)
_NOT_TYPES = frozenset(
    b"const volatile static inline extern virtual explicit friend constexpr typedef typename register mutable class "
    b"struct union enum namespace return else do case new delete throw goto sizeof public private protected".split()
)
_ENDS = (b";", b"{", b"}", b"\n", b"")


class Layout(NamedTuple):
    text: bytes
    starts: list[int]
    origins: list[tuple[int, int]]

    def origin(self, start: int, end: int) -> tuple[int, int]:
        """Where a range of this text was in the file."""
        first, last = (
            max(0, bisect_right(self.starts, at) - 1) for at in (start, max(start, end - 1))
        )
        return (self.origins[first][0], self.origins[last][1]) if self.origins else (0, 0)


def lay_out(text: bytes) -> Layout:
    tokens = list(_tokens(text))
    words = [b"", b"", *(word for word, _, _ in tokens), b"", b""]
    pieces, starts, origins = [], [], []
    position = until = 0
    for place, (word, span, in_directive) in enumerate(tokens, 2):
        if (
            place >= until
            and not in_directive
            and _MACRO.fullmatch(word)
            and (length := _decoration(words, place))
        ):
            word, until = b"/*" + word, place + length
        word += b" */" if place == until - 1 else b""
        ends_line = (
            not in_directive and place >= until and (word in _ENDS or words[place + 1][:1] == b"#")
        )
        # After `#define A`, the grammar would take a space for the start of a body, and the next line for the rest.
        pieces.append(
            word + (b"" if b"\n" in (word, words[place + 1]) else b"\n" if ends_line else b" ")
        )
        if word != b"\n":
            starts.append(position)
            origins.append(span)
        position += len(pieces[-1])
    return Layout(b"".join(pieces) + b"\n", starts, origins)


def _tokens(text: bytes) -> Iterator[tuple[bytes, tuple[int, int], bool]]:
    """Each with its range and whether it is in a directive. The end of a directive is a token."""
    in_directive, line_start = False, True
    for found in _TOKEN.finditer(text):
        word = found[0]
        if found["skip"]:
            continue
        if word != b"\n":
            if line_start and word[:1] == b"#":
                in_directive = True
                word = b"#" + b" ".join(
                    word[1:].replace(b"\\\n", b" ").replace(b"<", b" <").split()
                )
            yield word, found.span(), in_directive
        elif in_directive:
            yield word, found.span(), True
            in_directive = False
        line_start = word == b"\n"


def _decoration(words: list[bytes], place: int) -> int:
    """How many tokens, from this macro on, stand where the grammar would allow no name."""
    earlier, before, _, after, later = words[place - 2 : place + 3]
    follows_type = (_WORD.fullmatch(before) and before not in _NOT_TYPES) or before in (b"*", b"&")
    if after == b"(":
        # As in `int count GUARDED_BY(mutex);`.
        declared = _WORD.fullmatch(before) and follows_type and earlier not in _NOT_TYPES
        closing = words[place + 2 : place + 8]
        is_simple = b")" in closing and not {b"(", b"\n"}.intersection(
            closing[: closing.index(b")")]
        )
        attached = declared and (_WORD.fullmatch(earlier) or earlier in (b">", b"*")) and is_simple
        return (
            closing.index(b")") + 3
            if attached and words[place + 3 + closing.index(b")")] == b";"
            else 0
        )
    if (
        after in _DECLARES
        or (after == b"~" and before in _ENDS)
        or (before in _ENDS and (after in (b"}", b"") or after[:1] == b"#"))
    ):
        return 1
    if not _WORD.fullmatch(after) or after in (b"const", b"volatile", b"final", b"override"):
        return int(after == b"*" and bool(_WORD.fullmatch(before)) and bool(follows_type))
    if before in (b"class", b"struct"):
        return int(later in (b"{", b":", b"final"))
    return int(bool(follows_type or _WORD.fullmatch(later) or later in (b"*", b"&", b"<")))
