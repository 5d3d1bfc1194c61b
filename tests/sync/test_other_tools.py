"""Tools that make and rewrite commits without git's commands, and so run no hook."""

import os

import pytest

from tests.sandbox import TOOLS, need
from tests.sync.team import holds, reaches

LINES = "".join(f"line {number}\n" for number in range(6))


@pytest.fixture
def jj(ann):
    """The real program, in a clone that it shares with git. It has its own address for the user."""
    program = TOOLS / "jj/bin/jj"
    need(program.exists() and (TOOLS / "git-new").exists(), "jj or the newest git is not installed")
    # It fetches and pushes with git, and needs 2.41 or later for that.
    path = f"{TOOLS / 'git-new/bin'}{os.pathsep}{os.environ['PATH']}"

    def run(*args):
        env = {"JJ_USER": "Ann", "JJ_EMAIL": "ann@home.example", "PATH": path}
        return ann.run(program, *args, env=env)

    run("git", "init", "--colocate")
    return run


def test_a_waiting_memory_lands_on_jjs_commit_and_is_published_with_it(team, ann, jj):
    ann.write({"README.md": "edited\n"})
    jj("status")
    ann.remember("about the edit")
    jj("commit", "-m", "Edit")
    assert ann.texts() == ["about the edit"] and ann.texts("--at", "main") == []
    ann.cairn("sync")
    assert not holds(team.forge, "about the edit")
    jj("git", "push", "--named", "topic=@-")
    assert ann.json("sync")["published"] == 1


def test_a_memory_follows_its_change_id_when_nothing_else_is_kept(team, ann, bob, jj):
    ann.write({"a": "one way\n"})
    jj("commit", "-m", "Try it")
    ann.remember("about the change")
    (ann.path / "a").unlink()
    ann.write({"b": "another way\n"})
    jj("squash", "-m", "Do it properly")
    assert ann.texts() == ["about the change"] and ann.texts("--at", "main") == []
    ann.share("HEAD:refs/heads/main")
    bob.git("pull", "-q")
    bob.cairn("sync")
    assert bob.texts() == ["about the change"]


def test_squashing_keeps_the_memories_of_both_and_abandoning_strands_them(ann, jj):
    for name in "abc":
        ann.write({name: f"{name}\n"})
        jj("commit", "-m", f"Add {name}")
        ann.remember(name)
    jj("abandon", "@-")
    jj("squash", "-r", "@-", "-m", "Add both")
    assert ann.texts() == ["a", "b"] and ann.texts("--stranded") == ["c"]


def test_a_rebase_by_jj_gives_a_waiting_memory_neither_an_old_commit_nor_a_teammates(ann, bob, jj):
    ann.commit("Add lines", {"lines": LINES})
    ann.git("push", "-q", "origin", "HEAD:main")
    ann.write({"lines": LINES + "earlier work\n"})
    jj("commit", "-m", "Earlier work")
    ann.write({"lines": LINES + "earlier work\nlater work\n"})
    ann.remember("about later work")
    bob.git("pull", "-q")
    bob.commit("Meanwhile", {"lines": "by bob\n" + LINES})
    bob.git("push", "-q")
    jj("git", "fetch")
    jj("rebase", "-d", "main@origin")
    assert [memory["waiting"] for memory in ann.json("list")] == [True]
    jj("commit", "-m", "Later work")
    assert ann.texts() == ["about later work"] and ann.texts("--at", "HEAD~") == []


@pytest.mark.parametrize("move", [["update-ref", "HEAD"], ["reset", "-q", "--soft"]])
def test_a_commit_made_by_plumbing_takes_the_waiting_memory(team, ann, move):
    ann.write({"README.md": "edited\n"})
    ann.remember("about the edit")
    ann.git("add", "-A")
    ann.git(*move, ann.git("commit-tree", ann.git("write-tree"), "-p", "HEAD", "-m", "Edit"))
    (memory,) = ann.json("list")
    assert (memory["waiting"], memory["commit"]) == (False, ann.git("rev-parse", "HEAD"))
    ann.share()
    assert reaches(team.forge, "about the edit")


def test_a_branch_that_is_rewritten_while_it_is_not_checked_out_keeps_its_memory(ann):
    trailer = f"Change-Id: I{'1' * 40}"
    ann.git("switch", "-q", "-c", "topic")
    ann.commit(f"Try it\n\n{trailer}", {"a": "one way\n"})
    ann.remember("about the change")
    ann.git("switch", "-q", "main")
    ann.write({"b": "another way\n"})
    ann.git("add", "b")
    message = f"Do it properly\n\n{trailer}"
    new = ann.git("commit-tree", ann.git("write-tree"), "-p", "main", "-m", message)
    ann.git("update-ref", "refs/heads/topic", new)
    assert ann.texts("--at", "topic") == ["about the change"] and ann.texts() == []


def test_a_treeless_clone_does_the_daily_work_without_fetching_lazily(team, ann, tmp_path):
    ann.commit("Add code", {"src/a.py": "def a():\n    return 1\n", "b.py": "def b():\n    pass\n"})
    ann.remember("`b` does nothing", "--on", "b.py::b")
    ann.remember("`a` returns 1", "--on", "src/a.py::a")
    ann.git("switch", "-q", "-c", "topic")
    ann.work("t1", "on the topic")
    ann.work("t2")
    ann.git("switch", "-q", "main")
    (ann.path / "b.py").unlink()
    ann.commit("Change it", {"src/a.py": "def a():\n    return 2\n"})
    ann.share("main", "topic")
    team.merge("topic")
    treeless = team.clone("treeless", "--filter=tree:0")
    treeless.cairn("init", "--no-hooks")
    treeless.env = {"GIT_TRACE": str(tmp_path / "trace")}
    treeless.remember("on the tip")
    treeless.remember("on an old commit", "--commit", "HEAD~2")
    treeless.remember("anchored", "--on", "README.md")
    assert {"on the tip", "on an old commit", "anchored"} <= set(treeless.texts())
    assert {memory["text"] for memory in treeless.json("drift")} == {
        "`a` returns 1",
        "`b` does nothing",
    }
    for command in (["status"], ["recall", "tip"], ["why", "src/a.py"], ["log"]):
        treeless.cairn(*command)
    assert "upload-pack" not in (tmp_path / "trace").read_text()
    treeless.work("new", "with a new commit")
    assert treeless.share()["published"] == 4
