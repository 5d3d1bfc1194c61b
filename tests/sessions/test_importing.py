import copy
import hashlib
import json
import os
import shutil
import sqlite3
import subprocess
from contextlib import closing

import pytest

from git_cairn.transcripts import database as databases
from tests import schemas
from tests.sandbox import Repo
from tests.sessions.queries import listed_ids, shown_frames
from tests.sessions.transcripts import (
    Claude,
    ago,
    codex_meta,
    codex_says,
    commit_in,
    cursor_says,
    database,
    gemini_says,
    step,
    step_asking,
    write,
)


def private(repo, ledger):
    return schemas.records_in(Repo(repo.path / ".git/cairn/private.git"), f"refs/cairn/{ledger}")


def editor_database(home, cwd):
    composer = {
        "name": "From the editor",
        "workspaceIdentifier": {"uri": {"fsPath": str(cwd)}},
        "lastUpdatedAt": 1772359200000,
        "conversation": [{"type": 1, "text": "ask"}, {"type": 2, "text": "the fuller answer"}],
    }
    path = home / ".config/Cursor/User/globalStorage/state.vscdb"
    return database(path, {"cursorDiskKV(key, value)": [("composerData:cursor-1", composer)]})


def test_a_digest_cites_the_frame_of_everything_that_it_says(home, repo):
    session = Claude(home, repo.path).ask("Make uploads retry")
    session.run("pytest", "collected 3\nE ConnectionError: gateway closed\n1 failed", failed=True)
    session.edit("src/upload.py").edit("src/refused.py", failed=True)
    remembered = repo.cairn("remember", "The gateway drops idle connections").stdout
    session.run("git cairn remember 'The gateway drops idle connections'", remembered)
    commit = commit_in(session, repo, "Retry uploads", {"src/upload.py": "retry\n"})
    session.run("cat big.log", "first line\n" + "filler words\n" * 5000 + "last line").say(
        "Uploads now retry."
    ).save()

    [found] = repo.json("session", "import")
    assert (found["id"], found["change"], found["title"]) == (
        session.id,
        "added",
        "Make uploads retry",
    )
    assert (found["prompts"], found["files"], found["commits"]) == (1, ["src/upload.py"], [commit])
    assert (found["cwd"], found["branch"], found["memories"]) == (
        str(repo.path),
        "main",
        [remembered.split()[1]],
    )

    cited = {}
    for line in repo.json("session", "show", session.id)["text"].split("\n"):
        if line.startswith("## "):
            heading = line[3:]
        elif line.startswith("- "):
            number = line.rpartition("[#")[2].rstrip("]")
            cited[heading] = repo.cairn("session", "show", session.id, "--frame", number).stdout
    expected = {
        "Asked": "Make uploads retry",
        "Concluded": "Uploads now retry.",
        "Files edited": "src/upload.py",
        "Commands that failed": "ConnectionError",
        "Commits": "Retry uploads",
        "Memories written": "git cairn remember",
    }
    assert cited.keys() == expected.keys()
    assert all(words in cited[heading] for heading, words in expected.items())

    log = shown_frames(repo, session.id)[-2]["text"]
    assert len(log) <= 2000
    assert log.startswith("$ cat big.log\nfirst line") and log.endswith("last line")
    assert (
        "has no frame 99" in repo.cairn("session", "show", session.id, "--frame", 99, code=4).stderr
    )
    assert [
        frame["n"] for frame in repo.json("session", "show", "1111", "--max-msgs", 2)["frames"]
    ] == [7, 8]
    assert repo.json("session", "show", "1111", "--max-chars", 8)["frames"][0]["text"] == "Uploads…"
    assert "refs/cairn/sessions" not in repo.git("for-each-ref")


def test_a_conversation_that_grew_adds_only_its_new_part(home, repo):
    session = Claude(home, repo.path).ask("first").say("one").ask("second").run("make", "built")
    whole = session.save().read_bytes()
    session.path.write_bytes(whole[:-30])
    assert "skipped 1 line" in repo.cairn("session", "import").stderr
    assert repo.cairn("session", "import").stdout == "nothing new\n"
    repo.cairn("session", "note", session.id, "worth a look")
    repo.cairn("session", "close", session.id, "--summary", "It builds")

    session.say("two").save()
    [grown] = repo.json("session", "import")
    assert (grown["change"], grown["skipped"], grown["closed"], grown["summary"]) == (
        "updated",
        0,
        True,
        "It builds",
    )
    assert [note["text"] for note in grown["notes"]] == ["worth a look"]
    assert [frame["text"] for frame in shown_frames(repo, session.id)] == [
        "first",
        "one",
        "second",
        "$ make\nbuilt",
        "two",
    ]
    texts = [frame["text"] for record in private(repo, "frames") for frame in record["frames"]]
    assert sorted(texts) == sorted(["first", "one", "second", "$ make", "$ make\nbuilt", "two"])

    before = private(repo, "sessions")
    shutil.rmtree(repo.path / ".git/cairn/index")
    assert repo.json("session", "import") == repo.json("session", "import", "--all") == []
    assert repo.json("session", "import", session.path)[0]["change"] == "unchanged"
    write(session.path, session.records[:2])
    assert repo.json("session", "import") == []
    session.path.unlink()
    assert repo.json("session", "import") == []
    assert (len(shown_frames(repo, session.id)), private(repo, "sessions")) == (5, before)


