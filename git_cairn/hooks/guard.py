"""What lets a hook promise never to be in the way."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from git_cairn import system
from git_cairn.errors import IndexOutOfDate

DEADLINE_SECONDS = 4.0


@contextmanager
def guarded(
    name: str, directory: str | None = None, seconds: float = DEADLINE_SECONDS
) -> Iterator[None]:
    """Ends the block quietly on any failure, or at the deadline. Open the store inside it, in a hurry."""
    try:
        with system.deadline(seconds):
            yield
    except (Exception, system.Overdue) as error:
        with suppress(Exception):
            _recover(name, directory, error)


def _recover(name: str, directory: str | None, error: BaseException) -> None:
    import sqlite3

    from git_cairn.git.process import clean_environment
    from git_cairn.git.repository import survey
    from git_cairn.store import failures
    from git_cairn.store.index.database import discard_if_corrupt

    busy = isinstance(error, sqlite3.OperationalError) and "locked" in str(error)
    behind = busy or isinstance(error, IndexOutOfDate) or discard_if_corrupt(error)
    if os.environ.get("CAIRN_DEBUG") and not behind:
        import traceback

        traceback.print_exception(error)
    repo = survey(directory).repository
    if repo and not behind:
        failures.note(
            os.path.join(repo.common_dir, "cairn"), "hook", name, str(error) or type(error).__name__
        )
    if name != "level" and (behind or isinstance(error, system.Overdue)):
        system.detach(
            system.own_command("hook", "level"), directory or os.getcwd(), clean_environment()
        )
