import hashlib
import json
import sqlite3
from contextlib import closing

import pytest
import zstandard
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from git_cairn.sessions import digest
from git_cairn.sessions.project import Project
from git_cairn.sessions.readers import forms, lines
from tests.sessions.transcripts import (
    Claude,
    codex_event,
    codex_item,
    codex_meta,
    codex_says,
    cursor_says,
    database,
    gemini_says,
    protobuf,
    step,
    step_asking,
    write,
)

PATCH = "*** Begin Patch\n*** Update File: a.py\n*** Move to: b.py\n@@\n+x\n*** End Patch"


def read(path, *roots, agent=None):
    return list(forms.read(str(path), agent, Project(map(str, roots), everything=True)))


def said(conversation, role):
    return [frame.text for frame in conversation.frames if frame.role == role]


def edited(conversation):
    return [line.text for line in digest.edited(conversation.frames, conversation.cwd)]


def failures(conversation):
    return [frame.command for frame in conversation.frames if frame.failed and frame.command]


def test_claude_prompts_are_only_what_a_person_typed(home):
    chat = Claude(home, "/p").ask("yes").ask("yes").ask("why is <task-notification> shown?")
    chat.ask("<ide_opened_file>a.py</ide_opened_file>\nfix this\n<system-reminder>hush</system-reminder>")
    chat.ask("a skill's body", isMeta=True).ask("so far…", isCompactSummary=True).ask("tick", promptSource="system")
    chat.ask("finished", origin={"kind": "task-notification"}).ask("[Request interrupted by user]")
    chat.ask("<command-name>/goal</command-name><command-args>ship it</command-args>")
    chat.ask("<local-command-stdout>ok</local-command-stdout>").ask("<system-reminder>alone</system-reminder>")
    chat.ask("<bash-input>ls</bash-input>").ask("<bash-stdout>a.py</bash-stdout><bash-stderr></bash-stderr>")
    chat.add("attachment", attachment={"type": "queued_command", "prompt": "and mid-turn\u2028too"})
    chat.add("attachment", attachment={"type": "queued_command", "prompt": "<task-notification>x"})
    chat.say("Done.").say("API Error: quota", isApiErrorMessage=True)
    chat.records.append(chat.records[0])
    (found,) = read(chat.save())
    typed = ["yes", "yes", "why is <task-notification> shown?", "fix this", "and mid-turn\u2028too"]
    assert (said(found, "user"), said(found, "assistant")) == (typed, ["Done."])
    assert {"/goal ship it", "$ ls\na.py"} <= set(said(found, "tool"))


def test_claude_titles_edits_and_inline_subagents(home):
    chat = Claude(home, "/p").ask("go").edit("kept.py").edit("refused.py", failed=True)
    chat.call("Write", {"file_path": "/plans/one.md"}).call("NotebookEdit", {"notebook_path": "/p/n.ipynb"})
    chat.call("Read", {"file_path": "/p/read.py"}).ask("look around", isSidechain=True, agentId="a1")
    chat.records.append({"type": "summary", "summary": "Ours", "leafUuid": chat.records[0]["uuid"]})
    chat.records.append({"type": "summary", "summary": "Another file's", "leafUuid": "elsewhere"})
    parent, child = read(chat.save())
    assert (parent.title, edited(parent)) == ("Ours", ["kept.py", "/plans/one.md", "n.ipynb"])
    assert (child.parent, said(child, "user"), said(child, "tool")) == (parent.id, [], ["look around"])
    chat.records += [{"type": "custom-title", "customTitle": "Mine"}, {"type": "ai-title", "aiTitle": "Made"}]
    assert read(chat.save())[0].title == "Mine"


def test_what_cairn_said_is_left_out(home):
    chat = Claude(home, "/p").ask("<cairn-context>\nold rule\n</cairn-context>\ngo")
    chat.run("git cairn recall rule", "old rule").call("mcp__cairn__recall", {"query": "q"}, "old rule")
    chat.run("make", "built &lt;cairn-context&gt;old rule&lt;/cairn-context&gt;")
    assert [frame.text for frame in read(chat.save())[0].frames] == [
        *("go", "$ git cairn recall rule", "mcp__cairn__recall query=q", "$ make\nbuilt")
    ]


def test_damaged_lines_are_counted_and_the_rest_is_read(home, monkeypatch):
    monkeypatch.setattr(lines, "LINE_LIMIT", 200_000)
    path = Claude(home, "/p").ask("one").ask("x" * 500_000).ask("two").add("new-kind").save()
    first, huge, second, unknown = path.read_bytes().splitlines()
    second = second.replace(b'"two"', b'"two \\ud83d \xff"')
    damage = [b"\xef\xbb\xbf" + first, b"{corrupt", b"", b"[" * 100_000, huge, b"7", second, unknown, first[:40]]
    path.write_bytes(b"\r\n".join(damage))
    (found,) = read(path)
    assert (said(found, "user"), found.skipped) == (["one", "two ? \ufffd"], 5)


