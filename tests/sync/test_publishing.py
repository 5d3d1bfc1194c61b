import os
import subprocess
import sys

import pytest

from tests.sandbox import TOOLS, need
from tests.sync.team import Team, holds, reaches


def test_a_memory_goes_when_its_commit_does_and_not_before(team, ann, bob):
    ann.work("pushed", "about pushed code")
    ann.git("push", "-q")
    ann.work("local", "about local code")
    ann.write({"local": "edited\n"})
    ann.remember("still waiting")
    ann.cairn("scope", "add", "mine")
    ann.remember("in a private scope", "--scope", "mine", "--commit", "origin/main")
    ann.remember("for all my work", "--scope", "personal")
    assert ann.json("sync", "--dry-run")["published"] == 1
    assert team.forge.git("for-each-ref", "refs/cairn") == ""
    report = ann.json("sync")
    assert (report["published"], report["held_back"]) == (1, 1)
    for secret in ("local code", "Add local", "still waiting", "private scope", "all my work"):
        assert not holds(team.forge, secret)
    assert bob.json("sync")["fetched"] == 1
    assert bob.texts("--scope", "shared") == []
    bob.git("pull", "-q")
    assert bob.texts("--scope", "shared") == ["about pushed code"]


def test_a_tag_is_enough_and_a_forgetting_does_not_go_ahead_of_its_memory(team, ann):
    ann.work("a", "released")
    ann.git("tag", "-a", "v1", "-m", "v1")
    ann.work("b")
    ann.cairn("forget", ann.remember("unreleased"), "--everywhere", "-m", "a reason that tells")
    ann.share("v1")
    assert reaches(team.forge, '"released"')
    assert not holds(team.forge, "unreleased") and not holds(team.forge, "a reason that tells")


def test_links_for_private_memories_alone_are_not_published(team, ann):
    ann.cairn("scope", "add", "mine")
    ann.git("switch", "-q", "-c", "topic")
    ann.work("a")
    ann.work("b")
    ann.remember("private", "--scope", "mine")
    ann.git("commit", "-q", "--amend", "-m", "Reworded")
    ann.share()
    assert team.forge.git("for-each-ref", "refs/cairn") == ""


def test_a_sync_with_nothing_to_do_is_one_round_trip(ann, tmp_path):
    ann.work("a", "published")
    ann.share()
    ann.work("b", "held back")
    ann.cairn("sync", env={"GIT_TRACE": str(tmp_path / "trace")})
    started = [
        line for line in (tmp_path / "trace").read_text().splitlines() if "built-in: git" in line
    ]
    assert sum("upload-pack" in line or "receive-pack" in line for line in started) == 1


def test_ten_clones_that_sync_at_once_lose_nothing(team):
    clones = [team.clone(f"dev{number}") for number in range(10)]
    for number, clone in enumerate(clones):
        clone.remember(f"memory {number}")
    command = [sys.executable, "-m", "git_cairn", "sync"]
    running = [
        subprocess.Popen(command, cwd=clone.path, stdout=subprocess.DEVNULL) for clone in clones
    ]
    assert [process.wait() for process in running] == [0] * 10
    clones[0].cairn("sync", "--fetch-only")
    assert clones[0].texts() == [f"memory {number}" for number in range(10)]
    assert team.forge.git("rev-list", "--count", "refs/cairn/memories") == "10"


def test_what_came_from_one_remote_is_not_offered_to_another(team, ann, bob):
    bob.remember("from origin")
    bob.cairn("sync")
    other = team.box.init("other.git", "--bare")
    ann.git("remote", "add", "other", other.path)
    ann.remember("my own")
    ann.work("a", "only for origin")
    ann.share()
    ann.git("push", "-q", "other", "HEAD~:refs/heads/main")
    assert ann.json("sync", "other")["published"] == 1
    assert reaches(other, "my own")
    assert not holds(other, "from origin") and not holds(other, "only for origin")


def test_any_clone_heals_a_wiped_remote_even_after_a_prune(team, ann, bob):
    ann.remember("by ann")
    ann.cairn("sync")
    bob.cairn("init", "--no-hooks")
    team.forge.git("update-ref", "-d", "refs/cairn/memories")
    bob.git("fetch", "-q", "--prune")
    assert bob.texts() == ["by ann"]
    assert bob.json("sync", "--dry-run")["restored"] == 1
    assert bob.json("sync")["restored"] == 1
    assert reaches(team.forge, "by ann")
    assert ann.json("sync")["published"] == 0


def test_a_mirror_push_carries_nothing_private_and_the_next_sync_restores_what_it_overwrote(
    team, ann, bob
):
    bob.remember("by bob")
    bob.cairn("sync")
    ann.cairn("init", "--no-hooks")
    ann.remember("by ann")
    ann.cairn("scope", "add", "mine")
    ann.remember("in a private scope", "--scope", "mine")
    ann.write({"README.md": "edited\n"})
    ann.remember("still waiting")
    ann.git("push", "-q", "--mirror")
    assert not holds(team.forge, "private scope") and not holds(team.forge, "still waiting")
    assert "by bob" in ann.texts()
    ann.cairn("sync", "--fetch-only")
    assert ann.json("sync")["restored"] == 1
    late = team.clone("late")
    late.cairn("sync")
    assert late.texts() == ["by ann", "by bob"]


