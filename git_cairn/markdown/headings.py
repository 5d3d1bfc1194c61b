"""Finding the headings of Markdown, reStructuredText and AsciiDoc. Pure."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache
from itertools import islice, pairwise
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

MAX_HEADINGS = 2000
MAX_LINES = 50_000
"""Headings past either limit are not found."""
_MAX_HEADING_LENGTH = 600

_ADORNMENT = re.compile(r"([=\-~^\"'`#*+])\1{2,}")
_LIST_OR_QUOTE = r"(?:(?:[-+*]|\d{1,9}[.)]) +|> *)"
_NESTING = re.compile(rf"( {{0,8}}) *({_LIST_OR_QUOTE}{{0,2}}){_LIST_OR_QUOTE}*+")
_INLINE_MARKUP = re.compile(r"\[([^\[\]]*)\]\([^()]*\)|\{#[\w-]+\}|[`*¶]")


class Heading(NamedTuple):
    start: int
    """The index of its first line."""
    end: int
    """The index of the line after it."""
    level: int
    words: str


def find_headings(lines: list[str], suffix: str = "") -> list[Heading]:
    """Return a document's headings. The suffix of its file's name says which markup it has."""
    readers = {"rst": _read_restructured_text, "adoc": _read_asciidoc}
    read = readers.get(suffix.lower(), _read_markdown)
    return list(islice(read(lines[:MAX_LINES]), MAX_HEADINGS))


def _read_markdown(lines: list[str]) -> Iterator[Heading]:
    # No heading that counts is in a list or a quote. The parser is slow in deep ones, and gives up
    # at ten levels.
    shallow_lines = [_NESTING.sub(r"\1\2", line.expandtabs(4), count=1) for line in lines]
    tokens = _build_parser().parse("\n".join(shallow_lines))
    for token, inline in pairwise(tokens):
        if token.type == "heading_open" and token.level == 0 and token.map:
            words = _INLINE_MARKUP.sub(r"\1", inline.content[:_MAX_HEADING_LENGTH])
            yield Heading(token.map[0], token.map[1], int(token.tag[1]), words)


@cache
def _build_parser() -> MarkdownIt:
    from markdown_it import MarkdownIt

    return MarkdownIt().disable(["inline", "text_join", "reference"])


def _read_restructured_text(lines: list[str]) -> Iterator[Heading]:
    """Yield the underlined titles. A level is the order in which its adornment first appears."""
    levels: dict[tuple[str, bool], int] = {}
    lines = [line.rstrip() for line in lines]
    for index, (words, underline) in enumerate(pairwise(lines)):
        if not words or _ADORNMENT.fullmatch(words) or not _ADORNMENT.fullmatch(underline):
            continue
        line_above = lines[index - 1] if index else ""
        has_overline = line_above == underline
        if not has_overline and (line_above or words[0].isspace()):
            continue
        level = levels.setdefault((underline[0], has_overline), len(levels) + 1)
        start = index - 1 if has_overline else index
        yield Heading(start, index + 2, level, words.replace("`", ""))


def _read_asciidoc(lines: list[str]) -> Iterator[Heading]:
    in_listing = False
    for index, line in enumerate(lines):
        if line.rstrip() in ("----", "...."):
            in_listing = not in_listing
        match = re.match(r"(={1,6}) (\S.*)", line)
        if match and not in_listing:
            yield Heading(index, index + 1, len(match[1]), match[2])
