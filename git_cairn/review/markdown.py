"""Somebody's text inside GitHub's Markdown, where it must stay text."""

from __future__ import annotations

import re
from collections.abc import Iterable

from git_cairn.text import one_line, strip_controls

# Not backslashes, which an autolink would swallow, leaving the next character live.
_ENTITIES = {"<": "&lt;", ">": "&gt;", "&": "&amp;"}
_MARKUP = re.compile(r"[<>&\[\]`*~|\\$]|(?<![^\W_])_|_(?![^\W_])")
# GitHub finds mentions, references, links and emoji in the rendered text, so only a character
# between will stop them.
_NOTICED = re.compile(r"(?i)@|#(?=\w)|gh(?=-\d)|:(?=//|[\w+-]+:)|www(?=\.)")
_BREAK = "&#8203;"
_CODE = re.compile(r"`([^`\n]{1,300})`|(https?://[\w./?=%#+~:-]*[\w/])")
_HARMLESS_IN_CODE = re.compile(r"[^`<@\[\n]+")
_OPENS_A_BLOCK = re.compile(r"^(?:[-+=#:]|\d(?=\d*[.)](?:\s|$)))")
"""A heading, a list, a rule or a table."""


def format_inline(text: str, width: int | None = None) -> str:
    """Return the text on one line. Its own code spans stay, and its addresses become code."""
    text = one_line(text, width)
    pieces: list[str] = []
    position = 0
    for match in _CODE.finditer(text):
        between = _escape_text(text[position : match.start()])
        if pieces and not between:
            # Two spans that touch would be read as one.
            between = _BREAK
        pieces += [between, format_code(match[1] or match[2])]
        position = match.end()
    return "".join(pieces) + _escape_text(text[position:])


def format_code(text: str, width: int = 300) -> str:
    text = one_line(text, width)
    if _HARMLESS_IN_CODE.fullmatch(text):
        return f"`{text}`"
    return f"<code>{_escape_text(text)}</code>"


def format_quote(text: str, width: int, height: int = 12) -> str:
    """Return a block quote of at most `width` characters and `height` lines of the text."""
    lines = [line for line in strip_controls(text[: width + 1]).split("\n") if line.strip()]
    kept = [_OPENS_A_BLOCK.sub(_make_entity, format_inline(line)) for line in lines[:height]]
    quote = "\n".join(f"> {line}" for line in kept)
    if len(text) > width or len(lines) > height:
        quote += " …"
    return quote


def format_fence(lines: Iterable[str], language: str = "") -> str:
    body = "\n".join(strip_controls(line).replace("\n", " ") for line in lines)
    longest_run = max((len(run) for run in re.findall("`+", body)), default=0)
    fence = "`" * max(3, longest_run + 1)
    return f"{fence}{language}\n{body}\n{fence}"


def _escape_text(text: str) -> str:
    marked = _NOTICED.sub(lambda match: f"{match[0]}\0", text.replace("\0", ""))
    return _BREAK.join(_MARKUP.sub(_make_entity, piece) for piece in marked.split("\0"))


def _make_entity(match: re.Match[str]) -> str:
    return _ENTITIES.get(match[0]) or f"&#{ord(match[0])};"