def test_discovery_finds_every_agent_in_every_work_tree_and_no_other_project(home, box, repo):
    tree, other = box.path / "tree", box.path / "repo-other"
    repo.git("worktree", "add", "-q", "-b", "side", tree)
    Claude(home, tree / "src", "claude-1", "side").ask("ask").save()
    Claude(home, other, "claude-2").ask("about zebras").save()
    for name, cwd in (("codex-1", repo.path), ("codex-2", other)):
        write(
            home / f".codex/sessions/2026/03/01/{name}.jsonl",
            [codex_meta(name, cwd), codex_says("user", "ask")],
        )
    header = {"sessionId": "gemini-1", "projectHash": hashlib.sha256(bytes(repo.path)).hexdigest()}
    write(home / ".gemini/tmp/x/chats/session-1.jsonl", [header, gemini_says("a", "user", "ask")])
    call = {"name": "run_command", "args": {"CommandLine": "ls", "Cwd": str(repo.path)}}
    log = home / ".gemini/antigravity-cli/brain/agy-1/.system_generated/logs/transcript.jsonl"
    write(log, [step_asking(0, "ask"), step(1, "PLANNER_RESPONSE", tool_calls=[call])])
    editor_database(home, repo.path)
    slug = "".join(c if c.isalnum() else "-" for c in str(repo.path)).strip("-")
    for name in ("cursor-1", "cursor-2"):
        write(
            home / f".cursor/projects/{slug}/agent-transcripts/{name}/{name}.jsonl",
            [cursor_says("user", "ask")],
        )
    untouched = {path: path.read_bytes() for path in home.rglob("*") if path.is_file()}

    repo.git("config", "cairn.session.source.gemini", "false")
    ours = [
        "antigravity:agy-1",
        "claude:claude-1",
        "codex:codex-1",
        "cursor:cursor-1",
        "cursor:cursor-2",
    ]
    assert sorted(listed_ids(repo, "session", "import")) == ours
    assert listed_ids(repo, "session", "import", "--agent", "gemini") == ["gemini:gemini-1"]
    assert shown_frames(repo, "cursor:cursor-1")[-1]["text"] == "the fuller answer"
    assert repo.json("session", "show", "cursor-2")["branch"] == "main"

    elsewhere = repo.json("session", "import", "--all-projects")
    assert sorted((one["id"], one["scope"]) for one in elsewhere) == [
        ("claude:claude-2", "personal"),
        ("codex:codex-2", "personal"),
    ]
    assert (
        len(listed_ids(repo, "session", "list")),
        len(listed_ids(repo, "session", "list", "--all-projects")),
    ) == (
        6,
        8,
    )
    assert listed_ids(repo, "session", "list", "--agent", "codex") == ["codex:codex-1"]
    assert listed_ids(repo, "recall", "zebras") == ["claude:claude-2"]
    assert repo.json("session", "note", "claude-2", "seen")["notes"][0]["text"] == "seen"
    assert sorted(listed_ids(box, "session", "list")) == ["claude:claude-2", "codex:codex-2"]
    assert "more than one" in repo.cairn("session", "show", "cursor-", code=4).stderr
    assert {path: path.read_bytes() for path in untouched} == untouched


def test_since_leaves_older_conversations_for_later(home, repo):
    old = Claude(home, repo.path, "old-1", at=ago(days=9)).ask("then")
    new = Claude(home, repo.path, "new-1").ask("now")
    old.save(), new.save()
    assert listed_ids(repo, "session", "import", "--since", "3d") == [new.id]
    assert listed_ids(repo, "session", "import") == [old.id]


