"""What the hooks do with handoffs, sessions and the remote."""

import json
import time
from unittest import mock

from git_cairn import when
from git_cairn.context import inject
from git_cairn.store.store import Store
from tests.agents.conftest import HANDOFF
from tests.agents.hosts import fire, told

TEAMMATE = {"GIT_AUTHOR_NAME": "Teammate", "GIT_AUTHOR_EMAIL": "mate@example.com"}


def save(repo, text, *flags, **options):
    return repo.json("handoff", "save", "--no-gh", *flags, stdin=text, **options)["id"]


def eventually(look):
    until = time.monotonic() + 90
    while not (found := look()) and time.monotonic() < until:
        time.sleep(0.3)
    return found


def test_my_handoff_for_this_branch_comes_whole_and_the_others_by_name(repo):
    repo.git("switch", "-q", "-c", "spike")
    elsewhere = save(repo, HANDOFF.replace("jitter", "caching").replace("Retry token", "Spike on"))
    repo.git("switch", "-q", "main")
    mine = save(repo, HANDOFF)
    theirs = save(repo, HANDOFF.replace("jitter", "logging"), "--task", "logs", env=TEAMMATE)
    repo.commit("Rework the client")
    start = told(repo, "session-start")
    assert "| 1. Add jitter" in start and "Rework the client" in start
    assert all(name in start for name in (mine, theirs, elsewhere, "Spike on refresh"))
    assert "Add caching" not in start and "Add logging" not in start
    assert {one["status"] for one in repo.json("handoff", "list")} == {"open"}

    assert "No handoff" not in told(repo, "session-start", source="compact")
    now = when.now
    with (
        Store.open(str(repo.path)) as store,
        mock.patch.object(when, "now", lambda by=0: now(by + 8 * 86_400)),
    ):
        next_week = inject.preview(store).text
    assert mine in next_week and "jitter" not in next_week
    repo.cairn("handoff", "resume", mine)
    assert mine not in told(repo, "session-start", "two")


def test_a_long_handoff_keeps_its_goal_and_next_steps_and_leaves_room_for_rules(repo, known):
    state = "".join(f"Check {n} of the gateway passes on staging.\n" for n in range(250))
    save(repo, HANDOFF.replace("One retry works.\n", state))
    for budget in (200, 2000):
        start = told(repo, "session-start", str(budget), env={"CAIRN_INJECT_BUDGET": str(budget)})
        assert len(start.encode()) <= 4 * budget
        assert "without logging anyone out" in start and "Add jitter to the retry" in start
    assert known["rule"] in start


def test_an_agents_handoff_is_only_pointed_to_when_confirmation_is_required(repo):
    saved = save(repo, HANDOFF, env={"CAIRN_AGENT": "codex"})
    start = told(repo, "session-start", env={"CAIRN_INJECT_REQUIRECONFIRM": "true"})
    assert saved in start and "jitter" not in start and "Retry token" not in start


def test_outside_a_repository_a_handoff_belongs_to_its_folder(box):
    box.write({"a/x": "", "b/x": ""})
    save(box, HANDOFF, cwd="a")
    assert "jitter" not in told(box, "session-start", cwd=str(box.path / "b"))
    assert "jitter" in told(box, "session-start", "two", cwd=str(box.path / "a"))


def test_a_conversation_with_no_transcript_is_captured_and_offered_to_the_next(repo):
    edit = {"toolName": "edit", "toolArgs": json.dumps({"path": str(repo.path / "README.md")})}
    repo.cairn("mode", "read-only")
    fire(repo, "copilot", "prompt", "unseen", prompt="Something off the record")
    fire(repo, "copilot", "session-end", "unseen")
    repo.cairn("mode", "on")
    for _ in range(2):
        fire(repo, "copilot", "prompt", prompt="Translate the README into Welsh")
    fire(repo, "copilot", "post-tool", **edit)
    fire(repo, "copilot", "session-end")
    (session,) = eventually(lambda: repo.json("session", "list"))
    assert (session["id"], session["prompts"], session["files"]) == (
        "copilot:one",
        1,
        ["README.md"],
    )
    start = told(repo, "session-start", "two")
    assert (
        start.count("| Translate the README into Welsh") == 1
        and "--from-session copilot:one" in start
    )


def test_stop_publishes_and_a_teammates_start_fetches_in_the_background(box, repo, origin):
    repo.cairn("init", "--no-model", "--no-hooks")
    clone = box.clone(origin, "clone")
    clone.cairn("init", "--no-model", "--no-hooks")
    memory = repo.remember("Never deploy on a Friday.", "--type", "rule")
    fire(repo, "claude", "stop")
    assert eventually(lambda: origin.git("for-each-ref", "refs/cairn/memories"))
    told(clone, "session-start", env={"CAIRN_SYNC_INTERVAL": "0"})
    assert eventually(lambda: memory in clone.cairn("context").stdout)
