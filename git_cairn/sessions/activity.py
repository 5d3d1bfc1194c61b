"""When a conversation was really going on: one that is resumed after a week was not active in between."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta

from git_cairn.sessions.model import Frame

_PAUSE = timedelta(minutes=30)


def spells(times: Iterable[str]) -> list[list[str]]:
    """The first and last time of each stretch of activity."""
    found: list[list[str]] = []
    for time in sorted(set(times)):
        if found and datetime.fromisoformat(time) - datetime.fromisoformat(found[-1][1]) <= _PAUSE:
            found[-1][1] = time
        else:
            found.append([time, time])
    return found


def times(frames: Sequence[Frame], started: str) -> list[str]:
    """A time for every frame: its own, else the last one known."""
    found = [started]
    for frame in frames:
        found.append(frame.time or found[-1])
    return found[1:]
