"""Colouring code in one rough pass.

A crafted file can hang a real lexer or parser, and the server with it.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cache

from markupsafe import Markup, escape

from git_cairn.code.syntax.languages import language_of

_KEYWORDS = (
    "and as async await break case catch class const continue def default defer do elif else elsif"
    " end enum except export extends false False fi finally fn for from fun func function if impl"
    " implements import in interface is lambda let mut namespace new nil None not null or package"
    " pass private protected pub public raise return self static struct switch then this throw"
    " throws trait true True try use val var void while with yield"
)
# What is opened and not closed matches to the end of its line or of the text, so that nothing is
# read twice.
_HASH_COMMENT = r"(?<!\S)#.*"
_SLASH_COMMENT = r"//.*|/\*[\s\S]*?(?:\*/|\Z)"
_DOUBLE_QUOTED = r'"""[\s\S]*?(?:"""|\Z)|"(?:\\.|[^"\\\n])*+"?'
_SINGLE_QUOTED = r"'(?:\\.|[^'\\\n])*+'?"
_CHARACTER = r"'(?:\\.|[^'\\\n])'"


def highlight_lines(lines: Sequence[str], path: str) -> list[Markup]:
    """Return each line, escaped and coloured. The lines need not be a whole file, nor valid."""
    language = language_of(path)
    if language is None:
        return [escape(line) for line in lines]
    text = "\n".join(lines)
    pieces: list[str] = []
    end = 0
    for token in _compile_tokens(language.name.lower()).finditer(text):
        opening = f'<span class="{token.lastgroup}">'
        spans = [f"{opening}{escape(line)}</span>" for line in token[0].split("\n")]
        pieces.append(escape(text[end : token.start()]))
        pieces.append("\n".join(spans))
        end = token.end()
    pieces.append(escape(text[end:]))
    return [Markup(line) for line in "".join(pieces).split("\n")]


@cache
def _compile_tokens(language: str) -> re.Pattern[str]:
    comment = _HASH_COMMENT if language in ("python", "ruby", "bash") else _SLASH_COMMENT
    # In Rust a lone apostrophe starts a lifetime.
    single_quoted = _CHARACTER if language == "rust" else _SINGLE_QUOTED
    patterns = {
        "comment": comment,
        "string": f"{_DOUBLE_QUOTED}|{single_quoted}",
        "number": r"\b\d[\w.]*",
        "keyword": rf"(?<![\w.])(?:{_KEYWORDS.replace(' ', '|')})\b",
        "name": r"(?:(?<=\bdef )|(?<=\bclass )|(?<=\bfn )|(?<=\bfunc )|(?<=\bfunction ))\w+",
    }
    return re.compile("|".join(f"(?P<{colour}>{pattern})" for colour, pattern in patterns.items()))
