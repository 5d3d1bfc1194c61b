"""Nothing is lost."""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.sandbox import Repo, need

# Kills itself just before, or just after, the Nth time that it starts a program or touches a file's
# name.
KILLED_WRITER = """
import os, sys
from git_cairn.__main__ import main

left = int(sys.argv.pop(1))

def audit(event, _):
    global left
    if event in ("subprocess.Popen", "os.rename", "os.mkdir", "fcntl.flock", "sqlite3.connect"):
        left -= 1
        if left < 0:
            os.kill(os.getpid(), 9)

sys.addaudithook(audit)
sys.exit(main())
"""


def index_files(repo):
    return [path for path in (repo.path / ".git/cairn/index").rglob("*") if path.is_file()]


def test_32_writers_at_once_lose_nothing(repo):
    texts = [f"Writer {n:02}" for n in range(32)]
    with ThreadPoolExecutor(32) as pool:
        list(pool.map(lambda text: repo.run("git", "cairn", "remember", text), texts))
    assert repo.texts() == texts
    assert all(text in repo.git("notes", "--ref=cairn", "show") for text in texts)
    assert repo.run("git", "fsck", "--strict", "--no-dangling").stdout == ""


@pytest.mark.parametrize("dirty", [False, True], ids=["at head", "waiting"])
def test_a_writer_killed_at_any_step_leaves_a_store_that_takes_writes(repo, dirty):
    repo.write({"README.md": "edited\n"} if dirty else {})
    step = 0
    while (
        repo.run(
            sys.executable, "-c", KILLED_WRITER, step, "remember", f"Step {step}", code=None
        ).returncode
        == -9
    ):
        step += 1
    assert step > 5
    written = repo.texts()
    assert f"Step {step}" in written
    shutil.rmtree(repo.path / ".git/cairn/index")
    assert repo.texts() == written
    repo.git("fsck", "--strict")


def test_a_lock_left_by_a_dead_git_does_not_stop_writes(repo):
    repo.remember("First")
    lock = repo.path / ".git/refs/cairn/memories.lock"
    lock.touch()
    os.utime(lock, (0, 0))
    repo.remember("Second")
    assert repo.texts() == ["First", "Second"]


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: b"junk" * 999,
        lambda data: data[:5000],
        lambda data: data[:4096].ljust(len(data)),
    ],
    ids=["emptied", "overwritten", "cut short", "blanked after its header"],
)
def test_a_damaged_index_rebuilds_itself(repo, damage):
    repo.remember("Still here")
    for path in index_files(repo):
        path.write_bytes(damage(path.read_bytes()))
    assert [found["text"] for found in repo.json("recall", "still here")] == ["Still here"]


@pytest.mark.parametrize("place", ["index", "index/v2", "index/v2/index.sqlite/file"])
def test_whatever_stands_in_the_place_of_the_index_is_cleared_away(repo, place):
    repo.remember("Still here")
    shutil.rmtree(repo.path / ".git/cairn/index")
    repo.write({f".git/cairn/{place}": "junk"})
    assert repo.texts() == ["Still here"]


def test_garbage_collection_loses_nothing(repo):
    repo.remember("Shared")
    repo.git("switch", "-qc", "spike")
    repo.commit("doomed", {"spike.txt": "x"})
    repo.remember("Of a commit that will be collected")
    repo.git("switch", "-q", "main")
    repo.git("branch", "-qD", "spike")
    repo.write({"README.md": "edited\n"})
    repo.remember("Waiting")
    before = repo.texts("--all-branches")
    repo.git("reflog", "expire", "--expire=now", "--all")
    for one in (repo, Repo(repo.path / ".git/cairn/private.git")):
        one.git("gc", "-q", "--prune=now")
        one.git("fsck", "--strict")
    shutil.rmtree(repo.path / ".git/cairn/index")
    assert len(before) == 3 and repo.texts("--all-branches") == before


def in_own_mounts(repo, script, **options):
    """Runs shell commands where they can mount without the machine seeing it."""
    unshare = ["unshare", "--user", "--map-root-user", "--mount"]
    able = (
        shutil.which("unshare")
        and subprocess.run([*unshare, "true"], capture_output=True).returncode == 0
    )
    need(able, "cannot make a mount namespace")
    return repo.run(*unshare, "sh", "-ec", script, **options)


@pytest.mark.posix
def test_where_git_is_read_only_reads_answer_and_writes_are_spooled(repo):
    repo.remember("Earlier")
    script = (
        "mount --bind -o ro .git .git; git cairn remember Inside; git cairn recall earlier inside"
    )
    answer = in_own_mounts(repo, script).stdout
    assert "Earlier" in answer and "    Inside" in answer
    assert (
        list((repo.path / ".cairn/spool").glob("*.jsonl"))
        and repo.git("status", "--porcelain") == ""
    )
    assert repo.texts() == ["Earlier", "Inside"]
    assert not list((repo.path / ".cairn/spool").glob("*.jsonl"))
    assert "Inside" in repo.git("notes", "--ref=cairn", "show")


@pytest.mark.posix
def test_a_full_disk_is_named_and_leaves_nothing_half_written(repo):
    repo.remember("Before")
    script = """
        mkdir ../small; mount -t tmpfs -o size=4m tmpfs ../small
        cp -a . ../small/repo; cd ../small/repo
        cat /dev/zero > ../filler 2>/dev/null || true
        if git cairn remember Refused; then exit 9; fi
        rm ../filler; git cairn remember After >/dev/null
        git fsck --strict >/dev/null 2>&1; git cairn export
    """
    done = in_own_mounts(repo, script, env={"CAIRN_DEBUG": ""})
    assert done.stderr == "cairn: the disk is full; free some space and try again\n"
    assert "Before" in done.stdout and "After" in done.stdout and "Refused" not in done.stdout


@pytest.mark.posix
def test_the_spool_says_that_it_is_the_only_copy_and_survives_git_clean(repo):
    repo.remember("Earlier")
    done = in_own_mounts(repo, "mount --bind -o ro .git .git; git cairn remember Spooled")
    assert "the only copy is in .cairn/spool" in done.stderr
    repo.git("clean", "-fdx")
    assert not list((repo.path / ".cairn/spool").glob("*.jsonl"))
    repo.git("add", "-A")
    assert repo.git("status", "--porcelain") == ""
    assert repo.texts() == ["Earlier", "Spooled"]
    assert list((repo.path / ".cairn/spool").iterdir()) == []
