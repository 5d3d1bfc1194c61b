"""One attempt at one day: render, prepare, invoke, validate."""

from __future__ import annotations

import json
import math
import os
import shutil
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from git_cairn import when
from git_cairn.errors import CairnError, describe
from git_cairn.git.repository import Repository
from git_cairn.peers import launcher, monitor, state_files, threads
from git_cairn.peers.threads import DONE, FAILED, INTERRUPTED
from git_cairn.routines import definition, stamps, steps, variables
from git_cairn.routines.definition import Routine
from git_cairn.routines.stamps import EMPTY, Attempt, Book, Stamp
from git_cairn.system import write_atomically

NOTHING_TO_DO = 3
_LEAST_DOLLARS = 0.0001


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


def plan(book: Book, routine: Routine, template: str, stamp: Stamp, *, force: bool) -> Plan:
    number = max((one.number for one in stamp.attempts), default=0) + 1
    folder = book.attempt_folder(stamp.day, number)
    known = definition.values(routine, stamp.day, folder)
    prepare, validate = (
        [variables.rendered(w, known) for w in argv] for argv in (routine.prepare, routine.validate)
    )
    budget = routine.budget and max(
        0, round(routine.budget - (0 if force else stamps.cost(stamp.open)), 6)
    )
    return Plan(
        stamp.day, number, folder, variables.rendered(template, known), prepare, validate, budget
    )


def request(routine: Routine, planned: Plan, seconds: float) -> launcher.Request:
    return launcher.Request(
        routine.agent or "",
        planned.prompt,
        routine.profile,
        routine.model,
        routine.effort,
        routine.billing,
        math.ceil(seconds),
        owner=f"routine:{routine.name}",
        cwd=routine.directory,
        folders=[planned.folder, *routine.outputs.values()],
        budget=planned.budget,
        routine=routine.name,
    )


class Attempting:
    def __init__(
        self, repo: Repository, routine: Routine, planned: Plan, interrupted: Callable[[], bool]
    ) -> None:
        self._repo, self._routine, self._plan, self._book = (
            repo,
            routine,
            planned,
            Book.of(repo, routine.name),
        )
        self._limits = steps.Limits(routine.timeout, time.monotonic(), interrupted)
        self._attempt = Attempt(
            planned.day, planned.number, when.format_shown(when.now()), planned.folder
        )
        self._digests = definition.values(routine, planned.day, planned.folder)["DIGEST_DIR"]

    def to_its_end(self) -> Attempt:
        try:
            state, error = self._through_the_steps(), None
        except (CairnError, OSError) as failure:
            state, error = (
                INTERRUPTED if isinstance(failure, steps.Stopped) else FAILED,
                describe(failure),
            )
        self._save(state=state, error=error, ended=when.format_shown(when.now()))
        return self._attempt

    def _through_the_steps(self) -> str:
        self._render()
        if self._plan.budget is not None and self._plan.budget < _LEAST_DOLLARS:
            self._save(step="invoke")
            raise CairnError(f"the day's budget of ${self._routine.budget:g} is spent")
        if self._plan.prepare and not (
            self._passes("prepare", self._plan.prepare, may_be_empty=True) and self._sift()
        ):
            return EMPTY
        self._invoke()
        opted_in = self._routine.validate_empty
        if self._plan.validate and not self._passes(
            "validate", self._plan.validate, may_be_empty=opted_in
        ):
            return EMPTY
        return DONE

    def _render(self) -> None:
        self._save()
        # What another clone once left at this path must not pass for this attempt's work.
        shutil.rmtree(self._plan.folder, ignore_errors=True)
        os.makedirs(self._plan.folder, 0o700)
        for folder in (self._digests, *self._routine.outputs.values()):
            os.makedirs(folder, exist_ok=True)
        self._keep("prompt.md", self._plan.prompt)
        self._keep_arguments(None)

    def _passes(self, step: str, argv: Sequence[str], *, may_be_empty: bool) -> bool:
        self._save(step=step)
        self._keep(f"{step}.log", "")
        log = os.path.join(self._plan.folder, f"{step}.log")
        # A routine's days are UTC's, and `session digest` takes a date as a local one.
        code = steps.run(argv, self._routine.directory, log, self._limits, {"TZ": "UTC"})
        if code and not (code == NOTHING_TO_DO and may_be_empty):
            raise steps.failure(code, log)
        return not code

    def _sift(self) -> bool:
        """False if all the digests were of routines' own rounds, on which a journal would otherwise feed for ever."""
        found = state_files.list_names(self._digests)
        rounds = threads.list_latest_rounds(self._book.home) if found else []
        own = {f"{one.agent}-{one.thread}" for one in rounds if one.routine}
        dropped = [name for name in found if name.partition(".")[0] in own]
        for name in dropped:
            os.remove(os.path.join(self._digests, name))
        return not dropped or len(dropped) < len(found)

    def _invoke(self) -> None:
        self._save(step="invoke")
        started = launcher.start(
            self._repo, request(self._routine, self._plan, self._limits.left())
        )
        self._save(thread=started.thread.id)
        ended = monitor.follow_to_end(self._repo, started, self._limits.interrupted)
        self._save(cost_usd=ended.cost_usd)
        self._keep("answer.md", ended.answer + "\n" if ended.answer else "")
        self._keep_arguments(ended.argv)
        if ended.state != DONE:
            raise (steps.Stopped if ended.state == INTERRUPTED else CairnError)(ended.error)

    def _keep_arguments(self, invoke: Sequence[str] | None) -> None:
        lists = {key: asdict(self._plan)[key] for key in ("prepare", "validate")} | {
            "invoke": invoke
        }
        self._keep(
            "arguments.json",
            json.dumps({"directory": self._routine.directory, **lists}, indent=1) + "\n",
        )

    def _keep(self, name: str, text: str) -> None:
        """The agent may write in this folder, and may have left a link under that name."""
        path = os.path.join(self._plan.folder, name)
        write_atomically(path, text.encode(errors="replace"))

    def _save(self, **changes: Any) -> None:
        self._attempt = replace(self._attempt, **changes)
        self._book.save(self._attempt)
