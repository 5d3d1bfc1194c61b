"""What Windows does in place of flock, alarms, sessions and resource limits.

Linux and macOS never import this module. psutil and platformdirs are imported only where they are
needed, to keep them off a hook's path.
"""

from __future__ import annotations

import errno
import io
import os
import re
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from types import FrameType
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import psutil

_POLL_SECONDS = 0.02
_REPLACE_SECONDS = 2.0
# How long the main thread has to notice its deadline before the git that it waits for is ended.
_NOTICE_SECONDS = 0.1
_SPECIAL_TO_CMD = re.compile(r"[&|<>^%!\r\n]")
# Cygwin and WSL keep the characters that Windows forbids in a name at these code points.
_STAND_INS = {ord(character): 0xF000 + ord(character) for character in '\\:*?"<>|'}
_ORIGINALS = {stand_in: original for original, stand_in in _STAND_INS.items()}

_cancellations: list[threading.Event] = []
"""One event for each deadline that is open."""


def prepare_process() -> None:
    """Give this process the streams and the search for programs that it has on other systems."""
    # Windows looks in the current folder first, where a repository could keep its own `git.exe`.
    os.environ["NODEFAULTCURRENTDIRECTORYINEXEPATH"] = "1"
    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(encoding="utf-8", errors="replace")
    # A shell's `$(…)` would keep the carriage return after an ID.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(newline="\n")


def lock(descriptor: int, until: float | None) -> None:
    """Take a lock. Raises BlockingIOError once the monotonic clock has reached `until`."""
    while not _try_lock(descriptor):
        if until is not None and time.monotonic() >= until:
            raise BlockingIOError(errno.EAGAIN, "another process holds the lock")
        time.sleep(_POLL_SECONDS)


def unlock(descriptor: int) -> None:
    """Release a lock now. Windows takes its time over one whose file is merely closed."""
    import filelock

    filelock.unlock_descriptor(descriptor)


def is_locked(path: str) -> bool:
    with suppress(OSError), open(path, "rb") as file:
        if not _try_lock(file.fileno()):
            return True
        unlock(file.fileno())
    return False


def share_lock(descriptor: int, pid: int) -> None:
    """Name a process in a lock's file. The lock counts as held for as long as that one lives."""
    os.ftruncate(descriptor, 0)
    os.lseek(descriptor, 0, os.SEEK_SET)
    os.write(descriptor, _identify_process(pid))


def _try_lock(descriptor: int) -> bool:
    import filelock

    if not filelock.lock_descriptor(descriptor, blocking=False):
        return False
    os.lseek(descriptor, 0, os.SEEK_SET)
    sharer = os.read(descriptor, 100)
    pid = sharer.partition(b" ")[0]
    if pid.isdigit() and sharer == _identify_process(int(pid)):
        unlock(descriptor)
        return False
    return True


def _identify_process(pid: int) -> bytes:
    """Return what tells a living process from a later one with its ID; nothing if it ended."""
    import psutil

    with suppress(psutil.Error, OSError):
        if is_running(pid):
            return f"{pid} {psutil.Process(pid).create_time():.3f}".encode()
    return b""


@contextmanager
def deadline(seconds: float, overdue: BaseException) -> Iterator[None]:
    """Raise `overdue` in the main thread after `seconds`, by way of the signal for Ctrl-C.

    No other signal wakes a sleep, and none ends the wait for a child. So a git that the main
    thread still waits for is ended.
    """
    cancelled = threading.Event()
    expired = threading.Event()
    noticed = threading.Event()

    def watch() -> None:
        if cancelled.wait(seconds):
            return
        expired.set()
        signal.raise_signal(signal.SIGINT)
        if not noticed.wait(_NOTICE_SECONDS):
            _end_own_gits()

    def interrupt(number: int, frame: FrameType | None) -> None:
        if expired.is_set() and not noticed.is_set():
            noticed.set()
            if not cancelled.is_set():
                raise overdue
        elif callable(previous):
            previous(number, frame)

    for earlier in _cancellations:
        earlier.set()
    previous = signal.signal(signal.SIGINT, interrupt)
    watcher = threading.Thread(target=watch, daemon=True)
    _cancellations.append(cancelled)
    watcher.start()
    try:
        yield
    finally:
        cancelled.set()
        _cancellations.remove(cancelled)
        watcher.join()
        signal.signal(signal.SIGINT, previous)


def _end_own_gits() -> None:
    import psutil

    for child in psutil.Process().children():
        with suppress(psutil.Error, OSError):
            if _read_arguments(child)[:1] == ["git"]:
                end_tree(child.pid)


