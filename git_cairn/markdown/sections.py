"""A document, cut at its headings into pieces that are short enough to rank and to show. Pure."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache
from itertools import accumulate, islice, pairwise
from typing import TYPE_CHECKING, NamedTuple

from git_cairn.errors import WrongUsage
from git_cairn.markdown import front_matter
from git_cairn.text import one_line

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

TYPES = ("brief", "prd", "plan", "primer", "write-up", "guide")
LONGEST = 2000
"""Characters in a section: as many as the embedding model reads."""
MAX_HEADINGS, MAX_LINES = 2000, 50_000
"""Past these, a document is cut by length alone."""
_TITLE, _TRAILING = 150, 100
_ADORNMENT = re.compile(r"([=\-~^\"'`#*+])\1{2,}")
_MARKER = r"(?:(?:[-+*]|\d{1,9}[.)]) +|> *)"
_NESTING = re.compile(rf"( {{0,8}}) *({_MARKER}{{0,2}}){_MARKER}*+")


class Section(NamedTuple):
    title: str
    """The document's title, then the headings above this text. The first section has the document's alone."""
    text: str
    """With the space that follows it, so that the sections joined are the document."""
    line: int


class _Heading(NamedTuple):
    start: int
    end: int
    level: int
    words: str


def normalize_type(typed: str | None) -> str | None:
    known = {name.replace("-", ""): name for name in TYPES}
    if typed and (name := re.sub(r"[-_ ]", "", typed.lower())) not in known:
        raise WrongUsage(f"the type of a doc is one of {', '.join(TYPES)}")
    return known[name] if typed else None


def split(text: str, name: str = "", title: str | None = None) -> list[Section]:
    """`name` is the file's: it gives the markup, and the title of a document that has none."""
    fields, rest = front_matter.split(text)
    lines = text.split("\n")
    skipped = len(lines) - 1 - rest.count("\n")
    stem, _, suffix = name.rpartition("/")[2].rpartition(".")
    reader = {"rst": _underlined, "adoc": _asciidoc}.get(suffix.lower(), _markdown)
    headings = list(islice(reader(([""] * skipped + rest.split("\n"))[:MAX_LINES]), MAX_HEADINGS))
    opening = [
        first.words
        for first in headings[:1]
        if first.level == 1 or not (name or any(lines[skipped : first.start]))
    ]
    first_line = rest.lstrip().partition("\n")[0]
    title = one_line(
        next(filter(None, (title, fields.get("title"), *opening, stem, suffix, first_line)), ""),
        _TITLE,
    )

    offsets = [0, *accumulate(len(line) + 1 for line in lines)]
    starts, trails, above, prose_from = [0], [title], list[_Heading](), skipped
    for heading in headings:
        above = [*(one for one in above if one.level < heading.level), heading]
        words = (one_line(one.words, _TITLE) for one in above[-4:])
        trail = " › ".join(filter(None, dict.fromkeys([title, *words])))
        # A heading with nothing under it opens the section that follows.
        if any(line.strip() for line in lines[prose_from : heading.start]):
            starts.append(offsets[heading.start])
            trails.append(trail)
        trails[-1], prose_from = trail, heading.end

    sections: list[Section] = []
    line = 1
    for trail, (start, end) in zip(trails, pairwise([*starts, len(text)]), strict=True):
        for piece in split_long_text(text[start:end], LONGEST):
            sections.append(Section(trail if sections else title, piece, line))
            line += piece.count("\n")
    return sections


def split_long_text(text: str, longest: int) -> Iterator[str]:
    """Cut between paragraphs if it can be, else between lines, sentences or words."""
    start, end = 0, max(len(text.rstrip()), len(text) - _TRAILING)
    while end - start > longest:
        found = (
            (text.rfind(gap, start + longest // 4, start + longest), gap)
            for gap in ("\n\n", "\n", ". ", " ")
        )
        cut = next((place + len(gap) for place, gap in found if place > 0), start + longest)
        yield text[start:cut]
        start = cut
    yield text[start:]


def _markdown(lines: list[str]) -> Iterator[_Heading]:
    # No heading that counts is in a list or a quote. The parser is slow in deep ones, and gives up at ten levels.
    shallow = (_NESTING.sub(r"\1\2", line.expandtabs(4), count=1) for line in lines)
    for token, inside in pairwise(_parser().parse("\n".join(shallow))):
        if token.type == "heading_open" and token.level == 0 and token.map:
            words = re.sub(
                r"\[([^\[\]]*)\]\([^()]*\)|\{#[\w-]+\}|[`*¶]", r"\1", inside.content[: 4 * _TITLE]
            )
            yield _Heading(token.map[0], token.map[1], int(token.tag[1]), words)


@cache
def _parser() -> MarkdownIt:
    from markdown_it import MarkdownIt

    return MarkdownIt().disable(["inline", "text_join", "reference"])


def _underlined(lines: list[str]) -> Iterator[_Heading]:
    """In reStructuredText, a heading's level is the order in which its adornment first appears."""
    levels: dict[tuple[str, bool], int] = {}
    for place, (words, under) in enumerate(pairwise(line.rstrip() for line in lines)):
        if words and _ADORNMENT.fullmatch(under) and not _ADORNMENT.fullmatch(words):
            before = lines[place - 1].rstrip() if place else ""
            if (over := before == under) or not (before or words[0].isspace()):
                level = levels.setdefault((under[0], over), len(levels) + 1)
                yield _Heading(place - over, place + 2, level, words.replace("`", ""))


def _asciidoc(lines: list[str]) -> Iterator[_Heading]:
    listing = False
    for place, line in enumerate(lines):
        listing ^= line.rstrip() in ("----", "....")
        if not listing and (heading := re.match(r"(={1,6}) (\S.*)", line)):
            yield _Heading(place, place + 1, len(heading[1]), heading[2])
