"""Carrying uncommitted work to a colleague, and closing a handoff."""

import json

import pytest

from git_cairn.handoffs import patches
from git_cairn.records.handoff import FilePatch
from tests.handoffs.desk import document
from tests.sync.team import Team

TOKEN = "ghp_" + "x7Kq9Lm2Np4Rs6Tv8Wy0Za1Bc3De5Fg7Hj9K"


@pytest.fixture
def team(box):
    return Team(box)


def save(repo, *flags, code=0):
    return repo.cairn("handoff", "save", "--no-gh", *flags, stdin=document(), code=code)


def status(repo, name="T-1"):
    return repo.json("handoff", "show", name)["status"]


def kinds(repo):
    changes = repo.json("handoff", "resume", "T-1", "--peek")["changes"]
    return {change["kind"]: change["details"] for change in changes}


def test_carried_work_that_was_discarded_is_listed_once(repo):
    repo.commit("Add", {"a.py": "1\n", "b.py": "1\n"})
    repo.write({"a.py": "2\n", "b.py": "2\n"})
    save(repo, "--task", "T-1", "--with-changes")
    repo.git("commit", "-qm", "Finish b", "b.py")
    repo.git("checkout", "a.py")
    found = kinds(repo)
    assert (found["carried-work"], found["no-longer-modified"]) == (["a.py"], ["b.py"])


def test_uncommitted_work_reaches_a_colleague_only_when_they_ask(team):
    ann, bob = team.clone("ann"), team.clone("bob")
    ann.commit("More", {"old.txt": "old\n", ".gitignore": "*.log\n"})
    ann.share()
    ann.git("config", "diff.noprefix", "true")
    work = {"README.md": "Changed", "new dir/é*.txt": "one\r\ntwo\r\n", "empty": ""}
    ann.write({**work, "debug.log": "ignored\n", "logo.png": b"\x89PNG\0", "latin": b"caf\xe9\n"})
    (ann.path / "old.txt").unlink()
    said = save(ann, "--task", "T-1", "--with-changes", "--push").stderr
    assert "logo.png is not carried" in said and "latin is not carried" in said

    bob.git("pull", "-q")
    bob.cairn("sync")
    assert sorted(kinds(bob)["carried-work"]) == sorted([*work, "old.txt"])
    assert sorted(kinds(bob)["missing-work"]) == ["latin", "logo.png"]
    assert "handoff apply" in bob.cairn("handoff", "resume", "T-1").stdout
    assert bob.git("status", "--porcelain") == ""

    assert len(bob.json("handoff", "apply", "T-1")["applied"]) == 4
    assert {name: (bob.path / name).read_bytes().decode() for name in work} == work
    assert not (bob.path / "old.txt").exists() and not (bob.path / "debug.log").exists()
    assert "carried-work" not in kinds(bob)
    assert bob.json("handoff", "apply", "T-1")["applied"] == []


@pytest.mark.posix
def test_changes_that_do_not_fit_apply_nothing_and_can_be_merged(repo):
    repo.commit("Lines", {"a.txt": "1\n2\n3\n4\n5\n"})
    repo.write({"a.txt": "1\n2\n3\n4\nfive\n", "b.txt": "new\n"})
    save(repo, "--task", "T-1", "--with-changes")
    repo.git("stash", "-u")
    repo.commit("Other", {"a.txt": "1\ntwo\n3\n4\n5\n"})
    assert "a.txt" in repo.cairn("handoff", "apply", "T-1", code=1).stderr
    assert repo.git("status", "--porcelain") == ""
    repo.run("sh", "-c", "git cairn handoff show T-1 --changes | git apply --3way")
    assert (repo.path / "a.txt").read_text() == "1\ntwo\n3\n4\nfive\n"


def test_a_secret_in_the_changes_is_refused_or_left_behind(repo):
    repo.write({".env": f"TOKEN={TOKEN}\n", "fine.txt": "fine\n"})
    refusal = save(repo, "--with-changes", code=3).stderr
    assert ".env" in refusal and TOKEN not in refusal
    assert repo.json("handoff", "list") == []
    save(repo, "--with-changes", "--redact")
    assert repo.json("handoff", "show")["carried_files"] == ["fine.txt"]


def test_too_much_work_is_refused(repo):
    repo.write({"big.txt": "a line of text\n" * 30_000})
    assert "400 kB" in save(repo, "--with-changes", code=3).stderr


def test_a_patch_may_change_only_the_file_that_it_names(repo, monkeypatch):
    renames = "diff --git a/README.md b/a.txt\nrename from README.md\nrename to a.txt\n"
    monkeypatch.setattr(patches, "take_patches", lambda *_, **__: [FilePatch("a.txt", renames)])
    save(repo, "--with-changes")
    assert "other files" in repo.cairn("handoff", "apply", code=1).stderr
    assert repo.git("status", "--porcelain") == ""


@pytest.mark.posix
def test_a_change_of_mode_alone_is_applied_once(repo):
    script = repo.path / "README.md"
    script.chmod(0o755)
    save(repo, "--with-changes")
    script.chmod(0o644)
    assert repo.json("handoff", "apply")["applied"] == ["README.md"]
    assert script.stat().st_mode & 0o100
    assert repo.json("handoff", "apply")["applied"] == []


def make_new_file(path, text="new", mode="100644"):
    header = f"diff --git a/{path} b/{path}\nnew file mode {mode}\n--- /dev/null\n+++ b/{path}\n"
    return FilePatch(path, f"{header}@@ -0,0 +1 @@\n+{text}\n\\ No newline at end of file\n")


