"""How far a model has read, so that `learn` goes on where it stopped.

Losing the file costs a second reading and no more: what was proposed is in the inbox's records.
"""

import json
import os
from typing import NamedTuple

from git_cairn import when
from git_cairn.system import write_atomically


class Bookmark(NamedTuple):
    frames: int = 0
    version: str = ""
    """From `make_version`, if all of the session has been read."""


def make_version(ended: str, prompts: int) -> str:
    """Return something that changes when a session grows, from what its listing says."""
    return f"{ended} {prompts}"


class Bookmarks:
    def __init__(self, home: str) -> None:
        self._path = os.path.join(home, "learn.json")
        self._sessions: dict[str, Bookmark] = {}
        self.commits: set[str] = set()
        self._unattended: dict[str, int] = {}
        try:
            with open(self._path, "rb") as file:
                saved = json.load(file)
            self._sessions = {name: Bookmark(*mark) for name, mark in saved["sessions"].items()}
            self.commits = set(saved["commits"])
            self._unattended = dict(saved["unattended"])
        except (OSError, ValueError, LookupError, TypeError, AttributeError):
            pass

    @property
    def unattended_today(self) -> int:
        """How many requests were made today with nobody asking for them."""
        return self._unattended.get(_get_today(), 0)

    def count_unattended_request(self) -> None:
        self._unattended = {_get_today(): self.unattended_today + 1}

    def get_session(self, session_id: str) -> Bookmark:
        return self._sessions.get(session_id, Bookmark())

    def set_session(self, session_id: str, bookmark: Bookmark) -> None:
        self._sessions[session_id] = bookmark

    def save(self) -> None:
        state = {
            "sessions": self._sessions,
            "commits": sorted(self.commits),
            "unattended": self._unattended,
        }
        write_atomically(self._path, json.dumps(state).encode())


def _get_today() -> str:
    return when.now()[:10]
