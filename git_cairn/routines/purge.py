"""What `purge` must also erase: the logs of threads and the folders of attempts, which are not redacted."""

from __future__ import annotations

import json
import os
import shutil
from collections.abc import Collection, Sequence
from contextlib import suppress

from git_cairn.errors import CairnError
from git_cairn.peers import state_files, threads
from git_cairn.routines.stamps import Book

_CHUNK = 1 << 20


def erase(home: str, ids: Collection[str], text: str | None = None) -> int:
    """Each thread or attempt that names one of the IDs, or holds the text, goes whole. Returns how many did."""
    spellings = (
        [text, *(json.dumps(text, ensure_ascii=flag)[1:-1] for flag in (True, False))]
        if text
        else []
    )
    needles = [word.encode(errors="replace") for word in {*spellings, *ids}]
    gone = [thread for thread in threads.iter_threads(home) if _holds(thread.path(), needles)]
    folders, names = [thread.path() for thread in gone], {thread.id for thread in gone}
    for book in (
        Book(home, name) for name in state_files.list_names(os.path.join(home, "routines"))
    ):
        for day in book.days():
            with suppress(CairnError):
                attempts = (one for one in book.stamp(day).attempts if os.path.isdir(one.folder))
                folders += [
                    one.folder
                    for one in attempts
                    if one.thread in names or _holds(one.folder, needles)
                ]
    for folder in folders:
        shutil.rmtree(folder)
    return len(folders)


def _holds(folder: str, needles: Sequence[bytes]) -> bool:
    paths = (os.path.join(parent, name) for parent, _, names in os.walk(folder) for name in names)
    return bool(needles) and any(_is_in(path, needles) for path in paths if os.path.isfile(path))


def _is_in(path: str, needles: Sequence[bytes]) -> bool:
    overlap, window = max(map(len, needles)), b""
    with open(path, "rb") as file:
        while chunk := file.read(_CHUNK):
            window = window[-overlap:] + chunk
            if any(needle in window for needle in needles):
                return True
    return False
