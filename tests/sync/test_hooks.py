"""After one `init`, with plain git only."""

import os
import shutil

import pytest

from tests.sync.team import holds, reaches, settle

HANDOFF = "# Finish the cache\n## Goal\nA cache\n## Current state\nBegun\n## Next steps\n- Go on\n"


def said(clone, *args, **options):
    return clone.run("git", *args, **options).stderr


def test_a_push_publishes_and_a_pull_reminds_once(team, ann, bob):
    ann.cairn("init")
    bob.cairn("init")
    ann.work("a", "on main")
    ann.git("switch", "-q", "-c", "topic")
    ann.work("b", "on the topic")
    ann.cairn("handoff", "save", "--no-gh", stdin=HANDOFF)
    assert said(ann, "push", "-q", "origin", "main", "topic") == ""
    settle(ann)
    pulled = said(bob, "pull", "-q")
    assert "1 memory arrived" in pulled and "on main" in pulled and "topic" not in pulled
    switched = said(bob, "switch", "-q", "topic")
    assert (
        "Finish the cache" in switched and "on the topic" in switched and "on main" not in switched
    )
    assert said(bob, "switch", "-q", "main") == said(bob, "switch", "-q", "topic") == ""
    assert "on the topic" in bob.git("log", "-1")


def test_a_pull_that_names_its_branch_fetches_in_the_background_and_a_rebase_is_silent(ann, bob):
    bob.cairn("init")
    bob.work("b")
    ann.work("a", "by ann")
    ann.share()
    assert said(bob, "pull", "-q", "--rebase", "origin", "main") == ""
    settle(bob)
    assert bob.texts() == ["by ann"]
    ann.work("c", "more by ann")
    ann.share()
    assert said(bob, "pull", "-q", "--rebase") == ""


def test_a_merge_names_the_memories_that_it_makes_stale(ann, bob):
    bob.cairn("init")
    bob.work("a")
    bob.remember("about the readme", "--on", "README.md")
    ann.commit("Rewrite", {"README.md": "Another project\n"})
    ann.git("push", "-q")
    assert "this merge makes 1 memory doubtful" in said(
        bob, "pull", "-q", "--no-rebase", "--no-edit"
    )
    settle(bob)


def test_a_dry_run_a_rejected_push_and_another_remote_leak_nothing(team, ann, bob):
    ann.cairn("init")
    ann.remember("about old code")
    ann.work("a", "about new code")
    ann.git("remote", "add", "other", team.box.init("other.git", "--bare").path)
    ann.git("push", "-q", "--dry-run")
    ann.git("push", "-q", "other", "main")
    settle(ann)
    assert team.forge.git("for-each-ref", "refs/cairn") == "" and "cairn" not in ann.git(
        "ls-remote", "other"
    )
    bob.work("b")
    bob.git("push", "-q")
    ann.git("push", "-q", code=1)
    settle(ann)
    assert not holds(team.forge, "about new code")
    ann.git("pull", "-q", "--rebase")
    ann.git("push", "-q")
    settle(ann)
    assert reaches(team.forge, "about new code")


@pytest.mark.posix
def test_the_publisher_waits_for_a_slow_push(team, ann):
    (ann.path / ".git/hooks/pre-push").write_text("#!/bin/sh\nsleep 2\n")
    (ann.path / ".git/hooks/pre-push").chmod(0o755)
    ann.cairn("init")
    ann.work("a", "behind a slow hook")
    ann.git("push", "-q")
    settle(ann)
    assert reaches(team.forge, "behind a slow hook")


def test_hooks_work_from_an_editor_with_a_bare_path(ann):
    ann.cairn("init")
    ann.write({"README.md": "edited\n"})
    ann.remember("from an editor")
    ann.run(shutil.which("git"), "commit", "-qam", "Edit", env={"PATH": "/usr/bin:/bin"})
    assert "from an editor" in ann.git("log", "-1")


