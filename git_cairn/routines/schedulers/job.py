"""What every scheduler is given, and what each must be able to do with it."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

from git_cairn.errors import CairnError
from git_cairn.peers.programs import find_program
from git_cairn.routines.stamps import Book
from git_cairn.text import one_line

_PATIENCE_SECONDS = 30


class Job(NamedTuple):
    book: Book
    argv: Sequence[str]
    directory: str
    env: Mapping[str, str]
    hour: int | None
    """None for every hour."""
    minute: int


class Scheduler(Protocol):
    NAME: str

    def is_available(self) -> bool: ...
    def files(self, job: Job) -> dict[str, str]: ...
    def is_installed(self, book: Book) -> bool: ...
    def activate(self, job: Job) -> None: ...
    def uninstall(self, book: Book) -> None: ...
    def kickstart(self, book: Book) -> None: ...


def ask(program: str, *args: str, given: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    """A program that is missing or silent answers with a failure like any other."""
    if not (found := find_program(program)):
        return subprocess.CompletedProcess(args, 127, b"", b"it is not on PATH")
    try:
        env = {**os.environ, "LC_ALL": "C"}
        return subprocess.run(
            [found, *args], input=given, env=env, capture_output=True, timeout=_PATIENCE_SECONDS
        )
    except subprocess.TimeoutExpired:
        return subprocess.CompletedProcess(args, 124, b"", b"it did not answer")


def order(program: str, *args: str, given: bytes = b"") -> None:
    if (done := ask(program, *args, given=given)).returncode:
        raise refusal(program, done)


def refusal(program: str, done: subprocess.CompletedProcess[bytes]) -> CairnError:
    said = one_line(done.stderr.decode(errors="replace"), 300) or f"exit code {done.returncode}"
    return CairnError(f"{program} failed: {said}; mend that, or choose another with --scheduler")
