"""How things stand in this work tree. It uses no network."""

from __future__ import annotations

from dataclasses import dataclass

from git_cairn.code.drift import stale
from git_cairn.memories import attach
from git_cairn.records.format import JsonObject
from git_cairn.search import model
from git_cairn.sessions import queue
from git_cairn.store import entries, failures
from git_cairn.store.entries import Filters
from git_cairn.store.failures import Failure
from git_cairn.store.store import Store
from git_cairn.sync import status


@dataclass(frozen=True)
class Status:
    """The numbers count memories. Outside a repository, there are only the personal ones and the model."""

    visible: int
    model: model.ModelState
    branch: str | None = None
    mode: str = "on"
    waiting: int = 0
    conflicts: int = 0
    stranded: int = 0
    stale: int = 0
    sync: status.Standing | None = None
    hook_failure: Failure | None = None
    routine_failure: Failure | None = None
    captures: tuple[queue.Job, ...] = ()

    def as_json(self) -> JsonObject:
        sync = self.sync
        return {
            "repository": sync is not None,
            "branch": self.branch,
            "mode": self.mode,
            "visible": self.visible,
            "waiting": self.waiting,
            "conflicts": self.conflicts,
            "stranded": self.stranded,
            "stale": self.stale,
            "unpublished": sync.unpublished if sync else 0,
            "remote": sync and sync.remote,
            "initialised": bool(sync and sync.initialised),
            "last_fetch": sync and sync.last_fetch,
            "model": {"name": self.model.name, "state": self.model.state},
            "last_sync_failure": sync.failure._asdict() if sync and sync.failure else None,
            "last_hook_failure": self.hook_failure and self.hook_failure._asdict(),
            "last_routine_failure": self.routine_failure and self.routine_failure._asdict(),
            "sessions": {
                "queued": [job.session for job in self.captures if not job.failed],
                "failed": [
                    {"id": job.session, "cause": job.error} for job in self.captures if job.failed
                ],
            },
        }


def build_report(store: Store) -> Status:
    visible = waiting = conflicts = 0
    for entry in entries.iter_newest(store, store.view, Filters()):
        visible, waiting, conflicts = (
            visible + 1,
            waiting + entry.waiting,
            conflicts + bool(entry.rivals),
        )
    if not store.in_repository:
        return Status(visible, model.get_state(store.settings), conflicts=conflicts)
    return Status(
        visible,
        model.get_state(store.settings),
        branch=store.repo.branch,
        mode=store.mode,
        waiting=waiting,
        conflicts=conflicts,
        stranded=len(attach.list_stranded(store)),
        stale=stale.count(store),
        sync=status.load_status(store),
        hook_failure=failures.load_last(store.home, "hook"),
        routine_failure=failures.load_last(store.home, "routine"),
        captures=tuple(queue.list_jobs(store.repo.common_dir)),
    )
