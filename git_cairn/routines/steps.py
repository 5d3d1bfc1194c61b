"""Running one of a routine's own commands, from a list of arguments."""

from __future__ import annotations

import os
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from git_cairn import system
from git_cairn.errors import CairnError, describe
from git_cairn.git.process import clean_environment
from git_cairn.peers import state_files, user_input
from git_cairn.peers.outcome import GRACE_SECONDS
from git_cairn.text import one_line


class Stopped(CairnError):
    exit_code = 130


class Limits(NamedTuple):
    """What ends a piece of work early."""

    seconds: int
    began: float
    interrupted: Callable[[], bool]

    def check_seconds_left(self) -> float:
        """Return the seconds that are left. Raises if there are none, or on an interruption."""
        if self.interrupted():
            raise Stopped("it was interrupted")
        left = self.began + self.seconds - time.monotonic()
        if left <= 0:
            raise CairnError(
                f"the timeout of {user_input.format_duration(self.seconds)} has passed"
            )
        return left


def run(
    argv: Sequence[str], cwd: str, log: str, limits: Limits, env: Mapping[str, str] | None = None
) -> int:
    """Run a command, add what it prints to `log`, and return its exit code."""
    limits.check_seconds_left()
    # So that `git cairn` is this installation, whatever PATH a scheduler gives.
    path = os.pathsep.join([*os.get_exec_path(), os.path.dirname(sys.executable)])
    environment = {**clean_environment(), "PATH": path, "PWD": cwd, **(env or {})}
    with open(log, "ab") as output:
        try:
            process = system.start_apart(
                argv, cwd, environment, subprocess.DEVNULL, output.fileno(), output.fileno()
            )
        except OSError as error:
            raise CairnError(f"cannot run {describe(error)}") from None
    try:
        while process.poll() is None:
            time.sleep(min(0.03, limits.check_seconds_left()))
    finally:
        system.end_tree(process.pid, GRACE_SECONDS)
        process.wait()
    if process.returncode and limits.interrupted():
        raise Stopped("it was interrupted")
    return process.returncode


def make_failure(code: int, log: str) -> CairnError:
    last_line = one_line("".join(state_files.read_last_lines(log, 1)), 300)
    if last_line:
        return CairnError(f"it exited with {code} ({last_line})")
    return CairnError(f"it exited with {code}")
