"""Reading a handoff's Markdown. Only a save does this: the record keeps the outline for those who read it later."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, html_block
from markdown_it.token import Token

from git_cairn.errors import Problem
from git_cairn.handoffs.handoff import ADVISED, FILES, REQUIRED, STEPS, TRIED, WORKSPACE
from git_cairn.text import one_line

MAX_CHARACTERS, ADVISED_CHARACTERS, MAX_TITLE = 12_000, 6_000, 200

TEMPLATE = """\
# <!-- Required: the work, in a few words -->

## Goal
<!-- Required: what is wanted, and how to tell that it is done -->

## Current state
<!-- Required: what works, what does not, and what was checked -->

## Decisions
<!-- What was chosen, and why -->

## Tried / didn't work
<!-- What failed, and why, so that nobody tries it again -->

## Next steps
<!-- Required: a list, with the first concrete action on top -->

## Open questions
<!-- What only a person can answer -->

## Key files
<!-- A list, as in "- src/app.py: why it matters". Resuming says which of them changed -->

## Workspace
<!-- Optional, as in "- worktree: .worktrees/app" or "- pipeline: .pipeline/e2e". Resuming checks these two labels -->
"""


def _comment_block(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Any other HTML is a paragraph here: as a block, a `</details>` would swallow the heading right under it."""
    is_comment = state.src.startswith("<!--", state.bMarks[start] + state.tShift[start])
    return is_comment and html_block(state, start, end, silent)


_MARKDOWN = MarkdownIt("commonmark")
_MARKDOWN.block.ruler.at(
    "html_block", _comment_block, {"alt": ["paragraph", "reference", "blockquote"]}
)
_COMMENT = re.compile(r"(?s)<!--.*?(?:-->|\Z)")
_REMARK = r"(?<=\S)\s+(?:[(#—–]|- )"
"""Where a path that may hold spaces ends."""


def _letters(heading: str) -> str:
    """Case, spacing, numbering, punctuation and a remark in brackets make no difference."""
    return re.sub(r"\([^()]*\)|[^a-z]", "", heading.casefold())


_NAMES = {_letters(name): name for name in (*REQUIRED, *ADVISED, WORKSPACE)} | {
    "goals": REQUIRED[0],
    "nextstep": STEPS,
    **dict.fromkeys(("tried", "trieddidnotwork", "triedanddidntwork", "triedbutdidntwork"), TRIED),
}


class Section(NamedTuple):
    name: str
    """As in the template, for those that it has."""
    line: int
    level: int
    tokens: list[Token]

    @property
    def items(self) -> list[Token]:
        """The first words of each list item that has any, be they a paragraph or code."""
        triples = zip(self.tokens, self.tokens[1:], self.tokens[2:], strict=False)
        firsts = (
            one if one.content else two
            for item, one, two in triples
            if item.type == "list_item_open"
        )
        return list(filter(_says_something, firsts))

    @property
    def is_empty(self) -> bool:
        pairs = zip([None, *self.tokens], self.tokens, strict=False)
        return not any(
            _says_something(one)
            for before, one in pairs
            if not (before and before.type == "heading_open")
        )


class Document(NamedTuple):
    title: str
    title_lines: tuple[int, int] | None
    """From 0, without the end."""
    sections: list[Section]
    swallowed: dict[str, int]
    """The headings that are inside code or a comment, each with the line on which that block opens."""

    def items(self, name: str) -> list[Token]:
        return [item for section in self.sections if section.name == name for item in section.items]

    @property
    def key_files(self) -> list[str]:
        """Whatever might be a path; the work tree tells which are."""
        words: list[str] = []
        for text in (
            token for section in self.sections if section.name == FILES for token in section.tokens
        ):
            words += [child.content for child in text.children or () if child.type == "code_inline"]
            words += [
                str(child.attrs["href"])
                for child in text.children or ()
                if child.type == "link_open"
            ]
            words += [
                re.split(_REMARK, text.content)[0],
                *re.split(r"[\s,;|`*\"“”]+", text.content),
            ]
        return list(
            dict.fromkeys(re.sub(r"(?::|#L).*", "", word).rstrip(".") for word in words if word)
        )

    @property
    def workspace(self) -> Iterator[tuple[str, str]]:
        """Each label that is checked, and what follows it."""
        for item in self.items(WORKSPACE):
            label, _, value = item.content.partition("\n")[0].partition(":")
            if _letters(label) in ("worktree", "pipeline") and (value := value.lstrip("*").strip()):
                code = re.match(r"`([^`]+)`", value)
                yield _letters(label), code[1] if code else re.split(_REMARK, value)[0]


