"""What `init` and `doctor --fix` leave to the background."""

import subprocess

import pytest

from git_cairn import system, upkeep
from git_cairn.cli import terminal
from git_cairn.search import tables
from git_cairn.store.store import Store


@pytest.fixture
def detached(monkeypatch):
    """The commands that would have been started, each with its folder."""
    started = []
    monkeypatch.setattr(system, "detach", lambda argv, cwd, env: started.append((argv, cwd)))
    return started


def count_unindexed(repo):
    with Store.open(str(repo.path)) as store:
        return tables.count_unindexed(store)


@pytest.mark.parametrize("searches_first", [False, True])
def test_many_fetched_memories_are_indexed_later(box, repo, detached, monkeypatch, searches_first):
    monkeypatch.setattr(upkeep, "MAX_RECORDS_IN_FOREGROUND", 1)
    repo.remember("Tokens last an hour")
    repo.remember("Uploads are retried")
    clone = box.clone(repo, "clone")
    assert clone.json("init")["indexing"]
    assert count_unindexed(clone) == 2
    assert "Uploads are retried" in clone.git("notes", "--ref=cairn", "show")
    if searches_first:
        assert [found["text"] for found in clone.json("recall", "token")] == ["Tokens last an hour"]
    [(argv, cwd)] = [started for started in detached if started[0][-1] == "level"]
    subprocess.run(argv, cwd=cwd, check=True)
    assert count_unindexed(clone) == 0
    assert (clone.path / ".git/cairn/hooks/watched").exists()


@pytest.mark.parametrize("command", [["init"], ["doctor", "--fix"]])
def test_the_scanners_rules_are_compiled_for_a_person(repo, detached, monkeypatch, command):
    repo.cairn("init")
    repo.cairn(*command)
    assert [argv for argv, _ in detached if argv[-1] == "scanner"] == []
    monkeypatch.setattr(terminal, "can_ask", lambda: True)
    repo.cairn(*command)
    [(argv, cwd)] = [started for started in detached if started[0][-1] == "scanner"]
    done = subprocess.run(argv, cwd=cwd, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
