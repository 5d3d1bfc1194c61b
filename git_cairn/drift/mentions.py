"""The words of a memory that look like code. Pure, and cheap: every `remember` without `--on` runs it."""

from __future__ import annotations

import re
from typing import NamedTuple

_MAX_CHARACTERS = 20_000
_MAX_WORDS = 30
_WORD = r"`([^`\n]{1,300})`|[^\s`'\"“”‘’<>\[\]{}(),;*|=]+(\(\)|\((?=\w))?"
_NAME = r"[^\W\d]\w*(?:(?:\.|::|#|->)[^\W\d]\w*)*[?!]?"
_FILE = r"(?:[\w@+~.-]*/)*[\w@+-]*(?:\.[\w-]+)*\.[A-Za-z]\w{0,11}|(?:[\w@+~.-]+/)+[\w@+.-]*|[A-Z]\w+file"
_PLACE = r"(?:::.+|:\d+(?:[-:]\d+)?|#L\d+(?:-L\d+)?)?"


class Mentions(NamedTuple):
    paths: list[str]
    """Each perhaps with lines or a symbol."""
    symbols: list[str]


def find(text: str) -> Mentions:
    """A plain word is a name only in backticks or before `(`; snake_case, camelCase and dotted names need neither."""
    paths: dict[str, None] = {}
    symbols: dict[str, None] = {}
    # A fenced block shows code rather than naming it.
    for found in re.finditer(_WORD, " ".join(text[:_MAX_CHARACTERS].split("```")[::2])):
        word = (found[1] or found[0]).strip().partition("(")[0]
        word = word.rstrip(".:" if found[1] else ".:?!")
        if len(word) > 300 or (
            word.isalpha() and not (found[1] or found[2]) and word[1:].islower() and "file" not in word
        ):
            continue
        if re.fullmatch(f"(?:{_FILE}){_PLACE}", word) and word not in ("e.g", "i.e"):
            paths[word] = None
        marked = found[1] or found[2] or re.search(r"[a-z\d][A-Z]|[^\W_]_+[^\W_]|^_|\w(\.|::|#|->)\w\w", word)
        if marked and len(word) > 2 and re.fullmatch(_NAME, word):
            symbols[word] = None
    return Mentions(list(paths)[:_MAX_WORDS], list(symbols)[:_MAX_WORDS])