def test_codex_rollouts_plain_and_compressed(tmp_path):
    script = f"await tools.apply_patch({json.dumps(PATCH.replace('a.py', 'c.py'))})"
    records = [
        codex_meta("t1", "/p", git={"branch": "topic"}),
        codex_meta("parent", "/elsewhere"),
        codex_says("developer", "rules"),
        codex_says("user", "# AGENTS.md instructions for /p", "<environment_context></environment_context>"),
        codex_says(
            "user", "<image name=[1]>", "</image>", "# Files mentioned by the user:\nx\n## My request for Codex:\ngo"
        ),
        codex_event("user_message", message="go"),
        codex_item("custom_tool_call", name="apply_patch", input=PATCH, call_id="1"),
        codex_item("custom_tool_call", name="apply_patch", input=PATCH.replace("a.py", "no.py"), call_id="2"),
        codex_item("custom_tool_call_output", output="apply_patch verification failed: no such lines", call_id="2"),
        codex_item("custom_tool_call", name="exec", input=script, call_id="3"),
        codex_item("function_call", name="exec_command", arguments='{"cmd": "make"}', call_id="4"),
        codex_item(
            "function_call_output", output="Chunk ID: 1\nProcess exited with code 2\nOutput:\nboom", call_id="4"
        ),
        codex_says("assistant", "Moved."),
        {"type": "compacted", "payload": {"message": "", "replacement_history": [codex_says("user", "go")["payload"]]}},
        codex_says("user", "never mind"),
        codex_event("thread_rolled_back", num_turns=1),
    ]
    path = write(tmp_path / "sessions/2026/rollout.jsonl", records)
    write(tmp_path / "session_index.jsonl", [{"id": "t1", "thread_name": name} for name in ("Old", "New")])
    (found,) = read(path)
    assert (found.id, found.cwd, found.branch, found.title) == ("codex:t1", "/p", "topic", "New")
    assert (said(found, "user"), digest.asked(found.frames)) == (["go", "never mind"], [(1, "go")])
    assert (edited(found), failures(found)) == (["a.py", "b.py", "c.py"], ["make"])
    cold = path.with_suffix(".jsonl.zst")
    cold.write_bytes(zstandard.compress(path.read_bytes()))
    assert read(cold) == [found]


def test_codex_old_form_and_subagents(tmp_path):
    failed = json.dumps({"output": "no", "metadata": {"exit_code": 1}})
    items = [
        codex_says("user", "<environment_context><cwd>/p</cwd></environment_context>"),
        codex_says("user", "go"),
        codex_item(
            "function_call", name="shell", arguments=json.dumps({"command": ["apply_patch", PATCH]}), call_id="1"
        ),
        codex_item("function_call", name="shell", arguments='{"command": ["sh", "-lc", "make"]}', call_id="2"),
        codex_item("function_call_output", output=failed, call_id="2"),
    ]
    header = {"id": "old", "timestamp": "2025-08-01T09:00:00Z", "instructions": None, "git": {"branch": "b"}}
    (old,) = read(write(tmp_path / "old.jsonl", [header, {"record_type": "state"}, *(i["payload"] for i in items)]))
    assert (old.id, old.cwd, old.branch, old.started) == ("codex:old", "/p", "b", "2025-08-01T09:00:00Z")
    assert (said(old, "user"), edited(old), failures(old)) == (["go"], ["a.py", "b.py"], ["make"])
    source = {"subagent": {"thread_spawn": {"parent_thread_id": "old"}}}
    (child,) = read(write(tmp_path / "child.jsonl", [codex_meta("child", "/p", source=source), *items]))
    assert (child.parent, said(child, "user")) == ("codex:old", [])


