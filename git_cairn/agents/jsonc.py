"""Edits to JSON with comments that leave every other character where it was."""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

Location = Sequence[str | int]

# The groups of these patterns match what must stay: a string, or the end of an unclosed comment.
_STRING = r'"(?:[^"\\\n]|\\.)*+"?'
_COMMENT = re.compile(rf"({_STRING})|//[^\r\n]*|/\*(?s:.*?)(?:\*/|(\Z))")
_TRAILING_COMMA = re.compile(rf"({_STRING})|,(?=\s*+[}}\]])")
_SEPARATORS = re.compile(r"[\s,:]*")
_DECODER = json.JSONDecoder()


class _Span(NamedTuple):
    start: int
    """Of the key, in an object."""
    value: int
    end: int


def parse(text: str, *, trailing_commas: bool) -> Any:
    if trailing_commas:
        return json.loads(_make_plain(text))
    return json.loads(_blank_out(_COMMENT, text))


def is_blank(text: str) -> bool:
    """Return whether a text has nothing but comments and white space."""
    return not _blank_out(_COMMENT, text).strip()


def is_empty(text: str, location: Location) -> bool:
    """Return whether the container at `location` holds nothing, not even a comment."""
    span = _find_span(_make_plain(text), location)
    return not text[span.value + 1 : span.end - 1].strip()


def add(text: str, location: Location, key: str | None, value: object) -> str:
    """Add a last member to the object at `location` or, with no key, to the array there."""
    plain = _make_plain(text)
    container = _find_span(plain, location)
    last = max(_find_members(plain, container).values(), default=None)
    indent_step = _detect_indent_step(plain)
    outer_indent = _get_indent(text, container.start)
    indent = outer_indent + indent_step
    if last and "\n" in text[container.value : last.start]:
        indent = _get_indent(text, last.start)
    member = json.dumps(value, indent=indent_step)
    if key:
        member = f"{json.dumps(key)}: {member}"
    addition = f"\n{member}".replace("\n", "\n" + indent)

    # It goes after any comment on the member before, which would otherwise seem to be about ours.
    position = len(text[: container.end - 1].rstrip())
    before, after = text[:position], text[position:]
    if not last:
        if "\n" not in text[position : container.end]:
            addition += "\n" + outer_indent
    elif "," in _blank_out(_COMMENT, text[last.end : position]):
        addition += ","
    else:
        before = before[: last.end] + "," + before[last.end :]
    return before + addition + after


def replace(text: str, location: Location, value: str) -> str:
    span = _find_span(_make_plain(text), location)
    return text[: span.value] + json.dumps(value) + text[span.end :]


def remove(text: str, location: Location) -> str:
    plain = _make_plain(text)
    uncommented = _blank_out(_COMMENT, text)
    container = _find_span(plain, location[:-1])
    member = _find_members(plain, container)[location[-1]]
    inside_start = container.value + 1
    inside_end = container.end - 1
    start = len(text[: member.start].rstrip())
    before = text[inside_start:start]
    after = text[member.end : inside_end]

    comma_after = uncommented.find(",", member.end, _skip_separators(uncommented, member.end))
    comma_before = len(uncommented[: member.start].rstrip()) - 1
    if comma_after >= 0:
        after = text[member.end : comma_after] + text[comma_after + 1 : inside_end]
    elif comma_before > container.value:
        before = text[inside_start:comma_before] + text[comma_before + 1 : start]
    follows_a_comment = uncommented[start - 1] != text[start - 1]
    if follows_a_comment and not after.startswith(("\n", "\r")):
        # The comment would swallow the rest of this line.
        before += text[start : member.start]
    inside = before + after
    if inside.isspace():
        inside = ""
    return text[:inside_start] + inside + text[inside_end:]


def _blank_out(pattern: re.Pattern[str], text: str) -> str:
    """Put spaces in place of what JSON does not allow, so that offsets and line numbers hold."""

    def blank_match(match: re.Match[str]) -> str:
        return match[0] if match.lastindex else re.sub(r"[^\n]", " ", match[0])

    return pattern.sub(blank_match, text)


def _make_plain(text: str) -> str:
    return _blank_out(_TRAILING_COMMA, _blank_out(_COMMENT, text))


def _skip_separators(plain: str, position: int) -> int:
    match = _SEPARATORS.match(plain, position)
    return match.end() if match else position


def _find_members(plain: str, container: _Span) -> dict[str | int, _Span]:
    members: dict[str | int, _Span] = {}
    start = _skip_separators(plain, container.value + 1)
    while start < container.end - 1:
        if plain[container.value] == "{":
            key, key_end = _DECODER.raw_decode(plain, start)
            value_start = _skip_separators(plain, key_end)
        else:
            key = len(members)
            value_start = start
        _, end = _DECODER.raw_decode(plain, value_start)
        members[key] = _Span(start, value_start, end)
        start = _skip_separators(plain, end)
    return members


def _find_span(plain: str, location: Location) -> _Span:
    start = _skip_separators(plain, 0)
    span = _Span(start, start, len(plain.rstrip()))
    for key in location:
        span = _find_members(plain, span)[key]
    return span


def _get_indent(text: str, position: int) -> str:
    line = text[text.rfind("\n", 0, position) + 1 : position]
    return line.removesuffix(line.lstrip(" \t"))


def _detect_indent_step(plain: str) -> str:
    match = re.search(r'^[ \t]+(?=")', plain, re.MULTILINE)
    return match[0] if match else "  "
