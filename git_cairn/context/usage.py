"""Counts of what hooks have told agents. They hold IDs and no text, and never leave the clone."""

import json
import os
import time
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

from git_cairn.context.budget import BYTES_PER_TOKEN, Injection
from git_cairn.records.format import JsonObject
from git_cairn.system import hold_lock, write_atomically

DAYS = 7
MAX_NAMED = 5
"""How many of the memories told most, and of those never told, a summary names."""
_DAY_SECONDS = 86_400
_EARLIER = "earlier"


class Usage(NamedTuple):
    """What was told in the last `DAYS` days, in all of a clone's work trees."""

    replies: int = 0
    conversations: int = 0
    tokens: int = 0
    stopped_edits: int = 0
    kinds: Mapping[str, int] = {}
    """How often a memory, a doc, a commit and so on was told."""
    most_told: tuple[tuple[str, int], ...] = ()
    """The IDs of memories, each with how often it was told."""
    never_told: tuple[str, ...] = ()
    """The oldest of the memories that have not been told since counting began."""
    never_told_count: int = 0

    def as_json(self) -> JsonObject:
        most_told = [{"id": entry_id, "times": times} for entry_id, times in self.most_told]
        return {"days": DAYS, **self._asdict(), "most_told": most_told}


class _Reply(NamedTuple):
    conversation: str
    event: str
    tokens: int
    told: list[list[str]]
    """The kind and the ID of each item."""


def record(home: str, injection: Injection, event: str, conversation: str) -> None:
    told = [[item.kind, item.id] for item in injection.decisions if item.injected and item.id]
    tokens = -(-len(injection.text.encode()) // BYTES_PER_TOKEN)
    line = json.dumps(_Reply(conversation, event, tokens, told)) + "\n"
    folder = _locate(home)
    with suppress(OSError):
        os.makedirs(folder, exist_ok=True)
        path = os.path.join(folder, str(_get_today()))
        if not os.path.exists(path):
            _fold_old_days(folder)
        # One short write in append mode does not mix with another hook's.
        with open(path, "ab", buffering=0) as file:
            file.write(line.encode())


def summarize(home: str, memory_ids: Collection[str]) -> Usage:
    """Sum up the last week. `memory_ids` are the memories to report on, oldest first."""
    folder = _locate(home)
    ever_told = set(_read_lines(os.path.join(folder, _EARLIER)))
    replies = []
    for day in _list_days(folder):
        for reply in _read_replies(folder, day):
            ever_told.update(entry_id for _, entry_id in reply.told)
            if day > _get_today() - DAYS:
                replies.append(reply)
    told = [pair for reply in replies for pair in reply.told]
    visible = set(memory_ids)
    times = Counter(entry_id for _, entry_id in told if entry_id in visible)
    never_told = [entry_id for entry_id in memory_ids if entry_id not in ever_told]
    return Usage(
        replies=len(replies),
        conversations=len({reply.conversation for reply in replies}),
        tokens=sum(reply.tokens for reply in replies),
        stopped_edits=sum(reply.event == "pre-tool" for reply in replies),
        kinds=dict(Counter(kind for kind, _ in told).most_common()),
        most_told=tuple(times.most_common(MAX_NAMED)),
        never_told=tuple(never_told[:MAX_NAMED]),
        never_told_count=len(never_told),
    )


def _locate(home: str) -> str:
    return os.path.join(home, "told")


def _get_today() -> int:
    return int(time.time() // _DAY_SECONDS)


def _list_days(folder: str) -> list[int]:
    with suppress(OSError):
        return sorted(int(name) for name in os.listdir(folder) if name.isdecimal())
    return []


def _read_lines(path: str) -> list[str]:
    with suppress(OSError), open(path, encoding="utf-8", errors="replace") as file:
        return file.read().splitlines()
    return []


def _read_replies(folder: str, day: int) -> Iterator[_Reply]:
    for line in _read_lines(os.path.join(folder, str(day))):
        # A hook that was killed may have left half a line.
        with suppress(ValueError, TypeError):
            yield _Reply(*json.loads(line))


def _fold_old_days(folder: str) -> None:
    """Keep of the days before this week only which memories were told."""
    old_days = [day for day in _list_days(folder) if day <= _get_today() - DAYS]
    if not old_days:
        return
    path = os.path.join(folder, _EARLIER)
    with hold_lock(f"{path}.lock"):
        ids = set(_read_lines(path))
        for day in old_days:
            for reply in _read_replies(folder, day):
                ids.update(entry_id for kind, entry_id in reply.told if kind == "memory")
        write_atomically(path, "\n".join(sorted(ids)).encode())
        for day in old_days:
            with suppress(FileNotFoundError):
                os.remove(os.path.join(folder, str(day)))