def start_apart(argv: Sequence[str], **options: Any) -> subprocess.Popen[bytes]:
    """Start a process with a hidden console of its own, which Ctrl-C in this one does not reach."""
    _refuse_unsafe_batch_call(argv)
    if sys.platform != "win32":
        raise OSError("only Windows has consoles")
    # With no console at all (DETACHED_PROCESS), each git that it ran would open a window.
    flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
    try:
        # A terminal or an agent may end all that is in its job object when it closes.
        leaving_job = flags | subprocess.CREATE_BREAKAWAY_FROM_JOB
        return subprocess.Popen(argv, creationflags=leaving_job, **options)
    except PermissionError:
        # This job lets no process leave.
        return subprocess.Popen(argv, creationflags=flags, **options)


def _refuse_unsafe_batch_call(argv: Sequence[str]) -> None:
    """Raise OSError if cmd.exe, which runs a batch file, could take an argument for a command."""
    if argv[0].lower().endswith((".bat", ".cmd")) and any(map(_SPECIAL_TO_CMD.search, argv[1:])):
        cause = (
            "a batch file cannot be given a line break or any of & | < > ^ % ! in an argument;"
            " use the program's .exe"
        )
        raise OSError(errno.EINVAL, cause, argv[0])


def end_tree(leader: int) -> None:
    """End a process and its descendants at once. Windows has no signal that asks them to go."""
    import psutil

    family = _list_family(leader)
    for process in family:
        with suppress(psutil.Error, OSError):
            process.kill()
    # Their files cannot be moved or removed until they have gone.
    until = time.monotonic() + _REPLACE_SECONDS
    while any(is_running(process.pid) for process in family) and time.monotonic() < until:
        time.sleep(_POLL_SECONDS)


def run_within_limits(argv: Sequence[str], data: bytes, seconds: int, memory: int) -> bool:
    """Return whether a command succeeds. It is ended past that much CPU time or memory."""
    null = subprocess.DEVNULL
    with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=null, stderr=null) as process:
        assert process.stdin
        with suppress(OSError), process.stdin:
            process.stdin.write(data)
        while process.poll() is None:
            if _is_past_limits(process.pid, seconds, memory):
                end_tree(process.pid)
            time.sleep(_POLL_SECONDS)
    return process.returncode == 0


def _is_past_limits(leader: int, seconds: int, memory: int) -> bool:
    import psutil

    # A virtual environment's `python.exe` only starts the real one.
    for process in _list_family(leader):
        with suppress(psutil.Error, OSError):
            if process.cpu_times().user > seconds or process.memory_info().rss > memory:
                return True
    return False


def _list_family(leader: int) -> list[psutil.Process]:
    import psutil

    try:
        process = psutil.Process(leader)
        return [process, *process.children(recursive=True)]
    except psutil.Error:
        return []


def lower_priority() -> None:
    import psutil

    if sys.platform == "win32":
        psutil.Process().nice(psutil.BELOW_NORMAL_PRIORITY_CLASS)


def is_running(pid: int) -> bool:
    import psutil

    # `os.kill(pid, 0)` would send Ctrl-C.
    return psutil.pid_exists(pid)


def iter_ancestors() -> Iterator[tuple[int, list[str]]]:
    import psutil

    with suppress(psutil.Error, OSError):
        for process in psutil.Process().parents():
            yield process.pid, _read_arguments(process)


def _read_arguments(process: psutil.Process) -> list[str]:
    """Return a process's command line, with the program named as on other systems."""
    argv = process.cmdline()
    if not argv:
        return []
    return [os.path.basename(argv[0]).lower().removesuffix(".exe"), *argv[1:]]


def replace_file(source: str, target: str | os.PathLike[str]) -> None:
    """Rename a file over another, waiting for a reader or a virus scanner that has either open."""
    until = time.monotonic() + _REPLACE_SECONDS
    while time.monotonic() < until:
        with suppress(PermissionError):
            return os.replace(source, target)
        time.sleep(_POLL_SECONDS)
    return os.replace(source, target)


def locate_user_folder(kind: str) -> str:
    from platformdirs.windows import Windows

    folders = Windows("git-cairn", appauthor=False)
    return folders.user_cache_dir if kind == "cache" else folders.user_data_dir


def convert_git_path(path: str) -> str:
    """Return a path from a work tree's root with Windows' separators.

    A name that was made on another system may have a colon or a backslash. Windows would read
    a drive, a stream or another machine's share in those, so they are replaced.
    """
    return path.translate(_STAND_INS).lstrip("/").replace("/", "\\")


def restore_git_path(path: str) -> str:
    """Return the path that `convert_git_path` was given."""
    return path.replace("\\", "/").translate(_ORIGINALS)
