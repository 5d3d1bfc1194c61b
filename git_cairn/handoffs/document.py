"""Reading a handoff's Markdown, and the rules that it must meet.

Only a save does this: the record keeps the outline for those who read it later.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, html_block
from markdown_it.token import Token

from git_cairn.errors import Problem
from git_cairn.handoffs.handoff import ADVISED, FILES, GOAL, REQUIRED, STEPS, TRIED, WORKSPACE
from git_cairn.text import one_line

MAX_CHARACTERS = 12_000
ADVISED_CHARACTERS = 6_000
MAX_TITLE = 200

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
<!-- Optional, as in "- worktree: .worktrees/app" or "- pipeline: .pipeline/e2e". \
Resuming checks these two labels -->
"""


def _parse_comment_block(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Take only comments as HTML blocks: a `</details>` would swallow the heading under it."""
    is_comment = state.src.startswith("<!--", state.bMarks[start] + state.tShift[start])
    return is_comment and html_block(state, start, end, silent)


def _normalize_heading(heading: str) -> str:
    """Drop case, spacing, numbering, punctuation and a remark in brackets."""
    return re.sub(r"\([^()]*\)|[^a-z]", "", heading.casefold())


_MARKDOWN = MarkdownIt("commonmark")
_MARKDOWN.block.ruler.at(
    "html_block", _parse_comment_block, {"alt": ["paragraph", "reference", "blockquote"]}
)
_COMMENT = re.compile(r"(?s)<!--.*?(?:-->|\Z)")
_REMARK = r"(?<=\S)\s+(?:[(#—–]|- )"
"""Where a path that may hold spaces ends."""
_WORD_BREAK = r"[\s,;|`*\"“”]+"
_SECTION_NAMES = {
    **{_normalize_heading(name): name for name in (*REQUIRED, *ADVISED, WORKSPACE)},
    "goals": GOAL,
    "nextstep": STEPS,
    "tried": TRIED,
    "trieddidnotwork": TRIED,
    "triedanddidntwork": TRIED,
    "triedbutdidntwork": TRIED,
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
        items = []
        for position, token in enumerate(self.tokens[:-2]):
            if token.type != "list_item_open":
                continue
            # Code is the very next token; a paragraph's words follow the token that opens it.
            first = self.tokens[position + 1]
            if not first.content:
                first = self.tokens[position + 2]
            if _has_words(first):
                items.append(first)
        return items

    @property
    def is_empty(self) -> bool:
        """Whether it has nothing but headings and comments."""
        in_heading = False
        for token in self.tokens:
            if _has_words(token) and not in_heading:
                return False
            in_heading = token.type == "heading_open"
        return True


class Document(NamedTuple):
    title: str
    title_lines: tuple[int, int] | None
    """From 0, without the end."""
    sections: list[Section]
    hidden_headings: dict[str, int]
    """The headings inside code or a comment, each with the line on which that block opens."""

    def find_sections(self, name: str) -> list[Section]:
        return [section for section in self.sections if section.name == name]

    def list_items(self, name: str) -> list[Token]:
        return [item for section in self.find_sections(name) for item in section.items]

    @property
    def key_files(self) -> list[str]:
        """Whatever might be a path under `Key files`. The work tree tells which are."""
        words = []
        for section in self.find_sections(FILES):
            for token in section.tokens:
                words += _list_possible_paths(token)
        paths = [re.sub(r"(?::|#L).*", "", word).rstrip(".") for word in words if word]
        return list(dict.fromkeys(paths))

    @property
    def workspace(self) -> list[tuple[str, str]]:
        """Each label under `Workspace` that is checked, and the path that follows it."""
        folders = []
        for item in self.list_items(WORKSPACE):
            first_line = item.content.partition("\n")[0]
            label, _, value = first_line.partition(":")
            kind = _normalize_heading(label)
            value = value.lstrip("*").strip()
            if kind not in ("worktree", "pipeline") or not value:
                continue
            code = re.match(r"`([^`]+)`", value)
            path = code[1] if code else re.split(_REMARK, value)[0]
            folders.append((kind, path))
        return folders


class _Heading(NamedTuple):
    words: str
    section_name: str | None
    """The template's name for it, if it is one of the template's."""


def parse(text: str) -> Document:
    tokens = _MARKDOWN.parse(text)
    headings = _find_headings(tokens)
    title_position = _find_title(tokens, headings)
    sections = _split_sections(tokens, headings, title_position)
    title, title_lines = "", None
    if title_position is not None:
        title = headings[title_position].words
        first, end = tokens[title_position].map or (0, 0)
        title_lines = (first, end)
    return Document(title, title_lines, sections, _find_hidden_headings(tokens))


def set_title(text: str, title: str) -> str:
    """Return the text with this title in place of its own, or before it if it has none."""
    title_lines = parse(text).title_lines
    if title_lines is None:
        return f"# {title}\n\n{text}"
    lines = text.split("\n")
    first, end = title_lines
    lines[first:end] = [f"# {title}"]
    return "\n".join(lines)


def check_size(text: str) -> list[Problem]:
    if len(text) <= MAX_CHARACTERS:
        return []
    line = text.count("\n", 0, MAX_CHARACTERS) + 1
    message = f"it has {len(text):,} characters; shorten it to {MAX_CHARACTERS:,}"
    return [Problem(line, "size", message)]


def find_problems(document: Document, title: str | None = None) -> list[Problem]:
    """Return the reasons to refuse a handoff. `title` is one that was given apart from the text."""
    problems = []
    if not (title or document.title):
        line = document.title_lines[0] + 1 if document.title_lines else 1
        message = "there is no title; start with `# ` and a few words, or pass --title"
        problems.append(Problem(line, "title", message))
    for name in REQUIRED:
        problem = _check_required_section(document, name)
        if problem:
            problems.append(problem)
    return problems


def find_warnings(document: Document, text: str) -> list[Problem]:
    warnings = []
    if len(text) > ADVISED_CHARACTERS:
        message = (
            f"it has {len(text):,} characters;"
            f" above {ADVISED_CHARACTERS:,}, an agent's start may show only part"
        )
        warnings.append(Problem(text.count("\n", 0, ADVISED_CHARACTERS) + 1, "size", message))
    written = {section.name for section in document.sections if not section.is_empty}
    missing = [f"`{name}`" for name in ADVISED if name not in written]
    if missing:
        message = f"there is nothing under {', '.join(missing)}"
        warnings.append(Problem(1, "advised-section", message))
    return warnings


def _check_required_section(document: Document, name: str) -> Problem | None:
    sections = document.find_sections(name)
    if not sections and name in document.hidden_headings:
        message = (
            f"`{name}` is inside the code block or comment that opens here;"
            " close it, or move the heading out"
        )
        return Problem(document.hidden_headings[name], "missing-section", message)
    if not sections:
        message = f"add `## {name}`; `git cairn handoff template` shows the form"
        return Problem(1, "missing-section", message)
    if all(section.is_empty for section in sections):
        return Problem(sections[0].line, "empty-section", f"write something under `{name}`")
    if name == STEPS and not document.list_items(STEPS):
        message = f"write `{name}` as a list, each item starting `- ` or `1. `"
        return Problem(sections[0].line, "next-steps", message)
    return None


def _find_headings(tokens: Sequence[Token]) -> dict[int, _Heading]:
    """Return the headings outside lists and quotes, by the position of their opening token."""
    headings = {}
    for position, token in enumerate(tokens):
        if token.type == "heading_open" and token.level == 0:
            # As typed, so that `__init__` and `List<T>` survive in a title.
            words = one_line(_COMMENT.sub("", tokens[position + 1].content))
            headings[position] = _Heading(words, _SECTION_NAMES.get(_normalize_heading(words)))
    return headings


def _find_title(tokens: Sequence[Token], headings: dict[int, _Heading]) -> int | None:
    """Return the position of the first `#` heading, if it comes before the required sections."""
    uses = Counter(heading.section_name for heading in headings.values())
    for position, heading in headings.items():
        is_top_level = tokens[position].tag == "h1"
        # `# Goal` is the section, unless another heading is.
        may_be_title = is_top_level and uses[heading.section_name] > 1
        if heading.section_name in REQUIRED and not may_be_title:
            return None
        if is_top_level:
            return position
    return None


def _split_sections(
    tokens: Sequence[Token], headings: dict[int, _Heading], title_position: int | None
) -> list[Section]:
    sections: list[Section] = []
    for position, token in enumerate(tokens):
        # A heading is three tokens: its opening, its words and its closing.
        if title_position is not None and title_position <= position <= title_position + 2:
            continue
        if position in headings and token.map:
            heading = headings[position]
            if _opens_section(token, heading.section_name, sections):
                name = heading.section_name or heading.words
                sections.append(Section(name, token.map[0] + 1, int(token.tag[1]), []))
            elif not token.markup.startswith("#"):
                continue
        if sections:
            sections[-1].tokens.append(token)
    return sections


def _opens_section(heading: Token, name: str | None, earlier: Sequence[Section]) -> bool:
    if name and all(section.name != name for section in earlier):
        return True
    # A paragraph with a rule right under it parses as a heading, but is not meant as one.
    if not name and not heading.markup.startswith("#"):
        return False
    return not earlier or int(heading.tag[1]) <= earlier[-1].level


def _find_hidden_headings(tokens: Sequence[Token]) -> dict[str, int]:
    hidden = {}
    for token in tokens:
        if token.type not in ("fence", "code_block", "html_block") or not token.map:
            continue
        for line in token.content.split("\n"):
            name = _SECTION_NAMES.get(_normalize_heading(line))
            if name and line.lstrip().startswith("#"):
                hidden[name] = token.map[0] + 1
    return hidden


def _list_possible_paths(token: Token) -> list[str]:
    children = token.children or ()
    code = [child.content for child in children if child.type == "code_inline"]
    links = [str(child.attrs["href"]) for child in children if child.type == "link_open"]
    before_remark = re.split(_REMARK, token.content)[0]
    return [*code, *links, before_remark, *re.split(_WORD_BREAK, token.content)]


def _has_words(token: Token) -> bool:
    """Whether it holds more than comments and an empty checkbox."""
    text = _COMMENT.sub("", token.content)
    return bool(re.sub(r"^\[[ xX]\]", "", text).strip())
