"""One attempt at one day: render, prepare, invoke, validate."""

from __future__ import annotations

import json
import math
import os
import shutil
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from git_cairn import when
from git_cairn.errors import CairnError, describe
from git_cairn.git.repository import Repository
from git_cairn.peers import launcher, monitor, state_files, threads
from git_cairn.peers.threads import DONE, FAILED, INTERRUPTED
from git_cairn.routines import definition, stamps, steps, variables
from git_cairn.routines.definition import Routine
from git_cairn.routines.stamps import EMPTY, Attempt, RoutineFolder, Stamp
from git_cairn.system import write_atomically

NOTHING_TO_DO = 3
"""The exit code by which a step says that the day is empty."""
_MIN_DOLLARS = 0.0001


@dataclass(frozen=True)
class Plan:
    """An attempt with its variables filled in."""

    day: str
    number: int
    folder: str
    prompt: str
    prepare: Sequence[str]
    validate: Sequence[str]
    budget: float | None
    """What the day's earlier attempts have left of it."""


def plan_attempt(
    routine_folder: RoutineFolder, routine: Routine, template: str, stamp: Stamp, *, force: bool
) -> Plan:
    """Return the next attempt at the stamp's day. With `force`, it has the whole budget again."""
    number = max((attempt.number for attempt in stamp.attempts), default=0) + 1
    folder = routine_folder.attempt_folder(stamp.day, number)
    values = definition.list_variables(routine, stamp.day, folder)
    budget = routine.budget
    if budget and not force:
        budget = max(0, round(budget - stamps.sum_cost(stamp.since_success), 6))
    return Plan(
        day=stamp.day,
        number=number,
        folder=folder,
        prompt=variables.fill_in(template, values),
        prepare=[variables.fill_in(word, values) for word in routine.prepare],
        validate=[variables.fill_in(word, values) for word in routine.validate],
        budget=budget,
    )


def make_request(routine: Routine, plan: Plan, seconds: float) -> launcher.Request:
    return launcher.Request(
        agent=routine.agent or "",
        prompt=plan.prompt,
        profile=routine.profile,
        model=routine.model,
        effort=routine.effort,
        billing=routine.billing,
        timeout=math.ceil(seconds),
        owner=f"routine:{routine.name}",
        cwd=routine.directory,
        folders=[plan.folder, *routine.outputs.values()],
        budget=plan.budget,
        routine=routine.name,
    )


class AttemptRunner:
    """Takes one attempt through its steps, and saves how far it has come at each."""

    def __init__(
        self, repo: Repository, routine: Routine, plan: Plan, interrupted: Callable[[], bool]
    ) -> None:
        self._repo = repo
        self._routine = routine
        self._plan = plan
        self._routine_folder = RoutineFolder.of(repo, routine.name)
        self._limits = steps.Limits(routine.timeout, time.monotonic(), interrupted)
        self._attempt = Attempt(plan.day, plan.number, when.format_shown(when.now()), plan.folder)
        self._digests = definition.list_variables(routine, plan.day, plan.folder)["DIGEST_DIR"]

    def run(self) -> Attempt:
        try:
            state, error = self._run_steps(), None
        except steps.Stopped as failure:
            state, error = INTERRUPTED, describe(failure)
        except (CairnError, OSError) as failure:
            state, error = FAILED, describe(failure)
        self._save(state=state, error=error, ended=when.format_shown(when.now()))
        return self._attempt

    def _run_steps(self) -> str:
        """Return the state in which the attempt ends well, or raise."""
        plan = self._plan
        self._render()
        if plan.budget is not None and plan.budget < _MIN_DOLLARS:
            self._save(step="invoke")
            raise CairnError(f"the day's budget of ${self._routine.budget:g} is spent")
        if plan.prepare:
            if self._run_command("prepare", plan.prepare, may_be_empty=True) == EMPTY:
                return EMPTY
            if self._drop_own_digests() == EMPTY:
                return EMPTY
        self._invoke()
        if plan.validate:
            may_be_empty = self._routine.validate_empty
            return self._run_command("validate", plan.validate, may_be_empty=may_be_empty)
        return DONE

    def _render(self) -> None:
        self._save()
        # What another clone once left at this path must not pass for this attempt's work.
        shutil.rmtree(self._plan.folder, ignore_errors=True)
        os.makedirs(self._plan.folder, 0o700)
        for folder in (self._digests, *self._routine.outputs.values()):
            os.makedirs(folder, exist_ok=True)
        self._write_file("prompt.md", self._plan.prompt)
        self._write_arguments(None)

    def _run_command(self, step: str, argv: Sequence[str], *, may_be_empty: bool) -> str:
        """Run one of the routine's own commands. Return DONE or EMPTY, or raise."""
        self._save(step=step)
        self._write_file(f"{step}.log", "")
        log = os.path.join(self._plan.folder, f"{step}.log")
        # A routine's days are UTC's, and `session digest` takes a date as a local one.
        code = steps.run(argv, self._routine.directory, log, self._limits, {"TZ": "UTC"})
        if code == NOTHING_TO_DO and may_be_empty:
            return EMPTY
        if code:
            raise steps.make_failure(code, log)
        return DONE

    def _drop_own_digests(self) -> str:
        """Delete the digests of routines' own rounds, on which a journal would feed for ever.

        Return EMPTY if there were no others.
        """
        names = state_files.list_names(self._digests)
        if not names:
            return DONE
        rounds = threads.list_latest_rounds(self._routine_folder.home)
        own = {f"{round_.agent}-{round_.thread}" for round_ in rounds if round_.routine}
        dropped = [name for name in names if name.partition(".")[0] in own]
        for name in dropped:
            os.remove(os.path.join(self._digests, name))
        return EMPTY if dropped == names else DONE

    def _invoke(self) -> None:
        self._save(step="invoke")
        request = make_request(self._routine, self._plan, self._limits.check_seconds_left())
        started = launcher.start(self._repo, request)
        self._save(thread=started.thread.id)
        ended = monitor.follow_to_end(self._repo, started, self._limits.interrupted)
        self._save(cost_usd=ended.cost_usd)
        self._write_file("answer.md", f"{ended.answer}\n" if ended.answer else "")
        self._write_arguments(ended.argv)
        if ended.state == INTERRUPTED:
            raise steps.Stopped(ended.error)
        if ended.state != DONE:
            raise CairnError(ended.error)

    def _write_arguments(self, invoke: Sequence[str] | None) -> None:
        arguments = {
            "directory": self._routine.directory,
            "prepare": self._plan.prepare,
            "validate": self._plan.validate,
            "invoke": invoke,
        }
        self._write_file("arguments.json", json.dumps(arguments, indent=1) + "\n")

    def _write_file(self, name: str, text: str) -> None:
        # The agent may write in this folder, and may have left a link under this name. An atomic
        # write replaces the link instead of following it.
        write_atomically(os.path.join(self._plan.folder, name), text.encode(errors="replace"))

    def _save(self, **changes: Any) -> None:
        self._attempt = replace(self._attempt, **changes)
        self._routine_folder.save(self._attempt)
