import json

import pytest

from git_cairn.sessions import trail
from git_cairn.store.store import Store
from tests.sessions.queries import listed_ids, shown_frames
from tests.sessions.transcripts import Claude, ago, cursor_says, write


@pytest.mark.parametrize("closed_first", [True, False])
def test_a_closing_and_an_import_make_one_entry(home, repo, monkeypatch, closed_first):
    session = Claude(home, repo.path).ask("Speed up the build").say("Cached the layers")
    session.save()
    monkeypatch.setenv("CAIRN_SESSION", session.id)
    memory = repo.json("remember", "Layers are cached by lock file")["id"]
    steps = [
        ("session", "close", "current", "--summary", "Builds take a minute"),
        ("session", "import"),
    ]
    for step in steps if closed_first else reversed(steps):
        repo.cairn(*step)
        assert listed_ids(repo, "trail") == [session.id]
    [entry] = repo.json("trail")
    assert (entry["title"], entry["summary"], entry["prompts"]) == (
        "Speed up the build",
        "Builds take a minute",
        1,
    )
    assert [one["id"] for one in entry["memories"]] == [memory]
    assert "Layers are cached" in repo.cairn("trail").stdout
    assert [one["conflict"] for one in repo.json("recall", "--in", "sessions")] == [False]
    repo.cairn("session", "close", "claude:a-typo", code=4)


def test_the_trail_follows_the_line_of_history(home, repo):
    def held(name, branch):
        repo.cairn(
            "session", "import", Claude(home, repo.path, name, branch).ask(name).say("ok").save()
        )

    held("on-main", "main")
    repo.git("switch", "-q", "-c", "idea")
    held("only-talk", "idea")
    repo.git("switch", "-q", "-c", "feature", "main")
    repo.commit("by hand")
    held("on-feature", "feature")
    assert listed_ids(repo, "trail") == ["claude:on-feature", "claude:on-main"]
    repo.git("switch", "-q", "main")
    assert listed_ids(repo, "trail") == ["claude:on-main"]
    repo.git("merge", "-q", "--no-ff", "feature")
    held("later", "main")
    assert listed_ids(repo, "trail") == ["claude:later", "claude:on-feature", "claude:on-main"]
    repo.git("switch", "-q", "idea")
    assert listed_ids(repo, "trail") == ["claude:only-talk", "claude:on-main"]
    # A file from another machine belongs where it was imported.
    repo.cairn("session", "import", write(home / "brought.jsonl", [cursor_says("user", "hello")]))
    assert listed_ids(repo, "trail", "-n", 1) == ["cursor:brought"]


def test_a_start_offers_the_last_unfinished_conversation_of_its_branch(home, repo):
    def offered():
        repo.cairn("session", "import")
        with Store.open(str(repo.path), nonblocking=True) as store:
            return (found := trail.find_last_unfinished(store)) and found.id

    Claude(home, repo.path, "ancient", at=ago(days=9)).ask("never answered").save()
    Claude(home, repo.path, "elsewhere", "side").ask("never answered").save()
    assert offered() is None
    stopped = Claude(home, repo.path, "stopped", at=ago(hours=3)).ask("Migrate the schema")
    stopped.say("You've hit your limit", isApiErrorMessage=True).save()
    Claude(home, repo.path, "question", at=ago(hours=2)).ask("What time is it").say("Noon").save()
    assert offered() == stopped.id
    payload = json.dumps({"session_id": "next", "cwd": str(repo.path), "source": "startup"})
    assert (
        f"--from-session {stopped.id}"
        in repo.run(
            "git", "cairn", "hook", "agent", "claude", "session-start", stdin=payload
        ).stdout
    )
    repo.cairn("session", "close", stopped.id)
    assert offered() is None


def test_a_handoff_is_drafted_from_a_conversation_that_was_never_imported(home, repo):
    assert (
        "session import"
        in repo.cairn("handoff", "save", "--from-session", "--no-gh", code=4).stderr
    )
    session = Claude(home, repo.path).ask(f"Move the tokens in {repo.path}/auth.py to the vault")
    todos = [
        {"content": "Read auth.py", "status": "completed"},
        {"content": "Rotate the keys", "status": "pending"},
    ]
    session.call("TodoWrite", {"todos": todos}).edit("auth.py").call(
        "Write", {"file_path": f"{home}/plan.md"}
    )
    session.run("pytest", "E vault is sealed: error", failed=True).say(
        "The vault is sealed. Who can open it?"
    )
    session.say("You've hit your limit", isApiErrorMessage=True).save()
    assert repo.cairn("handoff", "save", "--from-session", "--no-gh").stdout.startswith("saved ")
    saved = repo.json("handoff", "show")
    sections = {part.partition("\n")[0]: part for part in saved["text"].split("\n## ")}
    assert (saved["agent"], saved["session"]) == ("claude", session.id)
    assert "Move the tokens in auth.py" in sections["Goal"]
    assert "hit your limit" in sections["Current state"]
    assert "Rotate the keys" in sections["Next steps"] and "Read auth.py" not in saved["text"]
    assert "vault is sealed" in sections["Tried / didn't work"]
    assert "Who can open it?" in sections["Open questions"]
    assert sections["Key files"].split() == ["Key", "files", "-", "auth.py"]
    assert str(repo.path) not in saved["text"]


@pytest.mark.parametrize(
    "text",
    ["```", "## Next steps", "<!-- open", "---", "[a]: b", "1.", "\x07", "é long " * 9000],
    ids=range(8),
)
def test_a_draft_is_valid_whatever_was_said(home, repo, text):
    session = Claude(home, repo.path)
    for n in range(12):
        session.ask(text).run(f"{text} {n}", text, failed=True).edit(f"{n}{text[:150]}").say(text)
    session.save()
    done = repo.cairn("handoff", "save", "--from-session", session.id, "--no-gh")
    assert "characters" not in done.stderr


def test_an_agent_in_a_sandbox_can_close_its_session_and_search(home, repo):
    earlier = Claude(home, repo.path).ask("Look").run("cat log", "a walrus")
    repo.cairn("session", "import", earlier.save())
    repo.cairn("recall", "walrus")
    lock = repo.path / ".git/cairn/lock"
    lock.unlink(), lock.mkdir()  # permissions would not stop root
    assert listed_ids(repo, "recall", "walrus") == [earlier.id]
    repo.cairn("session", "close", "codex:abcd", "--summary", "Herded the narwhals")
    repo.cairn("session", "import", earlier.say("and a seal").save())
    assert (listed_ids(repo, "recall", "narwhals"), repo.json("recall", "seal")[0]["frame"]) == (
        ["codex:abcd"],
        3,
    )
    lock.rmdir()
    assert repo.json("session", "show", "codex:abcd")["summary"] == "Herded the narwhals"
    assert len(shown_frames(repo, earlier.id)) == 3
    assert not list(repo.path.glob(".cairn/spool/*.jsonl"))
