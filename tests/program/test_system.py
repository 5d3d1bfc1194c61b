"""Locks, deadlines, processes and atomic writes, which each system does in its own way."""

import importlib
import os
import pkgutil
import subprocess
import sys
import threading
import time

import pytest

import git_cairn
from git_cairn import system
from git_cairn.git.process import Git
from tests.sandbox import PROJECT

only_windows = pytest.mark.skipif(sys.platform != "win32", reason="it is about Windows itself")
SLEEP = [sys.executable, "-c", "import time; time.sleep(200)"]


def start_python(code, *args):
    prelude = "import sys, time\nfrom git_cairn import system\n"
    argv = [sys.executable, "-c", prelude + code, *map(str, args)]
    return subprocess.Popen(argv, cwd=PROJECT, stdin=subprocess.PIPE, stdout=subprocess.PIPE)


def wait_until(condition):
    until = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < until
        time.sleep(0.05)


@pytest.mark.slow
def test_every_module_imports():
    names = [module.name for module in pkgutil.walk_packages(git_cairn.__path__, "git_cairn.")]
    assert len(names) > 100
    for name in names:
        importlib.import_module(name)


def test_a_lock_excludes_others_until_its_holder_is_killed(tmp_path):
    path = str(tmp_path / "lock")
    assert not system.is_locked(path)
    hold = "with system.hold_lock(sys.argv[1]): print(flush=True); sys.stdin.read()"
    with start_python(hold, path) as holder:
        holder.stdout.readline()
        assert system.is_locked(path)
        with pytest.raises(BlockingIOError), system.hold_lock(path, patience=0.05):
            pass
        system.end_tree(holder.pid, 1)
    with system.hold_lock(path):
        assert system.is_locked(path)
    assert not system.is_locked(path)


@pytest.mark.posix
def test_a_lock_excludes_an_earlier_release_which_calls_flock(tmp_path):
    import fcntl

    path = str(tmp_path / "conversation")
    with system.hold_lock(system.locate_lock(path)), open(path) as file:
        assert system.is_locked(path)
        with pytest.raises(BlockingIOError):
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)


def test_a_lock_given_to_a_child_is_held_for_as_long_as_that_lives(tmp_path):
    path = str(tmp_path / "lock")
    null = subprocess.DEVNULL
    with system.hold_lock(path) as descriptor:
        child = system.start_apart(SLEEP, str(tmp_path), None, descriptor, null, null)
        system.share_lock(descriptor, child.pid)
    with child:
        is_held = system.is_locked(path)
        system.end_tree(child.pid, 1)
    assert is_held
    wait_until(lambda: not system.is_locked(path))


def test_a_file_can_be_written_and_read_under_its_lock(tmp_path):
    path = tmp_path / "conversation"
    with system.hold_lock(system.locate_lock(str(path))):
        path.write_bytes(b"told")
        assert path.read_bytes() == b"told"


@pytest.mark.parametrize("step", [lambda: None, lambda: time.sleep(200)], ids=["busy", "asleep"])
def test_a_deadline_ends_the_work(step):
    with pytest.raises(system.Overdue, match=r"0\.05 s"), system.deadline(0.05):
        while True:
            step()


def test_a_deadline_ends_the_wait_for_git(tmp_path):
    reading, writing = os.pipe()
    git = Git(str(tmp_path), os.environ).start("hash-object", "--stdin", stdin=reading)
    try:
        with pytest.raises(system.Overdue), system.deadline(2):
            git.stdout.read()
            time.sleep(1)
    finally:
        os.close(reading)
        os.close(writing)
        git.communicate()


def test_a_deadline_that_was_met_or_replaced_never_strikes():
    steps = []
    with system.deadline(1):
        steps.append("met")
    with system.deadline(1), system.deadline(200):
        time.sleep(1.2)
        steps.append("replaced")
    assert steps == ["met", "replaced"]


def test_a_detached_process_outlives_its_parent_and_holds_none_of_its_streams(tmp_path):
    with start_python(
        "print(system.detach(sys.argv[2:], sys.argv[1]))", tmp_path, *SLEEP
    ) as parent:
        pid = int(parent.communicate(timeout=120)[0])
    assert system.is_running(pid)
    system.end_tree(pid, 1)


def test_ending_a_tree_ends_the_grandchildren(tmp_path):
    path = str(tmp_path / "lock")
    hold = (
        "import sys, time; from git_cairn import system\n"
        "with system.hold_lock(sys.argv[1]): time.sleep(200)"
    )
    spawn = "import subprocess; subprocess.run(sys.argv[1:])"
    with start_python(spawn, sys.executable, "-c", hold, path) as parent:
        wait_until(lambda: system.is_locked(path))
        system.end_tree(parent.pid, 1)
    wait_until(lambda: not system.is_locked(path))
    assert not system.is_running(parent.pid)


def test_a_process_finds_its_ancestors():
    with start_python("print(*(pid for pid, _ in system.iter_ancestors()))") as child:
        assert str(os.getpid()).encode() in child.communicate()[0].split()


@pytest.mark.parametrize(("work", "succeeds"), [("pass", True), ("while True: pass", False)])
def test_a_command_is_ended_past_its_cpu_time(monkeypatch, work, succeeds):
    monkeypatch.chdir(PROJECT)
    code = f"from git_cairn import system; system.limit_resources(2, 1 << 30); input()\n{work}"
    assert system.run_within_limits([sys.executable, "-c", code], b"go\n", 2, 1 << 30) is succeeds


def test_an_atomic_write_gets_past_a_reader_that_has_the_file_open(tmp_path):
    path = tmp_path / "state"
    path.write_bytes(b"old")
    with open(path, "rb") as reader:
        closer = threading.Timer(0.1, reader.close)
        closer.start()
        system.write_atomically(path, b"new\n", 0o600)
        closer.join()
    assert path.read_bytes() == b"new\n"
    assert os.listdir(tmp_path) == ["state"]


@pytest.mark.posix
def test_the_users_folders_stay_where_earlier_releases_put_them(home):
    folders = [system.locate_user_folder(kind) for kind in ("data", "cache", "state")]
    assert folders == [
        f"{home}/{part}/git-cairn" for part in (".local/share", ".cache", ".local/state")
    ]


@only_windows
def test_the_users_data_is_in_local_app_data(monkeypatch):
    monkeypatch.delenv("XDG_DATA_HOME")
    assert system.locate_user_folder("data").endswith(r"\AppData\Local\git-cairn")


@only_windows
def test_a_batch_file_is_given_no_argument_that_cmd_would_run(tmp_path):
    with pytest.raises(OSError, match="batch file"):
        system.detach([str(tmp_path / "agent.cmd"), "--model", "a&b"], str(tmp_path))


@only_windows
def test_paths_across_drives_and_letter_case():
    assert system.make_git_path(r"c:\Work\src\a.py", r"C:\work") == "src/a.py"
    assert system.make_git_path(r"D:\other\a.py", r"C:\work") == "D:/other/a.py"
    assert system.is_inside(r"c:\WORK\a.py", r"C:\work")
    assert not system.is_inside(r"C:\workshop", r"C:\work")
    assert not system.is_inside(r"D:\work\a.py", r"C:\work")
