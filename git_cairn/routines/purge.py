"""`purge`, with what it must erase besides records: threads' logs and attempts' folders."""

from __future__ import annotations

import json
import os
import shutil
from collections.abc import Collection, Sequence
from contextlib import suppress

from git_cairn.errors import CairnError
from git_cairn.peers import state_files, threads
from git_cairn.routines.stamps import Attempt, RoutineFolder
from git_cairn.store.store import Store
from git_cairn.sync.purge import Outcome, Selection, find_leftover_files, purge

_CHUNK_BYTES = 1 << 20


def purge_everything(
    store: Store, selection: Selection, text: str | None, *, confirmed: bool
) -> Outcome:
    """Erase the selected records and the logs that hold them or the text, if that is `confirmed`.

    It warns of any other file that holds the text.
    """
    outcome = Outcome()
    if confirmed:
        if not selection.is_empty:
            outcome = purge(store, selection)
        elif text:
            # The index also holds what is in no record: commit messages, docs and quoted code.
            store.index.rebuild()
            store.changed()
        erase(store.home, selection.ids, text)
    if text:
        for path in find_leftover_files(store, text):
            store.warnings.append(f"{path} is no record, but holds that text too; delete it")
    return outcome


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
