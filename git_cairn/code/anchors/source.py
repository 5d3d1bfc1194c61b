"""One version of one file, read no more deeply than a question needs."""

from __future__ import annotations

import codecs
import hashlib
import zlib
from bisect import bisect_right
from collections.abc import Iterable
from functools import cached_property
from itertools import accumulate
from typing import TYPE_CHECKING, NamedTuple

from git_cairn.code.anchors import sketch
from git_cairn.code.syntax.documents.formats import find_format
from git_cairn.code.syntax.languages import language_of
from git_cairn.records.anchor import Lines

if TYPE_CHECKING:
    from git_cairn.code.syntax.documents.document import Document
    from git_cairn.code.syntax.tree import Tree

# Raise this with any change to what a fingerprint covers. Older anchors are then judged from their
# own code.
VERSION = 1
TEXT_SCHEME = f"{VERSION}:text"
MAX_PARSED_BYTES = 2 << 20
MAX_TEXT_BYTES = 16 << 20


def hash_parts(parts: Iterable[bytes]) -> str:
    return hashlib.sha256(b"\0".join(parts)).hexdigest()[:16]


class Units(NamedTuple):
    """A file as a sequence in which a range can be found again: its tokens, or else its lines."""

    scheme: str
    items: list[bytes]
    lines: list[Lines | None]
    """Where each item is. A mark of shape is nowhere."""
    sums: list[int]
    """Running totals of the items' checksums, which find a window without hashing every one."""

    @classmethod
    def from_items(cls, scheme: str, items: list[bytes], lines: list[Lines | None]) -> Units:
        return cls(scheme, items, lines, [0, *accumulate(map(zlib.crc32, items))])


