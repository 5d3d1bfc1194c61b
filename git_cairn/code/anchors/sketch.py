"""A sketch keeps a byte for each of some words. It tells how alike two pieces of code are, and not what they say."""

from __future__ import annotations

import base64
import re
import zlib
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

MAX_WORDS = 192
_MAX_LEVEL = 20
_WORD = re.compile(rb"[\w\x80-\xff]+")


class Sketch(NamedTuple):
    level: int
    """One word in 2**level is kept, chosen by its hash, so that an edit does not change which of the others are."""
    marks: bytes

    @classmethod
    def of(cls, words: Sequence[int]) -> Sketch:
        level = 0
        while len(words) > MAX_WORDS and level < _MAX_LEVEL:
            level += 1
            words = [word for word in words if is_kept(word, level)]
        return cls(level, marks(words[:MAX_WORDS]))

    @classmethod
    def read(cls, stored: str) -> Sketch:
        level, _, encoded = stored[: 2 * MAX_WORDS].partition(":")
        with suppress(ValueError):
            if 0 <= int(level) <= _MAX_LEVEL:
                return cls(int(level), base64.b64decode(encoded))
        return cls(0, b"")

    def __str__(self) -> str:
        return f"{self.level}:{base64.b64encode(self.marks).decode()}" if self.marks else ""

    def likeness(self, other: bytes) -> float:
        """From 0 to 100, to the marks of other code at the same level."""
        from rapidfuzz import fuzz

        return fuzz.ratio(self.marks, other) if self.marks else 0


def words_of(text: bytes) -> list[int]:
    return list(map(zlib.crc32, _WORD.findall(text)))


def is_kept(word: int, level: int) -> bool:
    return not (word >> 8) & ((1 << level) - 1)


def marks(words: Iterable[int], level: int = 0) -> bytes:
    mask = ((1 << level) - 1) << 8
    return bytes([word & 255 for word in words if not word & mask])