@pytest.mark.posix
@pytest.mark.parametrize("script", [None, "echo Traceback >&2; exit 1", "kill -9 $$"])
def test_git_works_in_silence_when_cairn_is_missing_or_broken(ann, script):
    ann.cairn("init")
    ann.write({"README.md": "edited\n"})
    ann.remember("waiting")
    program = ann.path / ".git/cairn/hooks/git-cairn"
    program.unlink()
    if script:
        program.write_text(f"#!/bin/sh\n{script}\n")
        program.chmod(0o755)
    path = os.pathsep.join(
        part
        for part in os.environ["PATH"].split(os.pathsep)
        if not shutil.which("git-cairn", path=part)
    )
    commands = [
        "commit -qam Edit",
        "commit -q --amend -m Again",
        "switch -q -c b HEAD~",
        "merge -q main",
        "push -q origin b",
    ]
    assert [said(ann, *command.split(), env={"PATH": path}) for command in commands] == [""] * 5


def test_a_commit_is_stopped_only_when_blocking_is_asked_for(ann):
    ann.cairn("init")
    ann.remember("about the readme", "--on", "README.md")
    ann.write({"README.md": "Another project\n"})
    assert "stale" in said(ann, "-c", "cairn.drift.block=true", "commit", "-qam", "Edit", code=1)
    assert "stale" in said(ann, "commit", "-qam", "Edit")


def test_a_remote_that_is_added_after_init_needs_no_second_init(team, ann):
    ann.git("remote", "remove", "origin")
    ann.cairn("init")
    assert "git cairn init" not in ann.cairn("status").stdout
    ann.work("a", "written before there was a remote")
    ann.git("remote", "add", "origin", team.forge.path)
    ann.git("push", "-q", "origin", "main")
    settle(ann)
    assert reaches(team.forge, "before there was a remote")
    assert ann.json("init")["changes"] == []


def test_a_squash_with_a_conflict_and_a_new_message_keeps_its_memories_and_one_given_up_does_not(
    ann,
):
    ann.cairn("init")
    ann.git("switch", "-q", "-c", "topic")
    ann.work("a", "on the topic")
    ann.work("b")
    ann.git("switch", "-q", "main")
    ann.git("merge", "-q", "--squash", "topic")
    ann.git("rm", "-qf", "a", "b")
    ann.commit("Something else", {"b": "main's own\n"})
    assert ann.texts() == []
    ann.git("merge", "-q", "--squash", "topic", code=1)
    ann.commit("The topic", {"b": "neither\n"})
    assert ann.texts() == ["on the topic"]


@pytest.mark.posix
def test_the_publisher_does_not_fail_a_pull_that_follows_the_push(box, team, ann, bob):
    ann.cairn("init")
    bob.work("a", "first")
    bob.share()
    ann.git("pull", "-q")
    ann.remember("by ann")
    settle(ann)
    bob.work("b", "second")
    bob.share()
    # The pull's download lasts until the publisher, which it starts, has had time to fetch the same
    # ledger.
    slow = box.path / "slow"
    slow.write_text(
        f'#!/bin/sh\n[ -z "$SLOW" ] || (unset SLOW GIT_DIR GIT_PROTOCOL; cd "{ann.path}"\n'
        "git push -q origin HEAD:refs/heads/topic\n"
        'for _ in $(seq 100); do git for-each-ref | grep -q "$LEDGER" && break; sleep 0.1; done; '
        "sleep 0.3"
        ') </dev/null >&2\nexec "$@"\n'
    )
    slow.chmod(0o755)
    ann.git("config", "--global", "uploadpack.packObjectsHook", slow)
    ann.git(
        "pull",
        "-q",
        env={"SLOW": "1", "LEDGER": team.forge.git("rev-parse", "refs/cairn/memories")},
    )
    settle(ann)
    assert ann.texts() == ["by ann", "first", "second"] and reaches(team.forge, "by ann")
