"""Threads on disk: a folder each, with one event log, and a record and a prompt for each round."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime

from git_cairn import system, when
from git_cairn.agents import hosts
from git_cairn.errors import CairnError, NoMatch
from git_cairn.peers import state_files
from git_cairn.records.format import JsonObject
from git_cairn.text import one_line

RUNNING = "running"
DONE = "done"
FAILED = "failed"
TIMEOUT = "timeout"
INTERRUPTED = "interrupted"
LOST = "lost"
"""A round that was never ended, and that nothing looks after any more."""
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
        """What `session` will be, once it has been stored."""
        return f"{self.agent}:{self.session_name}"

    @property
    def seconds(self) -> float:
        end = self.ended
        if end is None and self.state == LOST:
            end = self.last_event or self.started
        return _measure_seconds(self.started, end)

    @property
    def health(self) -> str | None:
        """How it is getting on, for as long as it runs."""
        if self.state != RUNNING:
            return None
        if _measure_seconds(self.last_event or self.started, None) > _QUIET_SECONDS:
            return "quiet"
        if self.trouble:
            return "retrying"
        return "working" if self.events else "starting"

    def add_warning(self, warning: str) -> Round:
        return replace(self, warnings=[*self.warnings, warning])

    def as_json(self) -> JsonObject:
        fields = {key: value for key, value in asdict(self).items() if key not in _INTERNAL}
        for key in ("started", "last_event", "ended"):
            if fields[key]:
                fields[key] = when.format_shown(fields[key])
        return {
            "id": self.thread,
            "kind": "peer",
            "round": self.number,
            **fields,
            "health": self.health,
            "seconds": round(self.seconds, 1),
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
        """The lock that is held for as long as anything looks after a round."""
        return self.path("lock")

    @property
    def stop_flag(self) -> str:
        return self.path("stop")

    @property
    def is_busy(self) -> bool:
        return system.is_locked(self.lock)

    def list_numbers(self) -> list[int]:
        """Return the numbers of its rounds, in order."""
        names = state_files.list_names(self.path())
        records = [name for name in names if re.fullmatch(r"\d+\.json", name)]
        return sorted(int(name.removesuffix(".json")) for name in records)

    def read_round(self, number: int | None = None) -> Round:
        """Return a round, by default the last, as it was saved."""
        number = number or self.list_numbers()[-1]
        return state_files.read(self.path(f"{number}.json"), Round)

    def check_round(self, number: int | None = None) -> Round:
        """Return a round as it stands: one that nothing looks after any more is lost."""
        round_ = self.read_round(number)
        if round_.state != RUNNING or self.is_busy:
            return round_
        # It may have ended between the first reading and the look at the lock.
        round_ = self.read_round(round_.number)
        if round_.state != RUNNING:
            return round_
        cause = (
            f"cairn was killed while {round_.agent} ran;"
            f" `git cairn invoke stop {self.id}` keeps what there is"
        )
        return replace(round_, state=LOST, error=cause)

    def read_prompt(self, number: int) -> str:
        with open(self.path(f"{number}.prompt"), encoding="utf-8", newline="") as file:
            return file.read()

    def save(self, round_: Round) -> None:
        state_files.write(self.path(f"{round_.number}.json"), round_)


def make_title(prompt: str) -> str:
    return one_line(prompt[:2000].encode(errors="replace").decode(), 100)


def iter_threads(home: str) -> Iterator[Thread]:
    for name in state_files.list_names(os.path.join(home, "peers")):
        thread = Thread(home, name)
        if re.fullmatch("[0-9a-f]{12}", name) and thread.list_numbers():
            yield thread


def list_latest_rounds(home: str) -> list[Round]:
    """Return the last round of each thread, newest first."""
    rounds = []
    for thread in iter_threads(home):
        with suppress(CairnError, OSError):
            rounds.append(thread.check_round())
    return sorted(rounds, key=lambda round_: round_.started, reverse=True)


def find(home: str, typed: str) -> Thread:
    """Find a thread by the start of its ID, a round's session, or the agent's own ID for it."""
    matches = _list_matches(home, typed.strip().lower().rpartition(":")[2])
    if len(matches) > 1:
        choices = ", ".join(thread.id for thread in matches[:10])
        raise NoMatch(f"{typed} could be more than one thread: {choices}")
    if not matches:
        raise NoMatch(f"there is no thread {typed!r}; see `git cairn invoke list`")
    return matches[0]


def choose(home: str, typed: str | None, number: int | None = None) -> Thread:
    """Return the thread that was named, or else the latest. It must have the round `number`."""
    if typed is None:
        rounds = list_latest_rounds(home)
        if not rounds:
            example = f"git cairn invoke {hosts.DEFAULT} --prompt TEXT"
            raise NoMatch(f"no peer has been asked here; try `{example}`")
        typed = rounds[0].thread
    thread = find(home, typed)
    numbers = thread.list_numbers()
    if number and number not in numbers:
        raise NoMatch(f"{thread.id} has no round {number}; its last is {numbers[-1]}")
    return thread


def _list_matches(home: str, name: str) -> list[Thread]:
    prefix = name.partition(".")[0]
    if len(prefix) < _MIN_PREFIX:
        return []
    by_id = [thread for thread in iter_threads(home) if thread.id.startswith(prefix)]
    if by_id:
        return by_id
    return [
        Thread(home, round_.thread)
        for round_ in list_latest_rounds(home)
        if (round_.conversation or "").lower().startswith(name)
    ]


def _measure_seconds(start: str, end: str | None) -> float:
    """Return the seconds between two stored times. With no end, it is now."""
    until = datetime.fromisoformat(end) if end else datetime.now(UTC)
    return (until - datetime.fromisoformat(start)).total_seconds()
