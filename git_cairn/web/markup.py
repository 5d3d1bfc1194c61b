"""Stored text laid out for reading. It can bring no tag, attribute, link or image of its own."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup, escape
from rapidfuzz.distance import Indel

from git_cairn.text import strip_controls
from git_cairn.web.highlighter import coloured

MAX_LAID_OUT = 200_000
MAX_COLUMNS = 400
_SIGNS = {"+": "added", "-": "removed", "~": "edited"}


class Line(NamedTuple):
    number: int | None
    sign: str
    """`added`, `removed`, `edited`, `same` or `gap`."""
    code: Markup


def _emphasis(_: Any, tokens: Sequence[Token], index: int, *__: Any) -> str:
    """Underscores stay as typed, or `__init__` would lose them."""
    token = tokens[index]
    return (
        token.markup if "_" in token.markup else f"<{'/' if token.nesting < 0 else ''}{token.tag}>"
    )


def _bare_tag(_: Any, tokens: Sequence[Token], index: int, *__: Any) -> str:
    """A document's headings rank below the page's own."""
    token = tokens[index]
    tag = f"h{min(int(token.tag[1]) + 1, 6)}" if token.type.startswith("heading") else token.tag
    return f"<{'/' if token.nesting < 0 else ''}{tag}>"


def _fence(_: Any, tokens: Sequence[Token], index: int, *__: Any) -> str:
    return f"<pre><code>{escape(tokens[index].content)}</code></pre>"


_MARKDOWN = MarkdownIt("zero").enable(
    [
        "heading",
        "lheading",
        "list",
        "blockquote",
        "fence",
        "code",
        "table",
        "hr",
        "backticks",
        "emphasis",
        "newline",
    ]
)
for _rule, _types in (
    (_emphasis, ("em_open", "em_close", "strong_open", "strong_close")),
    (_bare_tag, ("heading_open", "heading_close", "th_open", "td_open")),
    (_fence, ("fence",)),
):
    for _type in _types:
        _MARKDOWN.add_render_rule(_type, _rule)


def document(text: str) -> Markup:
    """Markdown's headings, lists, tables, quotes, emphasis and code. The rest stays as it was typed."""
    if len(text) > MAX_LAID_OUT:
        return Markup('<p class="typed">{}</p>').format(strip_controls(text))
    return Markup(_MARKDOWN.render(strip_controls(text)))


def prose(text: str, query: str = "") -> Markup:
    """As it was typed, with `code` set apart and the words of a query marked."""
    parts = re.split(r"`([^`\n]{1,200})`", strip_controls(text))
    return Markup().join(
        Markup("<code>{}</code>").format(_marked(part, query))
        if place % 2
        else _marked(part, query)
        for place, part in enumerate(parts)
    )


def excerpt(text: str, query: str = "", width: int = 360) -> Markup:
    """From near the first word of the query, if the text is too long to show whole."""
    # A first line is often a title, so it is the one break that stays.
    text = "\n".join(" ".join(part.split()) for part in text.strip().split("\n", 1))
    found = _words(query).search(text) if len(text) > width else None
    start = (
        text.rfind(" ", 0, found.start() - width // 4) + 1
        if found and found.end() > width - 60
        else 0
    )
    return prose(
        f"{'… ' if start else ''}{text[start : start + width].rstrip()}{'…' if text[start + width :] else ''}",
        query,
    )


def gist(text: str, title: str) -> str:
    """A document's words for an excerpt: without its title, its headings and its emphasis."""
    return re.sub(
        r"^#{1,6} .*|\*\*(?=\w)|(?<=\w)\*\*",
        "",
        text.removeprefix(f"{title}\n"),
        flags=re.MULTILINE,
    )


def without_title(text: str, title: str) -> str:
    """For a page that has shown the title already."""
    first, _, rest = text.lstrip("\n").partition("\n")
    return rest if first.startswith("# ") and first[2:].strip() == title else text


def reworded(text: str, before: str) -> Markup:
    """With the words that were taken out and put in."""
    old, new = (re.findall(r"\s+|\S+\s*", strip_controls(one)) for one in (before, text))
    pieces, old_end, new_end = [], 0, 0
    for same in Indel.opcodes(old, new).as_matching_blocks():
        runs = {"<del>{}</del>": old[old_end : same.a], "<ins>{}</ins>": new[new_end : same.b]}
        old_end, new_end = same.a + same.size, same.b + same.size
        pieces += [Markup(tags).format("".join(run)) for tags, run in runs.items() if run]
        pieces.append(escape("".join(new[same.b : new_end])))
    return Markup().join(pieces)


def code(text: str, path: str, first: int = 1) -> list[Line]:
    return [
        Line(first + place, "same", line)
        for place, line in enumerate(_coloured(text.split("\n"), path))
    ]


def diff(rows: Sequence[str], path: str) -> list[Line]:
    """Each row starts with its sign."""
    painted = _coloured(["" if row.startswith("…") else row[1:] for row in rows], path)
    return [
        Line(None, "gap", escape(row))
        if row.startswith("…")
        else Line(None, _SIGNS.get(row[:1], "same"), line)
        for row, line in zip(rows, painted, strict=False)
    ]


def _coloured(lines: list[str], path: str) -> list[Markup]:
    cut = (line[:MAX_COLUMNS] + "…" * (len(line) > MAX_COLUMNS) for line in lines)
    return coloured([strip_controls(line).replace("\n", " ") for line in cut], path)


@lru_cache(16)
def _words(query: str) -> re.Pattern[str]:
    typed = sorted(re.findall(r"\w{3,40}", query)[:20], key=len, reverse=True)
    return re.compile(rf"\b((?:{'|'.join(typed) or '(?!)'})[^\W_]*)", re.IGNORECASE)


def _marked(text: str, query: str) -> Markup:
    parts = _words(query).split(text)
    return Markup().join(
        Markup("<mark>{}</mark>").format(one) if n % 2 else one for n, one in enumerate(parts)
    )
