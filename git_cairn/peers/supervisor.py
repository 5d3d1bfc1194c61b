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
from git_cairn.peers.outcome import Ending
from git_cairn.peers.programs import AGENTS
from git_cairn.peers.threads import FAILED, INTERRUPTED, TIMEOUT, Thread
from git_cairn.store.store import Store

MAX_OUTPUT_BYTES = 2 << 30
_PAUSE_SECONDS = 0.05
_SAVE_EVERY_SECONDS = 0.5
_MAX_SEARCHED_CHARACTERS = 8_000
# By these an agent's shell says whose it is. A peer that inherited them would pass for its caller.
_CALLER_VARIABLES = [
    variable for name in hosts.NAMES for variable in load_host(name).shell_variables
]


def supervise(repo: Repository, thread: Thread) -> None:
    """Run the thread's last round to its end. The thread's lock is held already."""
    with system.defer_interrupts() as interrupted:
        run = _Run(repo, thread)
        try:
            run.run_to_end(lambda: interrupted() or os.path.exists(thread.stop_flag))
        except Exception as error:  # nobody watches this process, so only the record can tell
            cause = f"could not run {run.round.agent}: {describe(error)}"
            run.round = replace(run.round, state=FAILED, error=cause)
        outcome.finish(repo, thread, run.round, run.exchange)


class _Run:
    def __init__(self, repo: Repository, thread: Thread) -> None:
        self.repo = repo
        self.thread = thread
        self.round = thread.read_round()
        self.exchange = Exchange()
        self.agent = AGENTS[self.round.agent]
        self.errors_path = thread.path(f"{self.round.number}.stderr")
        self._saved_at = 0.0

    def run_to_end(self, is_stopped: Callable[[], bool]) -> None:
        with ExitStack() as stack:
            process = self._start_agent(stack)
            try:
                self._save(pid=process.pid, birth=system.get_start_time(process.pid))
                log = Log(stack.enter_context(open(self.thread.log, "rb")), self.round)
                ending = self._watch(process, log, is_stopped)
            finally:
                system.end_tree(process.pid, outcome.GRACE_SECONDS)
                self.round = replace(self.round, exit_code=process.wait())
            self.round = outcome.read_rest_of_log(self.thread, self.round, log, self.exchange)
        if ending is None:
            ending = outcome.judge_round(self.round, self.exchange, log, self.errors_path)
        self.round = replace(self.round, state=ending.state, error=ending.error)

    def _start_agent(self, stack: ExitStack) -> Popen[bytes]:
        """Start the agent with files for streams, so that neither side can block the other."""
        prompt = stack.enter_context(tempfile.TemporaryFile(dir=self.thread.path()))  # noqa: SIM115
        prompt.write(self.agent.format_prompt(self._build_prompt()).encode(errors="replace"))
        prompt.seek(0)
        scratch_text = self.agent.scratch(self.round.base, self.round.cwd)
        if scratch_text:
            with open(self.thread.path(self.agent.scratch_name), "w", encoding="utf-8") as scratch:
                scratch.write(scratch_text)
        env = self._build_environment()
        with open(self.thread.log, "ab") as log, open(self.errors_path, "ab") as errors:
            return system.start_apart(
                self.round.argv, self.round.cwd, env, prompt.fileno(), log.fileno(), errors.fileno()
            )

    def _build_prompt(self) -> str:
        """Return the prompt with the memories that bear on it."""
        prompt = self.thread.read_prompt(self.round.number)
        if not self.round.with_context:
            return prompt
        try:
            with Store.open(self.repo.cwd) as store:
                context = inject.preview(store, prompt[:_MAX_SEARCHED_CHARACTERS])
        except Exception as error:
            warning = f"no memories went with the prompt: {describe(error)}"
            self.round = self.round.add_warning(warning)
            return prompt
        memory_ids = [item.id for item in context.decisions if item.injected]
        self.round = replace(self.round, memories=memory_ids)
        # After the prompt, since an agent knows a slash command only at the start.
        return f"{prompt}\n\n{context.text}" if context.text else prompt

    def _build_environment(self) -> dict[str, str]:
        ancestors = filter(None, [os.environ.get(launcher.ANCESTORS), self.thread.id])
        return {
            **{key: value for key, value in os.environ.items() if key not in _CALLER_VARIABLES},
            "PWD": self.round.cwd,
            # Hooks would inject again, or despite `--no-context`, and would store the round twice.
            "CAIRN_HOOK": "off",
            "CAIRN_AGENT": self.round.agent,
            "CAIRN_SESSION": self.round.session_id,
            launcher.ANCESTORS: ",".join(ancestors),
            launcher.CEILING: self.round.base,
        }

    def _watch(
        self, process: Popen[bytes], log: Log, is_stopped: Callable[[], bool]
    ) -> Ending | None:
        """Follow the log while the agent runs. Return an ending only if it must be cut short."""
        stopped = Ending(INTERRUPTED, f"{self.agent.name} was stopped")
        deadline = time.monotonic() + self.round.timeout
        while process.poll() is None:
            for event in log.read_new():
                self.exchange.add_event(event)
            self._save_progress(log)
            if is_stopped():
                return stopped
            if time.monotonic() >= deadline:
                return Ending(TIMEOUT, self._describe_timeout())
            if self.exchange.ending and self.exchange.ending.hopeless:
                return None
            if self._count_output_bytes() > MAX_OUTPUT_BYTES:
                cause = f"{self.agent.name} printed more than {MAX_OUTPUT_BYTES >> 30} GB"
                return Ending(FAILED, f"{cause}; see {self.thread.path()}")
            if log.is_at_end:
                time.sleep(_PAUSE_SECONDS)
        # A service manager signals the agent and this process at once.
        if process.returncode and is_stopped():
            return stopped
        return None

    def _save_progress(self, log: Log) -> None:
        is_due = time.monotonic() > self._saved_at + _SAVE_EVERY_SECONDS
        if log.events == self.round.events or not is_due:
            return
        self.round = self.exchange.update_round(self.round)
        self._saved_at = time.monotonic()
        self._save(events=log.events, skipped=log.skipped, last_event=when.now())
        outcome.claim_conversation(self.thread, self.round)

    def _describe_timeout(self) -> str:
        limit = user_input.format_duration(self.round.timeout)
        cause = f"{self.agent.name} did not finish within {limit}"
        if self.exchange.trouble:
            cause += f" (its last trouble: {self.exchange.trouble})"
        return cause

    def _count_output_bytes(self) -> int:
        logged = os.path.getsize(self.thread.log) - self.round.log_start
        return logged + os.path.getsize(self.errors_path)

    def _save(self, **changes: Any) -> None:
        self.round = replace(self.round, **changes)
        self.thread.save(self.round)
