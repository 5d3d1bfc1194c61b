"""Making what was read fit to store: no secret, no terminal escape in a tool's output, and nothing over its limit."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import accumulate
from threading import Thread

from git_cairn.records.secrets import SHAPES, Rules
from git_cairn.records.session import Frame
from git_cairn.store.ledger import scanner
from git_cairn.text import strip_controls
from git_cairn.transcripts import limits
from git_cairn.transcripts.recorder import clip_for_storage, replace_surrogates

# Each shape begins within this many characters before one of its words.
_LEAD = 48
_BETWEEN = "\n\n"

MAX_FILES = 200
_PATH_LIMIT = 500
_NAME_LIMIT = 100
# Dropping these would glue a secret to the word before it. In UTF-16, where every other byte is a NUL, that is wanted.
_BREAK = r"\r(?!\n)|(?<=[^\0]{2})\0(?=[^\0]{2})"


@cache
def starting() -> Thread:
    """The first time on a machine, Kingfisher compiles its rules for seconds. It can do so while a file is read."""
    thread = Thread(target=scanner.load_scanner)
    thread.start()
    return thread


def suspects(rules: Rules, texts: Sequence[str]) -> set[int]:
    """Their places. It has all in which `scanner.find` would find something, and a few more."""
    starting().join()
    found = {*_by_kingfisher(texts), *_by_shape(texts)}
    return (
        found | {at for at, text in enumerate(texts) if rules.find(text)}
        if rules.patterns
        else found
    )


def _by_kingfisher(texts: Sequence[str]) -> Iterator[int]:
    # With a NUL in it, the whole might be taken for UTF-16.
    encoded = [b"" if "\0" in text else text.encode(errors="replace") for text in texts]
    yield from (at for at, data in enumerate(encoded) if texts[at] and not data)
    ends = list(accumulate(len(data) + len(_BETWEEN) for data in encoded))
    for finding in scanner.load_scanner().scan(_BETWEEN.encode().join(encoded)):
        first, last = (
            bisect_right(ends, finding.location[key]) for key in ("start_offset", "end_offset")
        )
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


def frames(rules: Rules, read: Sequence[Frame]) -> list[Frame]:
    def redact(texts: list[str]) -> dict[str, str]:
        return {texts[at]: scanner.redact(rules, texts[at]) for at in suspects(rules, texts)}

    return _frames(read, redact)


def frames_by_the_table(rules: Rules, read: Sequence[Frame]) -> list[Frame]:
    """For a hook, which cannot wait for Kingfisher."""
    return _frames(read, lambda texts: {text: rules.redact(text) for text in texts})


def line(rules: Rules, text: str, limit: int) -> str:
    """A title, a path or the like."""
    starting().join()
    return limits.finish(scanner.redact(rules, _legible(clip_for_storage(text, limit))), limit)


def _frames(read: Sequence[Frame], redact: Callable[[list[str]], dict[str, str]]) -> list[Frame]:
    written = (
        text
        for frame in read
        for text in (frame.text, frame.tool, frame.command, *frame.files[:MAX_FILES])
    )
    legible = {text: _legible(text) for text in dict.fromkeys(written)}
    redacted = redact(list(legible.values()))
    safe = {text: redacted.get(shown, shown) for text, shown in legible.items()}
    # What was said keeps its odd characters, unless they hide a secret or are part of one.
    odd = [f.text for f in read if f.role != "tool" and f.text != legible[f.text] == safe[f.text]]
    said = {text: text for text in odd} | (redact(odd) if odd else {})
    return [
        Frame(
            frame.role,
            frame.time,
            limits.finish(
                safe[frame.text]
                if frame.role == "tool"
                else said.get(frame.text, safe[frame.text]),
                limits.limit_of(frame.role, frame.tool),
            ),
            safe[frame.tool][:_NAME_LIMIT],
            limits.finish(safe[frame.command], limits.COMMAND_LIMIT),
            frame.failed,
            frame.files and tuple(safe[path][:_PATH_LIMIT] for path in frame.files[:MAX_FILES]),
            frame.undone,
            replace_surrogates(frame.key[:_NAME_LIMIT]),
        )
        for frame in read
    ]


def _legible(text: str) -> str:
    """Colours would hide a secret from the patterns, and an error message from a search."""
    return strip_controls(re.sub(_BREAK, "\n", text) if "\r" in text or "\0" in text else text)
