"""The words of a memory that look like code. Pure, and cheap: every `remember` without `--on` runs it."""

from __future__ import annotations

import re
from typing import NamedTuple

_MAX_CHARACTERS = 20_000
_MAX_WORDS = 30
# Web frameworks name their routes `app/(auth)/[id].tsx`.
_ROUTE = r"(?<=/)(?:\[{1,2}[\w.-]{1,80}\]{1,2}|\([\w.-]{1,80}\)(?=/))"
_WORD = rf"`([^`\n]{{1,300}})`|(?:[^\s`'\"“”‘’<>\[\]{{}}(),;*|=—…]|{_ROUTE})+(\(\)|\((?=\w))?"
_NAME = r"\$?[^\W\d]\w*(?:(?:\.|::|#|->)[^\W\d]\w*)*[?!]?"
_PART = r"[\w@+~$()\[\] -]"
_FILE = (
    rf"(?:(?:{_PART}|\.)*/)+(?:{_PART}|\.)*|{_PART}*(?:\.[\w-]+)*\.[A-Za-z]\w{{0,11}}|[A-Z]\w+file"
)
_KIND = re.compile(r" (?:class|struct|interface|enum|trait|component)\b")
_PLACE = r"(?:::.+|:\d+(?:[-:]\d+)?|#L\d+(?:-L\d+)?)?"


class Mentions(NamedTuple):
    paths: list[str]
    """Each perhaps with lines or a symbol."""
    symbols: list[str]


def find(text: str) -> Mentions:
    """A plain word is a name only in backticks, or before `(` or `class`; snake_case, camelCase and dots suffice."""
    paths: dict[str, None] = {}
    symbols: dict[str, None] = {}
    # A fenced block shows code rather than naming it.
    for found in re.finditer(_WORD, " ".join(text[:_MAX_CHARACTERS].split("```")[::2])):
        word, *called = re.split(r"(?<!/)\(", (found[1] or found[0]).strip(), maxsplit=1)
        word = word.rstrip(".:" if found[1] else ".:?!")
        marked = found[1] or called or (word.istitle() and _KIND.match(found.string, found.end()))
        if len(word) > 300 or (
            word.isalpha() and not marked and word[1:].islower() and "file" not in word
        ):
            continue
        # That is the branch, as often as not.
        if word == "main" and not called:
            continue
        if re.fullmatch(f"(?:{_FILE}){_PLACE}", word) and word.strip("/") not in ("", "e.g", "i.e"):
            paths[word] = None
        marked = marked or re.search(r"[a-z\d][A-Z]|[^\W_]_+[^\W_]|^_|\w(\.|::|#|->)\w\w", word)
        if marked and len(word) > 2 and re.fullmatch(_NAME, word):
            symbols[word] = None
    return Mentions(list(paths)[:_MAX_WORDS], list(symbols)[:_MAX_WORDS])
