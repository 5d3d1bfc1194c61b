"""The index is a cache: no trouble with it may fail a read or misreport a write."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from git_cairn import system
from git_cairn.store.index import database
from git_cairn.store.index import index as index_module
from git_cairn.store.store import Store
from tests.store.test_durability import in_own_mounts

READS = """
    git cairn recall retries; git cairn list; git cairn why a.py; git cairn drift; git cairn log
    git cairn status; git cairn export --all; git cairn context; git cairn recall --in sessions x
    git cairn doc list; git cairn review HEAD~1
"""
FILL_DISK = """
    mkdir ../small; mount -t tmpfs -o size=4m tmpfs ../small
    cp -a . ../small/repo; mkdir ../small/tmp; cd ../small/repo
    {before}
    cat /dev/zero > ../filler 2>/dev/null || true
    export TMPDIR=$PWD/../tmp
"""


@pytest.fixture
def project(repo):
    """It leaves work for the next command: a memory to attach, and a change to judge."""
    repo.commit("Add a", {"a.py": "def send():\n    return 3\n"})
    repo.remember("It retries 3 times", "--on", "a.py::send")
    repo.write({"a.py": "def send():\n    return 4\n"})
    repo.remember("Waiting for the edit")
    repo.commit("Edit a")
    return repo


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(database, "_BLOCKING_SECONDS", 0.05)
    monkeypatch.setattr(index_module, "_MAX_CACHE_WAIT_SECONDS", 0.05)


def index_file(repo):
    (path,) = (repo.path / ".git/cairn/index").glob("*/index.sqlite")
    return path


def is_attached_in_the_ledger(repo):
    return "Waiting for the edit" in repo.git("grep", "-h", "", "refs/cairn/memories")


@pytest.mark.parametrize("before", ["", "rm -r .git/cairn/index"], ids=["behind", "missing"])
def test_reads_answer_on_a_full_disk(project, before):
    done = in_own_mounts(project, FILL_DISK.format(before=before) + READS)
    assert done.stdout.count("It retries 3 times") >= 5
    assert "Waiting for the edit" in done.stdout


@pytest.mark.parametrize("read_only", [".git/cairn/index", ".git"])
@pytest.mark.parametrize("is_damaged", [False, True], ids=["sound", "damaged"])
def test_a_read_only_index_serves_reads_and_writes(project, read_only, is_damaged):
    if is_damaged:
        data = index_file(project).read_bytes()
        index_file(project).write_bytes(data[:4096].ljust(len(data)))
    script = f"""
        mount --bind -o ro {read_only} {read_only}
        git cairn remember Inside; git cairn recall retries; git cairn drift
    """
    answer = in_own_mounts(project, script).stdout
    assert answer.startswith("remembered") and answer.count("It retries 3 times") == 2
    assert project.texts() == ["Inside", "It retries 3 times", "Waiting for the edit"]
    assert is_attached_in_the_ledger(project)


@pytest.mark.posix
@pytest.mark.parametrize("kilobytes", [34, 48, 64])
def test_a_write_is_reported_when_only_the_index_has_no_room(project, kilobytes):
    script = f"ulimit -f {kilobytes}; git cairn remember 'Under the limit' --json"
    assert json.loads(project.run("bash", "-c", script).stdout)["added"] is True
    assert "Under the limit" in project.texts()


@pytest.mark.parametrize("mode", ["NORMAL", "EXCLUSIVE"])
def test_an_index_that_another_program_has_locked_stops_nothing(project, impatient, mode):
    with closing(sqlite3.connect(index_file(project), isolation_level=None)) as other:
        other.execute(f"PRAGMA locking_mode = {mode}")
        other.execute("BEGIN EXCLUSIVE")
        assert project.json("remember", "Despite the lock")["added"] is True
        assert [hit["text"] for hit in project.json("recall", "despite")] == ["Despite the lock"]
    assert len(project.texts()) == 3


def test_a_writer_that_is_stuck_holds_up_no_read(project, impatient):
    with system.hold_lock(str(project.path / ".git/cairn/lock")):
        assert [memory["waiting"] for memory in project.json("list")] == [False, False]
        assert len(project.json("recall", "retries")) == 1
        assert not is_attached_in_the_ledger(project)
    project.cairn("list")
    assert is_attached_in_the_ledger(project)


@pytest.mark.parametrize("table", ["held", "stale_notes", "drift_places", "views"])
def test_damage_that_shows_only_after_a_write_does_not_repeat_it(project, table):
    project.cairn("drift")
    with closing(sqlite3.connect(index_file(project))) as db:
        query = "SELECT rootpage FROM sqlite_master WHERE tbl_name = ?"
        pages = [page for (page,) in db.execute(query, [table])]
    with open(index_file(project), "r+b") as file:
        for page in pages:
            file.seek((page - 1) * 4096)
            file.write(b"\xff" * 4096)
    assert pages and project.json("remember", "Once", "--on", "a.py::send")["added"] is True
    assert project.texts().count("Once") == 1


def test_a_row_that_is_no_longer_json_has_the_index_rebuilt(project):
    with closing(sqlite3.connect(index_file(project))) as db, db:
        db.execute("UPDATE records SET body = substr(body, 2) WHERE kind = 'memory'")
    assert len(project.texts()) == 2


def test_the_index_may_be_deleted_while_a_store_is_open(project):
    from git_cairn.memories.draft import Draft
    from git_cairn.memories.remember import remember

    with Store.open(str(project.path)) as store:
        shutil.rmtree(project.path / ".git/cairn/index")
        assert remember(store, Draft("After the deletion")).added
    assert "After the deletion" in project.texts()


def test_a_transaction_that_runs_out_of_room_is_finished_in_memory(tmp_path):
    path = str(tmp_path / "small.sqlite")
    with closing(database.Connection(path)) as db:
        db.executescript("CREATE TABLE t (n); INSERT INTO t VALUES (0); PRAGMA max_page_count = 4")
        with database.transaction(db):
            db.execute("INSERT INTO t VALUES (1)")
            db.executemany("INSERT INTO t VALUES (?)", ([n] for n in range(2, 5000)))
        assert db.is_in_memory
        assert [n for (n,) in db.execute("SELECT n FROM t")] == list(range(5000))
    with closing(sqlite3.connect(path)) as db:
        assert db.execute("SELECT n FROM t").fetchall() == [(0,)]


def test_reading_the_view_writes_nothing(project):
    with Store.open(str(project.path), settle=False) as store:
        changes = store.db.total_changes
        assert store.view.commit == project.git("rev-parse", "HEAD")
        assert store.db.total_changes == changes and not is_attached_in_the_ledger(project)
        store.settle_waits_and_follow_rewrites()
        assert is_attached_in_the_ledger(project)