class Source:
    def __init__(self, path: str, content: bytes, blob: str = "") -> None:
        self.path = path
        self.blob = blob
        self.is_binary = len(content) > MAX_TEXT_BYTES or b"\0" in content[:8000]
        self.text = content
        self.language = None
        self.format = None
        if not self.is_binary:
            line_ending = b"\r\n" if b"\n" in content else b"\r"
            self.text = content.removeprefix(b"\xef\xbb\xbf").replace(line_ending, b"\n")
            self.language = language_of(path, self.text)
            self.format = find_format(path)
        self._why_unparsed = ""
        self._fingerprints: dict[str, str] = {}
        self._marks: dict[tuple[Lines | None, int], bytes] = {}

    # The file as text.

    @cached_property
    def rows(self) -> list[bytes]:
        return self.text.removesuffix(b"\n").split(b"\n") if self.text else []

    @cached_property
    def has_conflict_markers(self) -> bool:
        return b"\n=======\n" in self.text and b"<<<<<<< " in self.text

    @property
    def is_utf8(self) -> bool:
        try:
            self.text.decode()
        except UnicodeDecodeError:
            return False
        return True

    def read_lines(self, lines: Lines | None) -> bytes:
        """Return these lines or, for None, the whole file."""
        if lines is None:
            return self.text
        return b"\n".join(self.rows[lines[0] - 1 : lines[1]])

    def hash_lines(self, lines: Lines | None) -> str:
        return hash_parts([self.read_lines(lines)])

    def sketch_lines(self, lines: Lines | None, level: int) -> bytes:
        """Return the marks that a sketch of these lines has at this level."""
        if (lines, level) not in self._marks:
            word_hashes = sketch.hash_words(self.read_lines(lines))
            self._marks[lines, level] = sketch.make_marks(word_hashes, level)
        return self._marks[lines, level]

    def find_offsets(self, lines: Lines | None) -> tuple[int, int]:
        """Return where these lines start and end in the text."""
        if lines is None:
            return 0, len(self.text)
        last = len(self.rows)
        return self._row_starts[min(lines[0] - 1, last)], self._row_starts[min(lines[1], last)]

    def find_first_word(self, line: int) -> int:
        """Return the offset at which the first word of a line starts."""
        row = self.rows[line - 1]
        return self._row_starts[line - 1] + len(row) - len(row.lstrip())

    # The file as data or prose.

    @cached_property
    def document(self) -> Document | None:
        """Its keys or headings. None if it is in no such format, is broken, or is past a limit."""
        if self.format is None or len(self.text) > MAX_PARSED_BYTES:
            return None
        # The readers would count a stray carriage return as a line, and anchors do not.
        if b"\r" in self.text:
            return None
        from git_cairn.code.syntax.documents.document import Unreadable

        try:
            return self.format.read(self.text)
        except Unreadable:
            return None

    def list_names(self) -> list[str]:
        """Return all that an anchor can name in it: its symbols, keys or headings."""
        return list(self.document.parts) if self.document else self.list_symbols()

    def get_meaning(self, key: str | None) -> str:
        """Return the digest of a key, a section or the whole document, or "" if it has none."""
        if self.document is None:
            return ""
        if key is None:
            return self.document.digest
        part = self.document.parts.get(key)
        return part.digest if part else ""

    # The file as code.

    @cached_property
    def tree(self) -> Tree | None:
        """Its syntax tree. None if it is in no known language, or past a limit."""
        if self.language is None:
            return None
        if len(self.text) > MAX_PARSED_BYTES:
            self._why_unparsed = f"is larger than {MAX_PARSED_BYTES >> 20} MB"
            return None
        from git_cairn.code.syntax.parsing import Unparsable
        from git_cairn.code.syntax.tree import Tree

        try:
            return Tree(self.language, self.text.removesuffix(b"\n") + b"\n")
        except Unparsable as reason:
            self._why_unparsed = str(reason)
            return None

    @property
    def parses_cleanly(self) -> bool:
        return self.tree is not None and not self.tree.root.has_error

    @property
    def note(self) -> str:
        """Why this file cannot be read as code, in whole or in part.

        It is empty if the file can be, or is not code.
        """
        if self.is_binary:
            reason = "is binary"
            if len(self.text) > MAX_TEXT_BYTES:
                reason = f"is larger than {MAX_TEXT_BYTES >> 20} MB"
            elif self.text.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
                reason = "is UTF-16 and not UTF-8"
            return f"{self.path} {reason}, so it is compared byte for byte"
        if self.language is None or self.parses_cleanly:
            return ""
        if self._why_unparsed:
            reason = self._why_unparsed
        elif self.has_conflict_markers:
            reason = "has conflict markers"
        else:
            reason = f"does not parse as {self.language.name}"
        return f"{self.path} {reason}, so it is compared as text"

    def list_symbols(self, *, nested: bool = True) -> list[str]:
        return list(self.tree.list_symbols(nested=nested)) if self.tree else []

    @cached_property
    def definitions_by_name(self) -> dict[str, list[str]]:
        """The symbols that hold no others, such as functions and constants, by their last part."""
        symbols = self.list_symbols(nested=False)
        owners = {symbol.rpartition(".")[0] for symbol in symbols}
        by_name: dict[str, list[str]] = {}
        for symbol in symbols:
            if symbol not in owners and not self.is_outline(symbol):
                by_name.setdefault(symbol.rpartition(".")[2], []).append(symbol)
        return by_name

    def find_lines(self, symbol: str) -> Lines | None:
        if self.document:
            part = self.document.parts.get(symbol)
            return part.lines if part else None
        definitions = self.tree.find_definitions(symbol) if self.tree else []
        if not definitions:
            return None
        return self.map_to_lines(definitions[0].start, definitions[-1].end)

    def find_symbol_at(self, line: int) -> str | None:
        """Return the innermost symbol that holds this line."""
        if self.tree is None:
            return None
        candidates = []
        for name, definitions in self.tree.list_symbols().items():
            for definition in definitions:
                first, last = self.map_to_lines(definition.start, definition.end)
                if first <= line <= last and not definition.outline:
                    candidates.append((definition.end - definition.start, name))
        return min(candidates)[1] if candidates else None

    def is_outline(self, symbol: str) -> bool:
        """Whether the symbol is only declared or extended here."""
        if self.tree is None:
            return False
        return all(definition.outline for definition in self.tree.find_definitions(symbol))

    def is_value(self, symbol: str) -> bool:
        """Whether the symbol is a constant, a variable or a field."""
        definitions = self.tree.find_definitions(symbol) if self.tree else []
        return any(definition.is_value for definition in definitions)

    def is_broken(self, symbol: str) -> bool:
        if self.format:
            return self.document is None
        return self.tree is None or self.tree.is_broken(symbol)

    # Fingerprints.

    @property
    def scheme(self) -> str:
        """The start of its fingerprints, which says how they were taken."""
        if self.tree is None:
            return TEXT_SCHEME
        return f"{VERSION}:{self.tree.language.name}:{self.tree.edition}"

    @cached_property
    def fingerprint(self) -> str:
        if self.is_binary:
            return f"{VERSION}:bytes:{self.hash_lines(None)}"
        if self.code_units is None:
            return self.fingerprint_text(None)
        return f"{self.scheme}:{hash_parts(self.code_units.items)}"

    def fingerprint_symbol(self, symbol: str, former_name: str | None = None) -> str:
        """Return the fingerprint of a symbol, or the one that it had under a former name.

        The two differ only if it refers to itself.
        """
        if self.document:
            return f"{VERSION}:meaning:{self.get_meaning(symbol)}"
        if self.tree is None or (self.tree.language.indented and self.is_broken(symbol)):
            return self.fingerprint_text(self.find_lines(symbol))
        if former_name is not None:
            return f"{self.scheme}:{hash_parts(self.tree.spell_symbol(symbol, former_name))}"
        if symbol not in self._fingerprints:
            digest = hash_parts(self.tree.spell_symbol(symbol))
            self._fingerprints[symbol] = f"{self.scheme}:{digest}"
        return self._fingerprints[symbol]

    def fingerprint_text(self, lines: Lines | None) -> str:
        """Return a fingerprint that ignores only trailing spaces and blank lines."""
        rows = (row.rstrip() for row in self.read_lines(lines).split(b"\n"))
        return f"{TEXT_SCHEME}:{hash_parts(filter(None, rows))}"

    @cached_property
    def text_units(self) -> Units:
        items = []
        lines: list[Lines | None] = []
        for number, row in enumerate(self.rows, 1):
            if row.strip():
                items.append(row.rstrip())
                lines.append((number, number))
        return Units.from_items(TEXT_SCHEME, items, lines)

    @cached_property
    def code_units(self) -> Units | None:
        if self.tree is None or (self.tree.language.indented and not self.parses_cleanly):
            return None
        items = []
        lines: list[Lines | None] = []
        for token in self.tree.list_tokens():
            if isinstance(token, bytes):
                items.append(token)
                lines.append(None)
            else:
                text, start, end = token
                items.append(text)
                lines.append(self.map_to_lines(start, end))
        return Units.from_items(self.scheme, items, lines)

    @cached_property
    def _row_starts(self) -> list[int]:
        return [0, *accumulate(len(row) + 1 for row in self.rows)]

    def map_to_lines(self, start: int, end: int) -> Lines:
        """Return the lines that a range of the tree's bytes touches."""
        if self.tree:
            start, end = self.tree.map_to_file(start, end)
        first = bisect_right(self._row_starts, start)
        last = bisect_right(self._row_starts, max(start, end - 1))
        return min(first, len(self.rows)), min(last, len(self.rows))
