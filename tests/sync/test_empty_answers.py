"""An empty answer says where the memories are, if they are somewhere that is not seen from here."""

import pytest

from tests.sync.team import Clone

ASKING = [["recall", "published", "tags"], ["list"]]


@pytest.mark.parametrize("command", ASKING)
def test_a_submodule_and_its_parent_point_to_each_other(team, ann, command):
    ann.git("submodule", "add", "-q", team.forge.path.as_uri(), "part")
    part = Clone(ann.path / "part")
    assert "parent" not in part.cairn(*command).stderr
    memory = part.remember("Something of the part's")
    assert "the submodule part has its own" in ann.cairn(*command).stderr
    part.cairn("forget", memory)
    ann.remember("Never rewrite published tags")
    said = part.cairn(*command).stderr
    assert "a submodule of a parent project" in said and str(ann.path.resolve()) in said


def test_a_nested_repository_points_out_and_a_nested_work_tree_does_not(ann):
    ann.cairn("forget", ann.remember("Never rewrite published tags"))
    ann.git("init", "-q", "vendored")
    ann.git("worktree", "add", "-q", "tree")
    assert "inside a parent project" in ann.cairn("list", cwd="vendored").stderr
    assert "parent" not in ann.cairn("list", cwd="tree").stderr


@pytest.mark.parametrize("command", ASKING)
def test_a_clone_of_a_fork_points_to_its_upstream(team, ann, command):
    ann.git("remote", "rename", "origin", "upstream")
    ann.git("remote", "add", "origin", team.box.init("fork.git", "--bare").path)
    ann.cairn("sync")
    assert "git cairn sync upstream --fetch-only" in ann.cairn(*command).stderr


def test_a_list_names_other_branches_a_fetch_that_is_due_and_records_that_are_missing(team, ann):
    partial = team.clone("partial", "--filter=blob:none")
    assert "never fetched" in partial.cairn("list").stderr
    partial.cairn("init", "--no-hooks")
    ann.git("switch", "-q", "-c", "topic")
    ann.work("a", "on the topic")
    ann.share()
    partial.git("fetch", "-q")
    assert "partial clone" in partial.cairn("list").stderr
    partial.cairn("sync")
    assert "--all-branches" in partial.cairn("list").stderr
    assert "outside a git repository" in Clone(team.box.path).cairn("list").stderr
