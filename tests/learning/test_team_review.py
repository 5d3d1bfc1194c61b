"""A tracked `.cairnconfig` can make a rule wait for a second person."""

import pytest

from tests.sync.team import Team

REVIEW = '[cairn "inject"]\nrequireReview = true\n'
RULE = "Never deploy on a Friday"


def told(repo, *flags):
    return repo.json("context", *flags)["text"]


@pytest.fixture
def people(box):
    team = Team(box)
    ann = team.clone("ann")
    ann.commit("Ask for review", {".cairnconfig": REVIEW})
    rule = ann.remember(RULE, "--type", "rule")
    ann.remember("Deploys take ten minutes")
    ann.share()
    bob, cyd = team.clone("bob"), team.clone("cyd")
    bob.cairn("sync")
    cyd.cairn("sync")
    return ann, bob, cyd, rule


def test_others_agents_get_a_rule_only_once_a_second_person_accepts_it(people):
    ann, bob, cyd, rule = people
    assert RULE in told(ann) and ann.json("inbox") == []
    assert RULE not in told(bob) + told(bob, "--prompt", "can we deploy on a Friday")
    assert [item["id"] for item in bob.json("inbox")] == [rule]

    bob.cairn("inbox", "accept", rule, env={"CLAUDECODE": "1"}, code=1)
    bob.cairn("inbox", "accept", rule)
    bob.cairn("sync")
    cyd.cairn("sync")
    assert RULE in told(bob) and RULE in told(cyd) and cyd.json("inbox") == []


def test_new_words_need_a_new_approval_and_new_tags_do_not(people):
    ann, bob, _, rule = people
    bob.cairn("inbox", "accept", rule)
    ann.cairn("revise", rule, "--tag", "ops")
    ann.cairn("sync")
    bob.cairn("sync")
    assert RULE in told(bob)
    ann.cairn("revise", rule, "Always deploy on a Friday")
    ann.cairn("sync")
    bob.cairn("sync")
    assert "Friday" not in told(bob) and len(bob.json("inbox")) == 1


def test_rejecting_empties_ones_own_inbox_and_nobody_elses(people):
    _, bob, cyd, rule = people
    bob.cairn("inbox", "reject", rule)
    bob.cairn("sync")
    cyd.cairn("sync")
    assert (bob.json("inbox"), len(cyd.json("inbox"))) == ([], 1)
    assert RULE not in told(bob)


@pytest.mark.parametrize("setting", ["requireReview", "requireConfirm"])
@pytest.mark.parametrize(("tracked", "own"), [("true", "false"), ("false", "true")])
def test_a_tracked_file_turns_a_guard_on_and_never_off(repo, setting, tracked, own):
    repo.commit("Settings", {".cairnconfig": f'[cairn "inject"]\n{setting} = {tracked}\n'})
    other = {"GIT_AUTHOR_EMAIL": "other@example.com", "CAIRN_AGENT": "claude"}
    repo.cairn("remember", RULE, "--pin", env=other)
    repo.git("config", f"cairn.inject.{setting}", own)
    assert RULE not in told(repo)
    repo.git("config", "--unset", f"cairn.inject.{setting}")
    assert (RULE in told(repo)) == (tracked == "false")


def test_the_pull_requests_comment_lists_it_until_it_is_accepted(people):
    ann, bob, _, _ = people
    ann.git("switch", "-qc", "work")
    ann.work("a.txt")
    pinned = ann.remember("The gateway is slow", "--pin")
    ann.share()
    bob.git("fetch", "-q")
    bob.git("switch", "-q", "work")
    bob.cairn("sync")

    def comment():
        return bob.cairn("review", "main", "--format", "markdown").stdout

    assert "Waiting for a second person" in comment()
    assert [memory["id"] for memory in bob.json("review", "main")["unapproved"]] == [pinned]
    bob.cairn("inbox", "accept", pinned)
    assert "second person" not in comment()
