"""Making frames fit to store: no secret, no terminal escape from a tool, nothing over its limit."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import accumulate
from threading import Thread

from git_cairn.records import shown_text
from git_cairn.records.secrets import SHAPES, Rules
from git_cairn.records.session import Frame
from git_cairn.store.ledger import scanner
from git_cairn.text import strip_controls
from git_cairn.transcripts import limits
from git_cairn.transcripts.recorder import clip_for_storage, replace_surrogates

MAX_FILES = 200
_MAX_PATH_LENGTH = 500
_MAX_NAME_LENGTH = 100
# Each shape of secret begins within this many characters before one of its words.
_MAX_LEAD = 48
_SEPARATOR = "\n\n"
# Dropping these would glue a secret to the word before it. In UTF-16, where every other byte is
# a NUL, that is wanted.
_HIDDEN_BREAK = r"\r(?!\n)|(?<=[^\0]{2})\0(?=[^\0]{2})"

_Redactor = Callable[[list[str]], dict[str, str]]
"""Returns the redacted form of at least those texts that need one."""


@cache
def start_scanner() -> Thread:
    """Load Kingfisher in the background. The first time on a machine, that takes seconds."""
    thread = Thread(target=scanner.load_scanner)
    thread.start()
    return thread


def find_suspects(rules: Rules, texts: Sequence[str]) -> set[int]:
    """Return the indexes of all texts in which `scanner.find` finds something, and a few more."""
    start_scanner().join()
    suspects = {*_scan_with_kingfisher(texts), *_scan_for_shapes(texts)}
    # Those two see a text only as it is stored, and know neither labels in other scripts nor the
    # user's patterns.
    odd = [index for index, text in enumerate(texts) if not shown_text.is_plain(text)]
    unsure = range(len(texts)) if rules.patterns else odd
    suspects.update(index for index in unsure if rules.find(texts[index]))
    revealed = [shown_text.reveal(texts[index]) for index in odd]
    suspects.update(odd[position] for position in _scan_with_kingfisher(revealed))
    return suspects


def redact_frames(rules: Rules, frames: Sequence[Frame]) -> list[Frame]:
    def redact_texts(texts: list[str]) -> dict[str, str]:
        suspects = [texts[index] for index in find_suspects(rules, texts)]
        return {text: scanner.redact(rules, text) for text in suspects}

    return _clean_frames(frames, redact_texts)


def redact_frames_quickly(rules: Rules, frames: Sequence[Frame]) -> list[Frame]:
    """Redact by cairn's own table alone, for a hook, which cannot wait for Kingfisher."""
    return _clean_frames(frames, lambda texts: {text: rules.redact(text) for text in texts})


def redact_line(rules: Rules, text: str, limit: int) -> str:
    """Redact a title, a path or the like, and cut it to the limit."""
    start_scanner().join()
    legible = _make_legible(clip_for_storage(text, limit))
    return limits.finish_cut(scanner.redact(rules, legible), limit)


def _scan_with_kingfisher(texts: Sequence[str]) -> Iterator[int]:
    encoded = []
    for index, text in enumerate(texts):
        if "\0" in text:
            # With a NUL in it, the whole batch might be taken for UTF-16.
            yield index
            encoded.append(b"")
        else:
            encoded.append(text.encode(errors="replace"))
    ends = list(accumulate(len(data) + len(_SEPARATOR) for data in encoded))
    for finding in scanner.load_scanner().scan(_SEPARATOR.encode().join(encoded)):
        first = bisect_right(ends, finding.location["start_offset"])
        last = bisect_right(ends, finding.location["end_offset"])
        yield from range(first, min(last + 1, len(texts)))


def _scan_for_shapes(texts: Sequence[str]) -> Iterator[int]:
    # Unlike `str.lower`, this keeps every character at its place.
    lowered = _SEPARATOR.join(texts).encode("ascii", "replace").lower()
    starts = [0, *accumulate(len(text) + len(_SEPARATOR) for text in texts)]
    for _, words, pattern in SHAPES:
        for word in map(str.encode, words):
            position = lowered.find(word)
            while position >= 0:
                index = bisect_right(starts, position) - 1
                earliest = max(0, position - starts[index] - _MAX_LEAD)
                if _compile_with_lead(pattern).match(texts[index], earliest):
                    yield index
                    position = starts[index + 1] - 1
                position = lowered.find(word, position + 1)


@cache
def _compile_with_lead(pattern: str) -> re.Pattern[str]:
    without_flags = re.sub(r"^(?:\(\?[a-z]+\))+", "", pattern)
    return re.compile(rf"(?s:.{{0,{_MAX_LEAD}}}?)(?:{without_flags})", re.compile(pattern).flags)


def _clean_frames(frames: Sequence[Frame], redact_texts: _Redactor) -> list[Frame]:
    legible: dict[str, str] = {}
    for frame in frames:
        for text in (frame.text, frame.tool, frame.command, *frame.files[:MAX_FILES]):
            if text not in legible:
                legible[text] = _make_legible(text)
    redacted = redact_texts(list(legible.values()))
    safe = {text: redacted.get(shown, shown) for text, shown in legible.items()}

    # A message keeps its odd characters, unless they hide a secret or are part of one.
    messages = {frame.text: safe[frame.text] for frame in frames if frame.role != "tool"}
    odd_messages = [text for text in messages if text != legible[text] == safe[text]]
    if odd_messages:
        messages |= {text: text for text in odd_messages}
        messages |= redact_texts(odd_messages)

    cleaned = []
    for frame in frames:
        text = safe[frame.text] if frame.role == "tool" else messages[frame.text]
        cleaned_frame = Frame(
            role=frame.role,
            time=frame.time,
            text=limits.finish_cut(text, limits.get_max_length(frame.role, frame.tool)),
            tool=safe[frame.tool][:_MAX_NAME_LENGTH],
            command=limits.finish_cut(safe[frame.command], limits.MAX_COMMAND_LENGTH),
            failed=frame.failed,
            files=tuple(safe[path][:_MAX_PATH_LENGTH] for path in frame.files[:MAX_FILES]),
            undone=frame.undone,
            key=replace_surrogates(frame.key[:_MAX_NAME_LENGTH]),
        )
        cleaned.append(cleaned_frame)
    return cleaned


def _make_legible(text: str) -> str:
    """Drop colours, which would hide a secret from the patterns and an error from a search."""
    if "\r" in text or "\0" in text:
        text = re.sub(_HIDDEN_BREAK, "\n", text)
    return strip_controls(text)
