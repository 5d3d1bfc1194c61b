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
from git_cairn.history.index import (
    EMPTY_VIEW,
    History,
    Tip,
    choose_tip,
    describe_basis,
    is_enabled,
    locate_folder,
)

if TYPE_CHECKING:
    from git_cairn.history.build import Progress

# How long each kind of caller reads new commits before it leaves the rest to the background.
HOOK_SECONDS = 1.5
COMMAND_SECONDS = 2.5
# A hook does not even start on more commits than this.
MAX_HOOK_COMMITS = 100
# How long to wait for another process to finish a write.
_SHORT_PATIENCE = 0.5
_LONG_PATIENCE = 60.0
_POLL_SECONDS = 0.25
_FILE = "history.sqlite"
_BUILDER_LOCK = "builder.lock"
_READER_LOCK = "reader.lock"
_DAMAGE_CODES = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)

Answer = TypeVar("Answer")


def consult_history(
    repo: Repository,
    question: Callable[[History], Answer],
    seconds: float | None = COMMAND_SECONDS,
    progress: "Progress | None" = None,
    at: str | None = None,
) -> Answer:
    """Return `question(history)` for the history of HEAD, or of the commit `at`.

    It spends up to `seconds` on bringing the index up to date. A background process does what is
    left, and the answer comes from the newest commits. With None it waits for the whole index.
    A damaged index is thrown away and built again.
    """
    update = _Update(repo, choose_tip(repo, at), seconds, progress)
    try:
        return _consult(update, question)
    except sqlite3.DatabaseError as error:
        if getattr(error, "sqlite_errorcode", 0) & 0xFF not in _DAMAGE_CODES:
            raise
    import shutil

    shutil.rmtree(locate_folder(repo), ignore_errors=True)
    return _consult(update, question)


def start_background_build(repo: Repository) -> None:
    folder = locate_folder(repo)
    if os.access(folder, os.W_OK) and not system.is_locked(os.path.join(folder, _BUILDER_LOCK)):
        command = system.own_command("hook", "history")
        system.detach(command, repo.root or repo.git_dir, clean_environment())


def build_alone(repo: Repository, finish: Callable[[History], object]) -> None:
    """Build the whole index and call `finish`, unless another background process is doing so."""
    lock = os.path.join(locate_folder(repo), _BUILDER_LOCK)
    with suppress(BlockingIOError, FileNotFoundError), system.hold_lock(lock, _POLL_SECONDS):
        consult_history(repo, finish, seconds=None)


def _consult(update: "_Update", question: Callable[[History], Answer]) -> Answer:
    repo = update.repo
    if not (update.tip.commit and is_enabled(repo)):
        with closing(Database(":memory:", 0)) as db:
            return question(History(repo, db, EMPTY_VIEW))
    folder = locate_folder(repo)
    path = os.path.join(folder, _FILE)
    with suppress(OSError):
        os.makedirs(folder, exist_ok=True)
    patience = _LONG_PATIENCE if update.seconds is None else _SHORT_PATIENCE
    if os.access(folder, os.W_OK):
        # The disk may be full, or the file read-only or locked.
        with (
            suppress(sqlite3.OperationalError),
            closing(Database(path, patience)) as db,
        ):
            return question(update.run(db))
    # Where the index cannot be written, the work is done in memory and not kept.
    with closing(Database(":memory:", 0)) as db:
        if os.path.isfile(path):
            with suppress(sqlite3.DatabaseError):
                db.copy_from(path)
        return question(update.run_in_memory(db))


class _Update:
    """One attempt to bring the index up to date, within a time."""

    def __init__(
        self, repo: Repository, tip: Tip, seconds: float | None, progress: "Progress | None"
    ) -> None:
        self.repo = repo
        self.tip = tip
        self.seconds = seconds
        self._until = None if seconds is None else time.monotonic() + seconds
        self._progress = progress
        self._is_hook = seconds == HOOK_SECONDS

    def run(self, db: Database) -> History:
        view = self._read_current_view(db)
        if view and not db.count_unread():
            return History(self.repo, db, view)
        try:
            view = view or self._move_view(db)
            self._refuse_long_work(db.count_unread())
            self._read_in_turn(History(self.repo, db, view))
        except TimeoutError:
            start_background_build(self.repo)
        except sqlite3.OperationalError as error:
            if self.seconds is None or error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY:
                raise
        return History(self.repo, db, view or EMPTY_VIEW)

    def run_in_memory(self, db: Database) -> History:
        from git_cairn.history import build

        view = self._read_current_view(db)
        with suppress(TimeoutError):
            view = view or self._move_view(db)
            self._refuse_long_work(db.count_unread())
            build.read_unread(History(self.repo, db, view), self._until, self._progress)
        return History(self.repo, db, view or EMPTY_VIEW)

    def _move_view(self, db: Database) -> View:
        from git_cairn.history import build

        if self._is_hook and db.read_view(self.tip.name) is None:
            # Even to list a long history takes longer than a hook should.
            limit = f"--max-count={MAX_HOOK_COMMITS + 1}"
            self._refuse_long_work(
                int(self.repo.git.text("rev-list", "--count", limit, self.tip.commit))
            )
        return build.move_view(self.repo, db, self.tip, self._until)

    def _refuse_long_work(self, commit_count: int) -> None:
        if self._is_hook and commit_count > MAX_HOOK_COMMITS:
            raise TimeoutError

    def _read_current_view(self, db: Database) -> View | None:
        view = db.read_view(self.tip.name)
        if view and view.head == self.tip.commit and db.read_basis() == describe_basis(self.repo):
            return view
        return None

    def _read_in_turn(self, history: History) -> None:
        """Read the unread commits. If another process is doing so, leave it to that, or wait."""
        from git_cairn.history import build

        lock = os.path.join(locate_folder(self.repo), _READER_LOCK)
        patience = _POLL_SECONDS if self._until is None else 0
        while history.db.count_unread():
            try:
                with system.hold_lock(lock, patience):
                    build.read_unread(history, self._until, self._progress)
            except BlockingIOError:
                if self._until is not None:
                    return
                build.report_progress(history, self._progress)
