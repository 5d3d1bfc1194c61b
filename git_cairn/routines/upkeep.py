"""The hourly routine with no agent: it does what the hooks would have, had they all run and succeeded."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import NamedTuple

from git_cairn import system
from git_cairn.errors import CairnError
from git_cairn.git.repository import Repository
from git_cairn.peers.threads import DONE, FAILED
from git_cairn.routines import runner, steps
from git_cairn.routines.definition import Routine
from git_cairn.routines.stamps import Book
from git_cairn.store.store import Store

SKIPPED = "skipped"
# Each is a process, so that the timeout can end it. The import also retries what the hooks failed to capture.
CHORES = {"import": ("session", "import"), "sync": ("sync",), "embed": ("routine", "embed")}


class Chore(NamedTuple):
    step: str
    state: str
    error: str | None = None

    def __str__(self) -> str:
        return f"{self.step}  {self.state}" + (f": {self.error}" if self.error else "")


def run(repo: Repository, routine: Routine, tell: Callable[[Chore], None]) -> None:
    """One that fails, as a sync does offline, does not keep the others from running."""
    book, failed = Book.of(repo, routine.name), []
    with runner.alone(book) as interrupted:
        for step in CHORES:
            chore = _done(
                repo,
                book,
                step,
                steps.Limits(routine.timeout // len(CHORES), time.monotonic(), interrupted),
            )
            book.note(str(chore))
            tell(chore)
            failed += [chore] if chore.state == FAILED else []
        if failed:
            raise CairnError("; ".join(f"{chore.step} failed: {chore.error}" for chore in failed))


def embed(store: Store) -> None:
    from git_cairn.sessions import frame_index
    from git_cairn.upkeep import warm

    frame_index.catch_up(store)
    warm(store)


def _done(repo: Repository, book: Book, step: str, limits: steps.Limits) -> Chore:
    if step == "sync" and not repo.settings.git_value(f"remote.{repo.settings.remote}.url"):
        return Chore(step, SKIPPED, f"there is no remote {repo.settings.remote}")
    log = book.path(f"{step}.log")
    open(log, "wb").close()
    try:
        if code := steps.run(system.own_command(*CHORES[step]), repo.root or repo.cwd, log, limits):
            raise steps.failure(code, log)
    except steps.Stopped:
        raise
    except CairnError as error:
        return Chore(step, FAILED, str(error))
    return Chore(step, DONE)
