"""Which of many texts may hold a secret. Nearly none does, and looking at each alone would be most of an import."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import accumulate
from threading import Thread

from git_cairn.ledger import scanner
from git_cairn.records.secrets import SHAPES, Rules

# Each shape begins within this many characters before one of its words.
_LEAD = 48
_BETWEEN = "\n\n"


@cache
def starting() -> Thread:
    """The first time on a machine, Kingfisher compiles its rules for seconds. It can do so while a file is read."""
    thread = Thread(target=scanner.engine)
    thread.start()
    return thread


def suspects(rules: Rules, texts: Sequence[str]) -> set[int]:
    """Their places. It has all in which `scanner.find` would find something, and a few more."""
    starting().join()
    found = {*_by_kingfisher(texts), *_by_shape(texts)}
    return found | {at for at, text in enumerate(texts) if rules.find(text)} if rules.patterns else found


def _by_kingfisher(texts: Sequence[str]) -> Iterator[int]:
    # With a NUL in it, the whole might be taken for UTF-16.
    encoded = [b"" if "\0" in text else text.encode(errors="replace") for text in texts]
    yield from (at for at, data in enumerate(encoded) if texts[at] and not data)
    ends = list(accumulate(len(data) + len(_BETWEEN) for data in encoded))
    for finding in scanner.engine().scan(_BETWEEN.encode().join(encoded)):
        first, last = (bisect_right(ends, finding.location[key]) for key in ("start_offset", "end_offset"))
        yield from range(first, min(last + 1, len(texts)))


def _by_shape(texts: Sequence[str]) -> Iterator[int]:
    # Unlike `str.lower`, this keeps every character at its place.
    lowered = _BETWEEN.join(texts).encode("ascii", "replace").lower()
    starts = [0, *accumulate(len(text) + len(_BETWEEN) for text in texts)]
    for _, words, pattern in SHAPES:
        for word in map(str.encode, words):
            position = lowered.find(word)
            while position >= 0:
                at = bisect_right(starts, position) - 1
                if _nearby(pattern).match(texts[at], max(0, position - starts[at] - _LEAD)):
                    yield at
                    position = starts[at + 1] - 1
                position = lowered.find(word, position + 1)


@cache
def _nearby(pattern: str) -> re.Pattern[str]:
    bare = re.sub(r"^(?:\(\?[a-z]+\))+", "", pattern)
    return re.compile(rf"(?s:.{{0,{_LEAD}}}?)(?:{bare})", re.compile(pattern).flags)
