"""How a routine stands: its schedule, its days, what they cost and the end of its log."""

from __future__ import annotations

from dataclasses import replace

from git_cairn import system
from git_cairn.errors import CairnError
from git_cairn.git.repository import Repository
from git_cairn.peers import state_files
from git_cairn.peers.threads import FAILED, RUNNING
from git_cairn.records.format import JsonObject
from git_cairn.routines import definition, schedule, stamps
from git_cairn.routines.stamps import Book, Stamp

_LOG_LINES = 10


def load_summary(repo: Repository, name: str) -> JsonObject:
    """One that is wrongly defined is listed too, with its `error`."""
    book = Book.of(repo, name)
    scheduler, days = schedule.scheduler_of(book), book.days()
    try:
        fields = {**definition.load(repo, name).as_json(), "error": None}
    except CairnError as error:
        fields = {"name": name, "agent": None, "time": None, "error": str(error)}
    last = _stamp(book, days[-1]) if days else None
    return fields | {
        "scheduler": scheduler.NAME if scheduler else None,
        "running": system.is_locked(book.lock),
        "last_day": last.day if last else None,
        "last_state": last.state if last else None,
    }


def load_status(repo: Repository, name: str) -> JsonObject:
    routine = definition.load(repo, name)
    book = Book.of(repo, routine.name)
    window = stamps.days_back(routine.catch_up) if routine.agent else []
    found = [_stamp(book, day) for day in sorted({*book.days(), *window})]
    return load_summary(repo, routine.name) | {
        "days": [stamp.as_json() for stamp in found],
        "cost_usd": stamps.cost([attempt for stamp in found for attempt in stamp.attempts]),
        "log": book.log,
        "log_tail": state_files.read_last_lines(book.log, _LOG_LINES),
    }


def _stamp(book: Book, day: str) -> Stamp:
    stamp = book.stamp(day)
    if (
        stamp.state == RUNNING
        and not system.is_locked(book.lock)
        and (stamp := book.stamp(day)).state == RUNNING
    ):
        return Stamp(
            day,
            [
                *stamp.attempts[:-1],
                replace(stamp.attempts[-1], state=FAILED, error="the run was killed"),
            ],
        )
    return stamp
