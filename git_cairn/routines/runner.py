"""One run of a routine: each day that is due, oldest first, until one fails."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace

from git_cairn import system
from git_cairn.errors import CairnError, WrongUsage, describe
from git_cairn.git.repository import Repository
from git_cairn.peers import launcher, monitor
from git_cairn.peers.threads import FAILED, INTERRUPTED, RUNNING, Thread
from git_cairn.routines import attempt as routine_attempt
from git_cairn.routines import definition, stamps, steps
from git_cairn.routines.attempt import Plan
from git_cairn.routines.definition import Routine
from git_cairn.routines.stamps import ATTEMPTS, Attempt, Book
from git_cairn.store import failures

_TOPIC = "routine"


def refuse_inside_a_peer() -> None:
    if os.environ.get(launcher.ANCESTORS):
        raise CairnError("a peer cannot run or change routines; do this from your own shell")


def plan_days(
    repo: Repository, routine: Routine, day: str | None = None, *, force: bool = False
) -> list[Plan]:
    """It writes nothing, and raises whatever would keep every day from running."""
    book, template = Book.of(repo, routine.name), definition.template(routine)
    if not os.path.isdir(routine.directory):
        raise WrongUsage(
            f"{routine.directory} is not a folder; name one with `git cairn routine add --directory`"
        )
    days = stamps.due(book, routine, day, force=force)
    return [
        routine_attempt.plan(book, routine, template, book.stamp(one), force=force) for one in days
    ]


def check(repo: Repository, routine: Routine) -> None:
    """Whether its agent could be started."""
    for plan in plan_days(repo, routine, stamps.days_back(1)[0], force=True):
        launcher.check(repo, routine_attempt.request(routine, plan, routine.timeout))


@contextmanager
def alone(book: Book) -> Iterator[Callable[[], bool]]:
    """Holds the routine's lock, and leaves any failure where `status` will find it."""
    refuse_inside_a_peer()
    os.makedirs(book.path(), exist_ok=True)
    with ExitStack() as held:
        try:
            held.enter_context(system.hold_lock(book.lock, patience=0.2))
        except BlockingIOError:
            raise CairnError(
                f"{book.name} is running already; see `git cairn routine status {book.name}`"
            ) from None
        try:
            yield held.enter_context(system.defer_interrupts())
        except (CairnError, OSError) as error:
            failures.note(book.home, _TOPIC, f"routine {book.name}", describe(error))
            raise
    if (last := failures.load_last(book.home, _TOPIC)) and last.where == f"routine {book.name}":
        failures.clear(book.home, _TOPIC)


def run(
    repo: Repository,
    routine: Routine,
    day: str | None,
    tell: Callable[[Attempt], None],
    *,
    force: bool,
) -> None:
    """Raises at the first day that fails, once `tell` has had it."""
    book = Book.of(repo, routine.name)
    with alone(book) as interrupted:
        _close_leftovers(repo, book)
        if not (plans := plan_days(repo, routine, day, force=force)):
            return book.note("no day is due")
        check(repo, routine)
        _refresh(repo, routine, book, interrupted)
        for plan in plans:
            attempt = routine_attempt.Attempting(repo, routine, plan, interrupted).to_its_end()
            book.note(summarize_attempt(attempt))
            tell(attempt)
            if attempt.state == INTERRUPTED:
                raise steps.Stopped(f"{attempt.day} was interrupted, which costs it no attempt")
            if attempt.state == FAILED:
                raise CairnError(_advice(book, attempt))
    return None


def summarize_attempt(attempt: Attempt) -> str:
    cause = f" in {attempt.step}: {attempt.error}" if attempt.error else ""
    return f"{attempt.day}  {attempt.state}{cause}" + (
        f"  ${attempt.cost_usd:.2f}" if attempt.cost_usd else ""
    )


def _advice(book: Book, attempt: Attempt) -> str:
    left = ATTEMPTS - book.stamp(attempt.day).failures
    again = f"git cairn routine run {book.name}" + (
        "" if left > 0 else f" --day {attempt.day} --force"
    )
    standing = f"{left} of {ATTEMPTS} attempts left" if left > 0 else "given up"
    return f"{attempt.day} failed in {attempt.step}, {standing}: {attempt.error}; see {attempt.folder}, then `{again}`"


def _close_leftovers(repo: Repository, book: Book) -> None:
    """With the lock held, an attempt that is still said to run was killed. It counts, lest it be so for ever."""
    for day in book.days():
        for attempt in book.stamp(day).attempts:
            if attempt.state == RUNNING:
                spent = None
                if attempt.thread and (thread := Thread(book.home, attempt.thread)).numbers():
                    with suppress(CairnError):
                        spent = monitor.stop(repo, thread).cost_usd
                book.save(
                    replace(attempt, state=FAILED, error="the run was killed", cost_usd=spent)
                )


def _refresh(
    repo: Repository, routine: Routine, book: Book, interrupted: Callable[[], bool]
) -> None:
    """A day must not be stamped empty for want of sessions that could not be read."""
    limits, log = (
        steps.Limits(routine.timeout, time.monotonic(), interrupted),
        book.path("refresh.log"),
    )
    for source in routine.sources:
        open(log, "wb").close()
        argv = system.own_command(
            "session", "import", *([] if source == "all" else ["--agent", source])
        )
        if code := steps.run(argv, repo.root or repo.cwd, log, limits):
            book.note(cause := f"could not refresh the source {source}: {steps.failure(code, log)}")
            raise CairnError(cause)
