import json
import time

import pytest

from git_cairn import system
from git_cairn.sessions import hook_log, queue
from git_cairn.sessions.imports import worker
from git_cairn.store.store import Store
from tests.sessions.queries import listed_ids
from tests.sessions.transcripts import Claude, codex_meta, codex_says, write


@pytest.fixture
def store(repo, monkeypatch):
    """Nothing is detached, so that the test does the worker's part."""
    monkeypatch.setattr(system, "detach", lambda *_: 0)
    with Store.open(str(repo.path)) as opened:
        yield opened


def test_the_end_of_a_conversation_is_imported_in_the_background(home, box, repo):
    tree = box.path / "tree"
    repo.git("worktree", "add", "-q", "-b", "side", tree)
    session = Claude(home, tree, branch="side").ask("Tidy up").say("Tidied")
    payload = {
        "session_id": "11111111-aaaa",
        "cwd": str(tree),
        "transcript_path": str(session.save()),
    }
    repo.run(
        "git",
        "cairn",
        "hook",
        "agent",
        "claude",
        "session-end",
        stdin=json.dumps(payload),
        env={"CLAUDECODE": "1"},
    )
    repo.git("worktree", "remove", tree)
    deadline = time.monotonic() + 120
    while queue.list_jobs(str(repo.path / ".git")) and time.monotonic() < deadline:
        time.sleep(0.1)
    assert [(one["id"], one["branch"]) for one in repo.json("session", "list")] == [
        (session.id, "side")
    ]


def test_after_three_attempts_status_shows_the_failure_and_import_retries(home, store, repo):
    session, path = Claude(home, "/elsewhere").ask("hello"), home / "late.jsonl"
    queue.enqueue(store.repo, "claude", "11111111-aaaa", str(path))
    assert "1 queued" in repo.cairn("status").stdout
    assert worker.run_jobs(store, pauses=(0, 0, 0)) == []
    [job] = queue.list_jobs(store.repo.common_dir)
    assert (job.attempts, job.failed) == (3, True)
    assert "No such file" in repo.cairn("status").stdout
    write(path, session.records)
    assert listed_ids(repo, "session", "import") == [session.id]
    assert queue.list_jobs(store.repo.common_dir) == []


def test_a_transcript_that_the_hook_did_not_name_is_looked_for(home, repo, store):
    write(
        home / ".codex/sessions/rollout-1-abcd.jsonl",
        [codex_meta("abcd", repo.path), codex_says("user", "hi")],
    )
    queue.enqueue(store.repo, "codex", "abcd", None)
    queue.enqueue(store.repo, "codex", "ephemeral", None)
    assert [one.id for one in worker.run_jobs(store, pauses=(0, 0, 0))] == ["codex:abcd"]
    assert queue.list_jobs(store.repo.common_dir) == []


@pytest.mark.posix
def test_a_host_with_no_transcript_gets_a_digest_from_its_events(repo, store):
    here = store.repo
    assert hook_log.is_needed("copilot", None) and not hook_log.is_needed("cursor", "/a.jsonl")
    hook_log.record_text(here, "copilot", "c-1", "user", "Fix the build")
    failure = {"resultType": "failure", "textResultForLlm": "error: password=hunter2hunter2"}
    hook_log.record_call(here, "copilot", "c-1", "bash", '{"command": "make"}', failure)
    [log] = (repo.path / ".git/cairn/capture/events").iterdir()
    assert "hunter2" not in log.read_text()
    queue.enqueue(here, "copilot", "c-1", None)
    worker.run_jobs(store, pauses=(0, 0, 0))
    assert not log.exists()

    # It is resumed, and this time no hook reports its end.
    hook_log.record_call(
        here, "copilot", "c-1", "edit", {"path": f"{repo.path}/Makefile"}, {"resultType": "success"}
    )
    [found] = repo.json("session", "import")
    assert (found["title"], found["files"], found["frame_count"]) == (
        "Fix the build",
        ["Makefile"],
        3,
    )
    assert "`make`: error" in repo.json("session", "show", "copilot:c-1")["text"]


def test_a_source_that_is_switched_off_is_not_captured(store, monkeypatch):
    monkeypatch.setenv("CAIRN_SESSION_SOURCE_COPILOT", "false")
    hook_log.record_text(store.repo, "copilot", "c-1", "user", "private")
    queue.enqueue(store.repo, "copilot", "c-1", None)
    assert not queue.has_work(store.repo.common_dir)
