"""How a routine stands: its schedule, its days, what they cost and the end of its log."""

from __future__ import annotations

from git_cairn import system
from git_cairn.errors import CairnError
from git_cairn.git.repository import Repository
from git_cairn.peers import state_files
from git_cairn.peers.threads import RUNNING
from git_cairn.records.format import JsonObject
from git_cairn.routines import definition, schedule, stamps
from git_cairn.routines.stamps import RoutineFolder, Stamp

_LOG_LINES = 10


def load_summary(repo: Repository, name: str) -> JsonObject:
    """Return a routine's row in the list. One that is wrongly defined has its `error`."""
    routine_folder = RoutineFolder.of(repo, name)
    try:
        summary = {**definition.load(repo, name).as_json(), "error": None}
    except CairnError as error:
        summary = {"name": name, "agent": None, "time": None, "error": str(error)}
    scheduler = schedule.scheduler_of(routine_folder)
    summary["scheduler"] = scheduler.NAME if scheduler else None
    summary["running"] = system.is_locked(routine_folder.lock)
    summary["last_day"] = summary["last_state"] = None
    days = routine_folder.list_days()
    if days:
        summary["last_day"] = days[-1]
        summary["last_state"] = _load_true_stamp(routine_folder, days[-1]).state
    return summary


def load_status(repo: Repository, name: str) -> JsonObject:
    routine = definition.load(repo, name)
    routine_folder = RoutineFolder.of(repo, routine.name)
    days = set(routine_folder.list_days())
    if routine.agent:
        days.update(stamps.list_last_days(routine.catch_up))
    day_stamps = [_load_true_stamp(routine_folder, day) for day in sorted(days)]
    attempts = [attempt for stamp in day_stamps for attempt in stamp.attempts]
    return {
        **load_summary(repo, routine.name),
        "days": [stamp.as_json() for stamp in day_stamps],
        "cost_usd": stamps.sum_cost(attempts),
        "log": routine_folder.log,
        "log_tail": state_files.read_last_lines(routine_folder.log, _LOG_LINES),
    }


def _load_true_stamp(routine_folder: RoutineFolder, day: str) -> Stamp:
    """Return a day's stamp, with an attempt shown as killed if nothing is running it."""
    stamp = routine_folder.load_stamp(day)
    if stamp.state != RUNNING or system.is_locked(routine_folder.lock):
        return stamp
    # It may have ended between the first reading and the look at the lock.
    stamp = routine_folder.load_stamp(day)
    if stamp.state != RUNNING:
        return stamp
    *earlier, last = stamp.attempts
    return Stamp(day, [*earlier, last.mark_killed()])
