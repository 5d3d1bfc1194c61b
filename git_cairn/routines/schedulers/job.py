"""What every scheduler is given, and what each must be able to do with it."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

from git_cairn.errors import CairnError
from git_cairn.peers.programs import find_program
from git_cairn.routines.stamps import RoutineFolder
from git_cairn.text import one_line

_PATIENCE_SECONDS = 30


class Job(NamedTuple):
    routine_folder: RoutineFolder
    argv: Sequence[str]
    directory: str
    env: Mapping[str, str]
    hour: int | None
    """None for every hour."""
    minute: int


class Scheduler(Protocol):
    NAME: str

    def is_available(self) -> bool: ...
    def render_files(self, job: Job) -> dict[str, str]: ...
    def is_installed(self, routine_folder: RoutineFolder) -> bool: ...
    def activate(self, job: Job) -> None: ...
    def uninstall(self, routine_folder: RoutineFolder) -> None: ...
    def kickstart(self, routine_folder: RoutineFolder) -> None: ...


def try_program(program: str, *args: str, stdin: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    """Run a program. If it is missing or silent, that is a failure like any other."""
    found = find_program(program)
    if not found:
        return subprocess.CompletedProcess(args, 127, b"", b"it is not on PATH")
    try:
        env = {**os.environ, "LC_ALL": "C"}
        return subprocess.run(
            [found, *args], input=stdin, env=env, capture_output=True, timeout=_PATIENCE_SECONDS
        )
    except subprocess.TimeoutExpired:
        return subprocess.CompletedProcess(args, 124, b"", b"it did not answer")


def run_program(program: str, *args: str, stdin: bytes = b"") -> None:
    done = try_program(program, *args, stdin=stdin)
    if done.returncode:
        raise make_failure(program, done)


def make_failure(program: str, done: subprocess.CompletedProcess[bytes]) -> CairnError:
    cause = one_line(done.stderr.decode(errors="replace"), 300) or f"exit code {done.returncode}"
    return CairnError(f"{program} failed: {cause}; mend that, or choose another with --scheduler")
