"""`{{NAME}}` in a routine's prompt and in the arguments of its steps."""

from __future__ import annotations

import re
from collections.abc import Mapping

BUILT_IN = ("DAY", "ATTEMPT_DIR", "DIGEST_DIR")
VARIABLE = re.compile(r"(\\?)\{\{[ \t]{0,9}([\w.-]{1,100})[ \t]{0,9}\}\}")


def rendered(text: str, known: Mapping[str, str]) -> str:
    """In one pass, so that a value is never read as a template. A backslash keeps the braces."""
    return VARIABLE.sub(lambda match: match[0][1:] if match[1] else known[match[2]], text)
