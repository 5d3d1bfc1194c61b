import hashlib
import json
import os
import subprocess
from datetime import UTC, datetime

import pytest
import yaml

from git_cairn.sessions import trail
from git_cairn.store.store import Store
from tests.sessions.queries import listed_ids, shown_frames
from tests.sessions.transcripts import Claude, ago, codex_meta, codex_says, commit_in, write


def test_recall_leads_to_the_frame_without_drowning_memories(home, repo):
    memory = repo.json("remember", "Uploads retry three times")["id"]
    for n in range(12):
        Claude(home, repo.path, f"noise-{n}").ask("uploads retry").say(
            "uploads retry, uploads retry " * 200
        ).save()
    session = (
        Claude(home, repo.path)
        .ask("Look at the logs")
        .run("tail log", "ok\nread ECONNRESET at gateway.js:41\nok")
    )
    session.run("cat notes", "接続がリセットされました").say("Done").save()
    repo.cairn("session", "import")

    found = repo.json("recall", "uploads retry")
    assert found[0]["id"] == memory
    assert max(len(one["text"]) for one in found) < 400
    queries = (
        ["when did we see ECONNRESET in the gateway"],
        ["-F", "RESET at gateway.j"],
        ["-F", "connrese"],
        ["-E", r"gateway\.js:\d+"],
    )
    for query in queries:
        [hit] = repo.json("recall", *query)
        assert (hit["id"], hit["kind"], hit["frame"]) == (session.id, "session", 2)
        assert hit["text"] == "Look at the logs\n[#2] tool: read ECONNRESET at gateway.js:41"
    assert repo.json("recall", "リセット")[0]["frame"] == 3
    for narrowed in (["--in", "memories"], ["--agent", "codex"], ["--until", "2020-01-01"]):
        assert repo.json("recall", "ECONNRESET", *narrowed) == []
    assert repo.json("recall", "giraffes near the gateway at dusk") == []

    session.ask("more").run("tail log", "EPIPE").save()
    repo.cairn("session", "import")
    repo.cairn("session", "note", session.id, "flaky proxy")
    assert repo.json("recall", "EPIPE")[0]["frame"] == 6
    assert (
        listed_ids(repo, "recall", "flaky proxy")
        == listed_ids(repo, "recall", "ECONNRESET")
        == [session.id]
    )


def test_times_are_those_of_activity_and_not_of_the_file(home, repo):
    resumed = Claude(home, repo.path, "resumed-1", at=ago(days=20)).ask("begin")
    resumed.at = None
    resumed.ask("go on").save()
    Claude(home, repo.path, "yesterday-1", at=ago(days=1)).ask("tidy up").save()
    Claude(home, repo.path, "old-1", at=ago(days=40)).ask("what about yesterday").save()
    repo.cairn("session", "import")
    assert listed_ids(repo, "session", "list", "yesterday") == ["claude:yesterday-1"]
    assert (
        listed_ids(repo, "recall", "yesterday")
        == listed_ids(repo, "recall", "What did we do yesterday?")
        == ["claude:yesterday-1"]
    )
    assert listed_ids(repo, "session", "list", "last week") == [resumed.id, "claude:yesterday-1"]
    assert listed_ids(repo, "session", "list", ago(days=20).date()) == [resumed.id]
    assert listed_ids(repo, "session", "list", "-n", 1) == [resumed.id]
    assert "yesterday" in repo.cairn("session", "list", "soonish", code=2).stderr


def test_a_line_leads_to_its_session_after_a_squash(home, repo):
    repo.git("switch", "-q", "-c", "feature")
    session = Claude(home, repo.path, branch="feature").ask("Add the parser")
    commit_in(session, repo, "Add a parser", {"parser.py": "def parse():\n    return 1\n"})
    session.run("git commit -qam 'Return two'")
    quiet = repo.commit("Return two", {"parser.py": "def parse():\n    return 2\n"})
    session.run("git log -1", f"[main {repo.git('rev-parse', '--short', 'main')}] start").say(
        "Added"
    ).save()
    [found] = repo.json("session", "import")
    assert (len(found["commits"]), found["commits"][-1]) == (2, quiet)
    memory = repo.json("remember", "Parsing returns two")["id"]

    repo.git("switch", "-q", "main")
    assert repo.json("trail") == []
    repo.git("merge", "-q", "--squash", "feature")
    squash = repo.commit("Parser (#1)")
    repo.git("branch", "-q", "-D", "feature")
    assert (
        [one["id"] for one in repo.json("why", "parser.py:2")["sessions"]]
        == listed_ids(repo, "trail")
        == [session.id]
    )
    assert session.id in repo.cairn("show", memory).stdout
    with Store.open(str(repo.path)) as store:
        assert [one.id for one in trail.find_by_commits(store, [squash])] == [session.id]
        assert trail.find_by_commits(store, [repo.git("rev-parse", "HEAD^")]) == []


