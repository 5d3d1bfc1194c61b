"""A document, cut at its headings into pieces that are short enough to rank and to show. Pure."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import accumulate, pairwise
from typing import NamedTuple

from git_cairn.errors import WrongUsage
from git_cairn.markdown import front_matter
from git_cairn.markdown.headings import Heading, find_headings
from git_cairn.text import one_line

TYPES = ("brief", "prd", "plan", "primer", "write-up", "guide")
MAX_LENGTH = 2000
"""Characters in a section: as many as the embedding model reads."""
_MAX_TITLE_LENGTH = 150
_MAX_HEADINGS_IN_TITLE = 4
_MAX_TRAILING_SPACE = 100


class Section(NamedTuple):
    title: str
    """The document's title, then the headings above this text. The first has only the former."""
    text: str
    """With the space that follows it, so that the sections joined are the document."""
    line: int


def normalize_type(typed: str | None) -> str | None:
    """Return the type of doc that was typed, in its one spelling."""
    if not typed:
        return None
    letters = re.sub(r"[-_ ]", "", typed.lower())
    for name in TYPES:
        if name.replace("-", "") == letters:
            return name
    raise WrongUsage(f"the type of a doc is one of {', '.join(TYPES)}")


def split(text: str, name: str = "", title: str | None = None) -> list[Section]:
    """Cut a document into sections.

    `name` is its file's, which gives the markup, and the title of a document that has none.
    """
    fields, body = front_matter.split(text)
    # The front matter's lines are blanked, so that the others keep their numbers.
    lines = [""] * (text.count("\n") - body.count("\n")) + body.split("\n")
    headings = find_headings(lines, name.rpartition(".")[2])
    title = title or fields.get("title") or _guess_title(lines, headings, name)
    title = one_line(title, _MAX_TITLE_LENGTH)

    line_offsets = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]
    titles_by_line = _find_section_starts(lines, headings, title)
    bounds = pairwise([*(line_offsets[index] for index in titles_by_line), len(text)])

    sections: list[Section] = []
    line_number = 1
    for section_title, (start, end) in zip(titles_by_line.values(), bounds, strict=True):
        for piece in split_long_text(text[start:end], MAX_LENGTH):
            sections.append(Section(section_title, piece, line_number))
            line_number += piece.count("\n")
    sections[0] = sections[0]._replace(title=title)
    return sections


def split_long_text(text: str, max_length: int) -> Iterator[str]:
    """Cut text between paragraphs if it can be, else between lines, sentences or words."""
    start = 0
    end = max(len(text.rstrip()), len(text) - _MAX_TRAILING_SPACE)
    while end - start > max_length:
        cut = _find_cut(text, start + max_length // 4, start + max_length)
        yield text[start:cut]
        start = cut
    yield text[start:]


def _find_cut(text: str, earliest: int, latest: int) -> int:
    for gap in ("\n\n", "\n", ". ", " "):
        position = text.rfind(gap, earliest, latest)
        if position > 0:
            return position + len(gap)
    return latest


def _guess_title(lines: list[str], headings: list[Heading], name: str) -> str:
    """Return the opening heading, or else the file's name, or else the first line."""
    if headings and headings[0].words:
        first = headings[0]
        opens_unnamed_text = not name and not any(lines[: first.start])
        if first.level == 1 or opens_unnamed_text:
            return first.words
    stem, _, suffix = name.rpartition("/")[2].rpartition(".")
    return stem or suffix or next((line for line in lines if line.strip()), "")


def _find_section_starts(lines: list[str], headings: list[Heading], title: str) -> dict[int, str]:
    """Return the title of each section, by the index of its first line."""
    titles = {0: title}
    start = 0
    prose_start = 0
    ancestors: list[Heading] = []
    for heading in headings:
        ancestors = [above for above in ancestors if above.level < heading.level]
        ancestors.append(heading)
        # A heading with nothing under it opens the section that follows.
        if any(line.strip() for line in lines[prose_start : heading.start]):
            start = heading.start
        titles[start] = _join_titles(title, ancestors[-_MAX_HEADINGS_IN_TITLE:])
        prose_start = heading.end
    return titles


def _join_titles(title: str, headings: list[Heading]) -> str:
    parts = [title, *(one_line(heading.words, _MAX_TITLE_LENGTH) for heading in headings)]
    return " › ".join(part for part in dict.fromkeys(parts) if part)
