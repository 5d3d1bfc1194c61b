"""What each conversation has been told, kept in a small file so that nothing is said twice."""

import json
import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from git_cairn import system

KEPT_SECONDS = 30 * 86_400
# Two copies of a hook, as from a plugin and a settings file, report one event within this time.
_ECHO_SECONDS = 10


class Conversation:
    def __init__(self, saved: dict[str, Any] | None = None) -> None:
        saved = saved or {}
        self.told: list[str] = saved.get("told", [])
        self.started: bool = saved.get("started", False)
        self.asked_to_save: bool = saved.get("asked_to_save", False)
        self.last_logged: int = saved.get("last_logged", 0)
        # What came up at an event whose reply the host does not pass on, or while the index was behind.
        self.owed_opening: str = saved.get("owed_opening", "")
        self.owed_memories: dict[str, str] = saved.get("owed_memories", {})
        self.reports: dict[str, float] = saved.get("reports", {})
        """The cause of the latest emptying and each event that reported it, with when."""

    def start(self) -> None:
        self.started, self.owed_opening = True, self.owed_opening or "start"

    def emptied(self, why: str, reported_by: str) -> None:
        """The model no longer has what it was told. One compaction is reported by two events, in either order."""
        now = time.time()
        if why not in self.reports or now - self.reports.get(reported_by, now) > _ECHO_SECONDS:
            self.told, self.owed_opening, self.reports = [], why, {}
        self.reports |= {why: now, reported_by: now}


def _file_name(name: str) -> str:
    if name.isascii() and name.replace("-", "").replace("_", "").isalnum() and len(name) < 200:
        return name
    import hashlib

    return hashlib.sha256(name.encode()).hexdigest()


@contextmanager
def held(folder: str, name: str) -> Iterator[Conversation]:
    """Another hook of this conversation waits its turn. With no name, or nowhere to write, nothing is kept."""
    path = os.path.join(folder, _file_name(name)) if name else None
    with ExitStack() as stack:
        try:
            if path:
                os.makedirs(folder, mode=0o700, exist_ok=True)
                stack.enter_context(system.hold_lock(path))
        except OSError:
            path = None
        conversation = _load(path) if path else Conversation()
        before = json.dumps(vars(conversation))
        try:
            yield conversation
        finally:
            if path and (after := json.dumps(vars(conversation))) != before:
                with open(path, "wb") as file:
                    file.write(after.encode())


def _load(path: str) -> Conversation:
    with open(path, "rb") as file, suppress(ValueError, AttributeError):
        return Conversation(json.load(file))
    return Conversation()


def drop_old(folder: str) -> None:
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            if entry.stat().st_mtime < time.time() - KEPT_SECONDS:
                os.unlink(entry.path)
