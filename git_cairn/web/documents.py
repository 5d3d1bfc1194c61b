"""Markdown laid out for reading. It can bring no tag, attribute, link or image of its own."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup, escape

from git_cairn.docs.doc import Doc
from git_cairn.markdown import front_matter
from git_cairn.records.doc import DocSection
from git_cairn.text import strip_controls
from git_cairn.web.markup import find_direction, strip_title

MAX_LAID_OUT = 200_000
"""A longer text under one heading is shown as it was typed."""
_BLOCK_RULES = ["heading", "lheading", "list", "blockquote", "fence", "code", "table", "hr"]
_INLINE_RULES = ["backticks", "emphasis", "newline"]


class Bookmark(NamedTuple):
    """A place in a text at which a link can point."""

    line: int
    """Counted from 0."""
    id: str


def render_markdown(text: str, bookmarks: Sequence[Bookmark] = ()) -> Markup:
    """Lay out headings, lists, tables, quotes, emphasis and code. The rest stays as typed."""
    text = strip_controls(text)
    if len(text) > MAX_LAID_OUT:
        targets = Markup().join(_format_bookmark(bookmark) for bookmark in bookmarks)
        return targets + Markup('<p class="typed">{}</p>').format(text)
    tokens = _MARKDOWN.parse(text)
    _set_directions(tokens)
    for token in tokens:
        _keep_typed_signs(token.children or [])
    tokens = _insert_bookmarks(tokens, bookmarks)
    return Markup(_MARKDOWN.renderer.render(tokens, _MARKDOWN.options, {}))


def render_doc(doc: Doc) -> Markup:
    """Lay out a doc without its front matter and its title, with a bookmark at each section."""
    chapters = []
    for index, chapter in enumerate(_join_sections(doc)):
        text = "".join(section.text for section in chapter)
        if index == 0:
            _, body = front_matter.split(text)
            body = strip_title(body, doc.title)
            text = "\n" * (text.count("\n") - body.count("\n")) + body
        first_line = chapter[0].line
        bookmarks = [Bookmark(part.line - first_line, f"part-{part.id}") for part in chapter]
        chapters.append(render_markdown(text, bookmarks))
    return Markup().join(chapters)


def _join_sections(doc: Doc) -> list[list[DocSection]]:
    """Undo the cuts that were made by length, which may fall inside a table or a block of code."""
    records = [section.row.record_as(DocSection) for section in doc.sections]
    # The first has the doc's title, so its title does not say whether the second goes on from it.
    chapters = [records[:2]]
    for record in records[2:]:
        if record.title == chapters[-1][-1].title:
            chapters[-1].append(record)
        else:
            chapters.append([record])
    return chapters


def _format_bookmark(bookmark: Bookmark) -> Markup:
    return Markup('<span class="bookmark" id="{}"></span>').format(bookmark.id)


def _insert_bookmarks(tokens: list[Token], bookmarks: Sequence[Bookmark]) -> list[Token]:
    """Put each bookmark before the block that holds its line."""
    pending = list(reversed(bookmarks))
    result = []
    for token in tokens:
        while pending and token.level == 0 and token.map and pending[-1].line < token.map[1]:
            result.append(Token("html_block", "", 0, content=_format_bookmark(pending.pop())))
        result.append(token)
    return result


def _set_directions(tokens: list[Token]) -> None:
    """Give each block the direction of the first text in it."""
    opened = []
    for token in tokens:
        if token.nesting > 0:
            opened.append(token)
        elif token.type == "inline":
            for block in opened:
                direction = find_direction(token.content)
                if direction != "auto":
                    block.attrSet("dir", direction)
            opened = []


def _keep_typed_signs(children: list[Token]) -> None:
    """Turn back into text the markup that is likelier to be code, as in `a*b*c` or `__init__`."""
    are_literal = []
    before = ""
    for token in children:
        if token.type == "code_inline":
            # As in REV=`git rev-parse HEAD`.
            token.meta["keeps_ticks"] = before.endswith("=")
        elif token.nesting > 0:
            is_in_word = before[-1:].isalnum() and before[-1:].isascii()
            are_literal.append("_" in token.markup or is_in_word)
            token.meta["is_literal"] = are_literal[-1]
        elif token.nesting < 0:
            token.meta["is_literal"] = are_literal.pop()
        before = token.content if token.type == "text" else ""


def _format_tag(token: Token, name: str) -> str:
    if token.nesting < 0:
        return f"</{name}>"
    if "dir" in token.attrs:
        return f'<{name} dir="{token.attrs["dir"]}">'
    return f"<{name}>"


def _render_emphasis(_: Any, tokens: Sequence[Token], index: int, *__: Any) -> str:
    token = tokens[index]
    return token.markup if token.meta["is_literal"] else _format_tag(token, token.tag)


def _render_code_span(_: Any, tokens: Sequence[Token], index: int, *__: Any) -> str:
    token = tokens[index]
    ticks = token.markup if token.meta["keeps_ticks"] else ""
    return f"<code>{ticks}{escape(token.content)}{ticks}</code>"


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
    markdown.add_render_rule("code_inline", _render_code_span)
    markdown.add_render_rule("fence", _render_fence)
    return markdown


_MARKDOWN = _build_markdown()
