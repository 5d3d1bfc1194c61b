"""Colouring code in one rough pass. A crafted file can hang a real lexer or parser, and the server with it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cache

from markupsafe import Markup, escape

from git_cairn.code.syntax.languages import language_of

_KEYWORDS = (
    "and as async await break case catch class const continue def default defer do elif else elsif end enum except"
    " export extends false False fi finally fn for from fun func function if impl implements import in interface is"
    " lambda let mut namespace new nil None not null or package pass private protected pub public raise return self"
    " static struct switch then this throw throws trait true True try use val var void while with yield"
)
# Whatever is opened matches to the end of its line or of the text if it is not closed, so nothing is read twice.
_HASHED, _SLASHED = r"(?<!\S)#.*", r"//.*|/\*[\s\S]*?(?:\*/|\Z)"
_STRING = r'"""[\s\S]*?(?:"""|\Z)|"(?:\\.|[^"\\\n])*+"?'
_APOSTROPHED, _CHARACTER = r"'(?:\\.|[^'\\\n])*+'?", r"'(?:\\.|[^'\\\n])'"
_COMMENTS = dict.fromkeys(("python", "ruby", "bash"), _HASHED)


def coloured(lines: Sequence[str], path: str) -> list[Markup]:
    """Each line, escaped. The lines need not be a whole file, nor valid."""
    text, language, end, pieces = "\n".join(lines), language_of(path), 0, list[str]()
    for token in _tokens(language.name.lower()).finditer(text) if language else ():
        painted = (
            f'<span class="{token.lastgroup}">{escape(line)}</span>'
            for line in token[0].split("\n")
        )
        pieces += [escape(text[end : token.start()]), "\n".join(painted)]
        end = token.end()
    return [Markup(line) for line in "".join([*pieces, escape(text[end:])]).split("\n")]


@cache
def _tokens(language: str) -> re.Pattern[str]:
    patterns = {
        "comment": _COMMENTS.get(language, _SLASHED),
        # In Rust a lone apostrophe starts a lifetime.
        "string": f"{_STRING}|{_CHARACTER if language == 'rust' else _APOSTROPHED}",
        "number": r"\b\d[\w.]*",
        "keyword": rf"(?<![\w.])(?:{_KEYWORDS.replace(' ', '|')})\b",
        "name": r"(?:(?<=\bdef )|(?<=\bclass )|(?<=\bfn )|(?<=\bfunc )|(?<=\bfunction ))\w+",
    }
    return re.compile("|".join(f"(?P<{colour}>{pattern})" for colour, pattern in patterns.items()))