def test_gemini_keeps_the_whole_history_of_a_log(tmp_path):
    context = gemini_says(
        "0", "user", [{"text": "<session_context>\n- **Workspace Directories:**\n  - /p\n</session_context>"}]
    )
    exited = [{"functionResponse": {"response": {"output": "Output: no\nExit Code: 1"}}}]
    calls = [
        {"name": "write_file", "args": {"file_path": "a.py"}, "status": "success"},
        {"name": "replace", "args": {"file_path": "no.py"}, "status": "error"},
        {"name": "run_shell_command", "args": {"command": "make"}, "status": "success", "result": exited},
    ]
    records = [
        {"sessionId": "g1", "projectHash": "0"},
        {"$set": {"messages": [context]}},
        gemini_says("1", "user", "see @a\n--- Content from referenced files ---\nbody"),
        gemini_says("2", "gemini", ""),
        gemini_says("2", "gemini", [{"text": "hm", "thought": True}, {"text": "Seen."}], toolCalls=calls),
        gemini_says("3", "user", exited),
        *(
            gemini_says(text, "user", text)
            for text in ("System: Please continue.", "<hook_context>x</hook_context>", "/help")
        ),
        gemini_says("4", "user", "Thinking first.\n<state_snapshot>x</state_snapshot>"),
        {"$set": {"summary": "Title", "messages": [gemini_says("new id", "user", "see @a")]}},
        gemini_says("5", "user", "wrong turn"),
        {"$rewindTo": "5"},
        gemini_says("6", "user", "/etc/hosts is wrong"),
    ]
    (found,) = read(write(tmp_path / "log.jsonl", records))
    assert (found.id, found.cwd, found.title, said(found, "assistant")) == ("gemini:g1", "/p", "Title", ["Seen."])
    assert said(found, "user") == ["see @a", "wrong turn", "/etc/hosts is wrong"]
    assert [frame.text for frame in found.frames if frame.undone] == ["wrong turn"]
    assert (edited(found), failures(found)) == (["a.py"], ["make"])


@pytest.mark.parametrize("indent", [None, 2])
def test_gemini_documents_are_placed_by_their_hash(tmp_path, indent):
    document = {
        "sessionId": "g2",
        "projectHash": hashlib.sha256(str(tmp_path).encode()).hexdigest(),
        "messages": [gemini_says("1", "user", "go"), gemini_says("2", "gemini", "Gone.")],
    }
    (tmp_path / "s.json").write_text(json.dumps(document, indent=indent))
    (found,) = read(tmp_path / "s.json", tmp_path)
    assert (found.cwd, said(found, "user"), found.skipped) == (str(tmp_path), ["go"], 0)


def test_cursor_transcripts_new_and_legacy(tmp_path):
    prompt = "<timestamp>Monday, Aug 24, 2026, 3:01 PM (UTC-5)</timestamp>\n<user_query>\ngo\n</user_query>"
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
    assert (found.id, found.frames[0].time, said(found, "user")) == ("cursor:c1", "2026-08-24T20:01:00Z", ["go"])
    assert (said(found, "assistant"), edited(found)) == (["Done."], ["a.py", "b.py", "old.py"])
    (tmp_path / "c2.txt").write_text(
        "user:\n<user_query>\ngo\n</user_query>\n\nassistant:\n[Thinking] hm\nFirst.\n"
        "[Tool call] Write\n  path: a.py\n\n"
        "[Tool result] Write\n\nassistant:\nDone.\n"
    )
    (legacy,) = read(tmp_path / "c2.txt")
    assert (said(legacy, "user"), said(legacy, "assistant"), edited(legacy)) == (["go"], ["First.", "Done."], ["a.py"])


def test_cursor_editor_rows_are_read_from_a_live_log(tmp_path):
    edit = {"name": "edit_file_v2", "status": "completed", "params": json.dumps({"relativeWorkspacePath": "a.py"})}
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
    path = database(tmp_path / "globalStorage/state.vscdb", {"cursorDiskKV(key PRIMARY KEY, value)": rows})
    write(tmp_path / "workspaceStorage/1/workspace.json", [{"folder": "file:///my%20project"}])
    listing = {"allComposers": [{"composerId": "new"}]}
    database(
        tmp_path / "workspaceStorage/1/state.vscdb", {"ItemTable(key, value)": [("composer.composerData", listing)]}
    )
    with closing(sqlite3.connect(path, isolation_level=None)) as editor:
        editor.execute("PRAGMA journal_mode = WAL")
        editor.execute("""INSERT INTO cursorDiskKV VALUES ('bubbleId:new:a', '{"type": 2, "text": "Done."}')""")
        new, _, old = read(path)
    assert (new.cwd, new.title, new.skipped, edited(new)) == ("/my project", "Named", 1, ["a.py"])
    assert (said(new, "user"), said(new, "assistant"), said(old, "user")) == (["go"], ["Done."], ["inline"])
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
            "content": [{"type": "tool-call", "toolCallId": "1", "toolName": "Shell", "args": {"command": "make"}}],
        },
        {"role": "tool", "content": [{"type": "tool-result", "toolCallId": "1", "result": "Exit code: 2\nboom"}]},
        {"role": "assistant", "content": [{"type": "reasoning", "text": "hm"}, {"type": "text", "text": "Broken."}]},
    ]
    meta = json.dumps({"agentId": "c3", "name": "Named", "createdAt": 1_772_359_200_000}).encode().hex()
    path = tmp_path / hashlib.md5(str(tmp_path).encode()).hexdigest() / "c3/store.db"
    database(path, {"meta(key, value)": [("0", meta)], "blobs(id, data)": list(enumerate(messages))})
    (found,) = read(path, tmp_path)
    assert (found.id, found.cwd, found.title, found.started) == (
        "cursor:c3",
        str(tmp_path),
        "Named",
        "2026-03-01T10:00:00Z",
    )
    assert (said(found, "user"), said(found, "assistant"), failures(found)) == (["go"], ["Broken."], ["make"])


