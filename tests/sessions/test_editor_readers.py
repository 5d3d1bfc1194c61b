import hashlib
import json
import sqlite3
from contextlib import closing

from tests.sessions.reading import edited, failures, read, said
from tests.sessions.transcripts import (
    cursor_says,
    database,
    protobuf,
    step,
    step_asking,
    write,
)

PATCH = "*** Begin Patch\n*** Update File: a.py\n*** Move to: b.py\n@@\n+x\n*** End Patch"


def test_cursor_transcripts_new_and_legacy(tmp_path):
    prompt = (
        "<timestamp>Monday, Aug 24, 2026, 3:01 PM (UTC-5)</timestamp>\n<user_query>\ngo\n"
        "</user_query>"
    )
    calls = [
        {"type": "tool_use", "name": "ApplyPatch", "input": PATCH},
        {"type": "tool_use", "name": "Delete", "input": {"path": "old.py"}},
        {"type": "tool_use", "name": "Read", "input": {"path": "read.py"}},
    ]
    records = [
        cursor_says("user", prompt),
        cursor_says("assistant", "Done.\n\n[REDACTED]", *calls),
        {"type": "turn_ended"},
    ]
    (found,) = read(write(tmp_path / "c1.jsonl", records))
    assert (found.id, found.frames[0].time, said(found, "user")) == (
        "cursor:c1",
        "2026-08-24T20:01:00Z",
        ["go"],
    )
    assert (said(found, "assistant"), edited(found)) == (["Done."], ["a.py", "b.py", "old.py"])
    (tmp_path / "c2.txt").write_text(
        "user:\n<user_query>\ngo\n</user_query>\n\nassistant:\n[Thinking] hm\nFirst.\n"
        "[Tool call] Write\n  path: a.py\n\n"
        "[Tool result] Write\n\nassistant:\nDone.\n"
    )
    (legacy,) = read(tmp_path / "c2.txt")
    assert (said(legacy, "user"), said(legacy, "assistant"), edited(legacy)) == (
        ["go"],
        ["First.", "Done."],
        ["a.py"],
    )


def test_cursor_editor_rows_are_read_from_a_live_log(tmp_path):
    edit = {
        "name": "edit_file_v2",
        "status": "completed",
        "params": json.dumps({"relativeWorkspacePath": "a.py"}),
    }
    refused = {"name": "write", "status": "error", "rawArgs": json.dumps({"file_path": "no.py"})}
    headers = [{"bubbleId": name} for name in ("z", "missing", "b", "c", "a")]
    rows = [
        ("composerData:new", {"name": "Named", "fullConversationHeadersOnly": headers}),
        ("bubbleId:new:z", json.dumps({"type": 1, "text": "go"}).encode()),
        ("bubbleId:new:b", {"type": 2, "toolFormerData": edit}),
        ("bubbleId:new:c", {"type": 2, "toolFormerData": refused}),
        ("composerData:old", {"conversation": [{"type": 1, "text": "inline"}]}),
        ("composerData:null", None),
    ]
    path = database(
        tmp_path / "globalStorage/state.vscdb", {"cursorDiskKV(key PRIMARY KEY, value)": rows}
    )
    write(tmp_path / "workspaceStorage/1/workspace.json", [{"folder": "file:///my%20project"}])
    listing = {"allComposers": [{"composerId": "new"}]}
    database(
        tmp_path / "workspaceStorage/1/state.vscdb",
        {"ItemTable(key, value)": [("composer.composerData", listing)]},
    )
    with closing(sqlite3.connect(path, isolation_level=None)) as editor:
        editor.execute("PRAGMA journal_mode = WAL")
        editor.execute(
            """INSERT INTO cursorDiskKV VALUES ('bubbleId:new:a', '{"type": 2, "text": "Done."}')"""
        )
        new, _, old = read(path)
    assert (new.cwd, new.title, new.skipped, edited(new)) == ("/my project", "Named", 1, ["a.py"])
    assert (said(new, "user"), said(new, "assistant"), said(old, "user")) == (
        ["go"],
        ["Done."],
        ["inline"],
    )
    assert read(path)[0] == new
    assert [file.name for file in path.parent.iterdir()] == ["state.vscdb"]


