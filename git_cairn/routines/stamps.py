"""What a routine has done for each day, and which days are due."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from hashlib import sha256
from typing import NamedTuple

from git_cairn import when
from git_cairn.errors import WrongUsage
from git_cairn.git.repository import Repository
from git_cairn.peers import state_files
from git_cairn.peers.launcher import home_of
from git_cairn.peers.threads import DONE, FAILED, RUNNING
from git_cairn.records.format import JsonObject
from git_cairn.routines.definition import MAX_DAYS, Routine

EMPTY, ABANDONED, PENDING = "empty", "abandoned", "pending"
ATTEMPTS = 3
_LOG_BYTES = 1 << 20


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


class Stamp(NamedTuple):
    day: str
    attempts: Sequence[Attempt]

    @property
    def counted(self) -> list[Attempt]:
        """Without trials that began while the day was still going on."""
        return [one for one in self.attempts if one.started[:10] > self.day]

    @property
    def open(self) -> list[Attempt]:
        """Those since the last that ended well."""
        good = [at for at, one in enumerate(self.counted, 1) if one.state in (DONE, EMPTY)]
        return self.counted[max(good, default=0) :]

    @property
    def failures(self) -> int:
        return sum(one.state == FAILED for one in self.open)

    @property
    def state(self) -> str:
        if self.attempts and self.attempts[-1].state == RUNNING:
            return RUNNING
        if self.failures:
            return ABANDONED if self.failures >= ATTEMPTS else FAILED
        return next(
            (one.state for one in reversed(self.counted) if one.state in (DONE, EMPTY)), PENDING
        )

    def as_json(self) -> JsonObject:
        attempts = [vars(one) for one in self.attempts]
        return {
            "day": self.day,
            "state": self.state,
            "cost_usd": cost(self.attempts),
            "attempts": attempts,
        }


class Book(NamedTuple):
    """One routine's state in one repository."""

    home: str
    name: str

    @classmethod
    def of(cls, repo: Repository, name: str) -> Book:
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
        """Tells it from the same routine of another repository."""
        return f"git-cairn-{self.name}-{sha256(os.fsencode(self.home)).hexdigest()[:8]}"

    def attempt_folder(self, day: str, number: int) -> str:
        """Outside `.git`, where the agents' sandboxes would let nothing be written."""
        state = os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state")
        return os.path.abspath(
            os.path.join(state, "git-cairn", "routines", self.label, day, str(number))
        )

    def days(self) -> list[str]:
        return [
            name
            for name in state_files.list_names(self.path("days"))
            if re.fullmatch(r"\d{4}-\d\d-\d\d", name)
        ]

    def stamp(self, day: str) -> Stamp:
        names = (
            name
            for name in state_files.list_names(self.path("days", day))
            if name.endswith(".json")
        )
        attempts = (state_files.read(self.path("days", day, name), Attempt) for name in names)
        return Stamp(day, sorted(attempts, key=lambda one: one.number))

    def save(self, attempt: Attempt) -> None:
        os.makedirs(self.path("days", attempt.day), exist_ok=True)
        state_files.write(self.path("days", attempt.day, f"{attempt.number}.json"), attempt)

    def note(self, line: str) -> None:
        if os.path.exists(self.log) and os.path.getsize(self.log) > _LOG_BYTES:
            os.replace(self.log, f"{self.log}.old")
        with open(self.log, "a", encoding="utf-8", errors="replace") as file:
            file.write(f"{when.format_shown(when.now())} {line}\n")


def cost(attempts: Sequence[Attempt]) -> float:
    return round(sum(one.cost_usd or 0 for one in attempts), 6)


def days_back(count: int) -> list[str]:
    """The last whole days in UTC, oldest first."""
    return [str(_today() - timedelta(days=back)) for back in range(count, 0, -1)]


def due(book: Book, routine: Routine, day: str | None = None, *, force: bool = False) -> list[str]:
    """A day that has failed keeps its attempts even once the window has moved on."""
    window = [day] if day else days_back(routine.catch_up)
    earlier = [] if day else [one for one in days_back(MAX_DAYS + ATTEMPTS) if one < window[0]]
    return [one for one in earlier if book.stamp(one).state == FAILED] + [
        one for one in window if force or book.stamp(one).state in (PENDING, FAILED)
    ]


def list_abandoned(book: Book, routine: Routine, day: str | None = None) -> list[str]:
    return [
        one
        for one in ([day] if day else days_back(routine.catch_up))
        if book.stamp(one).state == ABANDONED
    ]


def parse_day(typed: str) -> str:
    named = {"today": _today(), "yesterday": _today() - timedelta(days=1)}
    try:
        day = named.get(typed.strip().lower()) or when.parse_moment(typed).date()
    except (ValueError, OverflowError) as error:
        raise WrongUsage(f"{error}; give --day as 2026-03-01, yesterday or today") from None
    if day > _today():
        raise WrongUsage(f"{day} has not begun in UTC; give an earlier --day")
    return day.isoformat()


def _today() -> date:
    return datetime.now(UTC).date()
