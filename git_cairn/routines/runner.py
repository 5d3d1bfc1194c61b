"""One run of a routine: each day that is due, oldest first, until one fails."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace

from git_cairn import system
from git_cairn.errors import CairnError, WrongUsage, describe
from git_cairn.git.repository import Repository
from git_cairn.peers import launcher, monitor
from git_cairn.peers.threads import FAILED, INTERRUPTED, RUNNING, Thread
from git_cairn.routines import definition, stamps, steps
from git_cairn.routines.attempt import AttemptRunner, Plan, make_request, plan_attempt
from git_cairn.routines.definition import Routine
from git_cairn.routines.stamps import MAX_ATTEMPTS, Attempt, RoutineFolder
from git_cairn.store import failures

_TOPIC = "routine"


def refuse_inside_a_peer() -> None:
    if os.environ.get(launcher.ANCESTORS):
        raise CairnError("a peer cannot run or change routines; do this from your own shell")


def plan_days(
    repo: Repository, routine: Routine, day: str | None = None, *, force: bool = False
) -> list[Plan]:
    """Return a plan for each day that is due. Raises whatever would keep them all from running."""
    routine_folder = RoutineFolder.of(repo, routine.name)
    template = definition.read_template(routine)
    if not os.path.isdir(routine.directory):
        raise WrongUsage(
            f"{routine.directory} is not a folder;"
            " name one with `git cairn routine add --directory`"
        )
    return [
        plan_attempt(
            routine_folder, routine, template, routine_folder.load_stamp(due_day), force=force
        )
        for due_day in stamps.list_due(routine_folder, routine, day, force=force)
    ]


def check_agent_starts(repo: Repository, routine: Routine) -> None:
    """Raise whatever would keep the routine's agent from being started."""
    [yesterday] = stamps.list_last_days(1)
    for plan in plan_days(repo, routine, yesterday, force=True):
        launcher.check(repo, make_request(routine, plan, routine.timeout))


@contextmanager
def run_exclusively(routine_folder: RoutineFolder) -> Iterator[Callable[[], bool]]:
    """Hold the routine's lock, and leave any failure where `status` will find it.

    It gives a function that says whether the run has been interrupted.
    """
    refuse_inside_a_peer()
    os.makedirs(routine_folder.path(), exist_ok=True)
    where = f"routine {routine_folder.name}"
    with ExitStack() as stack:
        try:
            stack.enter_context(system.hold_lock(routine_folder.lock, patience=0.2))
        except BlockingIOError:
            raise CairnError(
                f"{routine_folder.name} is running already; see `git cairn routine status "
                f"{routine_folder.name}`"
            ) from None
        try:
            yield stack.enter_context(system.defer_interrupts())
        except (CairnError, OSError) as error:
            failures.note(routine_folder.home, _TOPIC, where, describe(error))
            raise
    last_failure = failures.load_last(routine_folder.home, _TOPIC)
    if last_failure and last_failure.where == where:
        failures.clear(routine_folder.home, _TOPIC)


def run(
    repo: Repository,
    routine: Routine,
    day: str | None,
    tell: Callable[[Attempt], None],
    *,
    force: bool,
) -> None:
    """Attempt each day that is due. Raises at the first that fails, once `tell` has had it."""
    routine_folder = RoutineFolder.of(repo, routine.name)
    with run_exclusively(routine_folder) as interrupted:
        _close_killed_attempts(repo, routine_folder)
        plans = plan_days(repo, routine, day, force=force)
        if not plans:
            routine_folder.append_log("no day is due")
            return
        check_agent_starts(repo, routine)
        _import_sessions(repo, routine, routine_folder, interrupted)
        for plan in plans:
            attempt = AttemptRunner(repo, routine, plan, interrupted).run()
            routine_folder.append_log(summarize_attempt(attempt))
            tell(attempt)
            if attempt.state == INTERRUPTED:
                raise steps.Stopped(f"{attempt.day} was interrupted, which costs it no attempt")
            if attempt.state == FAILED:
                raise CairnError(_describe_failure(routine_folder, attempt))


def summarize_attempt(attempt: Attempt) -> str:
    summary = f"{attempt.day}  {attempt.state}"
    if attempt.error:
        summary += f" in {attempt.step}: {attempt.error}"
    if attempt.cost_usd:
        summary += f"  ${attempt.cost_usd:.2f}"
    return summary


def _describe_failure(routine_folder: RoutineFolder, attempt: Attempt) -> str:
    left = MAX_ATTEMPTS - routine_folder.load_stamp(attempt.day).failures
    standing = f"{left} of {MAX_ATTEMPTS} attempts left"
    retry = f"git cairn routine run {routine_folder.name}"
    if left <= 0:
        standing = "given up"
        retry += f" --day {attempt.day} --force"
    return (
        f"{attempt.day} failed in {attempt.step}, {standing}: {attempt.error};"
        f" see {attempt.folder}, then `{retry}`"
    )


def _close_killed_attempts(repo: Repository, routine_folder: RoutineFolder) -> None:
    """Mark as failed each attempt that is still said to run: with the lock held, none does.

    It counts against its day, or a run that is always killed would be tried for ever.
    """
    for day in routine_folder.list_days():
        for attempt in routine_folder.load_stamp(day).attempts:
            if attempt.state == RUNNING:
                spent = _stop_thread(repo, routine_folder, attempt)
                routine_folder.save(replace(attempt.mark_killed(), cost_usd=spent))


def _stop_thread(repo: Repository, routine_folder: RoutineFolder, attempt: Attempt) -> float | None:
    """Stop the attempt's agent, if it got as far as starting one, and return what that cost."""
    if not attempt.thread:
        return None
    thread = Thread(routine_folder.home, attempt.thread)
    if not thread.list_numbers():
        return None
    try:
        return monitor.stop(repo, thread).cost_usd
    except CairnError:
        return None


def _import_sessions(
    repo: Repository,
    routine: Routine,
    routine_folder: RoutineFolder,
    interrupted: Callable[[], bool],
) -> None:
    """Import the routine's sources, or raise: a day must not be empty for want of its sessions."""
    limits = steps.Limits(routine.timeout, time.monotonic(), interrupted)
    log = routine_folder.path("refresh.log")
    for source in routine.sources:
        open(log, "wb").close()
        argv = system.own_command("session", "import")
        if source != "all":
            argv += ["--agent", source]
        code = steps.run(argv, repo.root or repo.cwd, log, limits)
        if code:
            cause = f"could not refresh the source {source}: {steps.make_failure(code, log)}"
            routine_folder.append_log(cause)
            raise CairnError(cause)
