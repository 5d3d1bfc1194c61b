"""One version of one file, read no more deeply than a question needs."""

from __future__ import annotations

import hashlib
import zlib
from bisect import bisect_right
from collections.abc import Iterable
from functools import cached_property
from itertools import accumulate
from typing import TYPE_CHECKING, NamedTuple

from git_cairn.code.anchors import sketch
from git_cairn.code.syntax.languages import language_of
from git_cairn.records.anchor import Lines

if TYPE_CHECKING:
    from git_cairn.code.syntax.tree import Tree

# Raise it with any change to what a fingerprint covers: older anchors are then judged from their own code.
VERSION = 1
TEXT = f"{VERSION}:text"
MAX_PARSED_BYTES = 2 << 20
MAX_TEXT_BYTES = 16 << 20


def digest(parts: Iterable[bytes]) -> str:
    return hashlib.sha256(b"\0".join(parts)).hexdigest()[:16]


class Units(NamedTuple):
    """A file as a sequence in which a range of lines can be found again: its tokens, or else its lines."""

    scheme: str
    items: list[bytes]
    lines: list[Lines | None]
    sums: list[int]
    """Running totals of the items' checksums, which find a window without hashing every one."""

    @classmethod
    def of(cls, scheme: str, items: list[bytes], lines: list[Lines | None]) -> Units:
        return cls(scheme, items, lines, [0, *accumulate(map(zlib.crc32, items))])


class Source:
    def __init__(self, path: str, content: bytes, blob: str = "") -> None:
        self.path = path
        self.blob = blob
        self.binary = len(content) > MAX_TEXT_BYTES or b"\0" in content[:8000]
        ending = b"\r\n" if b"\n" in content else b"\r"
        self.text = (
            content if self.binary else content.removeprefix(b"\xef\xbb\xbf").replace(ending, b"\n")
        )
        self.language = None if self.binary else language_of(path, self.text)
        self._unparsed = ""
        self._fingerprints: dict[str, str] = {}
        self._marks: dict[tuple[Lines | None, int], bytes] = {}

    @cached_property
    def tree(self) -> Tree | None:
        if self.language is None:
            return None
        if len(self.text) > MAX_PARSED_BYTES:
            self._unparsed = f"is larger than {MAX_PARSED_BYTES >> 20} MB"
            return None
        from git_cairn.code.syntax.parsing import Unparsable
        from git_cairn.code.syntax.tree import Tree

        try:
            return Tree(
                self.language, self.text if self.text.endswith(b"\n") else self.text + b"\n"
            )
        except Unparsable as reason:
            self._unparsed = str(reason)
            return None

    @property
    def sound(self) -> bool:
        return self.tree is not None and not self.tree.root.has_error

    @cached_property
    def conflicted(self) -> bool:
        return b"\n=======\n" in self.text and b"<<<<<<< " in self.text

    @property
    def note(self) -> str:
        """Why this file cannot be read as code, in whole or in part; empty if it can, or is not code."""
        if self.binary:
            reason = (
                f"is larger than {MAX_TEXT_BYTES >> 20} MB"
                if len(self.text) > MAX_TEXT_BYTES
                else "is binary"
            )
            return f"{self.path} {reason}, so it is compared byte for byte"
        if self.language is None or self.sound:
            return ""
        fault = (
            "has conflict markers" if self.conflicted else f"does not parse as {self.language.name}"
        )
        return f"{self.path} {self._unparsed or fault}, so it is compared as text"

    @property
    def scheme(self) -> str:
        return f"{VERSION}:{self.tree.language.name}:{self.tree.edition}" if self.tree else TEXT

    @cached_property
    def rows(self) -> list[bytes]:
        return self.text.removesuffix(b"\n").split(b"\n") if self.text else []

    @cached_property
    def _starts(self) -> list[int]:
        return [0, *accumulate(len(row) + 1 for row in self.rows)]

    def _lines_between(self, start: int, end: int) -> Lines:
        """The lines that a range of the tree's bytes touches."""
        start, end = self.tree.origin(start, end) if self.tree else (start, end)
        first, last = (
            min(bisect_right(self._starts, at), len(self.rows))
            for at in (start, max(start, end - 1))
        )
        return first, last

    def offset(self, line: int) -> int:
        """Where the first word of a line starts."""
        row = self.rows[line - 1]
        return self._starts[line - 1] + len(row) - len(row.lstrip())

    def excerpt(self, lines: Lines | None) -> bytes:
        return b"\n".join(self.rows[lines[0] - 1 : lines[1]]) if lines else self.text

    def text_hash(self, lines: Lines | None) -> str:
        return digest([self.excerpt(lines)])

    def marks(self, lines: Lines | None, level: int) -> bytes:
        if (lines, level) not in self._marks:
            self._marks[lines, level] = sketch.marks(sketch.words_of(self.excerpt(lines)), level)
        return self._marks[lines, level]

    def symbols(self, *, nested: bool = True) -> list[str]:
        return list(self.tree.symbols(nested=nested)) if self.tree else []

    def lines_of(self, symbol: str) -> Lines | None:
        found = self.tree.symbol(symbol) if self.tree else None
        return self._lines_between(found[0].start, found[-1].end) if found else None

    def symbol_at(self, line: int) -> str | None:
        """The innermost one."""
        around = [
            (one.end - one.start, name)
            for name, group in (self.tree.symbols() if self.tree else {}).items()
            for one in group
            if not one.outline
            and (span := self._lines_between(one.start, one.end))[0] <= line <= span[1]
        ]
        return min(around)[1] if around else None

    def is_outline(self, symbol: str) -> bool:
        """Whether it is only declared or extended here."""
        return self.tree is not None and all(one.outline for one in self.tree.symbol(symbol))

    def is_broken(self, symbol: str) -> bool:
        return self.tree is None or self.tree.is_broken(symbol)

    def symbol_fingerprint(self, symbol: str, called: str | None = None) -> str:
        """With `called`, the fingerprint that it had under that name, if it refers to itself."""
        if self.tree is None or (self.tree.language.indented and self.is_broken(symbol)):
            return self.text_fingerprint(self.lines_of(symbol))
        if called is not None:
            return f"{self.scheme}:{digest(self.tree.meaning(symbol, called))}"
        if symbol not in self._fingerprints:
            self._fingerprints[symbol] = f"{self.scheme}:{digest(self.tree.meaning(symbol))}"
        return self._fingerprints[symbol]

    def text_fingerprint(self, lines: Lines | None) -> str:
        rows = self.excerpt(lines).split(b"\n")
        return f"{TEXT}:{digest(filter(None, map(bytes.rstrip, rows)))}"

    @cached_property
    def fingerprint(self) -> str:
        if self.binary:
            return f"{VERSION}:bytes:{self.text_hash(None)}"
        return (
            f"{self.scheme}:{digest(self.code_units.items)}"
            if self.code_units
            else self.text_fingerprint(None)
        )

    @cached_property
    def text_units(self) -> Units:
        numbered = [
            (number, row.rstrip()) for number, row in enumerate(self.rows, 1) if row.strip()
        ]
        return Units.of(
            TEXT, [row for _, row in numbered], [(number, number) for number, _ in numbered]
        )

    @cached_property
    def code_units(self) -> Units | None:
        if self.tree is None or (self.tree.language.indented and not self.sound):
            return None
        tokens = self.tree.tokens()
        items = [token if isinstance(token, bytes) else token[0] for token in tokens]
        lines = [
            None if isinstance(token, bytes) else self._lines_between(token[1], token[2])
            for token in tokens
        ]
        return Units.of(self.scheme, items, lines)
