"""Which commit a memory belongs to. No hook is installed: the next command settles it."""

import pytest

from tests.sandbox import Repo


def commit_of(repo, memory):
    shown = repo.json("show", memory)
    return "waiting" if shown["waiting"] else shown["commit"]


def commit_only(repo, name):
    repo.write({name: name})
    repo.git("add", name)
    repo.git("commit", "-qm", name, "--", name)
    return repo.git("rev-parse", "HEAD")


@pytest.fixture
def edited(repo):
    """The ID of a memory that was written while README.md had changes."""
    repo.write({"README.md": "edited\n"})
    return repo.remember("About the edit")


def test_on_a_clean_default_branch_it_belongs_to_head_whatever_is_untracked(repo):
    repo.write({"scratch.txt": "x"})
    assert commit_of(repo, repo.remember("Now")) == repo.git("rev-parse", "HEAD")
    assert commit_of(repo, repo.remember("Of the new file", "--on", "scratch.txt")) == "waiting"


def test_it_waits_outside_the_users_refs_for_the_commit_that_touches_its_paths(repo, edited):
    commit_only(repo, "other.txt")
    assert commit_of(repo, edited) == "waiting"
    assert repo.git("for-each-ref", "refs/cairn") == ""
    made = repo.commit("the edit")
    repo.commit("a later one", {"README.md": "again\n"})
    assert commit_of(repo, edited) == made
    assert "About the edit" in repo.git("notes", "--ref=cairn", "show", made)


@pytest.mark.parametrize("parent", ["main", "stacked"])
def test_on_a_new_branch_it_does_not_leak_to_the_parent(repo, parent):
    if parent != "main":
        repo.git("switch", "-qc", parent)
        repo.commit("of the parent")
    repo.git("switch", "-qc", "feature")
    memory = repo.remember("The plan")
    assert repo.texts() == ["The plan"]
    repo.git("switch", "-q", parent)
    repo.commit("elsewhere")
    assert repo.texts() == []
    repo.git("switch", "-q", "feature")
    made = repo.commit("first")
    assert commit_of(repo, memory) == made


def test_it_goes_where_its_changes_are_carried(repo, edited):
    repo.git("switch", "-qc", "feature")
    assert repo.texts() == ["About the edit"]
    made = repo.commit("the edit")
    assert commit_of(repo, edited) == made
    assert repo.texts("--at", "main") == []


def test_a_pulled_commit_does_not_take_it(box, repo, origin, edited):
    other = box.clone(origin, "other")
    other.commit("theirs", {"README.md": "theirs\n"})
    other.git("push", "-q")
    repo.git("stash", "-q")
    repo.git("pull", "-q")
    assert commit_of(repo, edited) == "waiting"


def test_a_commit_in_another_work_tree_does_not_take_it(repo, edited):
    repo.git("worktree", "add", "-q", "-b", "side", "../side")
    side = Repo(repo.path.parent / "side")
    side.commit("same file", {"README.md": "side\n"})
    assert side.texts() == []
    assert commit_of(repo, edited) == "waiting"


def test_once_its_changes_are_discarded_it_takes_the_next_commit(repo, edited):
    repo.git("restore", "README.md")
    assert commit_of(repo, edited) == "waiting"
    made = commit_only(repo, "other.txt")
    assert commit_of(repo, edited) == made


def test_it_waits_for_three_commits_at_most(repo, edited):
    made = [commit_only(repo, name) for name in "abc"]
    assert commit_of(repo, edited) == made[-1]


def test_it_waits_again_when_its_commit_is_undone(repo, edited):
    first = repo.commit("the edit")
    assert commit_of(repo, edited) == first
    repo.git("reset", "-q", "--soft", "HEAD~1")
    assert commit_of(repo, edited) == "waiting"
    again = repo.commit("better", {"README.md": "better\n"})
    assert commit_of(repo, edited) == again


def test_it_follows_a_renamed_branch(repo):
    repo.git("switch", "-qc", "typo")
    memory = repo.remember("The plan")
    repo.git("branch", "-m", "feature")
    assert repo.texts() == ["The plan"]
    made = repo.commit("first")
    assert commit_of(repo, memory) == made


def test_it_is_stranded_when_its_branch_is_deleted(repo):
    repo.git("switch", "-qc", "feature")
    repo.remember("The plan")
    repo.git("switch", "-q", "main")
    repo.git("branch", "-qD", "feature")
    assert repo.texts("--stranded") == ["The plan"]


def test_attach_takes_all_that_wait(repo, edited):
    assert [memory["id"] for memory in repo.json("attach")] == [edited]
    assert commit_of(repo, edited) == repo.git("rev-parse", "HEAD")


def test_before_the_first_commit_it_waits_for_that(box):
    repo = box.init("new")
    memory = repo.remember("From the very start")
    assert repo.texts() == ["From the very start"]
    made = repo.commit("first", {"a.txt": "a"})
    assert commit_of(repo, memory) == made
