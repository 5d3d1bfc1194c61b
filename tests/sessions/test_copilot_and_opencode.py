"""What the readers of Copilot's and OpenCode's transcripts do that a real run does not show."""

from git_cairn.sessions import queue
from git_cairn.sessions.imports import worker
from git_cairn.store.store import Store
from tests.sessions.reading import read, said
from tests.sessions.transcripts import copilot_event, database, write


def write_opencode_store(home, sessions):
    """`sessions` has, by ID, a parent, a folder, the ID of a reverted message, and the prompts."""
    rows = {"session": [], "message": [], "part": []}
    for name, (parent, cwd, reverted, prompts) in sessions.items():
        revert = {"messageID": reverted} if reverted else None
        rows["session"].append(
            (name, parent, str(cwd), "New session - now", 1.8e12, 1.8e12, revert)
        )
        for number, prompt in enumerate(prompts):
            message = f"{name}-{number}"
            rows["message"].append((message, name, number, {"role": "user"}))
            rows["part"].append((f"{message}a", message, name, {"type": "text", "text": prompt}))
            added = {"type": "text", "text": "an attached file", "synthetic": True}
            rows["part"].append((f"{message}b", message, name, added))
    tables = {
        "session(id, parent_id, directory, title, time_created, time_updated, revert)": rows[
            "session"
        ],
        "message(id, session_id, time_created, data)": rows["message"],
        "part(id, message_id, session_id, data)": rows["part"],
    }
    return database(home / ".local/share/opencode/opencode.db", tables)


def test_opencode_marks_what_was_reverted_and_knows_its_subagents(home):
    path = write_opencode_store(
        home, {"a": (None, "/p", "a-1", ["go", "never mind"]), "b": ("a", "/p", None, ["look"])}
    )
    parent, child = read(path)
    assert [(frame.text, frame.undone) for frame in parent.frames] == [
        ("go", False),
        ("never mind", True),
    ]
    assert parent.title is None
    assert (child.parent, child.subagent, said(child, "user")) == ("opencode:a", True, [])


def test_a_hook_imports_one_conversation_of_opencodes_store_and_not_other_projects(
    home, repo, monkeypatch
):
    monkeypatch.setattr(queue.system, "detach", lambda *_: 0)
    write_opencode_store(
        home, {"ours": (None, repo.path, None, ["go"]), "theirs": (None, home, None, ["secret"])}
    )
    with Store.open(str(repo.path)) as store:
        queue.enqueue(store.repo, "opencode", "ours", None)
        imported = worker.run_jobs(store, pauses=(0, 0, 0))
    assert [session.id for session in imported] == ["opencode:ours"]
    assert repo.json("session", "import") == []


def test_copilot_keeps_apart_what_a_person_typed_and_what_a_subagent_said(home):
    events = [
        copilot_event("session.start", sessionId="c", context={"cwd": "/p", "branch": "b"}),
        copilot_event("user.message", content="go", transformedContent="<reminder>go"),
        copilot_event("user.message", content="a skill's text", source="skill-recall"),
        {**copilot_event("assistant.message", content="found it"), "agentId": "helper"},
        copilot_event("assistant.message", content="done"),
    ]
    parent, child = read(write(home / "events.jsonl", events))
    assert (parent.id, parent.cwd, parent.branch) == ("copilot:c", "/p", "b")
    assert [frame.text for frame in parent.frames] == ["go", "done"]
    assert (child.parent, said(child, "assistant")) == ("copilot:c", ["found it"])
