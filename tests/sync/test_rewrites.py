"""A memory follows its commit's work through every rewrite, and goes nowhere that the work does
not.
"""

import pytest


@pytest.fixture(params=["hooks", "no hooks"])
def dev(request, ann):
    """On a branch of three commits with a memory each, while main has moved on."""
    if request.param == "hooks":
        ann.git("config", "cairn.sync.auto", "false")
        ann.cairn("init")
    ann.work("trunk")
    ann.git("checkout", "-q", "-b", "topic", "HEAD~")
    for name in "abc":
        ann.work(name)
        ann.remember(name)
    return ann


def edit_todo(dev, script, *args):
    editor = f'f() {{ sed \'{script}\' "$1" > "$1.new" && mv "$1.new" "$1"; }}; f'
    dev.git("rebase", "-q", "-i", *args, env={"GIT_SEQUENCE_EDITOR": editor})


def test_two_amends_and_a_rebase_keep_every_memory_off_main(dev):
    dev.git("commit", "-q", "--amend", "-m", "Reworded")
    dev.write({"c": "something else entirely\n"})
    dev.git("commit", "-qa", "--amend", "--reset-author", "-m", "Done another way")
    dev.git("rebase", "-q", "main")
    assert dev.texts() == ["a", "b", "c"]
    assert dev.texts("--at", "HEAD~") == ["a", "b"]
    assert dev.texts("--at", "main") == []
    assert "  c" in dev.git("log", "-1", "--notes=cairn")


def test_an_interactive_squash_gathers_the_memories_and_a_dropped_commit_loses_its_own(dev):
    edit_todo(dev, "2s/pick/squash/; 3d", "main")
    assert dev.git("rev-list", "--count", "main..") == "1"
    assert dev.texts() == ["a", "b"]
    assert dev.texts("--stranded") == ["c"]


def test_fixups_in_a_new_order_keep_their_memories(dev):
    edit_todo(dev, "2{h;d;}; 3{s/pick/fixup/;G;}", "main")
    assert dev.texts() == ["a", "b", "c"]
    assert dev.texts("--at", "HEAD~") == ["a", "c"]


@pytest.mark.parametrize(
    ("clash", "backend"), [("a", "--merge"), ("b", "--merge"), ("c", "--apply")]
)
def test_a_skipped_commit_does_not_reach_main(dev, clash, backend):
    dev.git("switch", "-q", "main")
    dev.commit("Do it differently", {clash: "main's own\n"})
    dev.git("rebase", backend, "main", "topic", code=1)
    dev.git("rebase", "--skip")
    assert dev.texts("--at", "main") == []
    dev.git("switch", "-q", "main")
    dev.git("merge", "-q", "topic")
    assert dev.texts() == sorted(set("abc") - {clash})


def test_a_conflict_resolved_during_a_rebase_keeps_the_memory(dev):
    dev.git("switch", "-q", "main")
    dev.commit("Do it differently", {"b": "main's own\n"})
    dev.git("rebase", "main", "topic", code=1)
    dev.write({"b": "neither\n"})
    dev.git("add", "b")
    dev.git("rebase", "--continue")
    assert dev.texts() == ["a", "b", "c"]


def test_a_cherry_pick_brings_only_its_own_memory(dev):
    dev.git("switch", "-q", "main")
    dev.git("cherry-pick", "topic~")
    assert dev.texts() == ["b"]


def test_a_soft_reset_and_a_new_commit_keep_the_memories(dev):
    dev.git("reset", "-q", "--soft", "HEAD~3")
    dev.git("commit", "-q", "-m", "All in one")
    assert dev.texts() == ["a", "b", "c"]
    assert dev.texts("--at", "HEAD~") == []


def test_a_hard_reset_leaves_them_stranded_until_they_are_attached(dev):
    dev.git("reset", "-q", "--hard", "HEAD~")
    dev.work("d")
    assert dev.texts() == ["a", "b"]
    assert "1 memory is on no branch" in dev.cairn("doctor").stdout
    dev.cairn("attach", dev.json("list", "--stranded")[0]["id"])
    assert dev.texts() == ["a", "b", "c"]


