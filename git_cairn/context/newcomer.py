"""Telling somebody who has cloned a project with cairn's hooks to run `init`."""

import os
import time
from contextlib import suppress

from git_cairn.agents import hosts
from git_cairn.agents.dialect import load_host
from git_cairn.context.budget import Item
from git_cairn.store.store import Store

_MARK = "newcomer-told"
_PAUSE_SECONDS = 86400
_MAX_HOOK_FILE_BYTES = 1 << 20
_REMINDER = Item(
    id="",
    kind="reminder",
    why="the project has cairn's hooks, and this clone is not set up",
    heading=(
        "This project keeps its memory in git cairn, but this clone is not set up, so the team's"
        " memories and handoffs have not been fetched. Tell the user to run `git cairn init` once."
    ),
    keys=("newcomer",),
)


def list_reminders(store: Store) -> list[Item]:
    """Return the reminder for a clone that is not set up, at most once a day.

    Hooks of the user's own run in every repository, and are no sign that this one uses cairn.
    """
    if not (store.repo.root and _has_committed_hooks(store.repo.root)):
        return []
    mark = os.path.join(store.home, _MARK)
    if os.path.exists(mark) and abs(time.time() - os.path.getmtime(mark)) < _PAUSE_SECONDS:
        return []
    with suppress(OSError), open(mark, "wb"):
        pass
    return [_REMINDER]


def _has_committed_hooks(root: str) -> bool:
    for name in hosts.NAMES:
        path = os.path.join(root, load_host(name).project_hooks)
        if not os.path.isfile(path):
            continue
        with suppress(OSError), open(path, "rb") as file:
            if b"git cairn hook agent" in file.read(_MAX_HOOK_FILE_BYTES):
                return True
    return False
