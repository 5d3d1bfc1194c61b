"""Edits to JSON with comments that leave every other character where it was."""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

Location = Sequence[str | int]

_STRING = r'"(?:[^"\\\n]|\\.)*+"?'
_COMMENT = re.compile(rf"({_STRING})|//[^\r\n]*|/\*(?s:.*?)(?:\*/|(\Z))")
_TRAILING_COMMA = re.compile(rf"({_STRING})|,(?=\s*+[}}\]])")
_SEPARATOR = re.compile(r"[\s,:]*")
_DECODER = json.JSONDecoder()


class _Span(NamedTuple):
    start: int
    """Of the key, in an object."""
    value: int
    end: int


def _blank(pattern: re.Pattern[str], text: str) -> str:
    """Spaces in place of what JSON does not allow, so that offsets and line numbers still hold."""
    return pattern.sub(
        lambda found: found[0] if found.lastindex else re.sub(r"[^\n]", " ", found[0]), text
    )


def _plain(text: str) -> str:
    return _blank(_TRAILING_COMMA, _blank(_COMMENT, text))


def parse(text: str, *, trailing_commas: bool) -> Any:
    return json.loads(_plain(text) if trailing_commas else _blank(_COMMENT, text))


def _skip(plain: str, at: int) -> int:
    found = _SEPARATOR.match(plain, at)
    return found.end() if found else at


def _members(plain: str, container: _Span) -> dict[str | int, _Span]:
    members: dict[str | int, _Span] = {}
    start = _skip(plain, container.value + 1)
    while start < container.end - 1:
        key, value = len(members), start
        if plain[container.value] == "{":
            key, after = _DECODER.raw_decode(plain, start)
            value = _skip(plain, after)
        end = _DECODER.raw_decode(plain, value)[1]
        members[key] = _Span(start, value, end)
        start = _skip(plain, end)
    return members


def _find(plain: str, location: Location) -> _Span:
    start = _skip(plain, 0)
    span = _Span(start, start, len(plain.rstrip()))
    for key in location:
        span = _members(plain, span)[key]
    return span


def _indent_at(text: str, at: int) -> str:
    line = text[text.rfind("\n", 0, at) + 1 : at]
    return line[: len(line) - len(line.lstrip(" \t"))]


def _step(plain: str) -> str:
    found = re.search(r'^[ \t]+(?=")', plain, re.MULTILINE)
    return found[0] if found else "  "


def is_empty(text: str, location: Location) -> bool:
    """Whether the container at `location` holds nothing, not even a comment."""
    span = _find(_plain(text), location)
    return not text[span.value + 1 : span.end - 1].strip()


def add(text: str, location: Location, key: str | None, value: object) -> str:
    """Add a last member to the object at `location` or, with no key, to the array there."""
    plain = _plain(text)
    container = _find(plain, location)
    last = max(_members(plain, container).values(), default=None)
    outer = _indent_at(text, container.start)
    on_own_line = last and "\n" in text[container.value : last.start]
    indent = _indent_at(text, last.start) if last and on_own_line else outer + _step(plain)
    member = (f"{json.dumps(key)}: " if key else "") + json.dumps(
        value, indent=_step(plain)
    ).replace("\n", "\n" + indent)
    # After any comment on the member before, which would otherwise seem to be about ours.
    at = len(text[: container.end - 1].rstrip())
    added, rest = "\n" + indent + member, text[at:]
    if not last:
        closing = "" if "\n" in text[at : container.end] else "\n" + outer
        return text[:at] + added + closing + rest
    if "," in _blank(_COMMENT, text[last.end : at]):
        return text[:at] + added + "," + rest
    return text[: last.end] + "," + text[last.end : at] + added + rest


def remove(text: str, location: Location) -> str:
    plain, commas = _plain(text), _blank(_COMMENT, text)
    container = _find(plain, location[:-1])
    span = _members(plain, container)[location[-1]]
    start, following = len(text[: span.start].rstrip()), _skip(commas, span.end)
    before, after = text[container.value + 1 : start], text[span.end : container.end - 1]
    if (comma := commas.find(",", span.end, following)) >= 0:
        after = text[span.end : comma] + text[comma + 1 : container.end - 1]
    elif (comma := len(commas[: span.start].rstrip()) - 1) > container.value:
        before = text[container.value + 1 : comma] + text[comma + 1 : start]
    if commas[start - 1] != text[start - 1] and not after.startswith(("\n", "\r")):
        # A comment ends what is before, and would swallow the rest of this line.
        before += text[start : span.start]
    inside = before + after
    return (
        text[: container.value + 1] + (inside if inside.strip() else "") + text[container.end - 1 :]
    )
