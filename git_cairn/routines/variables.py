"""`{{NAME}}` in a routine's prompt and in the arguments of its steps."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence

from git_cairn.errors import WrongUsage

BUILT_IN = ("DAY", "ATTEMPT_DIR", "DIGEST_DIR")
_VARIABLE = re.compile(r"(?P<escape>\\?)\{\{[ \t]{0,9}(?P<name>[\w.-]{1,100})[ \t]{0,9}\}\}")


def fill_in(text: str, values: Mapping[str, str]) -> str:
    """Replace each variable by its value. A backslash before one keeps its braces.

    It takes one pass, so that a value is never read as a template.
    """

    def replace(match: re.Match[str]) -> str:
        if match["escape"]:
            return match[0][1:]
        return values[match["name"]]

    return _VARIABLE.sub(replace, text)


def check_known(text: str, known: Sequence[str], where: str) -> None:
    """Raise if the text uses any other variable than these."""
    for match in _VARIABLE.finditer(text):
        if not match["escape"] and match["name"] not in known:
            raise WrongUsage(
                f"{where}: there is no variable {match[0]};"
                f" use {', '.join(known)}, or write \\{match[0]}"
            )