def test_a_remote_at_a_new_address_gets_only_the_memories_of_the_code_that_it_has(team, ann, bob):
    bob.remember("on main")
    bob.git("switch", "-q", "-c", "secret")
    bob.work("a", "on a secret branch")
    bob.share()
    ann.git("fetch", "-q")
    ann.cairn("sync")
    public = team.box.init("public.git", "--bare")
    ann.git("remote", "set-url", "origin", public.path)
    ann.share("main")
    ann.cairn("sync")
    assert reaches(public, "on main") and not holds(public, "secret branch")
    assert ann.texts("--at", "origin/secret") == ["on a secret branch", "on main"]


def test_a_shallow_clone_shows_what_has_landed_and_can_publish(team, ann):
    ann.remember("on main")
    for branch in ("merged", "squashed", "open"):
        ann.git("switch", "-q", "-c", branch, "main")
        ann.work(f"{branch}1", branch)
        ann.work(f"{branch}2")
    ann.share("merged", "squashed", "open")
    team.merge("merged", "merge")
    team.merge("squashed")
    ann.git("switch", "-q", "main")
    ann.git("pull", "-q")
    ann.work("later")
    ann.share()
    shallow = team.clone("shallow", "--depth", "1")
    shallow.cairn("init", "--no-hooks")
    assert shallow.texts() == ["merged", "on main", "squashed"]
    shallow.work("new", "from a shallow clone")
    assert shallow.share()["published"] == 1
    ann.git("pull", "-q")
    ann.work("latest")
    ann.git("push", "-q")
    shallow.git("fetch", "-q", "--depth", "1")
    shallow.git("reset", "-q", "--hard", "origin/main")
    assert shallow.texts() == ["from a shallow clone", "merged", "on main", "squashed"]


@pytest.mark.parametrize("sieve", ["blob:none", "tree:0"])
def test_a_partial_clone_gets_its_records_from_sync_and_never_lazily(team, ann, sieve, tmp_path):
    ann.remember("first")
    ann.cairn("sync")
    partial = team.clone("partial", f"--filter={sieve}")
    partial.cairn("init", "--no-hooks")
    ann.remember("second")
    ann.cairn("sync")
    partial.git("fetch", "-q")
    listed = partial.cairn("list", env={"GIT_TRACE": str(tmp_path / "trace")})
    assert "first" in listed.stdout and "second" not in listed.stdout and listed.stderr == ""
    assert "upload-pack" not in (tmp_path / "trace").read_text()
    partial.remember("third")
    partial.cairn("sync")
    assert partial.texts() == ["first", "second", "third"]
    assert ann.json("sync")["fetched"] == 1


@pytest.mark.parametrize(
    ("git", "flags"),
    [("git-old", []), ("git-new", ["--object-format=sha256", "--ref-format=reftable"])],
)
def test_the_oldest_git_and_the_newest_formats_publish_heal_and_purge(box, monkeypatch, git, flags):
    need((TOOLS / git / "bin/git").exists(), f"{git} is not installed")
    monkeypatch.setenv("PATH", f"{TOOLS / git / 'bin'}{os.pathsep}{os.environ['PATH']}")
    team = Team(box, *flags)
    ann = team.clone("ann", *flags[1:])
    ann.cairn("init", "--no-hooks")
    ann.work("a", "kept")
    doomed = ann.remember("a leaked word")
    ann.share()
    team.forge.git("update-ref", "-d", "refs/cairn/memories")
    assert ann.json("sync")["restored"] == 2
    ann.git("gc", "-q")
    ann.cairn("purge", doomed, "--yes")
    assert not holds(ann, "leaked word") and not reaches(team.forge, "leaked word")
    assert ann.texts() == ["kept"]
    ann.git("fsck")
    assert ann.cairn("deinit").stdout.count("remove") == 2


def test_an_outbox_travels_through_a_squash_and_the_default_branch_takes_it_in(team, ann, bob):
    ann.git("switch", "-q", "-c", "elsewhere")
    ann.work("other", "of another branch")
    ann.git("switch", "-q", "-c", "topic", "main")
    ann.work("a", "sent as a file")
    assert ann.json("sync", "--outbox", "--dry-run")["entries"] == 1
    assert not (ann.path / ".cairn").exists()
    ann.cairn("sync", "--outbox")
    assert ann.json("sync", "--outbox")["written"] == []
    ann.commit("Add the outbox")
    ann.git("push", "-q", "origin", "HEAD")
    team.merge("topic")
    bob.git("pull", "-q")
    assert bob.texts("--all-branches") == bob.texts() == ["sent as a file"]
    report = bob.json("sync")
    assert (report["taken_in"], report["published"]) == (1, 1)
    assert bob.git("status", "--porcelain") == ""
    assert bob.json("sync", "--outbox")["removed"]
    bob.commit("Drop the outbox")
    bob.git("push", "-q")
    late = team.clone("late")
    late.cairn("sync")
    assert late.texts() == ["sent as a file"]


def test_a_missing_remote_is_named_with_the_way_to_choose_one(ann):
    assert "name one of origin" in ann.cairn("sync", "nowhere", code=1).stderr
    ann.git("remote", "rename", "origin", "upstream")
    assert "git config cairn.remote upstream" in ann.cairn("sync", code=1).stderr
    ann.git("remote", "remove", "upstream")
    assert "git remote add" in ann.cairn("sync", code=1).stderr
