"""Stored text laid out for reading. It can bring no tag, attribute, link or image of its own."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup, escape
from rapidfuzz.distance import Indel

from git_cairn.text import strip_controls

MAX_LAID_OUT = 200_000
_MAX_QUERY_WORDS = 20
_BLOCK_RULES = ["heading", "lheading", "list", "blockquote", "fence", "code", "table", "hr"]
_INLINE_RULES = ["backticks", "emphasis", "newline"]


def render_document(text: str) -> Markup:
    """Lay out Markdown's headings, lists, tables, quotes, emphasis and code, and nothing else."""
    if len(text) > MAX_LAID_OUT:
        return Markup('<p class="typed">{}</p>').format(strip_controls(text))
    return Markup(_MARKDOWN.render(strip_controls(text)))


def render_prose(text: str, query: str = "") -> Markup:
    """Show text as it was typed, with `code` set apart and the words of a query marked."""
    pieces = []
    for index, part in enumerate(re.split(r"`([^`\n]{1,200})`", strip_controls(text))):
        piece = _mark_words(part, query)
        if index % 2:
            piece = Markup("<code>{}</code>").format(piece)
        pieces.append(piece)
    return Markup().join(pieces)


def render_excerpt(text: str, query: str = "", width: int = 360) -> Markup:
    """Show text whole if it is short, and otherwise from near the first word of the query."""
    # A first line is often a title, so it is the one break that stays.
    text = "\n".join(" ".join(part.split()) for part in text.strip().split("\n", 1))
    start = 0
    match = _compile_query(query).search(text)
    if match and len(text) > width and match.end() > width - 60:
        start = text.rfind(" ", 0, match.start() - width // 4) + 1
    excerpt = text[start : start + width].rstrip()
    if start > 0:
        excerpt = f"… {excerpt}"
    if len(text) > start + width:
        excerpt += "…"
    return render_prose(excerpt, query)


def render_rewording(text: str, before: str) -> Markup:
    """Show text with the words that were taken out and put in."""
    old_words = _split_words(before)
    new_words = _split_words(text)
    pieces = []
    old_end = new_end = 0
    for same in Indel.opcodes(old_words, new_words).as_matching_blocks():
        removed = "".join(old_words[old_end : same.a])
        added = "".join(new_words[new_end : same.b])
        if removed:
            pieces.append(Markup("<del>{}</del>").format(removed))
        if added:
            pieces.append(Markup("<ins>{}</ins>").format(added))
        old_end = same.a + same.size
        new_end = same.b + same.size
        pieces.append(escape("".join(new_words[same.b : new_end])))
    return Markup().join(pieces)


def strip_markdown(text: str, title: str) -> str:
    """Return a document's words for an excerpt: without its title, headings and emphasis."""
    body = text.removeprefix(f"{title}\n")
    return re.sub(r"^#{1,6} .*|\*\*(?=\w)|(?<=\w)\*\*", "", body, flags=re.MULTILINE)


def strip_title(text: str, title: str) -> str:
    """Return a document without its opening heading, for a page that has shown that already."""
    first_line, _, rest = text.lstrip("\n").partition("\n")
    if first_line.startswith("# ") and first_line[2:].strip() == title:
        return rest
    return text


def _split_words(text: str) -> list[str]:
    return re.findall(r"\s+|\S+\s*", strip_controls(text))


@lru_cache(16)
def _compile_query(query: str) -> re.Pattern[str]:
    words = re.findall(r"\w{3,40}", query)[:_MAX_QUERY_WORDS]
    # With no words, the pattern never matches.
    choices = "|".join(sorted(words, key=len, reverse=True)) or "(?!)"
    return re.compile(rf"\b((?:{choices})[^\W_]*)", re.IGNORECASE)


def _mark_words(text: str, query: str) -> Markup:
    pieces = _compile_query(query).split(text)
    pieces[1::2] = [Markup("<mark>{}</mark>").format(word) for word in pieces[1::2]]
    return Markup().join(pieces)


def _format_tag(token: Token, name: str) -> str:
    return f"</{name}>" if token.nesting < 0 else f"<{name}>"


def _render_emphasis(_: Any, tokens: Sequence[Token], index: int, *__: Any) -> str:
    token = tokens[index]
    # Underscores stay as typed, or `__init__` would lose them.
    if "_" in token.markup:
        return token.markup
    return _format_tag(token, token.tag)


def _render_heading(_: Any, tokens: Sequence[Token], index: int, *__: Any) -> str:
    # A document's headings rank below the page's own.
    level = min(int(tokens[index].tag[1]) + 1, 6)
    return _format_tag(tokens[index], f"h{level}")


def _render_cell(_: Any, tokens: Sequence[Token], index: int, *__: Any) -> str:
    # The parser would align it with a style attribute, which the pages' policy forbids.
    return _format_tag(tokens[index], tokens[index].tag)


def _render_fence(_: Any, tokens: Sequence[Token], index: int, *__: Any) -> str:
    return f"<pre><code>{escape(tokens[index].content)}</code></pre>"


def _build_markdown() -> MarkdownIt:
    markdown = MarkdownIt("zero").enable(_BLOCK_RULES + _INLINE_RULES)
    for name in ("em_open", "em_close", "strong_open", "strong_close"):
        markdown.add_render_rule(name, _render_emphasis)
    for name in ("heading_open", "heading_close"):
        markdown.add_render_rule(name, _render_heading)
    for name in ("th_open", "td_open"):
        markdown.add_render_rule(name, _render_cell)
    markdown.add_render_rule("fence", _render_fence)
    return markdown


_MARKDOWN = _build_markdown()