@pytest.mark.posix
def test_a_source_that_fails_does_not_stop_the_others(home, repo, monkeypatch):
    monkeypatch.setattr(databases, "BUSY_SECONDS", 0.01)
    good = Claude(home, repo.path).ask("ask").save()
    broken = home / ".codex/sessions/rollout.jsonl.zst"
    write(broken, ["not zstd"])
    with closing(sqlite3.connect(editor_database(home, repo.path), isolation_level=None)) as editor:
        editor.execute("BEGIN EXCLUSIVE")
        done = repo.cairn("session", "import")
    assert "added     claude:" in done.stdout
    assert "state.vscdb: database is locked" in done.stderr and str(broken) in done.stderr
    assert listed_ids(repo, "session", "import") == ["cursor:cursor-1"]

    os.mkfifo(home / "pipe")
    done = repo.cairn(
        "session",
        "import",
        home / "gone.jsonl",
        home / "pipe",
        repo.path / "README.md",
        good,
        "--json",
        code=1,
    )
    assert len(json.loads(done.stdout)) == 1
    assert all(cause in done.stderr for cause in ("No such file", "not a regular file", "--agent"))
    assert (
        "no codex conversation"
        in repo.cairn("session", "import", good, "--agent", "codex", code=1).stderr
    )


def test_subagents_are_children_and_are_hidden_from_the_list(home, repo):
    parent = Claude(home, repo.path).ask("delegate").say("done")
    child = (
        Claude(home, repo.path, isSidechain=True, agentId="a0123456789abcdef")
        .ask("find the walrus")
        .say("here")
    )
    write(parent.save().with_suffix("") / "subagents/agent-a0123456789abcdef.jsonl", child.records)
    name = "claude:agent-a0123456789abcdef"
    assert listed_ids(repo, "session", "import", parent.path) == [parent.id, name]
    assert listed_ids(repo, "session", "list") == listed_ids(repo, "trail") == [parent.id]
    assert set(listed_ids(repo, "session", "list", "--include-subagents")) == {parent.id, name}
    assert repo.json("session", "show", parent.id)["children"] == [
        {"id": name, "title": "find the walrus"}
    ]
    assert [repo.json("session", "show", name)[key] for key in ("parent", "prompts")] == [
        parent.id,
        0,
    ]
    assert repo.cairn("session", "resume", name).stdout == "claude --resume 11111111-aaaa\n"


def test_a_fork_keeps_only_its_own_frames_and_a_mere_copy_keeps_all(home, repo):
    parent = Claude(home, repo.path, "parent-1").ask("shared").say("start")
    fork, twin = (Claude(home, repo.path, name) for name in ("fork-1", "twin-1"))
    for other in (fork, twin):
        other.records = [{**copy.deepcopy(record), **other.common} for record in parent.records]
    repo.cairn(
        "session", "import", parent.ask("left").save(), fork.ask("right").save(), twin.save()
    )
    repo.cairn("session", "import", fork.say("further").save())
    assert [frame["text"] for frame in shown_frames(repo, fork.id)] == ["right", "further"]
    assert repo.json("session", "show", fork.id)["forked_from"] == parent.id
    assert len(shown_frames(repo, twin.id)) == 2


def test_frames_are_numbered_across_many_records(home, repo):
    session = Claude(home, repo.path)
    for n in range(1, 13):
        session.ask(f"{n} " + "\x01é" * 60_000)
    repo.cairn("session", "import", session.save())
    assert len(private(repo, "frames")) == 12
    assert repo.json("session", "show", session.id, "--frame", 7)["frames"][0]["text"].startswith(
        "7 "
    )


def test_the_transcript_of_a_peer_is_not_stored_twice(home, repo):
    session = Claude(home, repo.path).ask("review this")
    session.save()
    repo.write({f".git/cairn/peers/conversations/{session.id}": ""})
    assert listed_ids(repo, "session", "import") == []
    assert listed_ids(repo, "session", "import", session.path) == [session.id]


def test_a_folder_of_copies_keeps_its_own_dates(home, repo):
    header = {"id": "old-form", "timestamp": "2025-08-01T10:00:00Z", "instructions": None}
    write(home / "backup/rollout.jsonl", [header, codex_says("user", "ask")["payload"]])
    (home / "backup/package.json").write_text('{\n  "name": "app"\n}\n')
    done = repo.cairn("session", "import", home / "backup", "--json")
    assert ([one["ended"] for one in json.loads(done.stdout)], done.stderr) == (
        ["2025-08-01T10:00:00Z"],
        "",
    )


def test_two_imports_at_once_store_a_conversation_once(home, repo):
    Claude(home, repo.path).ask("ask").say("answer").save()
    both = [
        subprocess.Popen(["git", "cairn", "session", "import"], cwd=repo.path) for _ in range(2)
    ]
    assert [one.wait() for one in both] == [0, 0]
    assert (len(private(repo, "sessions")), len(private(repo, "frames"))) == (1, 1)