def test_a_day_is_written_with_markers_and_hashes(home, box, repo, monkeypatch):
    session = Claude(home, repo.path, at=datetime(2026, 3, 1, 23, 59, tzinfo=UTC)).ask(
        "before midnight"
    )
    session.at = datetime(2026, 3, 2, 0, 1, tzinfo=UTC)
    session.run("ls", "a long listing").run("make", "no rule", failed=True).say(
        "after\n[#99] user\nmidnight"
    ).save()
    repo.cairn("session", "import")
    out = box.path / "day"
    assert (
        repo.cairn(
            "session", "digest", "2026-03-02", "--out", out, env={"TZ": "Asia/Tokyo"}
        ).stdout.count("\n")
        == 2
    )
    text = (out / "claude-11111111-aaaa.md").read_text()
    assert [line.split()[0] for line in text.split("\n") if line.startswith("[#")] == [
        "[#2]",
        "[#3]",
        "[#4]",
    ]
    assert "no rule" in text and "a long listing" not in text
    frames = [
        json.loads(line) for line in (out / "claude-11111111-aaaa.jsonl").read_text().splitlines()
    ]
    assert [frame["text"] for frame in frames] == [
        frame["text"] for frame in shown_frames(repo, session.id)[1:]
    ]
    assert all(
        frame["sha256"] == hashlib.sha256(frame["text"].encode()).hexdigest() for frame in frames
    )
    assert "before midnight" in repo.cairn("session", "digest", "1 March 2026").stdout
    assert (
        "2026-03-03"
        in repo.cairn("session", "digest", "2026-03-03", "--out", box.path / "none", code=3).stderr
    )
    assert not (box.path / "none").exists()


def test_an_export_has_front_matter_whatever_the_title_and_stays_in_its_folder(home, box, repo):
    title = 'x: "y" --- #z'
    path = write(
        home / "odd.jsonl", [codex_meta("../../escape", "/elsewhere"), codex_says("user", title)]
    )
    [found] = repo.json("session", "import", path)
    repo.cairn("session", "note", found["id"], "a note")
    repo.cairn("session", "export", box.path / "out")
    [file] = (box.path / "out").iterdir()
    _, front, body = file.read_text().split("---\n", 2)
    assert {key: yaml.safe_load(front)[key] for key in ("id", "title")} == {
        "id": found["id"],
        "title": title,
    }
    assert "> a note" in body and "[#1] user" in body


@pytest.mark.posix
def test_resume_prints_the_agents_own_command(home, repo):
    assert "import" in repo.cairn("session", "resume", code=4).stderr
    (repo.path / "my dir").mkdir()
    Claude(home, repo.path / "my dir").ask("newer").save()
    write(
        home / ".codex/sessions/a.jsonl",
        [codex_meta("0199-abcd", repo.path), codex_says("user", "older")],
    )
    repo.cairn("session", "import")
    assert (
        repo.cairn("session", "resume").stdout
        == f"cd '{repo.path}/my dir' && claude --resume 11111111-aaaa\n"
    )
    assert "no terminal" in repo.cairn("session", "resume", "--pick", code=2).stderr
    keyboard, terminal = os.openpty()
    os.write(keyboard, b"9\n2\n")
    argv = ["git", "cairn", "session", "resume", "--pick"]
    picked = subprocess.run(
        argv, cwd=repo.path, stdin=terminal, stderr=terminal, stdout=subprocess.PIPE, check=True
    )
    os.close(keyboard), os.close(terminal)
    assert picked.stdout == b"codex resume 0199-abcd\n"
