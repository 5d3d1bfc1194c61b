"""A sketch keeps one byte for each of some words of a piece of code.

It tells how alike two pieces of code are, and not what they say.
"""

from __future__ import annotations

import base64
import re
import zlib
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

MAX_WORDS = 192
_MAX_LEVEL = 20
# Fewer words than this turn up together by chance.
_DISTINCTIVE_WORDS = 8
_WORD = re.compile(rb"[\w\x80-\xff]+")


class Sketch(NamedTuple):
    level: int
    """One word in 2**level is kept. Its hash decides, so an edit leaves the others as they were."""
    marks: bytes

    @classmethod
    def from_words(cls, word_hashes: Sequence[int]) -> Sketch:
        level = 0
        while len(word_hashes) > MAX_WORDS and level < _MAX_LEVEL:
            level += 1
            word_hashes = _sample_words(word_hashes, level)
        return cls(level, make_marks(word_hashes[:MAX_WORDS]))

    @classmethod
    def parse(cls, stored: str) -> Sketch:
        """Return the sketch that an anchor stores, or an empty one if that is malformed."""
        level, _, encoded = stored[: 2 * MAX_WORDS].partition(":")
        with suppress(ValueError):
            if 0 <= int(level) <= _MAX_LEVEL:
                return cls(int(level), base64.b64decode(encoded))
        return cls(0, b"")

    def __str__(self) -> str:
        if not self.marks:
            return ""
        return f"{self.level}:{base64.b64encode(self.marks).decode()}"

    @property
    def is_distinctive(self) -> bool:
        """Whether it has enough words to be recognised without its name or its neighbours."""
        return len(self.marks) >= _DISTINCTIVE_WORDS

    def measure_likeness(self, other_marks: bytes) -> float:
        """Return from 0 to 100 how like the marks of other code it is, at the same level."""
        from rapidfuzz import fuzz

        return fuzz.ratio(self.marks, other_marks) if self.marks else 0


def hash_words(text: bytes) -> list[int]:
    return list(map(zlib.crc32, _WORD.findall(text)))


def make_marks(word_hashes: Iterable[int], level: int = 0) -> bytes:
    """Return the low byte of each word that is kept at this level."""
    return bytes([word_hash & 255 for word_hash in _sample_words(word_hashes, level)])


def _sample_words(word_hashes: Iterable[int], level: int) -> list[int]:
    mask = ((1 << level) - 1) << 8
    return [word_hash for word_hash in word_hashes if not word_hash & mask]
