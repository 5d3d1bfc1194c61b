"""The hourly routine with no agent. It does what the hooks would have, had they all succeeded."""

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
from git_cairn.routines.stamps import RoutineFolder
from git_cairn.store.store import Store

SKIPPED = "skipped"
# Each is a process, so that the timeout can end it. The import also retries what the hooks failed
# to capture.
CHORES = {"import": ("session", "import"), "sync": ("sync",), "embed": ("routine", "embed")}


class Chore(NamedTuple):
    step: str
    state: str
    error: str | None = None

    def __str__(self) -> str:
        if self.error:
            return f"{self.step}  {self.state}: {self.error}"
        return f"{self.step}  {self.state}"


def run(repo: Repository, routine: Routine, tell: Callable[[Chore], None]) -> None:
    """Do each chore. One that fails, as a sync does offline, does not stop the others."""
    routine_folder = RoutineFolder.of(repo, routine.name)
    seconds_each = routine.timeout // len(CHORES)
    failed = []
    with runner.run_exclusively(routine_folder) as interrupted:
        for step in CHORES:
            limits = steps.Limits(seconds_each, time.monotonic(), interrupted)
            chore = _run_chore(repo, routine_folder, step, limits)
            routine_folder.append_log(str(chore))
            tell(chore)
            if chore.state == FAILED:
                failed.append(chore)
        if failed:
            raise CairnError("; ".join(f"{chore.step} failed: {chore.error}" for chore in failed))


def embed(store: Store) -> None:
    from git_cairn.sessions import frame_index
    from git_cairn.upkeep import warm

    frame_index.catch_up(store)
    warm(store)


def _run_chore(
    repo: Repository, routine_folder: RoutineFolder, step: str, limits: steps.Limits
) -> Chore:
    if step == "sync" and not repo.settings.git_value(f"remote.{repo.settings.remote}.url"):
        return Chore(step, SKIPPED, f"there is no remote {repo.settings.remote}")
    log = routine_folder.path(f"{step}.log")
    open(log, "wb").close()
    try:
        code = steps.run(system.own_command(*CHORES[step]), repo.root or repo.cwd, log, limits)
    except steps.Stopped:
        raise
    except CairnError as error:
        return Chore(step, FAILED, str(error))
    if code:
        return Chore(step, FAILED, str(steps.make_failure(code, log)))
    return Chore(step, DONE)
