"""Finds the words of a memory that look like code.

It has to be cheap, since every `remember` without `--on` runs it.
"""

from __future__ import annotations

import re
from typing import NamedTuple

_MAX_CHARACTERS = 20_000
_MAX_WORDS = 30
_MAX_WORD_LENGTH = 300
# Web frameworks name their routes `app/(auth)/[id].tsx`.
_ROUTE = r"(?<=/)(?:\[{1,2}[\w.-]{1,80}\]{1,2}|\([\w.-]{1,80}\)(?=/))"
_WORD = rf"`([^`\n]{{1,300}})`|(?:[^\s`'\"“”‘’<>\[\]{{}}(),;*|=—…]|{_ROUTE})+(\(\)|\((?=\w))?"
_NAME = r"\$?[^\W\d]\w*(?:(?:\.|::|#|->)[^\W\d]\w*)*[?!]?"
# Chinese, Japanese and Korean put no space between a name and the words around it.
_CJK = (
    r"[\u1100-\u11ff\u2e80-\u9fff\ua960-\ua97f\uac00-\ud7ff\uf900-\ufaff\ufe30-\ufe4f"
    r"\U00020000-\U0003ffff]+"
)
_ASSIGNMENT = (
    r"""(?<!\w)(\w{1,80})`? ?= ?`?(?:"([^"\n]{1,80})"|'([^'\n]{1,80})'|([\w.-]{0,79}\w))"""
)
_CODE_LIKE = r"[a-z\d][A-Z]|[^\W_]_+[^\W_]|^_|\w(\.|::|#|->)\w\w"
_KIND_OF_TYPE = re.compile(r" (?:class|struct|interface|enum|trait|component)\b")
_PART = r"[\w@+~$()\[\] -]"
_PATH_WITH_FOLDER = rf"(?:(?:{_PART}|\.)*/)+(?:{_PART}|\.)*"
_FILE_NAME = rf"{_PART}*(?:\.[\w-]+)*\.[A-Za-z]\w{{0,11}}|[A-Z]\w+file"
_PLACE_IN_FILE = r"::.+|:\d+(?:[-:]\d+)?|#L\d+(?:-L\d+)?"
_PATH = rf"(?:{_PATH_WITH_FOLDER}|{_FILE_NAME})(?:{_PLACE_IN_FILE})?"


class Mentions(NamedTuple):
    paths: list[str]
    """Each may go on to give lines or a symbol."""
    symbols: list[str]
    values: dict[str, str]
    """What the text says that a name is set to, as in `RETRIES = 3`."""
    unspaced: str
    """The text, if it has words that run into each other and so may hide a path."""


def find_mentions(text: str) -> Mentions:
    """Return what may be paths and symbols.

    snake_case, camelCase and dots make a word a symbol. A plain word is one only in backticks, or
    before `(` or `class`.
    """
    # A fenced block shows code rather than naming it.
    prose = " ".join(text[:_MAX_CHARACTERS].split("```")[::2])
    unspaced = ""
    if not prose.isascii() and re.search(_CJK, prose):
        import unicodedata

        unspaced = prose
        # The normal form has ASCII in place of full-width brackets, colons and commas.
        prose = re.sub(_CJK, " ", unicodedata.normalize("NFKC", prose))
    paths: dict[str, None] = {}
    symbols: dict[str, None] = {}
    for match in re.finditer(_WORD, prose):
        word, is_marked = _read_word(match)
        is_plain = word.isalpha() and word[1:].islower() and "file" not in word
        if not word or len(word) > _MAX_WORD_LENGTH or (is_plain and not is_marked):
            continue
        if re.fullmatch(_PATH, word) and word.strip("/") not in ("", "e.g", "i.e"):
            paths[word] = None
        is_code = is_marked or re.search(_CODE_LIKE, word)
        if is_code and len(word) > 2 and re.fullmatch(_NAME, word):
            symbols[word] = None
    assignments = re.findall(_ASSIGNMENT, prose) if "=" in prose else []
    values = {name: "".join(spellings) for name, *spellings in assignments}
    return Mentions(list(paths)[:_MAX_WORDS], list(symbols)[:_MAX_WORDS], values, unspaced)


def is_name(word: str) -> bool:
    """Return whether a word could be the name of a symbol."""
    return re.fullmatch(_NAME, word) is not None


def _read_word(match: re.Match[str]) -> tuple[str, bool]:
    """Return a word without its arguments and punctuation, and whether it is marked as code."""
    in_backticks = match[1] is not None
    word, *arguments = re.split(r"(?<!/)\(", (match[1] or match[0]).strip(), maxsplit=1)
    punctuation = ".:" if in_backticks else ".:?!"
    word = word.rstrip(punctuation)
    if word == "main" and not arguments:
        return "", False  # that is the branch, as often as not
    names_type = word.istitle() and _KIND_OF_TYPE.match(match.string, match.end())
    return word, bool(in_backticks or arguments or names_type)
