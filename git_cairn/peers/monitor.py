"""Looking on at threads: waiting for them, following them, stopping them and listing them."""

from __future__ import annotations

import math
import shutil
import time
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from git_cairn import system
from git_cairn.agents.program import Called, Event, Returned
from git_cairn.errors import CairnError, WrongUsage
from git_cairn.git.repository import Repository
from git_cairn.peers import outcome, threads
from git_cairn.peers.exchange import MAX_OPEN_CALLS, describe_call
from git_cairn.peers.launcher import Started, home_of
from git_cairn.peers.log import Log
from git_cairn.peers.threads import LOST, RUNNING, Round, Thread
from git_cairn.store import modes

_PAUSE_SECONDS = 0.05


class Step(NamedTuple):
    """A tool call."""

    round: int
    n: int
    tool: str
    text: str
    failed: bool | None = None
    """None until it has returned."""


def follow_to_end(
    repo: Repository,
    started: Started,
    interrupted: Callable[[], bool],
    tell: Callable[[Round], None] | None = None,
) -> Round:
    """Wait until the round has ended, and pass an interruption on to it."""
    thread = started.thread
    while started.supervisor.poll() is None:
        if interrupted():
            _ask_to_stop(thread)
        if tell:
            tell(thread.read_round(started.number))
        time.sleep(_PAUSE_SECONDS)
    return _salvage_if_lost(repo, thread, started.number)


def wait(repo: Repository, rounds: Sequence[Round], patience: int | None = None) -> list[Round]:
    """Return each round once it has ended or, after `patience` seconds, as it stands."""
    deadline = time.monotonic() + (patience or math.inf)
    results = []
    for round_ in rounds:
        thread = Thread(home_of(repo), round_.thread)
        while thread.check_round(round_.number).state == RUNNING and time.monotonic() < deadline:
            time.sleep(2 * _PAUSE_SECONDS)
        results.append(thread.check_round(round_.number))
    return results


def stop(repo: Repository, thread: Thread) -> Round:
    last = thread.check_round()
    if last.state == RUNNING:
        _ask_to_stop(thread)
        wait(repo, [last])
    return _salvage_if_lost(repo, thread, last.number)


def remove(doomed: Sequence[Thread]) -> None:
    """Delete these threads' logs. Their sessions stay."""
    for thread in doomed:
        if thread.check_round().state in (RUNNING, LOST):
            raise CairnError(
                f"{thread.id} has not ended; run `git cairn invoke stop {thread.id}` first"
            )
    for thread in doomed:
        shutil.rmtree(thread.path())


def resolve_caller(typed: str | None) -> str:
    """Return the session that was named or, for none or `current`, the one whose shell this is."""
    if typed and typed != "current":
        return typed
    _, session = modes.detect_writer()
    if not session:
        raise WrongUsage(
            "this is no agent's shell, so there is no calling session; name a thread, or pass --all"
        )
    return session


def select_rounds(
    repo: Repository, caller: str | None = None, owner: str | None = None
) -> list[Round]:
    """Return the last round of each thread with that caller and owner, newest first."""
    return [
        round_
        for round_ in threads.list_latest_rounds(home_of(repo))
        if owner in (None, round_.owner) and matches_caller(round_.caller, caller)
    ]


def select_awaited(
    repo: Repository, caller: str | None, owner: str | None, *, everyones: bool
) -> list[Round]:
    """Return the rounds to wait for, oldest first. By default they are the calling session's."""
    if caller or not (owner or everyones):
        caller = resolve_caller(caller)
    rounds = select_rounds(repo, caller or None, owner)[::-1]
    if everyones:
        return [round_ for round_ in rounds if round_.state == RUNNING]
    return rounds


def matches_caller(session: str | None, typed: str | None) -> bool:
    """Whether a session's ID starts as typed, with or without its agent. None matches any."""
    if typed is None:
        return True
    if session is None:
        return False
    return session.startswith(typed) or session.partition(":")[2].startswith(typed)


def iter_steps(thread: Thread, number: int, *, follow: bool = False) -> Iterator[Step]:
    """Yield each tool call as it is made, and again as it returns."""
    count = 0
    open_calls: dict[str, Step] = {}
    for event in _iter_events(thread, number, follow):
        if isinstance(event, Called) and event.id not in open_calls:
            count += 1
            open_calls[event.id] = Step(number, count, event.tool[:200], describe_call(event))
            yield open_calls[event.id]
            if len(open_calls) > MAX_OPEN_CALLS:
                del open_calls[next(iter(open_calls))]
        elif isinstance(event, Returned) and event.id in open_calls:
            yield open_calls.pop(event.id)._replace(failed=event.failed)


def read_last_steps(thread: Thread, number: int, count: int) -> list[Step]:
    kept: dict[int, Step] = {}
    for step in iter_steps(thread, number):
        if step.failed is None or step.n in kept:
            kept[step.n] = step
        if len(kept) > count:
            del kept[next(iter(kept))]
    return list(kept.values())


def _iter_events(thread: Thread, number: int, follow: bool) -> Iterator[Event]:
    round_ = thread.check_round(number)
    with open(thread.log, "rb") as file:
        log = Log(file, round_)
        while True:
            yield from log.read_new()
            if not log.is_at_end:
                continue
            if not follow or round_.state != RUNNING:
                return
            time.sleep(4 * _PAUSE_SECONDS)
            round_ = thread.check_round(number)
            log.end = round_.log_end


def _ask_to_stop(thread: Thread) -> None:
    open(thread.stop_flag, "ab").close()


def _salvage_if_lost(repo: Repository, thread: Thread, number: int) -> Round:
    round_ = thread.check_round(number)
    if round_.state != LOST:
        return round_
    with system.hold_lock(thread.lock):
        # Another process may have salvaged it while this one waited for the lock.
        round_ = thread.read_round(number)
        if round_.state != RUNNING:
            return round_
        return outcome.salvage(repo, thread, round_)
