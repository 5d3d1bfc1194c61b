"""The last failure of work that nobody was watching, kept for `status` and `doctor`."""

import json
import os
from contextlib import suppress
from typing import NamedTuple

from git_cairn import when
from git_cairn.text import one_line


class Failure(NamedTuple):
    time: str
    where: str
    cause: str

    def __str__(self) -> str:
        return f"{self.where}, {when.format_age(self.time)}: {self.cause}"


def note(home: str, topic: str, where: str, cause: str) -> None:
    """Save a failure. Each `topic`, such as `hook`, keeps its last. This never fails itself."""
    failure = Failure(when.format_shown(when.now()), one_line(where, 100), one_line(cause, 500))
    with suppress(OSError):
        os.makedirs(home, exist_ok=True)
        with open(_get_path(home, topic), "w", encoding="utf-8") as file:
            json.dump(failure, file)


def load_last(home: str, topic: str) -> Failure | None:
    with suppress(OSError, ValueError, TypeError), open(_get_path(home, topic), "rb") as file:
        return Failure._make(json.load(file))
    return None


def clear(home: str, topic: str) -> None:
    with suppress(OSError):
        os.unlink(_get_path(home, topic))


def _get_path(home: str, topic: str) -> str:
    return os.path.join(home, f"failure-{topic}.json")
