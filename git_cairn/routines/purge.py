"""What `purge` must erase besides records: the logs of threads and the folders of attempts."""

from __future__ import annotations

import json
import os
import shutil
from collections.abc import Collection, Sequence
from contextlib import suppress

from git_cairn.errors import CairnError
from git_cairn.peers import state_files, threads
from git_cairn.routines.stamps import Attempt, RoutineFolder

_CHUNK_BYTES = 1 << 20


def erase(home: str, ids: Collection[str], text: str | None = None) -> int:
    """Delete each thread or attempt that names one of the IDs or holds the text, and count them."""
    needles = _list_needles(ids, text)
    doomed = [
        thread for thread in threads.iter_threads(home) if _folder_holds(thread.path(), needles)
    ]
    thread_ids = {thread.id for thread in doomed}
    folders = [thread.path() for thread in doomed]
    for attempt in _list_attempts(home):
        if attempt.thread in thread_ids or _folder_holds(attempt.folder, needles):
            folders.append(attempt.folder)
    for folder in folders:
        shutil.rmtree(folder)
    return len(folders)


def _list_needles(ids: Collection[str], text: str | None) -> list[bytes]:
    """Return the IDs, and the text both as it is and as JSON may spell it."""
    words = set(ids)
    if text:
        words.add(text)
        words.add(json.dumps(text, ensure_ascii=True)[1:-1])
        words.add(json.dumps(text, ensure_ascii=False)[1:-1])
    return [word.encode(errors="replace") for word in words]


def _list_attempts(home: str) -> list[Attempt]:
    """Return the attempts of every routine whose folder is still there."""
    attempts: list[Attempt] = []
    for name in state_files.list_names(os.path.join(home, "routines")):
        routine_folder = RoutineFolder(home, name)
        for day in routine_folder.list_days():
            with suppress(CairnError):
                attempts += routine_folder.load_stamp(day).attempts
    return [attempt for attempt in attempts if os.path.isdir(attempt.folder)]


def _folder_holds(folder: str, needles: Sequence[bytes]) -> bool:
    if not needles:
        return False
    for parent, _, names in os.walk(folder):
        for name in names:
            path = os.path.join(parent, name)
            if os.path.isfile(path) and _file_holds(path, needles):
                return True
    return False


def _file_holds(path: str, needles: Sequence[bytes]) -> bool:
    overlap = max(map(len, needles))
    window = b""
    with open(path, "rb") as file:
        for chunk in iter(lambda: file.read(_CHUNK_BYTES), b""):
            window = window[-overlap:] + chunk
            if any(needle in window for needle in needles):
                return True
    return False
