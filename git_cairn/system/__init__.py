"""All that differs between systems: locks, deadlines, processes, atomic writes and paths.

The POSIX side is here and not in a module of its own, since each module costs every hook time.
"""

from __future__ import annotations

import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import IO

if sys.platform == "win32":
    from git_cairn.system import windows

_USER_FOLDERS = {"data": "~/.local/share", "cache": "~/.cache", "state": "~/.local/state"}


class Overdue(BaseException):
    """A deadline passed. Like an interrupt, it is not for `except Exception` to swallow."""


@contextmanager
def hold_lock(path: str, patience: float | None = None) -> Iterator[int]:
    """Hold a lock that the kernel drops if this process dies.

    Raises BlockingIOError after `patience` seconds. Yields the descriptor, for `share_lock`.
    """
    until = None if patience is None else time.monotonic() + patience
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o666)
    try:
        _lock(descriptor, until)
        try:
            yield descriptor
        finally:
            if sys.platform == "win32":
                windows.unlock(descriptor)
    finally:
        os.close(descriptor)


def _lock(descriptor: int, until: float | None) -> None:
    if sys.platform == "win32":
        return windows.lock(descriptor, until)
    import fcntl

    if until is None:
        return fcntl.flock(descriptor, fcntl.LOCK_EX)
    while True:
        try:
            return fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            if time.monotonic() >= until:
                raise
            time.sleep(0.01)


def share_lock(descriptor: int, pid: int) -> None:
    """Have a child that was given a lock's descriptor hold the lock too, for as long as it lives.

    On POSIX it does so already.
    """
    if sys.platform == "win32":
        windows.share_lock(descriptor, pid)


def locate_lock(path: str) -> str:
    """Return the lock for a file of data: the file itself, unless that would bar reading it."""
    return f"{path}.lock" if sys.platform == "win32" else path


def is_locked(path: str) -> bool:
    if sys.platform == "win32":
        return windows.is_locked(path)
    import fcntl

    try:
        with open(path, "rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


@contextmanager
def deadline(seconds: float) -> Iterator[None]:
    """Raise Overdue in the main thread after `seconds`. A later call replaces an earlier one."""
    overdue = Overdue(f"took more than {seconds:g} s")
    if sys.platform == "win32":
        with windows.deadline(seconds, overdue):
            yield
        return

    def expire(*_: object) -> None:
        raise overdue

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
    if sys.platform == "win32":
        hang_up = signal.SIGBREAK
    else:
        hang_up = signal.SIGHUP
    for number in (signal.SIGINT, signal.SIGTERM, hang_up):
        # What `nohup` or a shell's `&` has ignored stays ignored.
        if signal.getsignal(number) != signal.SIG_IGN:
            previous[number] = signal.signal(number, lambda received, _: caught.append(received))
    try:
        yield lambda: bool(caught)
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


def run_within_limits(argv: Sequence[str], data: bytes, seconds: int, memory: int) -> bool:
    """Return whether a command succeeds on that input, within that much CPU time and memory.

    The command must call `limit_resources`. On Windows it is watched from here instead.
    """
    if sys.platform == "win32":
        return windows.run_within_limits(argv, data, seconds, memory)
    return subprocess.run(argv, input=data, capture_output=True, check=False).returncode == 0


def limit_resources(seconds: int, memory: int) -> None:
    """Have the kernel end this process, with no core file, past that much CPU time or memory."""
    if sys.platform == "win32":
        return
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
    """Let the user's own work come before this process."""
    if sys.platform == "win32":
        windows.lower_priority()
    else:
        os.nice(10)


def own_command(*args: str) -> list[str]:
    """Return the command line that runs this very installation."""
    # `-P` keeps a repository's own files from being imported in its place.
    return [sys.executable, "-P", "-m", "git_cairn", *args]


def make_shell_command(command: str, *args: str) -> list[str]:
    """Return the command line that has git's shell run `command` with these arguments."""
    if sys.platform == "win32":
        # Git knows where its `sh` is, which is seldom on PATH.
        return ["git", "-c", f"alias.cairn-shell=!{command}", "cairn-shell", *args]
    return ["sh", "-c", f'{command} "$@"', command, *args]


def detach(argv: Sequence[str], cwd: str, env: Mapping[str, str] | None = None) -> int:
    """Start a process that outlives this one and holds none of its streams.

    Returns its ID, which is its group's too.
    """
    null = subprocess.DEVNULL
    child = start_apart(argv, cwd, env, null, null, null)
    child.returncode = 0  # nobody waits for it, and Popen would warn of that
    return child.pid


def end_group(leader: int, *, gently: bool = False) -> None:
    """End a process that was started in its own session, with all its children."""
    if sys.platform == "win32":
        windows.end_tree(leader)
        return
    number = signal.SIGTERM if gently else signal.SIGKILL
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, number)


