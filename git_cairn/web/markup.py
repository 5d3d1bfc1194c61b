"""Stored text shown as it was typed. It can bring no tag, attribute or link of its own."""

from __future__ import annotations

import re
from functools import lru_cache

from markupsafe import Markup, escape
from rapidfuzz.distance import Indel

from git_cairn.markdown import front_matter
from git_cairn.text import strip_controls

_MAX_QUERY_WORDS = 20
_CODE_SPAN = re.compile(r"(`[^`\n]{1,200}`)")
# Hebrew, Arabic and their neighbours, and the presentation forms of the first two.
_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")


def find_direction(text: str) -> str:
    """Return the value for `dir`, by the script that most of the words are in.

    A browser goes by the first letter, which in a programmer's Hebrew or Arabic is often English.
    """
    if not _RIGHT_TO_LEFT.search(text):
        return "auto"
    words = [word for word in _CODE_SPAN.sub(" ", text).split() if any(map(str.isalpha, word))]
    count = sum(1 for word in words if _RIGHT_TO_LEFT.search(word))
    needed_share = 1 / 2
    if words and _RIGHT_TO_LEFT.search(words[0]):
        needed_share = 1 / 4
    return "rtl" if count and count >= needed_share * len(words) else "ltr"


def render_prose(text: str, query: str = "") -> Markup:
    """Show text with every character that was typed, `code` set apart, and a query marked."""
    text = strip_controls(text)
    if not _RIGHT_TO_LEFT.search(text):
        return _render_line(text, query)
    line_tag = Markup('<span class="line" dir="{}">{}</span>')
    lines = [
        line_tag.format(find_direction(line), _render_line(line, query))
        for line in text.split("\n")
    ]
    return Markup("\n").join(lines)


def render_message(text: str) -> Markup:
    """Show one of cairn's own messages, in which backticks only mark out a command."""
    pieces = _CODE_SPAN.split(strip_controls(text))
    pieces[1::2] = [Markup("<code>{}</code>").format(span[1:-1]) for span in pieces[1::2]]
    return Markup().join(pieces)


def render_field(text: str) -> Markup:
    """Return text for a form's field, with nothing taken out, since an edit stores it again."""
    return escape(text)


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
    """Return a document's words for an excerpt: without front matter, headings and emphasis."""
    _, body = front_matter.split(text.removeprefix(f"{title}\n"))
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


def _render_line(text: str, query: str) -> Markup:
    pieces = [_mark_words(piece, query) for piece in _CODE_SPAN.split(text)]
    pieces[1::2] = [Markup("<code>{}</code>").format(span) for span in pieces[1::2]]
    return Markup().join(pieces)
