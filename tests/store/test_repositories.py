"""Every shape of repository, and none."""

import os

import pytest

from tests.sandbox import TOOLS, Repo, need
from tests.schemas import records_in


def use_git(name, monkeypatch):
    program = TOOLS / name / "bin" / "git"
    need(program.exists(), f"run .ci/run, which installs {name}")
    monkeypatch.setenv("PATH", f"{program.parent}{os.pathsep}{os.environ['PATH']}")


@pytest.mark.parametrize(
    ("git", "flags"),
    [
        (None, ["--object-format=sha256"]),
        ("git-old", []),
        ("git-new", ["--ref-format=reftable"]),
        ("git-new", ["--ref-format=reftable", "--object-format=sha256"]),
    ],
    ids=["sha256", "oldest git", "reftable", "reftable with sha256"],
)
def test_a_memory_waits_settles_and_survives_a_squash_in_every_format(box, monkeypatch, git, flags):
    if git:
        use_git(git, monkeypatch)
    repo = box.init("repo", *flags)
    repo.commit("start", {"app.py": "def run():\n    return 1\n"})
    repo.git("switch", "-qc", "feature")
    repo.write({"app.py": "def run():\n    return 2\n"})
    memory = repo.json("remember", "Running returns two", "--on", "app.py::run")
    assert memory["waiting"]
    repo.commit("two")
    repo.commit("more", {"more.txt": "x"})
    repo.git("switch", "-q", "main")
    assert repo.json("recall", "running") == []
    repo.git("merge", "-q", "--squash", "feature")
    squash = repo.commit("Squashed")
    [found] = repo.json("recall", "running")
    assert (found["id"], found["commit"], found["drift"]) == (memory["id"], squash, "fresh")
    assert "Running returns two" in repo.git("log", "-1", "--notes=cairn")
    assert {"memory", "attach", "link"} <= {
        record["kind"] for record in records_in(repo, "refs/cairn/memories")
    }
    repo.git("fsck", "--strict")


def test_paths_are_typed_from_a_subdirectory_and_reported_from_the_root(repo):
    repo.commit("code", {"src/ü b.txt": "x\n"})
    memory = repo.json("remember", "Here", "--on", "ü b.txt", cwd="src")
    assert [anchor["path"] for anchor in memory["anchors"]] == ["src/ü b.txt"]
    assert [found["id"] for found in repo.json("list", "--path", ".", cwd="src")] == [memory["id"]]


def test_work_trees_share_one_store_and_each_has_its_own_view(repo):
    repo.remember("Of main")
    repo.git("worktree", "add", "-q", "-b", "side", "../side")
    side = Repo(repo.path.parent / "side")
    side.commit("side")
    side.remember("Of the side")
    assert (repo.texts(), side.texts()) == (["Of main"], ["Of main", "Of the side"])
    repo.git("worktree", "remove", "../side")
    assert repo.texts("--at", "side") == ["Of main", "Of the side"]


def test_a_submodule_has_a_store_of_its_own(box, repo):
    library = box.init("library")
    library.commit("start")
    repo.git("submodule", "add", "-q", library.path.as_uri(), "vendor")
    repo.commit("vendor")
    inner = Repo(repo.path / "vendor")
    inner.remember("Inner")
    repo.remember("Outer")
    assert (inner.texts(), repo.texts()) == (["Inner"], ["Outer"])


def test_a_bare_repository_and_a_detached_head_take_memories(box, repo):
    bare = box.clone(repo, "bare.git", "--bare")
    repo.git("switch", "-q", "--detach")
    for one in (bare, repo):
        assert one.json("remember", "Here")["commit"] == repo.git("rev-parse", "HEAD")
        assert [found["text"] for found in one.json("recall", "here")] == ["Here"]


def test_outside_a_repository_memories_are_personal_and_every_recall_reads_them(box, repo):
    assert box.json("remember", "I prefer tabs")["scope"] == "personal"
    assert [found["text"] for found in repo.json("recall", "tabs")] == ["I prefer tabs"]
    assert repo.git("for-each-ref", "refs/cairn") == ""
    box.cairn("remember", "Shared", "--scope", "shared", code=5)
    box.cairn("attach", code=5)
