"""Running what an agent's settings really say, as the agent would, to see whether cairn answers."""

import os
import shlex
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from git_cairn.git.process import clean_environment
from git_cairn.text import one_line

_MAX_SECONDS = 20
_DESKTOP_FOLDERS = ("/usr/bin", "/bin")


class Command(NamedTuple):
    text: str
    argv: tuple[str, ...] = ()
    """For an MCP entry, which no shell runs."""

    @classmethod
    def for_server(cls, argv: list[str]) -> "Command":
        return cls(shlex.join(argv), tuple(argv))


def find_problem(commands: list[Command], root: Path | None, path: str) -> str | None:
    """Describe the first of the commands that does not reach cairn with this PATH."""
    for command in commands:
        if command.argv:
            cause = _try_server(command.argv, root, path)
        else:
            cause = _try_hook(command.text, root, path)
        if cause:
            return f"`{one_line(command.text, 120)}` does not work: {cause}"
    return None


def make_desktop_path() -> str:
    """Return the PATH of a program that a desktop launcher starts, which still finds git."""
    git_folder = os.path.dirname(shutil.which("git") or "")
    return os.pathsep.join(filter(None, [git_folder, *_DESKTOP_FOLDERS]))


def _try_hook(command: str, root: Path | None, path: str) -> str | None:
    """Return why a hook's command does not reach cairn, or None if it does."""
    shell = [shutil.which("sh") or "sh", "-c"]
    if os.name == "nt":
        shell = ["powershell", "-NoProfile", "-Command"]
    output, error = _run_program([*shell, command], root, path)
    if output.startswith("{"):
        return None
    # The command hides its errors, so ask again without that.
    _, cause = _run_program(["git", "cairn", "--version"], root, path)
    return cause or error or "it prints no reply"


def _try_server(entry: Sequence[str], root: Path | None, path: str) -> str | None:
    """Return why an MCP entry does not start cairn, or None if it does."""
    argv = [word.replace("${workspaceFolder}", str(root or os.curdir)) for word in entry]
    output, error = _run_program([*argv, "--help"], root, path)
    if "cairn mcp" in output:
        return None
    return error or "it does not start the server"


def _run_program(argv: list[str], root: Path | None, path: str) -> tuple[str, str]:
    """Return a program's output, and the first line of its errors."""
    # With this, a hook gives its empty reply and touches nothing.
    env = {**clean_environment(), "PATH": path, "CAIRN_HOOK": "off"}
    try:
        done = subprocess.run(
            argv,
            cwd=root,
            env=env,
            input="{}",
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=_MAX_SECONDS,
        )
    except OSError as error:
        return "", f"{one_line(argv[0], 200)}: {error.strerror}"
    except subprocess.TimeoutExpired:
        return "", f"it did not end within {_MAX_SECONDS} s"
    return done.stdout, one_line(done.stderr.strip().partition("\n")[0], 200)
