"""`{{NAME}}` in a routine's prompt and in the arguments of its steps."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from typing import TYPE_CHECKING

from git_cairn.errors import WrongUsage
from git_cairn.peers import typed

if TYPE_CHECKING:
    from git_cairn.peers.routines.definition import Routine

BUILT_IN = ("DAY", "ATTEMPT_DIR", "DIGEST_DIR")
_VARIABLE = re.compile(r"(\\?)\{\{[ \t]{0,9}([\w.-]{1,100})[ \t]{0,9}\}\}")


def values(routine: Routine, day: str, attempt_folder: str) -> dict[str, str]:
    built_in = (day, attempt_folder, os.path.join(attempt_folder, "digest"))
    return {**routine.outputs, **dict(zip(BUILT_IN, built_in, strict=True))}


def rendered(text: str, known: Mapping[str, str]) -> str:
    """In one pass, so that a value is never read as a template. A backslash keeps the braces."""
    return _VARIABLE.sub(lambda match: match[0][1:] if match[1] else known[match[2]], text)


def template(routine: Routine) -> str:
    """The prompt file's text, once it and the steps are known to use no other variables than there are."""
    if not os.path.isfile(routine.prompt_file):
        raise WrongUsage(f"{routine.prompt_file} is not a file; name one with `git cairn routine add --prompt-file`")
    text, known = typed.prompt_file(routine.prompt_file), [*BUILT_IN, *routine.outputs]
    places = {routine.prompt_file: text, "prepare": " ".join(routine.prepare), "validate": " ".join(routine.validate)}
    for place, content in places.items():
        for match in _VARIABLE.finditer(content):
            if not match[1] and match[2] not in known:
                line = f", line {content.count(chr(10), 0, match.start()) + 1}" if place == routine.prompt_file else ""
                raise WrongUsage(
                    f"{place}{line}: there is no variable {match[0]}; use {', '.join(known)}, or write \\{match[0]}"
                )
    return text