def test_cursor_command_line_store(tmp_path):
    messages = [
        {"role": "system", "content": "rules"},
        {"role": "user", "content": "<user_info>\nOS: linux\n</user_info>\n<rules>x</rules>"},
        protobuf((1, b"x" * 32)),
        {"role": "user", "content": [{"type": "text", "text": "<user_query>go</user_query>"}]},
        {
            "role": "assistant",
            "content": [
                {
                    "type": "tool-call",
                    "toolCallId": "1",
                    "toolName": "Shell",
                    "args": {"command": "make"},
                }
            ],
        },
        {
            "role": "tool",
            "content": [{"type": "tool-result", "toolCallId": "1", "result": "Exit code: 2\nboom"}],
        },
        {
            "role": "assistant",
            "content": [{"type": "reasoning", "text": "hm"}, {"type": "text", "text": "Broken."}],
        },
    ]
    meta = (
        json.dumps({"agentId": "c3", "name": "Named", "createdAt": 1_772_359_200_000})
        .encode()
        .hex()
    )
    path = tmp_path / hashlib.md5(str(tmp_path).encode()).hexdigest() / "c3/store.db"
    database(
        path, {"meta(key, value)": [("0", meta)], "blobs(id, data)": list(enumerate(messages))}
    )
    (found,) = read(path, tmp_path)
    assert (found.id, found.cwd, found.title, found.started) == (
        "cursor:c3",
        str(tmp_path),
        "Named",
        "2026-03-01T10:00:00Z",
    )
    assert (said(found, "user"), said(found, "assistant"), failures(found)) == (
        ["go"],
        ["Broken."],
        ["make"],
    )


def test_antigravity_steps_are_ordered_and_their_results_joined(tmp_path):
    calls = [
        {
            "name": "run_command",
            "args": {"CommandLine": '"make"', "Cwd": json.dumps(str(tmp_path))},
        },
        {"name": "renamed_tool", "args": {"TargetFile": json.dumps(f"{tmp_path}/a.py")}},
        {"name": "write_to_file", "args": {"TargetFile": f"{tmp_path}/no.py"}},
    ]
    steps = [
        step(9, "PLANNER_RESPONSE", "Done."),
        step_asking(1, "go"),
        step(2, "PLANNER_RESPONSE", tool_calls=calls),
        step(3, "EPHEMERAL_MESSAGE", "not actually sent by the user", "SYSTEM"),
        step(4, "RUN_COMMAND", "Created At: x\n\n\t\t\tThe command failed with exit code: 1"),
        step(5, "CODE_ACTION", "Created"),
        step(6, "CODE_ACTION", status="ERROR"),
        step(7, "CHECKPOINT", "{{ CHECKPOINT 0 }}\n# USER Objective:\nThe Title\n", "SYSTEM"),
        step(8, "INVOKE_SUBAGENT", '{"conversationId":  "child"}'),
    ]
    write(
        tmp_path / "brain/child/.system_generated/logs/transcript.jsonl", [step_asking(0, "help")]
    )
    found, child = read(
        write(tmp_path / "brain/a1/.system_generated/logs/transcript.jsonl", steps), tmp_path
    )
    assert (found.id, found.cwd, found.title) == ("antigravity:a1", str(tmp_path), "The Title")
    assert (said(found, "user"), said(found, "assistant")) == (["go"], ["Done."])
    assert (edited(found), failures(found)) == (["a.py"], ["make"])
    assert (child.parent, child.cwd, said(child, "user")) == (found.id, found.cwd, [])


def test_antigravity_database(tmp_path):
    call = protobuf((1, "c1"), (2, "run_command"), (3, '{"CommandLine": "make"}'))
    steps = [
        (
            0,
            14,
            protobuf((5, protobuf((1, protobuf((1, 1_772_359_200))))), (19, protobuf((2, "go")))),
        ),
        (1, 15, protobuf((20, protobuf((1, "Trying."), (7, call))))),
        (
            2,
            21,
            protobuf((5, protobuf((4, call))), (28, protobuf((6, 2), (21, protobuf((1, "boom")))))),
        ),
        (3, 23, protobuf((30, protobuf((4, "The Title"))))),
        (4, 15, b"\xff\xff"),
    ]
    tables = {
        "steps(idx, step_type, step_payload)": steps,
        "trajectory_meta(cascade_id)": [("a2",)],
        "trajectory_metadata_blob(data)": [
            (protobuf((1, protobuf((1, "file:///p"), (4, "topic")))),)
        ],
    }
    (found,) = read(database(tmp_path / "x.db", tables))
    assert (found.id, found.cwd, found.branch, found.title) == (
        "antigravity:a2",
        "/p",
        "topic",
        "The Title",
    )
    assert [frame.text for frame in found.frames] == ["go", "Trying.", "$ make\nboom"]
    assert (found.frames[0].time, failures(found)) == ("2026-03-01T10:00:00Z", ["make"])
