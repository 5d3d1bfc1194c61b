"""Values as they are typed in a flag or in git config."""

from __future__ import annotations

import json
import re
import shlex

from git_cairn.errors import WrongUsage
from git_cairn.text import decode
from git_cairn.transcripts.values import decode_json

MAX_PROMPT_BYTES = 4 << 20
_UNITS = {"s": 1, "m": 60, "h": 3600}
_PART = r"(\d{1,6}(?:\.\d{1,3})?) ?(s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:ours?)?) ?"
_MAX_SECONDS_LENGTH = 24 * 3600


def parse_duration(typed: str, what: str) -> int:
    text = re.sub(r"^[\d.]+$", r"\g<0>s", typed.strip().lower())
    parts = re.findall(_PART, text) if re.fullmatch(f"(?:{_PART}){{1,3}}", text) else []
    length = round(sum(float(number) * _UNITS[unit[0]] for number, unit in parts))
    if not 1 <= length <= _MAX_SECONDS_LENGTH:
        raise WrongUsage(
            f"{what} is {typed[:40]!r}; give from 1 second to 24 hours, as 90, 90s, 20m or 1h30m"
        )
    return length


def format_duration(total: float) -> str:
    minutes, rest = divmod(round(total), 60)
    parts = zip((*divmod(minutes, 60), rest), "hms", strict=True)
    return " ".join(f"{number}{unit}" for number, unit in parts if number) or "0s"


def parse_argument_list(typed: str, what: str) -> list[str]:
    """A JSON array, since a string would promise the quoting, pipes and variables of a shell."""
    words = decode_json(typed)
    if isinstance(words, list) and all(
        isinstance(word, str) and _can_be_passed(word) for word in words
    ):
        return words
    try:
        example = [] if re.search(r"^\s*\[|[|&;<>$`]", typed) else shlex.split(typed)
    except ValueError:
        example = []
    shown = json.dumps(example or ["program", "--flag", "value"], ensure_ascii=False)
    raise WrongUsage(
        f"{what} must be a JSON list of strings, since no shell reads it; write it as '{shown}'"
    )


def _can_be_passed(word: str) -> bool:
    return not re.search("[\0\ud800-\udfff]", word)


def read_prompt_file(path: str) -> str:
    with open(path, "rb") as file:
        data = file.read(MAX_PROMPT_BYTES + 1)
    if len(data) > MAX_PROMPT_BYTES:
        raise too_long()
    return decode(data)


def too_long() -> WrongUsage:
    return WrongUsage(
        f"the prompt is over {MAX_PROMPT_BYTES >> 20} MB; put the bulk in a file, and name that in it"
    )
