"""What lets a hook promise never to be in the way."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from git_cairn import system
from git_cairn.errors import IndexOutOfDate

DEADLINE_SECONDS = 4.0


@contextmanager
def guard_hook(
    name: str, directory: str | None = None, seconds: float = DEADLINE_SECONDS
) -> Iterator[None]:
    """End the block quietly on any failure, or at the deadline. Open the store inside it."""
    try:
        with system.deadline(seconds):
            yield
    except (Exception, system.Overdue) as error:
        with suppress(Exception):
            _recover(name, directory, error)


def _recover(name: str, directory: str | None, error: BaseException) -> None:
    """Note the failure for `status`, or leave unfinished work on the index to the background."""
    import sqlite3

    from git_cairn.git.process import clean_environment
    from git_cairn.git.repository import survey
    from git_cairn.store import failures
    from git_cairn.store.index.database import discard_if_corrupt

    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    is_busy = code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED)
    is_behind = is_busy or isinstance(error, IndexOutOfDate) or discard_if_corrupt(error)
    if os.environ.get("CAIRN_DEBUG") and not is_behind:
        import traceback

        traceback.print_exception(error)
    repo = survey(directory).repository
    if repo and not is_behind:
        home = os.path.join(repo.common_dir, "cairn")
        failures.note(home, "hook", name, str(error) or type(error).__name__)
    if name != "level" and (is_behind or isinstance(error, system.Overdue)):
        command = system.own_command("hook", "level")
        system.detach(command, directory or os.getcwd(), clean_environment())