def test_a_local_squash_merge_brings_them_though_the_branch_is_deleted_at_once(dev):
    dev.git("switch", "-q", "main")
    dev.git("merge", "-q", "--squash", "topic")
    dev.git("commit", "-q", "-m", "The topic")
    dev.git("branch", "-q", "-D", "topic")
    assert dev.texts() == ["a", "b", "c"]
    assert dev.texts("--at", "HEAD~") == []


@pytest.mark.parametrize("how", ["squash", "rebase", "merge"])
def test_a_forge_merge_brings_them_to_a_clone_that_never_had_the_branch(team, ann, how):
    ann.git("switch", "-q", "-c", "unmerged")
    ann.work("other", "unmerged")
    ann.share()
    ann.git("switch", "-q", "-c", "topic", "main")
    ann.work("a", "a")
    ann.work("b", "b")
    ann.git("switch", "-q", "main")
    before = ann.work("trunk")
    ann.share("main", "topic")
    team.merge("topic", how)
    late = team.clone("late", "--single-branch")
    late.cairn("sync", "--fetch-only")
    assert late.texts() == ["a", "b"]
    assert late.texts("--at", before) == []


def test_a_stack_is_squashed_one_branch_at_a_time(team, ann):
    for branch in ("lower", "upper"):
        ann.git("switch", "-q", "-c", branch)
        ann.work(f"{branch}1", branch)
        ann.work(f"{branch}2")
    ann.share("lower", "upper")
    first = team.merge("lower")
    team.merge("upper")
    late = team.clone("late")
    late.cairn("sync", "--fetch-only")
    assert late.texts("--at", first) == ["lower"]
    assert late.texts() == ["lower", "upper"]


def test_a_teammate_who_finishes_the_branch_records_its_last_diff(team, ann, bob):
    ann.git("switch", "-q", "-c", "topic")
    ann.work("a", "a")
    ann.share()
    bob.git("fetch", "-q")
    bob.git("switch", "-q", "topic")
    bob.work("b")
    bob.share()
    team.merge("topic")
    late = team.clone("late")
    late.cairn("sync", "--fetch-only")
    assert late.texts() == ["a"]


def test_a_retracted_link_stays_retracted_in_every_clone(team, ann, bob):
    ann.git("switch", "-q", "-c", "topic")
    old = ann.work("a", "a")
    ann.git("switch", "-q", "main")
    ann.work("trunk")
    ann.git("cherry-pick", old)
    assert ann.texts() == ["a"]
    ann.cairn("link", "--retract", old, "HEAD")
    ann.share("main", "topic")
    bob.git("pull", "-q")
    bob.cairn("sync")
    assert (bob.texts(), bob.texts("--at", "origin/topic")) == ([], ["a"])


def test_what_is_known_of_an_amended_commit_does_not_show_on_its_published_draft(ann, bob):
    ann.env = {
        "GIT_COMMITTER_DATE": "2030-01-01T00:00:00Z",
        "GIT_AUTHOR_DATE": "2030-01-01T00:00:00Z",
    }
    ann.work("a", "of the draft")
    ann.share()
    ann.git("switch", "-q", "-c", "topic")
    ann.write({"a": "better\n"})
    ann.git("commit", "-qa", "--amend", "--no-edit")
    ann.remember("of the amended")
    ann.share()
    bob.git("pull", "-q")
    bob.cairn("sync")
    assert bob.texts() == ann.texts("--at", "main") == ["of the draft"]


def test_a_soft_reset_that_is_taken_back_leaves_the_memories_on_their_commits(dev):
    tip = dev.git("rev-parse", "HEAD")
    dev.git("reset", "-q", "--soft", "HEAD~2")
    assert dev.texts() == ["a", "b", "c"]
    dev.git("reset", "-q", "--hard", tip)
    dev.git("switch", "-q", "-c", "next")
    assert dev.texts() == ["a", "b", "c"]
    assert dev.texts("--at", "HEAD~") == ["a", "b"]