def start_apart(
    argv: Sequence[str],
    cwd: str,
    env: Mapping[str, str] | None,
    stdin: int | IO[bytes],
    stdout: int | IO[bytes],
    stderr: int | IO[bytes],
) -> subprocess.Popen[bytes]:
    """Start a process in its own session, with no terminal to prompt on. `end_tree` ends it."""
    if sys.platform == "win32":
        return windows.start_apart(
            argv, cwd=cwd, env=env, stdin=stdin, stdout=stdout, stderr=stderr
        )
    return subprocess.Popen(
        argv, cwd=cwd, env=env, stdin=stdin, stdout=stdout, stderr=stderr, start_new_session=True
    )


def end_tree(leader: int, grace: float) -> None:
    """End a group, and the descendants that left it. They get `grace` seconds to go quietly."""
    if sys.platform == "win32":
        windows.end_tree(leader)
        return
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
    if sys.platform == "win32":
        raise OSError("Windows has no numeric user IDs")
    return os.getuid()


def is_running(pid: int) -> bool:
    if sys.platform == "win32":
        return windows.is_running(pid)
    try:
        os.kill(pid, 0)
    except (ProcessLookupError, PermissionError):
        return False
    return True


def iter_ancestors() -> Iterator[tuple[int, list[str]]]:
    """Yield the ID and the arguments of this process's parent, of its parent, and so on."""
    if sys.platform == "win32":
        yield from windows.iter_ancestors()
        return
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
    umask decides, and on Windows the folder always does.
    """
    folder, name = os.path.split(path)
    draft = os.path.join(folder, f".{name}.{os.urandom(4).hex()}")
    try:
        with open(draft, "xb") as file:
            if sys.platform != "win32" and mode is not None:
                os.fchmod(file.fileno(), mode)
            file.write(data)
        replace_file(draft, path)
    except BaseException:
        with suppress(OSError):
            os.remove(draft)
        raise


def replace_file(source: str, target: str | os.PathLike[str]) -> None:
    """Rename a file, over `target` if that exists, though another process may be reading either."""
    if sys.platform == "win32":
        return windows.replace_file(source, target)
    return os.replace(source, target)


def locate_user_folder(kind: str) -> str:
    """Return cairn's folder for the user's "data", "cache" or "state"."""
    chosen = os.environ.get(f"XDG_{kind.upper()}_HOME")
    if sys.platform == "win32" and not chosen:
        return windows.locate_user_folder(kind)
    return os.path.join(chosen or os.path.expanduser(_USER_FOLDERS[kind]), "git-cairn")


def make_git_path(path: str | os.PathLike[str], start: str | os.PathLike[str]) -> str:
    """Return the way from `start` to `path`, with forward slashes as git writes it.

    There is no way to another drive, so such a path stays absolute.
    """
    try:
        way = os.path.relpath(path, start)
    except ValueError:
        way = os.fspath(path)
    if sys.platform == "win32":
        return windows.restore_git_path(way)
    return way


def locate_git_path(root: str, path: str) -> str:
    """Return where the file is that git, or a record, names by `path` from a work tree's root."""
    if sys.platform == "win32":
        path = windows.convert_git_path(path)
    return os.path.join(root, path)


def is_inside(path: str, folder: str) -> bool:
    """Return whether an absolute, normal path is `folder` or lies in it. Links are not followed."""
    prefix = os.path.normcase(folder).rstrip(os.sep) + os.sep
    return (os.path.normcase(path) + os.sep).startswith(prefix)
