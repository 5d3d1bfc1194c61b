"""Somebody's text inside GitHub's Markdown, where it must stay text."""

from __future__ import annotations

import re
from collections.abc import Iterable

from git_cairn.text import one_line, strip_controls

# Entities rather than backslashes, which an autolink would swallow, leaving the next character live.
_ENTITIES = {"<": "&lt;", ">": "&gt;", "&": "&amp;"}
_MARKUP = re.compile(r"[<>&\[\]`*~|\\$]|(?<![^\W_])_|_(?![^\W_])")
# GitHub finds mentions, references, links and emoji in the rendered text, so only a character between will stop them.
_NOTICED = re.compile(r"(?i)@|#(?=\w)|gh(?=-\d)|:(?=//|[\w+-]+:)|www(?=\.)")
_BREAK = "&#8203;"
_CODE = re.compile(r"`([^`\n]{1,300})`|(https?://[\w./?=%#+~:-]*[\w/])")
_HARMLESS_IN_CODE = re.compile(r"[^`<@\[\n]+")
_OPENS_A_BLOCK = re.compile(r"^(?:[-+=#:]|\d(?=\d*[.)](?:\s|$)))")
"""A heading, a list, a rule or a table."""


def inline(text: str, width: int | None = None) -> str:
    """On one line. Its own code spans stay, and its addresses become code."""
    text, pieces, position = one_line(text, width), list[str](), 0
    for found in _CODE.finditer(text):
        pieces += [
            _escaped(text[position : found.start()]) or _BREAK * bool(pieces),
            code(found[1] or found[2]),
        ]
        position = found.end()
    return "".join(pieces) + _escaped(text[position:])


def code(text: str, width: int = 300) -> str:
    text = one_line(text, width)
    return f"`{text}`" if _HARMLESS_IN_CODE.fullmatch(text) else f"<code>{_escaped(text)}</code>"


def quotation(text: str, width: int, height: int = 12) -> str:
    lines = [line for line in strip_controls(text[: width + 1]).split("\n") if line.strip()]
    is_cut = len(text) > width or len(lines) > height
    kept = [_OPENS_A_BLOCK.sub(_entity, inline(line)) for line in lines[:height]]
    return "\n".join(f"> {line}" for line in kept) + " …" * is_cut


def fenced(lines: Iterable[str], language: str = "") -> str:
    body = "\n".join(strip_controls(line).replace("\n", " ") for line in lines)
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", body))])
    return f"{fence}{language}\n{body}\n{fence}"


def _escaped(text: str) -> str:
    pieces = _NOTICED.sub(lambda found: f"{found[0]}\0", text.replace("\0", "")).split("\0")
    return _BREAK.join(_MARKUP.sub(_entity, piece) for piece in pieces)


def _entity(found: re.Match[str]) -> str:
    return _ENTITIES.get(found[0]) or f"&#{ord(found[0])};"
