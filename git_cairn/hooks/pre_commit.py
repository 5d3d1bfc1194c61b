"""Names the memories that this commit makes outdated or doubtful.

With `--strict` or cairn.drift.block, it may stop the commit. It also warns, without stopping,
of a change that undoes a revert or a fix, or that removes what an instruction file names.
"""

from __future__ import annotations

import os
import sys
from contextlib import nullcontext, suppress

from git_cairn import system
from git_cairn.code.anchors.files import hash_strings
from git_cairn.code.drift import alarms, stale
from git_cairn.git.repository import survey
from git_cairn.git.settings import Settings
from git_cairn.review import warnings
from git_cairn.setup.hook_upkeep import tend_hooks
from git_cairn.store.queries import sync as queries
from git_cairn.store.store import Store

BLOCKING_SECONDS = 60
_STOPPED = "cairn: the commit is stopped until then; `git commit --no-verify` lets it through"
_TOLD = "drift.told"


def run(args: list[str]) -> int:
    surroundings = survey()
    if not (surroundings.repository and surroundings.repository.root):
        return 0
    level = alarms.STOP_STALE if "--strict" in args else _read_level(surroundings.settings)
    # Whoever asks for blocking would rather wait than have a commit slip through.
    time_limit = system.deadline(BLOCKING_SECONDS) if level else nullcontext()
    with time_limit, Store(surroundings, nonblocking=not level) as store:
        affected = stale.list_staged(store)
        stops = alarms.should_stop(affected, level)
        command = "git cairn drift"
        # Nothing is staged by the time that this is read if the commit is made, or if it was
        # `commit -a` or `commit PATH`, which stage in a lock file of their own.
        if stops and not os.environ.get("GIT_INDEX_FILE", "").endswith(".lock"):
            command += " --staged"
        all_stale = level == alarms.STOP_STALE
        notice = alarms.format_notice(affected, "this commit", command, all_stale=all_stale)
        notice = "\n".join(filter(None, [notice, warnings.format_staged_notice(store)]))
        if not stops:
            _update_watch_list(store)
        if not notice or (_was_told(store, notice) and not stops):
            return 0
    print(notice, file=sys.stderr)
    if stops:
        print(_STOPPED, file=sys.stderr)
    return int(stops)


def _update_watch_list(store: Store) -> None:
    # Running out of time here must not cost the user the notice.
    with suppress(system.Overdue):
        tend_hooks(store, thorough=True)


def _read_level(settings: Settings) -> str | None:
    """Return what cairn.drift.block stops a commit for, or None if for nothing."""
    if settings.text("drift.block", "").lower() == alarms.STOP_OUTDATED:
        return alarms.STOP_OUTDATED
    return alarms.STOP_STALE if settings.switch("drift.block") else None


def _was_told(store: Store, notice: str) -> bool:
    """Whether this hook has just run: the pre-commit framework runs an installed one first."""
    told = queries.load_mark(store, _TOLD)
    telling = f"{store.repo.head} {hash_strings([notice])}"
    if "PRE_COMMIT" in os.environ:
        if told:
            queries.save_mark(store, _TOLD, None)
        return told == telling
    if told or "PRE_COMMIT_RUNNING_LEGACY" in os.environ:
        queries.save_mark(store, _TOLD, telling)
    return False
