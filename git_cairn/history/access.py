"""Opening the index of the history, and deciding who waits for it to be built."""

import os
import sqlite3
import time
from collections.abc import Callable
from contextlib import closing, suppress
from typing import TYPE_CHECKING, TypeVar

from git_cairn import system
from git_cairn.git.process import clean_environment
from git_cairn.git.repository import Repository
from git_cairn.history.database import Database, View
from git_cairn.history.index import EMPTY_VIEW, History, describe_basis, is_enabled, locate_folder

if TYPE_CHECKING:
    from git_cairn.history.build import Progress

# How long each kind of caller reads new commits before it leaves the rest to the background.
HOOK_SECONDS = 0.5
COMMAND_SECONDS = 2.0
# A hook does not even start on more commits than this.
MAX_HOOK_COMMITS = 100
_LONG_PATIENCE = 60.0
_POLL_SECONDS = 0.25
_FILE = "history.sqlite"
_LOCK = "build.lock"
_DAMAGE_CODES = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)

Answer = TypeVar("Answer")


def consult_history(
    repo: Repository,
    question: Callable[[History], Answer],
    seconds: float | None = COMMAND_SECONDS,
    progress: "Progress | None" = None,
) -> Answer:
    """Return `question(history)`, having spent up to `seconds` on bringing the index up to date.

    With None it waits for the whole index. Otherwise a background process does what is left, and
    the answer comes from the newest commits. A damaged index is thrown away and built again.
    """
    try:
        return _consult(repo, question, seconds, progress)
    except sqlite3.DatabaseError as error:
        if getattr(error, "sqlite_errorcode", 0) & 0xFF not in _DAMAGE_CODES:
            raise
    import shutil

    shutil.rmtree(locate_folder(repo), ignore_errors=True)
    return _consult(repo, question, seconds, progress)


def is_being_built(repo: Repository) -> bool:
    return system.is_locked(os.path.join(locate_folder(repo), _LOCK))


def _consult(
    repo: Repository,
    question: Callable[[History], Answer],
    seconds: float | None,
    progress: "Progress | None",
) -> Answer:
    if not is_enabled(repo):
        with closing(Database(":memory:", 0)) as db:
            return question(History(repo, db, EMPTY_VIEW))
    folder = locate_folder(repo)
    path = os.path.join(folder, _FILE)
    with suppress(OSError):
        os.makedirs(folder, exist_ok=True)
    if os.access(folder, os.W_OK):
        with closing(Database(path, _LONG_PATIENCE if seconds is None else HOOK_SECONDS)) as db:
            return question(_catch_up(repo, db, seconds, progress))
    # In a sandbox that may not write to `.git`, the work is done in memory and not kept.
    with closing(Database(":memory:", 0)) as db:
        if os.path.isfile(path):
            db.copy_from(path)
        return question(_catch_up_in_memory(repo, db, seconds, progress))


def _read_current_view(repo: Repository, db: Database) -> View | None:
    view = db.read_view(repo.worktree)
    if view and view.head == repo.head and db.read_basis() == describe_basis(repo):
        return view
    return None


def _catch_up(
    repo: Repository, db: Database, seconds: float | None, progress: "Progress | None"
) -> History:
    view = _read_current_view(repo, db)
    if view and not db.count_unread():
        return History(repo, db, view)
    from git_cairn.history import build

    until = None if seconds is None else time.monotonic() + seconds
    try:
        view = view or build.move_view(repo, db, seconds)
        if seconds is not None and seconds <= HOOK_SECONDS and db.count_unread() > MAX_HOOK_COMMITS:
            raise TimeoutError
        _read_in_turn(History(repo, db, view), until, progress)
    except TimeoutError:
        _start_background_build(repo)
    except sqlite3.OperationalError as error:
        if seconds is None or error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY:
            raise
    return History(repo, db, view or EMPTY_VIEW)


def _read_in_turn(history: History, until: float | None, progress: "Progress | None") -> None:
    """Read the unread commits, unless another process is doing so. Without `until`, wait for it."""
    from git_cairn.history import build

    lock = os.path.join(locate_folder(history.repo), _LOCK)
    patience = _POLL_SECONDS if until is None else 0
    while history.db.count_unread():
        try:
            with system.hold_lock(lock, patience):
                build.read_unread(history, until, progress)
        except BlockingIOError:
            if until is not None:
                return
            build.report_progress(history, progress)


def _catch_up_in_memory(
    repo: Repository, db: Database, seconds: float | None, progress: "Progress | None"
) -> History:
    from git_cairn.history import build

    view = _read_current_view(repo, db)
    with suppress(TimeoutError):
        view = view or build.move_view(repo, db, seconds)
        until = None if seconds is None else time.monotonic() + seconds
        build.read_unread(History(repo, db, view), until, progress)
    return History(repo, db, view or EMPTY_VIEW)


def _start_background_build(repo: Repository) -> None:
    if not is_being_built(repo):
        command = system.own_command("hook", "history")
        system.detach(command, repo.root or repo.git_dir, clean_environment())
