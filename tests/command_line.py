"""Runs the command line in the test's own process, which spares each call the start of Python and
its imports.
"""

import os
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import ExitStack, chdir, contextmanager
from unittest import mock

from git_cairn.cli import main, recall, terminal
from git_cairn.search import rerank
from git_cairn.store.index import database


def run_command_line(args, stdin, env, cwd):
    """Returns what `subprocess.run` would return for `git cairn ARGS`."""
    advice = 'use repo.run("git", "cairn", ...)'
    assert args[:1] != ["hook"], f"a hook sets alarms and ends its process; {advice}"
    assert threading.current_thread() is threading.main_thread(), (
        f"threads share a directory and streams; {advice}"
    )
    _forget_earlier_commands()
    with ExitStack() as stack:
        stack.enter_context(chdir(cwd))
        stack.enter_context(_environment(env))
        stack.enter_context(_redirected("stdin", 0, "r", stdin))
        stdout = stack.enter_context(_redirected("stdout", 1, "w"))
        stderr = stack.enter_context(_redirected("stderr", 2, "w"))
        try:
            code = main.run(args)
        except SystemExit as ending:
            code = ending.code or 0
        sys.stdout.flush()
        sys.stderr.flush()
        return subprocess.CompletedProcess(args, code, _read_all(stdout), _read_all(stderr))


def spell_home(env):
    """Adds the variables by which Windows finds what other systems find under HOME."""
    if sys.platform != "win32" or "HOME" not in env:
        return env
    home = str(env["HOME"])
    return {
        "USERPROFILE": home,
        "APPDATA": os.path.join(home, "AppData", "Roaming"),
        "XDG_DATA_HOME": os.path.join(home, ".local", "share"),
        "XDG_CACHE_HOME": os.path.join(home, ".cache"),
        "XDG_STATE_HOME": os.path.join(home, ".local", "state"),
        **env,
    }


def _forget_earlier_commands():
    """Clears what the program keeps for the life of a process.

    Caches of pure functions can stay.
    """
    terminal.read_stdin.cache_clear()
    recall._unanswered.clear()
    database._opened.clear()
    rerank._cross_encoder.cache_clear()


@contextmanager
def _environment(env):
    try:
        with mock.patch.dict(os.environ):
            # A traceback quotes the source, in which a test could find a message that was never
            # shown.
            os.environ.pop("CAIRN_DEBUG", None)
            os.environ.update(spell_home(env))
            _reload_time_zone()
            yield
    finally:
        _reload_time_zone()


def _reload_time_zone():
    if sys.platform != "win32":
        time.tzset()


@contextmanager
def _redirected(name, descriptor, mode, text=""):
    """Points a standard stream at a temporary file, for this process and for the programs that it
    starts.
    """
    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as file:
        file.buffer.write(text.encode(errors="replace"))
        file.seek(0)
        original = os.dup(descriptor)
        os.dup2(file.fileno(), descriptor)
        try:
            with (
                open(descriptor, mode, encoding="utf-8", closefd=False) as stream,
                mock.patch.object(sys, name, stream),
            ):
                yield file
        finally:
            os.dup2(original, descriptor)
            os.close(original)


def _read_all(file):
    file.seek(0)
    return file.read()
