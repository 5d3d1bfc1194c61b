"""Looking on at threads: waiting for them, following them, stopping them and listing them."""

from __future__ import annotations

import shutil
import time
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from git_cairn import system
from git_cairn.agents.program import Called, Returned
from git_cairn.errors import CairnError, WrongUsage
from git_cairn.git.repository import Repository
from git_cairn.peers import outcome, threads
from git_cairn.peers.exchange import described
from git_cairn.peers.launcher import Started, home_of
from git_cairn.peers.log import Log
from git_cairn.peers.threads import LOST, RUNNING, Round, Thread
from git_cairn.store import modes

_PAUSE = 0.05
_MAX_OPEN_CALLS = 200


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
    """Stays until the round has ended, and passes an interruption on to it."""
    thread = started.thread
    while started.supervisor.poll() is None:
        if interrupted():
            _ask_to_stop(thread)
        if tell:
            tell(thread.recorded(started.number))
        time.sleep(_PAUSE)
    return _settled(repo, thread, started.number)


def wait(repo: Repository, rounds: Sequence[Round], patience: int | None = None) -> list[Round]:
    """Each as it has ended or, after `patience` seconds, as it stands. Nothing is stopped."""
    until, found = patience and time.monotonic() + patience, []
    for one in rounds:
        thread = Thread(home_of(repo), one.thread)
        while thread.round(one.number).state == RUNNING and not (
            until and time.monotonic() >= until
        ):
            time.sleep(2 * _PAUSE)
        found.append(thread.round(one.number))
    return found


def stop(repo: Repository, thread: Thread) -> Round:
    if (last := thread.round()).state == RUNNING:
        _ask_to_stop(thread)
        wait(repo, [last])
    return _settled(repo, thread, last.number)


def remove(found: Sequence[Thread]) -> None:
    """Their logs go; their sessions stay."""
    for thread in found:
        if thread.round().state in (RUNNING, LOST):
            raise CairnError(
                f"{thread.id} has not ended; run `git cairn invoke stop {thread.id}` first"
            )
    for thread in found:
        shutil.rmtree(thread.path())


def resolve_caller(typed: str | None) -> str:
    if typed and typed != "current":
        return typed
    if not (current := modes.detect_writer()[1]):
        raise WrongUsage(
            "this is no agent's shell, so there is no calling session; name a thread, or pass --all"
        )
    return current


def select_rounds(
    repo: Repository, caller: str | None = None, owner: str | None = None
) -> list[Round]:
    """The last round of each thread, newest first. `caller` may be the start of a session's ID."""
    return [
        one
        for one in threads.list_latest_rounds(home_of(repo))
        if owner in (None, one.owner) and is_of(one.caller, caller)
    ]


def is_of(session: str | None, typed: str | None) -> bool:
    return typed is None or (
        session is not None
        and any(n.startswith(typed) for n in (session, session.partition(":")[2]))
    )


def iter_steps(thread: Thread, number: int, *, follow: bool = False) -> Iterator[Step]:
    """Each call as it is made, and again as it returns."""
    round_, made, waiting = thread.round(number), 0, dict[str, Step]()
    with open(thread.log, "rb") as file:
        log = Log(file, round_)
        while True:
            for event in log.take():
                if isinstance(event, Called) and event.id not in waiting:
                    made += 1
                    waiting[event.id] = Step(number, made, event.tool[:200], described(event))
                    yield waiting[event.id]
                    if len(waiting) > _MAX_OPEN_CALLS:
                        del waiting[next(iter(waiting))]
                elif isinstance(event, Returned) and event.id in waiting:
                    yield waiting.pop(event.id)._replace(failed=event.failed)
            if log.is_level:
                if not (follow and round_.state == RUNNING):
                    return
                time.sleep(4 * _PAUSE)
                round_ = thread.round(number)
                log.end = round_.log_end


def read_last_steps(thread: Thread, number: int, count: int) -> list[Step]:
    kept: dict[int, Step] = {}
    for step in iter_steps(thread, number):
        if step.failed is None or step.n in kept:
            kept[step.n] = step
        if len(kept) > count:
            del kept[next(iter(kept))]
    return list(kept.values())


def _ask_to_stop(thread: Thread) -> None:
    with open(thread.stop_flag, "ab"):
        pass


def _settled(repo: Repository, thread: Thread, number: int) -> Round:
    if (found := thread.round(number)).state != LOST:
        return found
    with system.hold_lock(thread.lock):
        found = thread.recorded(number)
        return outcome.salvage(repo, thread, found) if found.state == RUNNING else found
