"""Running git."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Iterable, Mapping
from typing import Any

from git_cairn import system
from git_cairn.errors import CairnError

# What git exports to a hook about its own repository. Another repository must not inherit it.
_PATHS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY")
_LOCAL = (
    *_PATHS,
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_QUARANTINE_PATH",
    "GIT_PREFIX",
    "GIT_SHALLOW_FILE",
)
# A partial clone fetches what it lacks unless told not to. Git before 2.45 obeys only the second.
_OFFLINE = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"}

Input = bytes | str | None


class GitError(CairnError):
    def __init__(self, command: str, stderr: bytes) -> None:
        self.stderr = stderr.decode(errors="replace")
        super().__init__(f"git {command} failed: {_find_cause(self.stderr)}")


def _find_cause(stderr: str) -> str:
    """Return the line of git's complaint that is best to show."""
    lines = [line for line in stderr.splitlines() if line.strip()]
    for line in lines:
        if line.startswith(("fatal: ", "error: ")):
            return line.partition(": ")[2]
    return lines[0] if lines else "it gave no reason"


def inherited_environment() -> dict[str, str]:
    """Return an environment for the repository that this process began in, from any directory."""
    absolute = {key: os.path.abspath(os.environ[key]) for key in _PATHS if os.environ.get(key)}
    return {**os.environ, **absolute}


def clean_environment() -> dict[str, str]:
    """Return an environment that is tied to no repository."""
    return {key: value for key, value in os.environ.items() if key not in _LOCAL}


def join_lines(items: Iterable[str]) -> str:
    return "".join(f"{item}\n" for item in items)


class Git:
    """Git in one directory. It never touches the network unless made with `online()`."""

    def __init__(self, cwd: str, env: Mapping[str, str], *, offline: bool = True) -> None:
        self.cwd = cwd
        self._given = env
        self.env = {**env, "GIT_OPTIONAL_LOCKS": "0", "LANGUAGE": "C"}
        if offline:
            self.env |= _OFFLINE

    def online(self, **env: str) -> Git:
        return Git(self.cwd, {**self._given, **env}, offline=False)

    def start(self, *args: str, apart: bool = False, **options: Any) -> subprocess.Popen[bytes]:
        """Start git. If it is `apart`, it has no terminal and `system.end_group` can end it."""
        streams: dict[str, Any] = {
            "stdin": subprocess.DEVNULL,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.PIPE,
        }
        try:
            if apart:
                return system.start_apart(["git", *args], self.cwd, self.env, **streams | options)
            return subprocess.Popen(
                ["git", *args], cwd=self.cwd, env=self.env, **{**streams, **options}
            )
        except FileNotFoundError as error:
            # Windows names no file.
            if error.filename not in ("git", None):
                raise
            raise CairnError("git is not on PATH; install git 2.31 or later") from None

    def call(
        self, *args: str, input: Input = None, timeout: float | None = None
    ) -> subprocess.CompletedProcess[bytes]:
        """Run git, whatever its exit code.

        With a timeout it has no terminal to prompt on, and its children end with it.
        """
        data = input.encode(errors="surrogateescape") if isinstance(input, str) else input
        stdin = subprocess.DEVNULL if data is None else subprocess.PIPE
        with self.start(*args, stdin=stdin, apart=timeout is not None) as process:
            try:
                stdout, stderr = process.communicate(data, timeout)
            except BaseException as error:
                # The group comes first, since Windows finds children only through a living parent.
                if timeout is not None:
                    system.end_group(process.pid, gently=True)
                process.terminate()
                if isinstance(error, subprocess.TimeoutExpired):
                    cause = f"no answer within {timeout:g} s"
                    raise GitError(_find_subcommand(args), cause.encode()) from None
                raise
        return subprocess.CompletedProcess(args, process.returncode, stdout, stderr)

    def run(self, *args: str, input: Input = None, timeout: float | None = None) -> bytes:
        """Return git's output. Raises GitError if it fails."""
        result = self.call(*args, input=input, timeout=timeout)
        if result.returncode:
            raise GitError(_find_subcommand(args), result.stderr)
        return result.stdout

    def text(self, *args: str, input: Input = None) -> str:
        return self.run(*args, input=input).decode(errors="replace").rstrip("\n")

    def fields(self, *args: str, input: Input = None) -> list[str]:
        """Return the output of a command that was given `-z`."""
        return self.run(*args, input=input).decode(errors="replace").split("\0")[:-1]

    def maybe(self, *args: str, input: Input = None) -> str | None:
        """Return git's output as text, or None where it says no."""
        result = self.call(*args, input=input)
        if result.returncode:
            return None
        return result.stdout.decode(errors="replace").rstrip("\n")


def _find_subcommand(args: tuple[str, ...]) -> str:
    return next((arg for arg in args if not arg.startswith("-") and "=" not in arg), "")
