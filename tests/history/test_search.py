import json
import os
import time

import pytest

from tests.agents.hosts import told
from tests.agents.mcp_client import connected
from tests.history.project import find, read, replace, start_project, try_and_revert

SECRET = "ghp_" + "a1B2" * 9


def test_a_commit_is_found_by_its_message_and_by_its_code(repo):
    timeout, digest = start_project(repo)
    [hit] = repo.json("recall", "--in", "history", "idle socket")
    assert (hit["id"], hit["kind"], hit["reverted_by"]) == (timeout, "commit", None)
    assert hit["author"] == "Test User <test@example.com>"
    assert hit["text"].startswith("Shorten the upload timeout") and 0 < hit["score"] <= 1.5
    assert hit["created"][:4] == repo.git("log", "-1", "--format=%as")[:4]
    assert digest in find(repo, "checksum") and timeout not in find(repo, "checksum")
    assert find(repo, timeout[:8]) == find(repo, "-F", "6 s") == [timeout]
    assert find(repo, "-E", r"SHA-\d+") == find(repo, "-k", "1") == [digest]
    assert find(repo, '" OR * NEAR( subject: ²') == []


def test_filters_narrow_the_commits(repo):
    timeout, _ = start_project(repo)
    repo.env["GIT_AUTHOR_NAME"], repo.env["GIT_AUTHOR_DATE"] = "Ada", "2020-01-01T00:00:00Z"
    other = repo.commit("Raise the timeout of the database", {"db/pool.py": "WAIT = 9\n"})
    assert set(find(repo, "timeout")) >= {timeout, other}
    for narrowed in (["--path", "db"], ["--author", "ada"], ["--until", "2021-01-01"]):
        assert find(repo, "timeout", *narrowed) == [other]
    assert other not in find(repo, "timeout", "--since", "2021-01-01")
    assert find(repo, "timeout", "--tag", "x") == []


def test_plain_recall_offers_commits_after_the_memories_but_not_as_json(repo):
    timeout, _ = start_project(repo)
    memory = repo.remember("The upload timeout is a contract with the gateway.")
    shown = repo.cairn("recall", "upload timeout").stdout
    assert shown.index(memory) < shown.index(timeout[:7])
    assert "we must give up" in shown and "Signed-off-by" not in shown
    assert [hit["id"] for hit in repo.json("recall", "upload timeout")] == [memory]
    assert timeout[:7] not in repo.cairn("recall", "upload timeout", "--in", "memories").stdout
    both = repo.json("recall", "idle gateway", "--in", "history", "--in", "memories")
    assert [hit["id"] for hit in both] == [memory, timeout]


def test_show_why_and_mcp_give_commits(repo):
    timeout, _ = start_project(repo)
    attempt, revert = try_and_revert(repo)
    shown = repo.json("show", attempt[:7])
    assert (shown["reverted_by"], shown["paths"]) == (revert, ["upload.py"])
    assert [hit["id"] for hit in repo.json("why", "upload.py::send")["history"]] == [
        revert,
        timeout,
    ]
    memory = repo.remember("It returns the status.", "--on", "upload.py::send")
    assert timeout[:7] in repo.cairn("show", memory).stdout
    with connected(repo) as client:
        assert "| The gateway drops" in client.text("recall", query="idle sockets")
        assert "tried and reverted" in client.text("recall", query="cache", kind="history")
        assert "| upload.py" in client.text("show", id=timeout[:9])
        assert f"it reverts {attempt[:9]}" in client.text("why", path="upload.py")


def test_the_history_is_that_of_the_current_branch(box, repo):
    timeout, _ = start_project(repo)
    repo.git("switch", "-qc", "topic")
    topic = repo.commit("Compress with brotli")
    assert find(repo, "brotli") == [topic]
    repo.git("switch", "-q", "main")
    assert find(repo, "brotli") == []
    assert find(repo, "brotli", "--at", "topic") == [topic]
    repo.git("worktree", "add", "-q", box.path / "other", "topic")
    assert find(repo, "brotli", cwd="../other") == [topic]
    assert find(repo, "brotli") == []
    repo.git("reset", "-q", "--hard", f"{timeout}~")
    assert find(repo, "gateway") == []


def test_nothing_is_stored_and_a_damaged_index_is_built_again(repo):
    timeout, _ = start_project(repo)
    assert find(repo, "gateway") == [timeout]
    assert repo.git("for-each-ref", "refs/cairn*", "refs/notes") == ""
    [database] = repo.path.glob(".git/cairn/index/history-*/history.sqlite")
    database.write_bytes(b"not a database" * 500)
    assert find(repo, "gateway") == [timeout]


