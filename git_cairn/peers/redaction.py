"""Taking the secrets out of what a round leaves on disk, once its agent has gone.

The logs are changed in place and keep their length, so that the places which a round records stay
true, and `invoke tail` can go on reading.
"""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import IO

from git_cairn import system
from git_cairn.peers.log import MAX_LINE_BYTES
from git_cairn.peers.threads import Round, Thread, make_title
from git_cairn.records.secrets import Rules
from git_cairn.sessions.redaction import find_suspects
from git_cairn.store.ledger import scanner
from git_cairn.transcripts.values import decode_json

_BATCH_BYTES = 1 << 20


def redact_round(rules: Rules, thread: Thread, round_: Round) -> Round:
    """Redact a round's prompt, events and errors, and return its record redacted too."""
    prompt = scanner.redact(rules, thread.read_prompt(round_.number))
    prompt_path = thread.path(f"{round_.number}.prompt")
    system.write_atomically(prompt_path, prompt.encode(errors="replace"))
    _rewrite_file(rules, thread.log, round_.log_start, _redact_events)
    _rewrite_file(rules, thread.path(f"{round_.number}.stderr"), 0, _mask_lines)

    def redact(text: str | None) -> str | None:
        return scanner.redact(rules, text) if text else text

    return replace(
        round_,
        title=make_title(prompt),
        answer=scanner.redact(rules, round_.answer),
        last_call=redact(round_.last_call),
        trouble=redact(round_.trouble),
        error=redact(round_.error),
    )


def _rewrite_file(
    rules: Rules, path: str, start: int, rewrite: Callable[[Rules, list[bytes]], bytes]
) -> None:
    if not os.path.exists(path):
        return
    with open(path, "r+b") as file:
        file.seek(start)
        for lines in _iter_batches(file):
            rewritten = rewrite(rules, lines)
            if rewritten != b"".join(lines):
                file.seek(-len(rewritten), os.SEEK_CUR)
                file.write(rewritten)


def _iter_batches(file: IO[bytes]) -> Iterator[list[bytes]]:
    lines = []
    size = 0
    for line in iter(lambda: file.readline(MAX_LINE_BYTES), b""):
        lines.append(line)
        size += len(line)
        if size >= _BATCH_BYTES:
            yield lines
            lines = []
            size = 0
    if lines:
        yield lines


def _redact_events(rules: Rules, lines: list[bytes]) -> bytes:
    """Return the lines with each string of each event redacted."""
    events = [decode_json(line) for line in lines]
    strings = list({text for event in events for text in _iter_strings(event)})
    redacted = {
        strings[at]: scanner.redact(rules, strings[at]) for at in find_suspects(rules, strings)
    }
    changes = {old: new for old, new in redacted.items() if old != new}
    rewritten = []
    for line, event in zip(lines, events, strict=True):
        if not isinstance(event, dict):
            rewritten.append(_mask_lines(rules, [line]))
        elif changes and not changes.keys().isdisjoint(_iter_strings(event)):
            rewritten.append(_encode_event(event, changes, len(line)))
        else:
            rewritten.append(line)
    return b"".join(rewritten)


def _encode_event(event: object, changes: dict[str, str], size: int) -> bytes:
    """Return a redacted event as a line of this size."""
    # The mark may be longer than a short password. Then the strings that hold one must go whole.
    for replacements in (changes, dict.fromkeys(changes, "***")):
        redacted = _replace_strings(event, replacements)
        text = json.dumps(redacted, ensure_ascii=False, separators=(",", ":"))
        line = text.encode(errors="replace")
        if len(line) < size:
            return line.ljust(size - 1) + b"\n"
    return b"\n".rjust(size)


def _mask_lines(rules: Rules, lines: list[bytes]) -> bytes:
    """Return lines of plain text with a star for each byte of a secret."""
    data = b"".join(lines)
    text = data.decode(errors="surrogateescape")
    masked = []
    position = 0
    for finding in scanner.find(rules, text):
        secret = text[finding.start : finding.end]
        masked.append(text[position : finding.start])
        masked.append("*" * len(secret.encode(errors="surrogateescape")))
        position = finding.end
    return "".join([*masked, text[position:]]).encode(errors="surrogateescape")


def _iter_strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        for member in value.values():
            yield from _iter_strings(member)
    elif isinstance(value, list):
        for member in value:
            yield from _iter_strings(member)


def _replace_strings(value: object, replacements: dict[str, str]) -> object:
    if isinstance(value, str):
        return replacements.get(value, value)
    if isinstance(value, dict):
        return {key: _replace_strings(member, replacements) for key, member in value.items()}
    if isinstance(value, list):
        return [_replace_strings(member, replacements) for member in value]
    return value
