"""Pushes and fetches that overwrite every ref, and what must stay out of their reach."""

import pytest

from tests.sync.team import Clone, holds, reaches, settle

LEDGER = "refs/cairn/memories"


def list_newcomers_texts(team):
    newcomer = team.clone("newcomer")
    newcomer.cairn("sync", "--fetch-only")
    return newcomer.texts()


def test_what_plain_git_fetched_survives_a_mirror_push_without_hooks_or_index(team, ann, bob):
    ann.cairn("init", "--no-hooks")
    ann.remember("by ann")
    bob.remember("by bob")
    bob.cairn("sync")
    ann.git("fetch", "-q")
    assert ann.texts() == ["by ann", "by bob"]
    ann.git("push", "-q", "--mirror")
    ann.run("rm", "-r", ".git/cairn/index")
    assert ann.json("sync")["restored"] == 1
    assert list_newcomers_texts(team) == ["by ann", "by bob"]


@pytest.mark.parametrize(
    "push",
    [
        ["push", "--mirror"],
        ["-c", "remote.origin.mirror=true", "push", "origin"],
        ["push", "--prune", "origin", "+refs/*:refs/*"],
    ],
)
def test_a_mirror_push_loses_not_even_what_this_clone_had_never_fetched(team, ann, bob, push):
    ann.cairn("init")
    ann.remember("by ann")
    bob.remember("by bob")
    bob.cairn("sync")
    ann.git(*push)
    settle(ann)
    assert list_newcomers_texts(team) == ["by ann", "by bob"]


def test_a_mirror_push_to_a_push_url_is_not_taken_for_the_fetch_urls_ledger(team, ann):
    ann.cairn("init", "--no-hooks")
    ann.git("remote", "set-url", "--push", "origin", team.box.init("fork.git", "--bare").path)
    ann.work("a", "for the fork alone")
    ann.cairn("sync")
    ann.git("push", "-q", "--mirror")
    ann.git("config", "--unset", "remote.origin.pushurl")
    ann.cairn("sync")
    assert not holds(team.forge, "fork alone")


def test_what_is_written_in_a_mirror_clone_survives_its_fetches(team, box, bob):
    bob.remember("by bob")
    bob.cairn("sync")
    team.clone("mirror.git", "--mirror").git("worktree", "add", "-q", "--detach", box.path / "tree")
    tree = Clone(box.path / "tree")
    tree.remember("in the mirror")
    tree.git("fetch", "-q", "--prune")
    assert tree.texts() == ["by bob", "in the mirror"]
    assert tree.json("sync")["published"] == 1
    assert list_newcomers_texts(team) == ["by bob", "in the mirror"]
    tree.cairn("purge", "--containing", "in the mirror", "--yes")
    assert not holds(Clone(box.path / "mirror.git/cairn/private.git"), "in the mirror")


def test_a_project_that_moves_by_mirror_is_healed_at_its_new_address(team, box, ann, bob):
    bob.remember("for every branch", "--everywhere")
    bob.cairn("sync")
    ann.cairn("sync")
    moved = box.clone(team.forge, "moved.git", "--mirror")
    ann.git("remote", "set-url", "origin", moved.path)
    assert ann.cairn("sync").stdout == "origin: up to date\n"
    moved.git("update-ref", "-d", LEDGER)
    assert ann.json("sync")["restored"] == 1
    assert "former" not in ann.git("for-each-ref")


@pytest.mark.parametrize("scope", ["personal", "mine"])
@pytest.mark.parametrize("is_waiting", [False, True])
def test_a_memory_made_private_before_it_was_published_stays_here(team, ann, scope, is_waiting):
    ann.cairn("scope", "add", "mine")
    ann.remember("for the team")
    if is_waiting:
        ann.write({"README.md": "edited\n"})
    memory = ann.remember("an oops")
    ann.cairn("revise", memory, "a second oops")
    assert "warning" not in ann.cairn("revise", memory, "--scope", scope).stderr
    ann.commit()
    assert ann.texts() == ["a second oops", "for the team"]
    ann.git("push", "-q", "--mirror")
    assert ann.json("sync", "--outbox", "--dry-run")["entries"] == 1
    report = ann.json("sync")
    assert (report["held_back"], report["waiting"]) == (0, 0)
    assert reaches(team.forge, "for the team") and not holds(team.forge, "oops")
    ann.cairn("revise", memory, "fit to be seen", "--scope", "shared")
    ann.share()
    assert reaches(team.forge, "fit to be seen") and not holds(team.forge, "oops")


def test_making_a_published_memory_private_says_what_stays_and_sends_no_more(team, ann, bob):
    memory = ann.remember("published")
    ann.cairn("sync")
    ann.cairn("revise", memory, "an unpublished oops")
    assert "purge" in ann.cairn("revise", memory, "--scope", "personal").stderr
    ann.cairn("sync")
    bob.cairn("sync")
    assert bob.texts("--scope", "shared") == [] and not holds(team.forge, "oops")


def test_sync_and_the_outbox_hold_back_what_the_gate_refuses(team, ann):
    ann.remember("harmless")
    ann.cairn("forget", ann.remember("the code is ACME-4711"), "-m", "a reason that tells")
    ann.git("config", "cairn.secret.pattern", r"ACME-\d+")
    assert ann.json("sync", "--outbox", "--dry-run")["entries"] == 1
    assert "stays in this clone" in ann.cairn("sync").stderr
    assert reaches(team.forge, "harmless")
    assert not holds(team.forge, "ACME") and not holds(team.forge, "reason that tells")


def test_background_work_moves_no_ref_that_git_fetch_moves_and_still_erases(team, ann, bob):
    doomed = bob.remember("a leaked word")
    bob.cairn("sync")
    ann.cairn("init")
    bob.cairn("purge", doomed, "--yes")
    bob.work("a", "by bob")
    bob.share()
    ann.remember("by ann")
    before = ann.git("for-each-ref", "refs/cairn-remotes", "refs/remotes")
    ann.run("git", "cairn", "hook", "publish")
    assert ann.git("for-each-ref", "refs/cairn-remotes", "refs/remotes") == before
    assert reaches(team.forge, "by ann") and ann.texts("--all-branches") == ["by ann", "by bob"]
    ann.git("pull", "-q", "origin", "main")
    settle(ann)
    assert not holds(ann, "leaked word")
