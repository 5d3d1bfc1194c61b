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
_MAX_SECONDS = 24 * 3600


def parse_duration(typed: str, what: str) -> int:
    """Return the seconds in a length of time such as `90`, `20m` or `1h30m`."""
    text = typed.strip().lower()
    if re.fullmatch(r"[\d.]+", text):
        text += "s"
    seconds = 0.0
    if re.fullmatch(f"(?:{_PART}){{1,3}}", text):
        for number, unit in re.findall(_PART, text):
            seconds += float(number) * _UNITS[unit[0]]
    if not 1 <= round(seconds) <= _MAX_SECONDS:
        raise WrongUsage(
            f"{what} is {typed[:40]!r}; give from 1 second to 24 hours, as 90, 90s, 20m or 1h30m"
        )
    return round(seconds)


def format_duration(total_seconds: float) -> str:
    minutes, seconds = divmod(round(total_seconds), 60)
    hours, minutes = divmod(minutes, 60)
    parts = {"h": hours, "m": minutes, "s": seconds}
    return " ".join(f"{number}{unit}" for unit, number in parts.items() if number) or "0s"


def parse_argument_list(typed: str, what: str) -> list[str]:
    """Parse a JSON array. A plain string would promise the quoting and pipes of a shell."""
    words = decode_json(typed)
    if isinstance(words, list) and all(map(_is_argument, words)):
        return words
    example = json.dumps(_suggest_arguments(typed), ensure_ascii=False)
    raise WrongUsage(
        f"{what} must be a JSON list of strings, since no shell reads it; write it as '{example}'"
    )


def read_prompt_file(path: str) -> str:
    with open(path, "rb") as file:
        data = file.read(MAX_PROMPT_BYTES + 1)
    check_prompt_size(data)
    return decode(data)


def check_prompt_size(data: bytes) -> None:
    if len(data) > MAX_PROMPT_BYTES:
        raise WrongUsage(
            f"the prompt is over {MAX_PROMPT_BYTES >> 20} MB;"
            " put the bulk in a file, and name that in it"
        )


def _is_argument(word: object) -> bool:
    return isinstance(word, str) and not re.search("[\0\ud800-\udfff]", word)


def _suggest_arguments(typed: str) -> list[str]:
    """Return the words of a plain command, or an example if it needs a shell or is broken JSON."""
    example = ["program", "--flag", "value"]
    if re.search(r"^\s*\[|[|&;<>$`]", typed):
        return example
    try:
        return shlex.split(typed) or example
    except ValueError:
        return example
