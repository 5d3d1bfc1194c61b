"""All that is particular to POSIX: locks, deadlines, process groups and atomic writes."""

from __future__ import annotations

import fcntl
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress


class Overdue(BaseException):
    """A deadline passed. Like an interrupt, it is not for `except Exception` to swallow."""


@contextmanager
def hold_lock(path: str, patience: float | None = None) -> Iterator[int]:
    """Hold a lock that the kernel drops if this process dies.

    Raises BlockingIOError after `patience` seconds. A child that is given the descriptor holds the
    lock too, for as long as it lives.
    """
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o666)
    try:
        if patience is None:
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        else:
            _try_lock(descriptor, time.monotonic() + patience)
        yield descriptor
    finally:
        os.close(descriptor)


def _try_lock(descriptor: int, until: float) -> None:
    while True:
        try:
            return fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            if time.monotonic() >= until:
                raise
            time.sleep(0.01)


def is_locked(path: str) -> bool:
    try:
        with open(path, "rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


@contextmanager
def deadline(seconds: float) -> Iterator[None]:
    """Raise Overdue in the main thread after `seconds`. A later call replaces an earlier one."""

    def expire(*_: object) -> None:
        raise Overdue(f"took more than {seconds:g} s")

    previous = signal.signal(signal.SIGALRM, expire)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)


@contextmanager
def defer_interrupts() -> Iterator[Callable[[], bool]]:
    """Yield a function that Ctrl-C, `kill` and a closed terminal only make true.

    The work can then be wound up in good order.
    """
    caught: list[int] = []
    previous = {}
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        # What `nohup` or a shell's `&` has ignored stays ignored.
        if signal.getsignal(number) != signal.SIG_IGN:
            previous[number] = signal.signal(number, lambda received, _: caught.append(received))
    try:
        yield lambda: bool(caught)
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


def limit_resources(seconds: int, memory: int) -> None:
    """Have the kernel end this process, with no core file, past that much CPU time or memory."""
    import resource

    for kind, limit in (
        (resource.RLIMIT_CORE, 0),
        (resource.RLIMIT_CPU, seconds),
        (resource.RLIMIT_DATA, memory),
    ):
        # It fails where the limit is lower already, and macOS may refuse one on memory.
        with suppress(ValueError, OSError):
            resource.setrlimit(kind, (limit, limit))


def lower_priority() -> None:
    """Let the user's own work come before this process. Windows has no `nice`."""
    if hasattr(os, "nice"):
        os.nice(10)


def own_command(*args: str) -> list[str]:
    """Return the command line that runs this very installation."""
    # `-P` keeps a repository's own files from being imported in its place.
    return [sys.executable, "-P", "-m", "git_cairn", *args]


def detach(argv: Sequence[str], cwd: str, env: Mapping[str, str] | None = None) -> int:
    """Start a process that outlives this one and holds none of its streams.

    Returns its ID, which is its group's too.
    """
    null = subprocess.DEVNULL
    child = subprocess.Popen(
        argv, cwd=cwd, env=env, stdin=null, stdout=null, stderr=null, start_new_session=True
    )
    child.returncode = 0  # nobody waits for it, and Popen would warn of that
    return child.pid


def end_group(leader: int, *, gently: bool = False) -> None:
    """End a process that was started in its own session, with all its children."""
    number = signal.SIGTERM if gently else signal.SIGKILL
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, number)


def start_apart(
    argv: Sequence[str],
    cwd: str,
    env: Mapping[str, str] | None,
    stdin: int,
    stdout: int,
    stderr: int,
) -> subprocess.Popen[bytes]:
    """Start a process in its own session, with no terminal to prompt on. `end_tree` ends it."""
    return subprocess.Popen(
        argv, cwd=cwd, env=env, stdin=stdin, stdout=stdout, stderr=stderr, start_new_session=True
    )


def end_tree(leader: int, grace: float) -> None:
    """End a group, and the descendants that left it. They get `grace` seconds to go quietly."""
    import psutil

    def is_alive(process: psutil.Process) -> bool:
        with suppress(psutil.Error):
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
        return False

    family: list[psutil.Process] = []
    with suppress(psutil.Error):
        family = [psutil.Process(leader), *psutil.Process(leader).children(recursive=True)]
    end_group(leader, gently=True)
    for process in family:
        with suppress(psutil.Error, OSError):
            if os.getpgid(process.pid) != leader:
                process.terminate()
    until = time.monotonic() + grace
    while any(map(is_alive, family)) and time.monotonic() < until:
        time.sleep(0.02)
    end_group(leader)
    for process in family:
        with suppress(psutil.Error):
            process.kill()


def get_start_time(pid: int) -> float | None:
    """Return when a process began, which tells it from a later one with its ID, or None."""
    import psutil

    with suppress(psutil.Error):
        return psutil.Process(pid).create_time()
    return None


def user_id() -> int:
    return os.getuid()


def is_running(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except (ProcessLookupError, PermissionError):
        return False
    return True


def iter_ancestors() -> Iterator[tuple[int, list[str]]]:
    """Yield the ID and the arguments of this process's parent, of its parent, and so on."""
    pid = os.getppid()
    while pid > 1:
        try:
            parent, argv = _read_parent_and_arguments(pid)
        except (OSError, ValueError, subprocess.CalledProcessError):
            return
        yield pid, argv
        pid = parent


def _read_parent_and_arguments(pid: int) -> tuple[int, list[str]]:
    if not os.path.isdir("/proc/self"):
        listing = subprocess.check_output(["/bin/ps", "-o", "ppid=,args=", "-p", str(pid)])
        parent, *argv = os.fsdecode(listing).split()
        return int(parent), argv
    with open(f"/proc/{pid}/stat", "rb") as file:
        # The state and then the parent follow the program's name, which is in brackets.
        after_name = file.read().rpartition(b")")[2].split()
    with open(f"/proc/{pid}/cmdline", "rb") as file:
        argv = os.fsdecode(file.read()).split("\0")[:-1]
    return int(after_name[1]), argv


def write_atomically(path: str | os.PathLike[str], data: bytes, mode: int | None = None) -> None:
    """Write a file so that a reader sees the old content or the new, never a part.

    A link at `path` is replaced, not followed. `mode` is the file's permissions; by default the
    umask decides.
    """
    folder, name = os.path.split(path)
    draft = os.path.join(folder, f".{name}.{os.urandom(4).hex()}")
    try:
        with open(draft, "xb") as file:
            if mode is not None:
                os.fchmod(file.fileno(), mode)
            file.write(data)
        os.replace(draft, path)
    except BaseException:
        with suppress(OSError):
            os.remove(draft)
        raise
