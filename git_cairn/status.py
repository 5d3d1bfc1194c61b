"""How things stand in this work tree. It uses no network."""

from __future__ import annotations

from dataclasses import dataclass, field

from git_cairn.code.drift import stale
from git_cairn.context import usage
from git_cairn.history.summary import HistorySummary, load_summary
from git_cairn.inbox.items import list_items
from git_cairn.memories import attach
from git_cairn.memories.census import take_census
from git_cairn.records.format import JsonObject
from git_cairn.search import model, warmup
from git_cairn.sessions import queue
from git_cairn.store import failures
from git_cairn.store.failures import Failure
from git_cairn.store.store import Store
from git_cairn.sync import status


@dataclass(frozen=True)
class Status:
    """Counts of memories, and the state of the set-up. Outside a repository, most do not apply."""

    visible: int
    model: model.ModelState
    branch: str | None = None
    mode: str = "on"
    waiting: int = 0
    conflicts: int = 0
    stranded: int = 0
    stale: int = 0
    """Those whose anchored code has changed, whatever their verdict."""
    inbox: int = 0
    outdated: int = 0
    doubtful: int = 0
    holding: int = 0
    """Those that are stale, and still hold."""
    sync: status.Standing | None = None
    hook_failure: Failure | None = None
    learn_failure: Failure | None = None
    routine_failure: Failure | None = None
    captures: tuple[queue.Job, ...] = ()
    history: HistorySummary | None = None
    told: usage.Usage = field(default_factory=usage.Usage)
    unembedded: int = 0
    """How many entries the model has yet to read, if that is more than a search does by itself."""

    @property
    def sync_failure(self) -> Failure | None:
        return self.sync.failure if self.sync else None

    def as_json(self) -> JsonObject:
        failed = [{"id": job.session, "cause": job.error} for job in self.captures if job.failed]
        queued = [job.session for job in self.captures if not job.failed]
        return {
            "repository": self.sync is not None,
            "branch": self.branch,
            "mode": self.mode,
            "visible": self.visible,
            "waiting": self.waiting,
            "conflicts": self.conflicts,
            "stranded": self.stranded,
            "outdated": self.outdated,
            "doubtful": self.doubtful,
            "stale": self.stale,
            "inbox": self.inbox,
            **self._sync_as_json(),
            "model": {"name": self.model.name, "state": self.model.state},
            "unembedded": self.unembedded,
            "told": self.told.as_json(),
            "last_sync_failure": _failure_as_json(self.sync_failure),
            "last_hook_failure": _failure_as_json(self.hook_failure),
            "last_routine_failure": _failure_as_json(self.routine_failure),
            "last_learn_failure": _failure_as_json(self.learn_failure),
            "sessions": {"queued": queued, "failed": failed},
            "history": self.history.as_json() if self.history else None,
        }

    def _sync_as_json(self) -> JsonObject:
        if self.sync is None:
            return {"unpublished": 0, "remote": None, "initialised": False, "last_fetch": None}
        return {
            "unpublished": self.sync.unpublished,
            "remote": self.sync.remote,
            "initialised": self.sync.initialised,
            "last_fetch": self.sync.last_fetch,
        }


def _failure_as_json(failure: Failure | None) -> JsonObject | None:
    return failure._asdict() if failure else None


def build_report(store: Store) -> Status:
    ids, waiting, conflicts = take_census(store, store.view)
    visible = len(ids)
    told = usage.summarize(store.home, ids)
    if not store.in_repository:
        return Status(visible, model.get_state(store.settings), conflicts=conflicts, told=told)
    tally = stale.tally_verdicts(store)
    return Status(
        visible,
        model.get_state(store.settings),
        branch=store.repo.branch,
        mode=store.mode,
        told=told,
        unembedded=warmup.count_backlog(store),
        waiting=waiting,
        conflicts=conflicts,
        stranded=len(attach.list_stranded(store)),
        stale=tally.stale,
        outdated=tally.outdated,
        doubtful=tally.doubtful,
        holding=tally.holding,
        sync=status.load_status(store),
        inbox=len(list_items(store)),
        learn_failure=failures.load_last(store.home, "learn"),
        hook_failure=failures.load_last(store.home, "hook"),
        routine_failure=failures.load_last(store.home, "routine"),
        captures=tuple(queue.list_jobs(store.repo.common_dir)),
        history=load_summary(store.repo),
    )