def test_two_patches_cannot_join_to_change_a_third_file(repo, monkeypatch):
    first, second = make_new_file("a.txt"), make_new_file("b.txt")
    unfinished = first._replace(diff=f"{first.diff}diff --gi")
    rest = "t a/README.md b/c.txt\nrename from README.md\nrename to c.txt\n"
    carried = [unfinished, second._replace(diff=rest + second.diff)]
    monkeypatch.setattr(patches, "take_patches", lambda *_, **__: carried)
    save(repo, "--with-changes")
    assert "other files" in repo.cairn("handoff", "apply", code=1).stderr
    assert repo.git("status", "--porcelain") == ""


@pytest.mark.posix
@pytest.mark.parametrize("path", ["../out", ".git/out", "link/out", "new-link/out", "mine.txt"])
def test_a_patch_stays_in_the_work_tree_and_spares_what_is_there(repo, monkeypatch, path):
    carried = [make_new_file("new-link", "..", "120000"), make_new_file(path)]
    monkeypatch.setattr(patches, "take_patches", lambda *_, **__: carried)
    (repo.path / "link").symlink_to("..")
    repo.write({"mine.txt": "mine\n"})
    save(repo, "--with-changes")
    repo.cairn("handoff", "apply", code=1)
    assert repo.git("status", "--porcelain").splitlines() == ["?? link", "?? mine.txt"]
    assert (repo.path / "mine.txt").read_text() == "mine\n"
    assert not (repo.path.parent / "out").exists() and not (repo.path / ".git/out").exists()


def test_done_takes_it_off_the_list_for_the_team_and_keeps_it_findable(team):
    ann, bob = team.clone("ann"), team.clone("bob")
    save(ann, "--task", "T-1", "--push")
    bob.cairn("sync")
    bob.cairn("handoff", "done", "T-1", "T-2", code=4)
    assert status(bob) == "open"
    bob.cairn("handoff", "done", "t-1")
    bob.cairn("sync")
    ann.cairn("sync")
    assert ann.json("handoff", "list") == []
    assert [found["task"] for found in ann.json("handoff", "list", "--status", "done")] == ["T-1"]
    assert [found["kind"] for found in ann.json("recall", "uploads")] == ["handoff"]
    assert "done" in kinds(ann)


def test_resuming_on_another_branch_leaves_it_open(repo):
    repo.git("switch", "-qc", "work")
    save(repo, "--task", "T-1")
    repo.git("switch", "-q", "main")
    assert "It stays open" in repo.cairn("handoff", "resume", "T-1").stdout
    assert status(repo) == "open"
    repo.git("switch", "-q", "work")
    repo.cairn("handoff", "resume", "T-1")
    assert status(repo) == "resumed"


@pytest.mark.parametrize("how", ["merge", "squash", "rebase"])
@pytest.mark.parametrize("commits_before_the_save", [0, 2])
def test_it_is_done_when_its_branch_lands(team, how, commits_before_the_save):
    ann = team.clone("ann")
    ann.git("switch", "-qc", "work")
    for n in range(commits_before_the_save):
        ann.work(f"early{n}.txt")
    save(ann, "--task", "T-1")
    ann.work("late.txt")
    ann.work("later.txt")
    ann.share()
    assert status(ann) == "open"
    team.merge("work", how)
    ann.git("switch", "-q", "main")
    ann.git("pull", "-q", "--prune")
    ann.git("branch", "-qD", "work")
    ann.cairn("sync")
    assert status(ann) == "done"
    bob = team.clone("bob")
    bob.cairn("sync")
    assert status(bob) == "done"


def test_it_stays_open_while_its_branch_has_no_work_of_its_own_or_goes_on(team):
    ann, bob = team.clone("ann"), team.clone("bob")
    ann.git("switch", "-qc", "work")
    save(ann, "--task", "T-1")
    bob.work("theirs.txt")
    bob.share()
    ann.git("pull", "-q", "origin", "main")
    ann.cairn("sync")
    assert status(ann) == "open"

    ann.work("first.txt")
    save(ann, "--task", "T-1")
    ann.share()
    team.merge("work", "merge")
    ann.work("second.txt")
    ann.git("fetch", "-q", "--prune")
    ann.cairn("sync")
    assert status(ann) == "open"


def test_a_local_merge_closes_it_with_no_remote(repo):
    repo.cairn("init")
    repo.git("switch", "-qc", "work")
    save(repo, "--task", "T-1")
    repo.commit("Work", {"a.txt": "a\n"})
    repo.git("switch", "-q", "main")
    repo.git("merge", "-q", "work")
    assert status(repo) == "done"


def test_a_prompt_that_names_a_colleagues_task_brings_its_handoff(team):
    ann, bob = team.clone("ann"), team.clone("bob")
    save(ann, "--task", "PROJ-268", "--push")
    save(ann, "--task", "webhooks", "--push")
    bob.cairn("sync")

    def told(prompt):
        return json.dumps(bob.json("context", "--prompt", prompt)["text"])

    assert "Add backoff" in told("Please pick up proj-268.")
    assert "Add backoff" in told("继续PROJ-268的工作")
    assert "handoff" not in told("What about PROJ-2680, or PROJ-26?")
    pointer = told("Rename the webhooks module")
    assert "handoff show" in pointer and "Add backoff" not in pointer
    bob.cairn("handoff", "done", "PROJ-268")
    assert "handoff" not in told("Please pick up PROJ-268")