def test_secrets_are_redacted_before_they_are_indexed(repo):
    repo.commit("wip", {"a.py": "x = 1\n"})
    commit = replace(
        repo, f"Rotate the key\n\nIt broke as {SECRET} of ACME-42 expired.", "1", "2", "a.py"
    )
    assert "[REDACTED:github-token]" in repo.json("show", commit)["text"]
    assert SECRET not in repo.cairn("why", "a.py").stdout + read(repo, "one", "a.py")
    index = repo.path.glob(".git/cairn/index/history-*/*")
    assert not any(SECRET.lower().encode()[4:] in file.read_bytes().lower() for file in index)
    repo.git("config", "cairn.secret.pattern", r"ACME-\d+")
    assert "ACME" not in repo.json("show", commit)["text"]


@pytest.mark.parametrize("flag", ["--depth=2", "--filter=blob:none", "--filter=tree:0"])
def test_a_clone_uses_what_it_has_and_fetches_nothing(box, repo, flag):
    _, digest = start_project(repo)
    repo.git("config", "uploadpack.allowFilter", "true")
    clone = box.clone(repo, "clone", flag)
    objects = clone.git("count-objects", "-v")
    assert find(clone, "FIPS") == [digest]
    assert clone.json("status")["history"]["complete"]
    assert clone.json("drift", "--docs") == []
    assert clone.git("count-objects", "-v") == objects
    if flag == "--filter=blob:none":
        assert find(clone, "FIPS", "--path", "upload.py") == [digest]


def test_the_oldest_commit_of_a_shallow_clone_is_not_blamed_until_it_is_deepened(box, repo):
    timeout, digest = start_project(repo)
    clone = box.clone(repo, "clone", "--depth=1")
    assert read(clone, "one") == ""
    clone.git("fetch", "-q", "--unshallow")
    reply = read(clone, "two")
    assert timeout[:7] in reply and digest[:7] in reply


def test_past_the_limit_only_the_newest_commits_are_indexed(repo):
    _, digest = start_project(repo)
    repo.git("config", "cairn.history.maxCommits", "1")
    assert find(repo) == [digest]
    assert "the newest 1 commit (cairn.history.maxCommits)" in repo.cairn("status").stdout
    repo.git("config", "cairn.history.enabled", "false")
    assert "cairn.history.enabled" in repo.cairn("recall", "--in", "history", code=1).stderr
    assert repo.json("status")["history"] is None


def test_a_hook_leaves_a_long_history_to_the_background(repo):
    start_project(repo)
    stream = "".join(
        f"commit refs/heads/main\ncommitter T <t@example.com> {2 * 10**9 + n} +0000\ndata 1\nc\n"
        + ("from refs/heads/main^0\n" if n == 0 else "")
        for n in range(150)
    )
    repo.git("fast-import", "--quiet", stdin=stream)
    assert told(repo, "prompt", prompt="Why is the upload timeout so short?") == ""
    for _ in range(300):
        history = json.loads(repo.run("git", "cairn", "status", "--json").stdout)["history"]
        if history["complete"]:
            break
        time.sleep(0.1)
    assert (history["indexed"], history["with_reasons"]) == (154, 2)


def test_where_git_cannot_be_written_the_index_is_built_in_memory(repo, monkeypatch):
    timeout, _ = start_project(repo)
    assert find(repo, "gateway") == [timeout]
    later = repo.commit("Compress with brotli")
    [database] = repo.path.glob(".git/cairn/index/history-*/history.sqlite")
    before, may_access = database.read_bytes(), os.access
    # Permissions do not stop root, as whom CI runs.
    monkeypatch.setattr(os, "access", lambda p, *a: "history-v" not in str(p) and may_access(p, *a))
    assert set(find(repo, "gateway brotli")) == {timeout, later}
    assert database.read_bytes() == before


def test_memories_are_still_recalled_when_the_history_cannot_be_read(repo):
    memory = repo.remember("The gateway is slow.")
    done = repo.cairn("recall", "gateway", env={"CAIRN_HISTORY_MAXCOMMITS": "many"})
    assert memory in done.stdout and "the history could not be read" in done.stderr


def test_a_hook_indexes_a_few_new_commits_itself(repo):
    timeout, _ = start_project(repo)
    assert timeout[:7] in told(repo, "prompt", prompt="Why is the upload timeout so short?")
