"""What each conversation has been told, kept in a small file so that nothing is said twice."""

import json
import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from git_cairn import system
from git_cairn.records.format import JsonObject

KEPT_SECONDS = 30 * 86_400
# Two copies of a hook, as from a plugin and a settings file, report one event within this time.
_ECHO_SECONDS = 10
_MAX_NAME_LENGTH = 199
_MAX_AT_HAND = 6


class Conversation:
    def __init__(self, saved: JsonObject | None = None) -> None:
        saved = saved or {}
        self.told: list[str] = saved.get("told", [])
        """The keys of the items that the model has been given."""
        self.started: bool = saved.get("started", False)
        self.asked_to_save: bool = saved.get("asked_to_save", False)
        self.nudges: int = saved.get("nudges", 0)
        """How often it has been asked what it decided or learned."""
        self.has_written: bool = saved.get("has_written", False)
        self.failures: dict[str, int] = saved.get("failures", {})
        """By a hash of each command, how often it has failed since it last passed."""
        self.last_logged: int = saved.get("last_logged", 0)
        """A checksum of the last event that was logged."""
        self.owed_opening: str = saved.get("owed_opening", "")
        """Why the opening is yet to be told, if it is: "start" or "compaction"."""
        self.owed_memories: dict[str, str] = saved.get("owed_memories", {})
        """The ID of each memory that came up when the model could not be told, with the reason."""
        self.reports: dict[str, float] = saved.get("reports", {})
        """The cause of the latest reset and each event that reported it, with when."""
        self.owed_commits: list[list[Any]] = saved.get("owed_commits", [])
        """What the history had to say when the model could not be told."""
        self.task_words: list[list[Any]] = saved.get("task_words", [])
        """The words of the last prompt that set a task, as far as the history has them."""
        # What the history has told since the last prompt, and the tool calls since then.
        self.task_commits: int = saved.get("task_commits", 0)
        self.task_dead_ends: int = saved.get("task_dead_ends", 0)
        self.task_calls: int = saved.get("task_calls", 0)

        self.at_hand: list[tuple[str, int, int]] = saved.get("at_hand", [])
        """What was lately read or edited, newest last: a path and two lines, or 0 for all of it."""
        self.is_kept = False
        """Whether the next hook will see what this one notes."""

    def note_touch(self, path: str, lines: tuple[int, int] | None) -> None:
        first, last = lines or (0, 0)
        others = [touch for touch in self.at_hand if tuple(touch) != (path, first, last)]
        self.at_hand = [*others, (path, first, last)][-_MAX_AT_HAND:]

    def start(self) -> None:
        self.started = True
        if not self.owed_opening:
            self.owed_opening = "start"

    def reset(self, cause: str, reported_by: str) -> None:
        """Note that the model no longer has what it was told.

        One compaction is reported by two events, in either order, and resets only once.
        """
        now = time.time()
        is_repeat = now - self.reports.get(reported_by, now) > _ECHO_SECONDS
        if cause not in self.reports or is_repeat:
            self.told = []
            self.at_hand = []
            self.task_commits = self.task_dead_ends = 0
            self.owed_opening = cause
            self.reports = {}
        self.reports |= {cause: now, reported_by: now}


@contextmanager
def open_conversation(folder: str, name: str) -> Iterator[Conversation]:
    """Load a conversation, and save it afterwards. Its other hooks wait until then.

    With no name, or nowhere to write, nothing is kept.
    """
    path = os.path.join(folder, _make_file_name(name))
    with ExitStack() as stack:
        if not (name and _try_to_lock(stack, path)):
            yield Conversation()
            return
        conversation = _load(path)
        conversation.is_kept = True
        before = json.dumps(vars(conversation))
        try:
            yield conversation
        finally:
            after = json.dumps(vars(conversation))
            if after != before:
                with open(path, "wb") as file:
                    file.write(after.encode())


def remove_old(folder: str) -> None:
    with suppress(OSError), os.scandir(folder) as files:
        for file in files:
            if file.stat().st_mtime < time.time() - KEPT_SECONDS:
                os.unlink(file.path)


def _make_file_name(name: str) -> str:
    is_plain = name.isascii() and name.replace("-", "").replace("_", "").isalnum()
    if not name or (is_plain and len(name) <= _MAX_NAME_LENGTH):
        return name
    import hashlib

    return hashlib.sha256(name.encode()).hexdigest()


def _try_to_lock(stack: ExitStack, path: str) -> bool:
    try:
        os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
        stack.enter_context(system.hold_lock(system.locate_lock(path)))
    except OSError:
        return False
    return True


def _load(path: str) -> Conversation:
    with suppress(FileNotFoundError, ValueError, AttributeError), open(path, "rb") as file:
        return Conversation(json.load(file))
    return Conversation()