def test_antigravity_steps_are_ordered_and_their_results_joined(tmp_path):
    calls = [
        {"name": "run_command", "args": {"CommandLine": '"make"', "Cwd": json.dumps(str(tmp_path))}},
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
    write(tmp_path / "brain/child/.system_generated/logs/transcript.jsonl", [step_asking(0, "help")])
    found, child = read(write(tmp_path / "brain/a1/.system_generated/logs/transcript.jsonl", steps), tmp_path)
    assert (found.id, found.cwd, found.title) == ("antigravity:a1", str(tmp_path), "The Title")
    assert (said(found, "user"), said(found, "assistant")) == (["go"], ["Done."])
    assert (edited(found), failures(found)) == (["a.py"], ["make"])
    assert (child.parent, child.cwd, said(child, "user")) == (found.id, found.cwd, [])


def test_antigravity_database(tmp_path):
    call = protobuf((1, "c1"), (2, "run_command"), (3, '{"CommandLine": "make"}'))
    steps = [
        (0, 14, protobuf((5, protobuf((1, protobuf((1, 1_772_359_200))))), (19, protobuf((2, "go"))))),
        (1, 15, protobuf((20, protobuf((1, "Trying."), (7, call))))),
        (2, 21, protobuf((5, protobuf((4, call))), (28, protobuf((6, 2), (21, protobuf((1, "boom"))))))),
        (3, 23, protobuf((30, protobuf((4, "The Title"))))),
        (4, 15, b"\xff\xff"),
    ]
    tables = {
        "steps(idx, step_type, step_payload)": steps,
        "trajectory_meta(cascade_id)": [("a2",)],
        "trajectory_metadata_blob(data)": [(protobuf((1, protobuf((1, "file:///p"), (4, "topic")))),)],
    }
    (found,) = read(database(tmp_path / "x.db", tables))
    assert (found.id, found.cwd, found.branch, found.title) == ("antigravity:a2", "/p", "topic", "The Title")
    assert [frame.text for frame in found.frames] == ["go", "Trying.", "$ make\nboom"]
    assert (found.frames[0].time, failures(found)) == ("2026-03-01T10:00:00Z", ["make"])


KEYS = """type role message content text payload id uuid timestamp name input arguments args command cmd output call_id
attachment prompt source subagent git $set $rewindTo messages toolCalls result tool_calls step_index todos status"""
WORDS = """user assistant gemini message tool_use tool_result response_item event_msg session_meta function_call shell
function_call_output USER_INPUT PLANNER_RESPONSE attachment queued_command
TodoWrite Edit apply_patch 0001-01-01T00:00+09"""
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.sampled_from(WORDS.split()),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS.split()), inner, max_size=6),
    max_leaves=12,
)
RECORDS = st.fixed_dictionaries(
    {"type": st.sampled_from(WORDS.split())},
    optional=dict.fromkeys(("message", "payload", "content", "timestamp"), VALUES),
)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow], max_examples=40)
@given(st.lists(RECORDS | VALUES, max_size=8))
def test_records_of_any_shape_do_not_hide_a_good_one(home, records):
    good = {
        "claude": Claude(home, "/p").ask("go").records[0],
        "codex": codex_says("user", "go"),
        "cursor": cursor_says("user", "go"),
        "gemini": gemini_says("last", "user", "go"),
        "antigravity": step_asking(1, "go"),
    }
    for agent, prompt in good.items():
        assert "go" in said(read(write(home / "odd.jsonl", [*records, prompt]), agent=agent)[0], "user")


def test_a_half_written_gemini_document_gives_the_messages_that_are_whole(tmp_path):
    messages = [gemini_says(str(n), "user", f"caf\u00e9 \U0001f642 {n}") for n in range(3)]
    text = json.dumps({"sessionId": "g", "messages": messages, "summary": "T"}, indent=2, ensure_ascii=False)
    path = tmp_path / "session.json"
    path.write_text(text, encoding="utf-8")
    assert (read(path)[0].title, read(path)[0].skipped) == ("T", 0)
    path.write_text(text[:-40], encoding="utf-8")
    [found] = read(path)
    assert (found.id, said(found, "user"), found.skipped) == ("gemini:g", [one["content"] for one in messages[:2]], 1)
