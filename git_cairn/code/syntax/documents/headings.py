"""The sections of a Markdown file. Each runs to the next heading of its own level or a higher."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass

from markdown_it import MarkdownIt
from markdown_it.token import Token

from git_cairn.code.syntax.documents import document
from git_cairn.code.syntax.documents.document import Document, Part
from git_cairn.markdown import front_matter

_PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
_TOKENS_IN_HEADING = 3


@dataclass
class _Section:
    title: str
    parent_title: str
    level: int
    first_line: int
    start: int
    """The position of the first token after its heading."""
    end: int


def read(text: bytes) -> Document:
    whole = text.decode(errors="replace")
    _, body = front_matter.split(whole)
    opening = whole[: len(whole) - len(body)]
    tokens = _PARSER.parse("\n" * opening.count("\n") + body)
    spellings = [_spell_block(token) for token in tokens]
    rows = whole.split("\n")

    sections = _list_sections(tokens)
    title_counts = Counter(section.title for section in sections)
    parts: dict[str, Part] = {}
    for section in sections:
        name = section.title
        if title_counts[name] > 1 and section.parent_title:
            name = f"{section.parent_title}.{name}"
        lines = (section.first_line, _find_last_line(section, tokens, rows))
        digest = document.hash_texts(spellings[section.start : section.end])
        document.add_part(parts, name, lines, digest)
    parts.pop("", None)
    return Document(document.hash_texts([*opening.split(), *spellings]), parts)


def _list_sections(tokens: list[Token]) -> list[_Section]:
    sections = []
    unclosed: list[_Section] = []
    for position, token in enumerate(tokens):
        if token.type != "heading_open" or token.level or not token.map:
            continue
        level = int(token.tag[1])
        while unclosed and unclosed[-1].level >= level:
            unclosed.pop().end = position
        parent_title = unclosed[-1].title if unclosed else ""
        title = _read_title(tokens[position + 1])
        start = position + _TOKENS_IN_HEADING
        unclosed.append(_Section(title, parent_title, level, token.map[0] + 1, start, len(tokens)))
        sections.append(unclosed[-1])
    return sections


def _read_title(inline: Token) -> str:
    children = inline.children or []
    words = [child.content for child in children if child.type in ("text", "code_inline")]
    return " ".join("".join(words).split())


def _find_last_line(section: _Section, tokens: list[Token], rows: list[str]) -> int:
    last = len(rows)
    if section.end < len(tokens):
        last, _ = tokens[section.end].map or (last, last)
    while last > section.first_line and not rows[last - 1].strip():
        last -= 1
    return last


def _spell_block(token: Token) -> str:
    """Return what a token says, without the marks and line breaks that a formatter chooses."""
    if token.type in ("fence", "code_block"):
        return f"code {token.info.strip()}\n{token.content}"
    if token.type == "inline":
        return " ".join("".join(map(_spell_inline, token.children or ())).split())
    return " ".join([token.type, *token.content.split()])


def _spell_inline(token: Token) -> str:
    if token.type == "softbreak":
        return " "
    if token.type == "text":
        return token.content
    target = token.attrs.get("href") or token.attrs.get("src") or ""
    return f"<{token.type} {target}{token.content}>"
