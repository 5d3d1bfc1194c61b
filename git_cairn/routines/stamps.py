"""What a routine has done for each day, and which days are due."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from datetime import UTC, date, datetime, timedelta
from hashlib import sha256
from typing import NamedTuple

from git_cairn import system, when
from git_cairn.errors import WrongUsage
from git_cairn.git.repository import Repository
from git_cairn.peers import state_files
from git_cairn.peers.launcher import home_of
from git_cairn.peers.threads import DONE, FAILED, RUNNING
from git_cairn.records.format import JsonObject
from git_cairn.routines.definition import Routine
from git_cairn.routines.field_values import MAX_DAYS

EMPTY = "empty"
ABANDONED = "abandoned"
PENDING = "pending"
MAX_ATTEMPTS = 3
_MAX_LOG_BYTES = 1 << 20


@dataclass(frozen=True)
class Attempt:
    day: str
    number: int
    started: str
    folder: str
    state: str = RUNNING
    """Then done, empty, failed or interrupted."""
    step: str = "render"
    ended: str | None = None
    error: str | None = None
    thread: str | None = None
    cost_usd: float | None = None

    @property
    def ended_well(self) -> bool:
        return self.state in (DONE, EMPTY)

    def mark_killed(self) -> Attempt:
        return replace(self, state=FAILED, error="the run was killed")


class Stamp(NamedTuple):
    """The attempts at one day, oldest first."""

    day: str
    attempts: Sequence[Attempt]

    @property
    def counted(self) -> list[Attempt]:
        """The attempts, without trials that began while the day was still going on."""
        return [attempt for attempt in self.attempts if attempt.started[:10] > self.day]

    @property
    def since_success(self) -> list[Attempt]:
        """The attempts after the last that ended well."""
        attempts: list[Attempt] = []
        for attempt in self.counted:
            attempts.append(attempt)
            if attempt.ended_well:
                attempts.clear()
        return attempts

    @property
    def failures(self) -> int:
        return sum(attempt.state == FAILED for attempt in self.since_success)

    @property
    def state(self) -> str:
        if self.attempts and self.attempts[-1].state == RUNNING:
            return RUNNING
        if self.failures >= MAX_ATTEMPTS:
            return ABANDONED
        if self.failures:
            return FAILED
        for attempt in reversed(self.counted):
            if attempt.ended_well:
                return attempt.state
        return PENDING

    def as_json(self) -> JsonObject:
        return {
            "day": self.day,
            "state": self.state,
            "cost_usd": sum_cost(self.attempts),
            "attempts": [asdict(attempt) for attempt in self.attempts],
        }


class RoutineFolder(NamedTuple):
    """The folder in which one repository keeps one routine's stamps, log and lock."""

    home: str
    name: str

    @classmethod
    def of(cls, repo: Repository, name: str) -> RoutineFolder:
        return cls(home_of(repo), name)

    def path(self, *names: str) -> str:
        return os.path.join(self.home, "routines", self.name, *names)

    @property
    def lock(self) -> str:
        return self.path("lock")

    @property
    def log(self) -> str:
        return self.path("log")

    @property
    def label(self) -> str:
        """A name that tells it from the same routine of another repository."""
        return f"git-cairn-{self.name}-{sha256(os.fsencode(self.home)).hexdigest()[:8]}"

    def attempt_folder(self, day: str, number: int) -> str:
        """Return a folder outside `.git`, in which the agents' sandboxes forbid any write."""
        state = system.locate_user_folder("state")
        return os.path.abspath(os.path.join(state, "routines", self.label, day, str(number)))

    def list_days(self) -> list[str]:
        names = state_files.list_names(self.path("days"))
        return [name for name in names if re.fullmatch(r"\d{4}-\d\d-\d\d", name)]

    def load_stamp(self, day: str) -> Stamp:
        attempts = [
            state_files.read(self.path("days", day, name), Attempt)
            for name in state_files.list_names(self.path("days", day))
            if name.endswith(".json")
        ]
        return Stamp(day, sorted(attempts, key=lambda attempt: attempt.number))

    def save(self, attempt: Attempt) -> None:
        os.makedirs(self.path("days", attempt.day), exist_ok=True)
        state_files.write(self.path("days", attempt.day, f"{attempt.number}.json"), attempt)

    def append_log(self, line: str) -> None:
        if os.path.exists(self.log) and os.path.getsize(self.log) > _MAX_LOG_BYTES:
            system.replace_file(self.log, f"{self.log}.old")
        with open(self.log, "a", encoding="utf-8", errors="replace") as file:
            file.write(f"{when.format_shown(when.now())} {line}\n")


def sum_cost(attempts: Sequence[Attempt]) -> float:
    return round(sum(attempt.cost_usd or 0 for attempt in attempts), 6)


def list_last_days(count: int) -> list[str]:
    """Return the last whole days in UTC, oldest first."""
    return [str(_get_today() - timedelta(days=back)) for back in range(count, 0, -1)]


def list_due(
    routine_folder: RoutineFolder, routine: Routine, day: str | None = None, *, force: bool = False
) -> list[str]:
    """Return the days to attempt, oldest first: of the routine's window, or just that `day`."""
    window = _list_window(routine, day)
    due = []
    if day is None:
        # A day that has failed keeps its attempts even once the window has moved on.
        for earlier in list_last_days(MAX_DAYS + MAX_ATTEMPTS):
            if earlier < window[0] and routine_folder.load_stamp(earlier).state == FAILED:
                due.append(earlier)
    for candidate in window:
        if force or routine_folder.load_stamp(candidate).state in (PENDING, FAILED):
            due.append(candidate)
    return due


def list_abandoned(
    routine_folder: RoutineFolder, routine: Routine, day: str | None = None
) -> list[str]:
    window = _list_window(routine, day)
    return [
        candidate for candidate in window if routine_folder.load_stamp(candidate).state == ABANDONED
    ]


def parse_day(typed: str) -> str:
    named = {"today": _get_today(), "yesterday": _get_today() - timedelta(days=1)}
    try:
        day = named.get(typed.strip().lower()) or when.parse_moment(typed).date()
    except (ValueError, OverflowError) as error:
        raise WrongUsage(f"{error}; give --day as 2026-03-01, yesterday or today") from None
    if day > _get_today():
        raise WrongUsage(f"{day} has not begun in UTC; give an earlier --day")
    return day.isoformat()


def _list_window(routine: Routine, day: str | None) -> list[str]:
    return [day] if day else list_last_days(routine.catch_up)


def _get_today() -> date:
    return datetime.now(UTC).date()
