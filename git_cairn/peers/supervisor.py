"""Running a round's agent to its end, in the process that `start` made for that."""

from __future__ import annotations

import os
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from subprocess import Popen
from typing import Any

from git_cairn import system, when
from git_cairn.agents import hosts
from git_cairn.agents.dialect import load_host
from git_cairn.context import inject
from git_cairn.errors import describe
from git_cairn.git.repository import Repository
from git_cairn.peers import launcher, outcome, user_input
from git_cairn.peers.exchange import Exchange
from git_cairn.peers.log import Log
from git_cairn.peers.programs import AGENTS
from git_cairn.peers.threads import FAILED, INTERRUPTED, TIMEOUT, Thread
from git_cairn.store.store import Store

MAX_OUTPUT_BYTES = 2 << 30
_PAUSE, _SAVE_EVERY = 0.05, 0.5
_SEARCHED = 8_000
# By these an agent's shell says whose it is. A peer that inherited them would pass for its caller.
_CALLERS = [variable for name in hosts.NAMES for variable in load_host(name).shell_variables]


def supervise(repo: Repository, thread: Thread) -> None:
    """The thread's lock is held already."""
    with system.defer_interrupts() as interrupted:
        run = _Run(repo, thread)
        try:
            run.to_its_end(lambda: interrupted() or os.path.exists(thread.stop_flag))
        except Exception as error:  # nobody watches this process, so only the record can tell
            run.round = replace(
                run.round, state=FAILED, error=f"could not run {run.round.agent}: {describe(error)}"
            )
        outcome.finish(repo, thread, run.round, run.exchange)


class _Run:
    def __init__(self, repo: Repository, thread: Thread) -> None:
        self.repo, self.thread, self.round, self.exchange = (
            repo,
            thread,
            thread.recorded(),
            Exchange(),
        )
        self.agent = AGENTS[self.round.agent]
        self.errors = thread.path(f"{self.round.number}.stderr")

    def to_its_end(self, is_stopped: Callable[[], bool]) -> None:
        with ExitStack() as stack:
            process = self._started(stack)
            try:
                self._save(pid=process.pid, birth=system.get_start_time(process.pid))
                log = Log(stack.enter_context(open(self.thread.log, "rb")), self.round)
                cut_short = self._watch(process, log, is_stopped)
            finally:
                system.end_tree(process.pid, outcome.GRACE_SECONDS)
                self.round = replace(self.round, exit_code=process.wait())
            self.round = outcome.drained(self.thread, self.round, log, self.exchange)
        state, error = cut_short or outcome.verdict(self.round, self.exchange, log, self.errors)
        self.round = replace(self.round, state=state, error=error)

    def _started(self, stack: ExitStack) -> Popen[bytes]:
        """Its streams are files, so that neither side can block the other and no output is held in memory."""
        given = stack.enter_context(tempfile.TemporaryFile(dir=self.thread.path()))  # noqa: SIM115
        given.write(self.agent.wrapped(self._prompt()).encode(errors="replace"))
        given.seek(0)
        if text := self.agent.scratch(self.round.base, self.round.cwd):
            with open(self.thread.path(self.agent.scratch_name), "w", encoding="utf-8") as scratch:
                scratch.write(text)
        with open(self.thread.log, "ab") as log, open(self.errors, "ab") as errors:
            streams = given.fileno(), log.fileno(), errors.fileno()
            return system.start_apart(
                self.round.argv, self.round.cwd, self._environment(), *streams
            )

    def _prompt(self) -> str:
        prompt = outcome.prompt_of(self.thread, self.round)
        if not self.round.with_context:
            return prompt
        try:
            with Store.open(self.repo.cwd) as store:
                told = inject.preview(store, prompt[:_SEARCHED])
        except Exception as error:
            self.round = replace(
                self.round, warnings=[f"no memories went with the prompt: {describe(error)}"]
            )
            return prompt
        self.round = replace(
            self.round, memories=[one.id for one in told.decisions if one.injected]
        )
        # After the prompt, since an agent knows a slash command only at the start.
        return f"{prompt}\n\n{told.text}" if told.text else prompt

    def _environment(self) -> dict[str, str]:
        return {
            **{key: value for key, value in os.environ.items() if key not in _CALLERS},
            "PWD": self.round.cwd,
            # Hooks would inject again, or despite `--no-context`, and would store the round a second time.
            "CAIRN_HOOK": "off",
            "CAIRN_AGENT": self.round.agent,
            "CAIRN_SESSION": self.round.session_id,
            launcher.ANCESTORS: ",".join(
                filter(None, [os.environ.get(launcher.ANCESTORS), self.thread.id])
            ),
            launcher.CEILING: self.round.base,
        }

    def _watch(
        self, process: Popen[bytes], log: Log, is_stopped: Callable[[], bool]
    ) -> tuple[str, str] | None:
        """The state and the reason, if it must be cut short."""
        name, deadline, saved_at = self.agent.name, time.monotonic() + self.round.timeout, 0.0
        while process.poll() is None:
            for event in log.take():
                self.exchange.take(event)
            if log.events != self.round.events and time.monotonic() > saved_at + _SAVE_EVERY:
                self.round, saved_at = self.exchange.applied(self.round), time.monotonic()
                self._save(events=log.events, skipped=log.skipped, last_event=when.now())
                outcome.claim_conversation(self.thread, self.round)
            if is_stopped():
                return INTERRUPTED, f"{name} was stopped"
            if time.monotonic() >= deadline:
                last = (
                    f" (its last trouble: {self.exchange.trouble})" if self.exchange.trouble else ""
                )
                return (
                    TIMEOUT,
                    f"{name} did not finish within {user_input.format_duration(self.round.timeout)}{last}",
                )
            if self.exchange.ending and self.exchange.ending.hopeless:
                return None
            if (
                os.path.getsize(self.thread.log)
                - self.round.log_start
                + os.path.getsize(self.errors)
                > MAX_OUTPUT_BYTES
            ):
                return (
                    FAILED,
                    f"{name} printed more than {MAX_OUTPUT_BYTES >> 30} GB; see {self.thread.path()}",
                )
            if log.is_level:
                time.sleep(_PAUSE)
        # A service manager signals the agent and this process at once.
        return (INTERRUPTED, f"{name} was stopped") if process.returncode and is_stopped() else None

    def _save(self, **changes: Any) -> None:
        self.round = replace(self.round, **changes)
        self.thread.save(self.round)
