"""Remotes that are renamed, replaced, split between two URLs, or that want signed commits."""

import json
import shutil

import pytest

from git_cairn.git.remotes import identify_repository
from git_cairn.records.format import derive_id
from tests.sandbox import need
from tests.sync.team import holds, reaches, settle


@pytest.fixture
def public(team):
    return team.box.init("public.git", "--bare")


@pytest.fixture
def fetched(ann, bob):
    """Ann has fetched, by plain git, Bob's memories of main, of every branch, and of a branch."""
    ann.cairn("init", "--no-hooks")
    bob.remember("on main")
    bob.remember("for every branch", "--everywhere")
    bob.git("switch", "-q", "-c", "embargoed")
    bob.work("fix", "under embargo")
    bob.share()
    ann.git("fetch", "-q")


def test_a_renamed_remotes_memories_stay_with_it_and_still_heal_it(team, ann, bob, public, fetched):
    ann.git("remote", "rename", "origin", "upstream")
    ann.git("remote", "add", "origin", public.path)
    ann.remember("by ann")
    ann.share("main")
    bob.work("more", "fetched after the renaming")
    bob.share()
    ann.git("fetch", "-q", "upstream")
    ann.share("main")
    assert reaches(public, "by ann")
    for text in ("on main", "every branch", "embargo", "after the renaming"):
        assert not holds(public, text)
    team.forge.git("update-ref", "-d", "refs/cairn/memories")
    assert ann.json("sync", "upstream")["restored"] == 4


def test_a_push_mends_the_refspecs_after_a_renaming(ann, public):
    ann.cairn("init")
    ann.git("remote", "rename", "origin", "upstream")
    ann.git("remote", "add", "origin", public.path)
    ann.git("push", "-q", "origin", "main")
    settle(ann)
    for name in ("origin", "upstream"):
        refspecs = ann.git("config", "--get-all", f"remote.{name}.fetch").split()
        assert refspecs[1:] == [f"+refs/cairn/*:refs/cairn-remotes/{name}/*"]


def test_two_remotes_that_swap_names_keep_their_memories_apart(team, ann, public, fetched):
    ann.git("remote", "add", "other", public.path)
    ann.git("push", "-q", "other", "main")
    ann.cairn("sync", "other")
    for old, new in (("origin", "spare"), ("other", "origin"), ("spare", "other")):
        ann.git("remote", "rename", old, new)
    ann.cairn("sync")
    assert not holds(public, "on main")
    assert ann.json("sync", "other")["restored"] == 0


@pytest.mark.parametrize("how", ["set-url", "remove and add", "insteadOf"])
def test_a_replaced_remote_gets_only_the_memories_of_its_code(team, ann, public, fetched, how):
    if how == "set-url":
        ann.git("remote", "set-url", "origin", public.path)
    elif how == "insteadOf":
        ann.git("config", f"url.{public.path}.insteadOf", team.forge.path.as_uri())
    else:
        ann.git("remote", "remove", "origin")
        ann.git("remote", "add", "origin", public.path)
    ann.share("main")
    ann.cairn("sync")
    assert reaches(public, "on main")
    assert not holds(public, "embargo") and not holds(public, "every branch")
    assert ann.texts("--all-branches") == ["for every branch", "on main", "under embargo"]


def test_a_new_address_that_the_last_release_has_yet_to_notice_is_not_healed(
    team, ann, public, fetched
):
    ann.cairn("sync")
    (ann.path / ".git/cairn/seen.json").unlink()
    noted = {"address": {"origin": derive_id(team.forge.path.as_uri())}}
    ann.write({".git/cairn/sync.json": json.dumps(noted)})
    ann.git("remote", "set-url", "origin", public.path)
    ann.share("main")
    assert reaches(public, "on main") and not holds(public, "embargo")


def test_the_old_addresss_tracking_branches_do_not_vouch_for_the_new_one(team, ann, bob, public):
    ann.work("a", "for the old address alone")
    ann.share()
    bob.work("b")
    bob.git("push", "-q", public.path, "main")
    ann.git("remote", "set-url", "origin", public.path)
    assert ann.json("sync")["published"] == 0