def parse(text: str) -> Document:
    tokens = _MARKDOWN.parse(text)
    headings = {
        place: _words(tokens[place + 1])
        for place, token in enumerate(tokens)
        if token.type == "heading_open" and token.level == 0
    }
    names = {place: _NAMES.get(_letters(words)) for place, words in headings.items()}
    # `# Goal` is the section unless another heading is, and the title comes before the required sections.
    uses = Counter(names.values())
    opening = takewhile(lambda p: names[p] not in REQUIRED or uses[names[p]] > 1, names)
    title = next((place for place in opening if tokens[place].tag == "h1"), None)
    sections: list[Section] = []
    for place, token in enumerate(tokens):
        if title is not None and title <= place <= title + 2:
            continue
        if place in headings and token.map:
            name, level = names[place], int(token.tag[1])
            if _opens_section(token, name, sections):
                sections.append(Section(name or headings[place], token.map[0] + 1, level, []))
            elif not token.markup.startswith("#"):
                continue
        if sections:
            sections[-1].tokens.append(token)
    span = None if title is None else tokens[title].map
    lines = (span[0], span[1]) if span else None
    return Document(
        "" if title is None else headings[title], lines, sections, dict(_swallowed(tokens))
    )


def with_title(text: str, title: str) -> str:
    lines, span = text.split("\n"), parse(text).title_lines
    return "\n".join(
        [*lines[: span[0]], f"# {title}", *lines[span[1] :]] if span else [f"# {title}", "", *lines]
    )


def too_long(text: str) -> list[Problem]:
    message = f"it has {len(text):,} characters; shorten it to {MAX_CHARACTERS:,}"
    return (
        [Problem(text.count("\n", 0, MAX_CHARACTERS) + 1, "size", message)]
        if len(text) > MAX_CHARACTERS
        else []
    )


def problems(document: Document, title: str | None = None) -> Iterator[Problem]:
    if not (title or document.title):
        line = document.title_lines[0] + 1 if document.title_lines else 1
        yield Problem(
            line, "title", "there is no title; start with `# ` and a few words, or pass --title"
        )
    for name in REQUIRED:
        found = [section for section in document.sections if section.name == name]
        if not found and name in document.swallowed:
            message = f"`{name}` is inside the code block or comment that opens here; close it, or move the heading out"
            yield Problem(document.swallowed[name], "missing-section", message)
        elif not found:
            yield Problem(
                1,
                "missing-section",
                f"add `## {name}`; `git cairn handoff template` shows the form",
            )
        elif all(section.is_empty for section in found):
            yield Problem(found[0].line, "empty-section", f"write something under `{name}`")
        elif name == STEPS and not document.items(STEPS):
            yield Problem(
                found[0].line,
                "next-steps",
                f"write `{name}` as a list, each item starting `- ` or `1. `",
            )


def warnings(document: Document, text: str) -> Iterator[Problem]:
    if len(text) > ADVISED_CHARACTERS:
        message = f"it has {len(text):,} characters; above {ADVISED_CHARACTERS:,}, an agent's start may show only part"
        yield Problem(text.count("\n", 0, ADVISED_CHARACTERS) + 1, "size", message)
    written = {section.name for section in document.sections if not section.is_empty}
    if missing := [f"`{name}`" for name in ADVISED if name not in written]:
        yield Problem(1, "advised-section", f"there is nothing under {', '.join(missing)}")


def _swallowed(tokens: Sequence[Token]) -> Iterator[tuple[str, int]]:
    for token in tokens:
        if token.type in ("fence", "code_block", "html_block") and token.map:
            for line in token.content.split("\n"):
                if line.lstrip().startswith("#") and (name := _NAMES.get(_letters(line))):
                    yield name, token.map[0] + 1


def _opens_section(heading: Token, name: str | None, earlier: Sequence[Section]) -> bool:
    if name and all(section.name != name for section in earlier):
        return True
    # A paragraph with a rule right under it parses as a heading, but is not meant as one.
    is_meant = bool(name) or heading.markup.startswith("#")
    return is_meant and (not earlier or int(heading.tag[1]) <= earlier[-1].level)


def _words(inline: Token) -> str:
    """As typed, so that `__init__` and `List<T>` survive in a title."""
    return one_line(_COMMENT.sub("", inline.content))


def _says_something(token: Token) -> bool:
    return bool(re.sub(r"^\[[ xX]\]", "", _COMMENT.sub("", token.content)).strip())
