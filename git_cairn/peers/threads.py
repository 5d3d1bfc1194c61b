"""Threads on disk: a folder each, with one event log, and a record and a prompt for each round."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime

from git_cairn import system, when
from git_cairn.errors import CairnError, NoMatch
from git_cairn.peers import state_files
from git_cairn.records.format import JsonObject

RUNNING, DONE, FAILED, TIMEOUT, INTERRUPTED, LOST = (
    "running",
    "done",
    "failed",
    "timeout",
    "interrupted",
    "lost",
)
_QUIET_SECONDS = 300
_MIN_PREFIX = 4
_INTERNAL = ("log_start", "log_end", "pid", "birth", "with_context", "thread", "number")


@dataclass(frozen=True)
class Round:
    """One prompt and what came of it."""

    thread: str
    number: int
    agent: str
    title: str
    owner: str
    caller: str | None
    """The session from whose shell it was started."""
    cwd: str
    profile: str
    base: str
    argv: Sequence[str]
    timeout: int
    started: str
    model: str | None = None
    effort: str | None = None
    billing: str | None = None
    routine: str | None = None
    with_context: bool = True
    log_start: int = 0
    log_end: int | None = None
    pid: int | None = None
    birth: float | None = None
    state: str = RUNNING
    conversation: str | None = None
    reported_model: str | None = None
    memories: Sequence[str] = ()
    last_event: str | None = None
    events: int = 0
    skipped: int = 0
    tool_calls: int = 0
    last_call: str | None = None
    trouble: str | None = None
    answer: str = ""
    cost_usd: float | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    ended: str | None = None
    exit_code: int | None = None
    error: str | None = None
    session: str | None = None
    warnings: Sequence[str] = ()

    @property
    def session_name(self) -> str:
        return f"{self.thread}.{self.number}"

    @property
    def session_id(self) -> str:
        """What `session` is, once it has been stored."""
        return f"{self.agent}:{self.session_name}"

    @property
    def seconds(self) -> float:
        return _between(
            self.started,
            self.ended or (self.last_event or self.started if self.state == LOST else None),
        )

    @property
    def health(self) -> str | None:
        """Only while it runs."""
        if self.state != RUNNING:
            return None
        if _between(self.last_event or self.started, None) > _QUIET_SECONDS:
            return "quiet"
        return "retrying" if self.trouble else "working" if self.events else "starting"

    def as_json(self) -> JsonObject:
        fields = {key: value for key, value in asdict(self).items() if key not in _INTERNAL}
        times = {
            key: fields[key] and when.format_shown(fields[key])
            for key in ("started", "last_event", "ended")
        }
        derived = {"health": self.health, "seconds": round(self.seconds, 1)}
        return {
            "id": self.thread,
            "kind": "peer",
            "round": self.number,
            **fields,
            **times,
            **derived,
        }


@dataclass(frozen=True)
class Thread:
    home: str
    id: str

    def path(self, name: str = "") -> str:
        return os.path.join(self.home, "peers", self.id, name)

    @property
    def log(self) -> str:
        return self.path("events.jsonl")

    @property
    def lock(self) -> str:
        """Held for as long as anything looks after a round."""
        return self.path("lock")

    @property
    def stop_flag(self) -> str:
        return self.path("stop")

    @property
    def is_busy(self) -> bool:
        return system.is_locked(self.lock)

    def numbers(self) -> list[int]:
        return sorted(
            int(name[:-5])
            for name in state_files.list_names(self.path())
            if re.fullmatch(r"\d+\.json", name)
        )

    def recorded(self, number: int | None = None) -> Round:
        """By default the last, as it was saved."""
        return state_files.read(self.path(f"{number or self.numbers()[-1]}.json"), Round)

    def round(self, number: int | None = None) -> Round:
        """As it stands."""
        found = self.recorded(number)
        # It may have ended between the first reading and the look at the lock.
        if (
            found.state == RUNNING
            and not self.is_busy
            and (found := self.recorded(found.number)).state == RUNNING
        ):
            cause = f"cairn was killed while {found.agent} ran; `git cairn invoke stop {self.id}` keeps what there is"
            return replace(found, state=LOST, error=cause)
        return found

    def save(self, round_: Round) -> None:
        state_files.write(self.path(f"{round_.number}.json"), round_)


def iter_threads(home: str) -> Iterator[Thread]:
    found = (Thread(home, name) for name in state_files.list_names(os.path.join(home, "peers")))
    return (
        thread for thread in found if re.fullmatch("[0-9a-f]{12}", thread.id) and thread.numbers()
    )


def list_latest_rounds(home: str) -> list[Round]:
    """The last round of each thread, newest first."""
    found = []
    for thread in iter_threads(home):
        with suppress(CairnError, OSError):
            found.append(thread.round())
    return sorted(found, key=lambda one: one.started, reverse=True)


def find(home: str, typed: str) -> Thread:
    """By the start of its ID, by a round's session, or by the agent's own ID for the conversation."""
    name = typed.strip().lower().rpartition(":")[2]
    found: list[Thread] = []
    if len(prefix := name.partition(".")[0]) >= _MIN_PREFIX:
        found = [thread for thread in iter_threads(home) if thread.id.startswith(prefix)] or [
            Thread(home, one.thread)
            for one in list_latest_rounds(home)
            if (one.conversation or "").lower().startswith(name)
        ]
    if len(found) > 1:
        raise NoMatch(
            f"{typed} could be more than one thread: {', '.join(thread.id for thread in found[:10])}"
        )
    if not found:
        raise NoMatch(f"there is no thread {typed!r}; see `git cairn invoke list`")
    return found[0]


def _between(start: str, end: str | None) -> float:
    return (
        (datetime.fromisoformat(end) if end else datetime.now(UTC)) - datetime.fromisoformat(start)
    ).total_seconds()