def test_one_repository_is_known_under_the_usual_spellings_of_its_url():
    same = [
        "https://forge.example/team/project.git",
        "https://name:token@forge.example/team/project/",
        "ssh://git@forge.example/team/project.git",
        "git@forge.example:team/project",
    ]
    others = [
        "https://forge.example:8443/team/project.git",
        "https://forge.example/fork/project.git",
        "ann@forge.example:team/project",
        "bob@forge.example:team/project",
        "/srv/project",
        "/srv/project.git",
    ]
    assert len(set(map(identify_repository, same))) == 1
    assert len(set(map(identify_repository, [same[0], *others]))) == len(others) + 1


@pytest.mark.parametrize("setting", ["pushurl", "pushInsteadOf"])
def test_a_push_url_that_leads_to_a_fork_gets_this_clones_memories(team, ann, bob, setting):
    bob.remember("upstream's own")
    bob.cairn("sync")
    fork = team.box.init("fork.git", "--bare")
    if setting == "pushurl":
        ann.git("remote", "set-url", "--push", "origin", fork.path)
    else:
        ann.git("config", f"url.{fork.path}.pushInsteadOf", team.forge.path.as_uri())
    ann.work("a", "about the work")
    ann.git("push", "-q")
    said = ann.cairn("sync")
    assert "published 1 memory" in said.stdout and "--outbox" in said.stderr
    assert reaches(fork, "about the work") and not holds(fork, "upstream's own")
    assert not holds(team.forge, "about the work")
    assert ann.texts() == ["about the work", "upstream's own"]
    assert ann.json("status")["unpublished"] == 0
    assert ann.json("sync", "--outbox")["entries"] == 1
    refused = ann.cairn("purge", "--containing", "upstream's own", "--yes", code=1)
    assert "push URL" in refused.stderr


def test_each_of_two_push_urls_gets_the_memories(team, ann, public):
    ann.git("remote", "set-url", "--add", "origin", public.path)
    ann.work("a", "for both")
    assert ann.share()["published"] == 1
    assert reaches(team.forge, "for both") and reaches(public, "for both")


ONLY_SIGNED = """#!/bin/sh
while read -r old new ref; do
    for commit in $(git rev-list "$new" --not --all); do
        git cat-file commit "$commit" | grep -q '^gpgsig' || { echo 'unsigned commit' >&2; exit 1; }
    done
done
"""


@pytest.mark.posix
def test_a_remote_that_takes_only_signed_commits_gets_them_and_no_other_does(team, ann, tmp_path):
    need(shutil.which("ssh-keygen"), "ssh-keygen is not installed")
    ann.run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", tmp_path / "key")
    ann.git("config", "gpg.format", "ssh")
    ann.git("config", "user.signingKey", tmp_path / "no such key")
    ann.remember("needs no signature")
    ann.cairn("sync")
    team.forge.write({"hooks/pre-receive": ONLY_SIGNED})
    (team.forge.path / "hooks/pre-receive").chmod(0o755)
    doomed = ann.remember("signed for")
    assert "signing one failed" in ann.cairn("sync", code=1).stderr
    ann.git("config", "--unset", "user.signingKey")
    assert "user.signingKey" in ann.cairn("sync", code=1).stderr
    ann.git("config", "user.signingKey", tmp_path / "key")
    assert ann.json("sync")["published"] == 1
    ann.cairn("purge", doomed, "--yes")
    assert reaches(team.forge, "needs no signature") and not reaches(team.forge, "signed for")


@pytest.mark.parametrize("has_commit", [False, True])
@pytest.mark.parametrize("correction", [["revise", "It is five now"], ["forget"]])
def test_sync_is_not_up_to_date_while_a_correction_waits(ann, has_commit, correction):
    memory = ann.remember("It is three")
    ann.cairn("sync")
    ann.git("switch", "-q", "-c", "topic")
    if has_commit:
        ann.work("a")
    ann.cairn(correction[0], memory, *correction[1:])
    said = ann.cairn("sync")
    assert said.stdout == "origin: 1 correction is not published\n"
    assert "topic" in said.stderr and "--everywhere" in said.stderr
    ann.work("b")
    assert ann.share()["corrections"] == 0
    assert ann.cairn("sync").stdout == "origin: up to date\n"
