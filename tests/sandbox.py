"""Real git repositories under a throwaway HOME, driven as a user would drive them."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.command_line import run_command_line, spell_home

GITCONFIG = """\
[user]
name = Test User
email = test@example.com
[init]
defaultBranch = main
[advice]
detachedHead = false
[protocol "file"]
allow = always
[gc]
auto = 0
"""

PROJECT = Path(__file__).resolve().parents[1]
# `.ci/run` installs programs that the tests drive (other gits, agents, actionlint) here.
TOOLS = PROJECT / ".tools"
REAL_ENVIRONMENT = dict(os.environ)
# Without these, Windows cannot start a program, open a socket or make a temporary file.
WINDOWS_VARIABLES = ("SYSTEMROOT", "COMSPEC", "PATHEXT", "TEMP") if sys.platform == "win32" else ()


def sealed_environment(home):
    """All that a test's processes may know of this machine."""
    (home / ".gitconfig").write_text(GITCONFIG)
    return {
        **{name: REAL_ENVIRONMENT[name] for name in WINDOWS_VARIABLES if name in REAL_ENVIRONMENT},
        **spell_home({"HOME": str(home)}),
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{REAL_ENVIRONMENT['PATH']}",
        "LANG": "C.UTF-8",
        "TZ": "UTC",
        "GIT_CONFIG_NOSYSTEM": "1",
        "GIT_EDITOR": "true",
        "CAIRN_MODEL": "none",
        "CAIRN_DEBUG": "1",
        # Compiling the secret scanner's rules takes seconds, so all workers and all runs share the
        # result.
        "KF_RULE_CACHE_DIR": str(PROJECT / ".pytest_cache" / "scanner-rules"),
    }


def need(found, reason):
    """Skip for want of a program, except in CI, where that is a failure."""
    if not found:
        (pytest.fail if REAL_ENVIRONMENT.get("CI") else pytest.skip)(reason)
    return found


def _check_exit_code(done, code):
    assert code is None or done.returncode == code, (
        f"{done.args}: exit {done.returncode}\n{done.stdout}{done.stderr}"
    )
    return done


class Repo:
    def __init__(self, path, env=None):
        self.path = Path(path)
        self.env = env or {}

    def run(self, *argv, stdin="", code=0, env=None, cwd="."):
        """Run a program here and check its exit code; `code=None` accepts any."""
        done = subprocess.run(
            [str(arg) for arg in argv],
            cwd=self.path / cwd,
            env={**os.environ, **spell_home({**self.env, **(env or {})})},
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=240,
        )
        return _check_exit_code(done, code)

    def git(self, *args, **options):
        return self.run("git", *args, **options).stdout.strip()

    def cairn(self, *args, stdin="", code=0, env=None, cwd="."):
        """Run `git cairn ARGS` in this process.

        It takes the options of `run`, and gives the same kind of result.

        A test of the real process (hooks, signals, concurrency, imports) calls `run("git", "cairn",
        ...)` instead.
        """
        done = run_command_line(
            [str(arg) for arg in args], stdin, {**self.env, **(env or {})}, self.path / cwd
        )
        return _check_exit_code(done, code)

    def json(self, *args, **options):
        return json.loads(self.cairn(*args, "--json", **options).stdout)

    def remember(self, text, *flags):
        return self.json("remember", text, *flags)["id"]

    def texts(self, *flags):
        """What `list` shows, sorted."""
        return sorted(memory["text"] for memory in self.json("list", *flags))

    def write(self, files):
        for name, content in files.items():
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            (self.path / name).write_bytes(
                content if isinstance(content, bytes) else content.encode()
            )

    def commit(self, message="change", files=None):
        self.write(files or {})
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD")


class Sandbox(Repo):
    """A folder outside any repository, in which to make some."""

    def init(self, name, *flags):
        self.git("init", "-q", *flags, name)
        return Repo(self.path / name, self.env)

    def clone(self, source, name, *flags):
        self.git("clone", "-q", *flags, source.path.as_uri(), name)
        return Repo(self.path / name, self.env)
