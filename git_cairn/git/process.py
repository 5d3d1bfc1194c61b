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
        said = [line for line in self.stderr.splitlines() if line.strip()]
        causes = [
            line.partition(": ")[2] for line in said if line.startswith(("fatal: ", "error: "))
        ]
        super().__init__(f"git {command} failed: {(causes or said or ['it gave no reason'])[0]}")


def inherited_environment() -> dict[str, str]:
    """For the repository that this process was started in, from whichever directory."""
    return {
        **os.environ,
        **{key: os.path.abspath(os.environ[key]) for key in _PATHS if os.environ.get(key)},
    }


def clean_environment() -> dict[str, str]:
    return {key: value for key, value in os.environ.items() if key not in _LOCAL}


def join_lines(items: Iterable[str]) -> str:
    return "".join(f"{item}\n" for item in items)


class Git:
    """Git in one directory. It never touches the network unless made with `online()`."""

    def __init__(self, cwd: str, env: Mapping[str, str], *, offline: bool = True) -> None:
        self.cwd = cwd
        self._given = env
        self.env = {
            **env,
            "GIT_OPTIONAL_LOCKS": "0",
            "LANGUAGE": "C",
            **(_OFFLINE if offline else {}),
        }

    def online(self, **env: str) -> Git:
        return Git(self.cwd, {**self._given, **env}, offline=False)

    def start(self, *args: str, **options: Any) -> subprocess.Popen[bytes]:
        streams = {
            "stdin": subprocess.DEVNULL,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.PIPE,
        }
        try:
            return subprocess.Popen(
                ["git", *args], cwd=self.cwd, env=self.env, **{**streams, **options}
            )
        except FileNotFoundError as error:
            if error.filename != "git":
                raise
            raise CairnError("git is not on PATH; install git 2.31 or later") from None

    def call(
        self, *args: str, input: Input = None, timeout: float | None = None
    ) -> subprocess.CompletedProcess[bytes]:
        """Whatever its exit code. With a timeout it has no terminal to prompt on, and its children end with it."""
        data = input.encode(errors="surrogateescape") if isinstance(input, str) else input
        stdin = subprocess.DEVNULL if data is None else subprocess.PIPE
        with self.start(*args, stdin=stdin, start_new_session=timeout is not None) as process:
            try:
                stdout, stderr = process.communicate(data, timeout)
            except BaseException as error:
                process.terminate()
                if timeout is not None:
                    system.end_group(process.pid, gently=True)
                if isinstance(error, subprocess.TimeoutExpired):
                    raise GitError(
                        _command(args), f"no answer within {timeout:g} s".encode()
                    ) from None
                raise
        return subprocess.CompletedProcess(args, process.returncode, stdout, stderr)

    def run(self, *args: str, input: Input = None, timeout: float | None = None) -> bytes:
        done = self.call(*args, input=input, timeout=timeout)
        if done.returncode:
            raise GitError(_command(args), done.stderr)
        return done.stdout

    def text(self, *args: str, input: Input = None) -> str:
        return self.run(*args, input=input).decode(errors="replace").rstrip("\n")

    def fields(self, *args: str, input: Input = None) -> list[str]:
        """The output of a command that was given `-z`."""
        return self.run(*args, input=input).decode(errors="replace").split("\0")[:-1]

    def maybe(self, *args: str, input: Input = None) -> str | None:
        """None where git says no."""
        done = self.call(*args, input=input)
        return None if done.returncode else done.stdout.decode(errors="replace").rstrip("\n")


def _command(args: tuple[str, ...]) -> str:
    return next((arg for arg in args if not arg.startswith("-") and "=" not in arg), "")
