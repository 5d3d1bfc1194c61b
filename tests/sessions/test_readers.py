import hashlib
import json

import pytest
import zstandard

from git_cairn.sessions import digest
from git_cairn.transcripts import json_lines
from tests.sessions.reading import edited, failures, read, said
from tests.sessions.transcripts import (
    Claude,
    codex_event,
    codex_item,
    codex_meta,
    codex_says,
    cursor_says,
    gemini_says,
    write,
)

PATCH = "*** Begin Patch\n*** Update File: a.py\n*** Move to: b.py\n@@\n+x\n*** End Patch"


def test_claude_prompts_are_only_what_a_person_typed(home):
    chat = Claude(home, "/p").ask("yes").ask("yes").ask("why is <task-notification> shown?")
    chat.ask(
        "<ide_opened_file>a.py</ide_opened_file>\nfix this\n<system-reminder>hush</system-reminder>"
    )
    chat.ask("a skill's body", isMeta=True).ask("so far…", isCompactSummary=True).ask(
        "tick", promptSource="system"
    )
    chat.ask("finished", origin={"kind": "task-notification"}).ask("[Request interrupted by user]")
    chat.ask("<command-name>/goal</command-name><command-args>ship it</command-args>")
    chat.ask("<local-command-stdout>ok</local-command-stdout>").ask(
        "<system-reminder>alone</system-reminder>"
    )
    chat.ask("<bash-input>ls</bash-input>").ask(
        "<bash-stdout>a.py</bash-stdout><bash-stderr></bash-stderr>"
    )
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
    chat.call("Write", {"file_path": "/plans/one.md"}).call(
        "NotebookEdit", {"notebook_path": "/p/n.ipynb"}
    )
    chat.call("Read", {"file_path": "/p/read.py"}).ask(
        "look around", isSidechain=True, agentId="a1"
    )
    chat.records.append({"type": "summary", "summary": "Ours", "leafUuid": chat.records[0]["uuid"]})
    chat.records.append({"type": "summary", "summary": "Another file's", "leafUuid": "elsewhere"})
    parent, child = read(chat.save())
    assert (parent.title, edited(parent)) == ("Ours", ["kept.py", "/plans/one.md", "n.ipynb"])
    assert (child.parent, said(child, "user"), said(child, "tool")) == (
        parent.id,
        [],
        ["look around"],
    )
    chat.records += [
        {"type": "custom-title", "customTitle": "Mine"},
        {"type": "ai-title", "aiTitle": "Made"},
    ]
    assert read(chat.save())[0].title == "Mine"


def test_what_cairn_said_is_left_out(home):
    chat = Claude(home, "/p").ask("<cairn-context>\nold rule\n</cairn-context>\ngo")
    chat.run("git cairn recall rule", "old rule").call(
        "mcp__cairn__recall", {"query": "q"}, "old rule"
    )
    chat.run("make", "built &lt;cairn-context&gt;old rule&lt;/cairn-context&gt;")
    assert [frame.text for frame in read(chat.save())[0].frames] == [
        *("go", "$ git cairn recall rule", "mcp__cairn__recall query=q", "$ make\nbuilt")
    ]


def test_damaged_lines_are_counted_and_the_rest_is_read(home, monkeypatch):
    monkeypatch.setattr(json_lines, "MAX_LINE_BYTES", 200_000)
    path = Claude(home, "/p").ask("one").ask("x" * 500_000).ask("two").add("new-kind").save()
    first, huge, second, unknown = path.read_bytes().splitlines()
    second = second.replace(b'"two"', b'"two \\ud83d \xff"')
    damage = [
        b"\xef\xbb\xbf" + first,
        b"{corrupt",
        b"",
        b"[" * 100_000,
        huge,
        b"7",
        second,
        unknown,
        first[:40],
    ]
    path.write_bytes(b"\r\n".join(damage))
    (found,) = read(path)
    assert (said(found, "user"), found.skipped) == (["one", "two ? \ufffd"], 5)


def test_codex_rollouts_plain_and_compressed(tmp_path):
    script = f"await tools.apply_patch({json.dumps(PATCH.replace('a.py', 'c.py'))})"
    records = [
        codex_meta("t1", "/p", git={"branch": "topic"}),
        codex_meta("parent", "/elsewhere"),
        codex_says("developer", "rules"),
        codex_says(
            "user", "# AGENTS.md instructions for /p", "<environment_context></environment_context>"
        ),
        codex_says(
            "user",
            "<image name=[1]>",
            "</image>",
            "# Files mentioned by the user:\nx\n## My request for Codex:\ngo",
        ),
        codex_event("user_message", message="go"),
        codex_item("custom_tool_call", name="apply_patch", input=PATCH, call_id="1"),
        codex_item(
            "custom_tool_call",
            name="apply_patch",
            input=PATCH.replace("a.py", "no.py"),
            call_id="2",
        ),
        codex_item(
            "custom_tool_call_output",
            output="apply_patch verification failed: no such lines",
            call_id="2",
        ),
        codex_item("custom_tool_call", name="exec", input=script, call_id="3"),
        codex_item("function_call", name="exec_command", arguments='{"cmd": "make"}', call_id="4"),
        codex_item(
            "function_call_output",
            output="Chunk ID: 1\nProcess exited with code 2\nOutput:\nboom",
            call_id="4",
        ),
        codex_says("assistant", "Moved."),
        {
            "type": "compacted",
            "payload": {
                "message": "",
                "replacement_history": [codex_says("user", "go")["payload"]],
            },
        },
        codex_says("user", "never mind"),
        codex_event("thread_rolled_back", num_turns=1),
    ]
    path = write(tmp_path / "sessions/2026/rollout.jsonl", records)
    write(
        tmp_path / "session_index.jsonl",
        [{"id": "t1", "thread_name": name} for name in ("Old", "New")],
    )
    (found,) = read(path)
    assert (found.id, found.cwd, found.branch, found.title) == ("codex:t1", "/p", "topic", "New")
    assert (said(found, "user"), digest.list_requests(found.frames)) == (
        ["go", "never mind"],
        [(1, "go")],
    )
    assert (edited(found), failures(found)) == (["a.py", "b.py", "c.py"], ["make"])
    cold = path.with_suffix(".jsonl.zst")
    cold.write_bytes(zstandard.compress(path.read_bytes()))
    assert read(cold) == [found]


@pytest.mark.posix
def test_codex_old_form_and_subagents(tmp_path):
    failed = json.dumps({"output": "no", "metadata": {"exit_code": 1}})
    items = [
        codex_says("user", "<environment_context><cwd>/p</cwd></environment_context>"),
        codex_says("user", "go"),
        codex_item(
            "function_call",
            name="shell",
            arguments=json.dumps({"command": ["apply_patch", PATCH]}),
            call_id="1",
        ),
        codex_item(
            "function_call",
            name="shell",
            arguments='{"command": ["sh", "-lc", "make"]}',
            call_id="2",
        ),
        codex_item("function_call_output", output=failed, call_id="2"),
    ]
    header = {
        "id": "old",
        "timestamp": "2025-08-01T09:00:00Z",
        "instructions": None,
        "git": {"branch": "b"},
    }
    (old,) = read(
        write(
            tmp_path / "old.jsonl",
            [header, {"record_type": "state"}, *(i["payload"] for i in items)],
        )
    )
    assert (old.id, old.cwd, old.branch, old.started) == (
        "codex:old",
        "/p",
        "b",
        "2025-08-01T09:00:00Z",
    )
    assert (said(old, "user"), edited(old), failures(old)) == (["go"], ["a.py", "b.py"], ["make"])
    source = {"subagent": {"thread_spawn": {"parent_thread_id": "old"}}}
    (child,) = read(
        write(tmp_path / "child.jsonl", [codex_meta("child", "/p", source=source), *items])
    )
    assert (child.parent, said(child, "user")) == ("codex:old", [])


def test_gemini_keeps_the_whole_history_of_a_log(tmp_path):
    context = gemini_says(
        "0",
        "user",
        [{"text": "<session_context>\n- **Workspace Directories:**\n  - /p\n</session_context>"}],
    )
    exited = [{"functionResponse": {"response": {"output": "Output: no\nExit Code: 1"}}}]
    calls = [
        {"name": "write_file", "args": {"file_path": "a.py"}, "status": "success"},
        {"name": "replace", "args": {"file_path": "no.py"}, "status": "error"},
        {
            "name": "run_shell_command",
            "args": {"command": "make"},
            "status": "success",
            "result": exited,
        },
    ]
    records = [
        {"sessionId": "g1", "projectHash": "0"},
        {"$set": {"messages": [context]}},
        gemini_says("1", "user", "see @a\n--- Content from referenced files ---\nbody"),
        gemini_says("2", "gemini", ""),
        gemini_says(
            "2", "gemini", [{"text": "hm", "thought": True}, {"text": "Seen."}], toolCalls=calls
        ),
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
    assert (found.id, found.cwd, found.title, said(found, "assistant")) == (
        "gemini:g1",
        "/p",
        "Title",
        ["Seen."],
    )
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


def test_a_half_written_gemini_document_gives_the_messages_that_are_whole(tmp_path):
    messages = [gemini_says(str(n), "user", f"caf\u00e9 \U0001f642 {n}") for n in range(3)]
    text = json.dumps(
        {"sessionId": "g", "messages": messages, "summary": "T"}, indent=2, ensure_ascii=False
    )
    path = tmp_path / "session.json"
    path.write_text(text, encoding="utf-8")
    assert (read(path)[0].title, read(path)[0].skipped) == ("T", 0)
    path.write_text(text[:-40], encoding="utf-8")
    [found] = read(path)
    assert (found.id, said(found, "user"), found.skipped) == (
        "gemini:g",
        [one["content"] for one in messages[:2]],
        1,
    )


def test_a_message_of_an_unknown_type_is_counted_and_bookkeeping_is_not(tmp_path):
    gemini = [
        gemini_says(name, kind, "hello")
        for name, kind in zip("abcc", ("user", "info", "novel", "novel"), strict=True)
    ]
    files = {
        "gemini": [{"sessionId": "s"}, *gemini],
        "claude": [
            {"type": "user", "message": {"content": "hello"}},
            {"type": "copy", "message": {}},
            {"type": "new", "uuid": "u", "message": {}},
        ],
        "codex": [
            codex_says("user", "hello"),
            codex_item("reasoning", content="hm"),
            codex_item("new", content="hi"),
        ],
        "cursor": [cursor_says("user", "hello"), {"type": "turn_ended"}, cursor_says("new", "hi")],
    }
    paths = [
        (agent, write(tmp_path / f"{agent}.jsonl", records)) for agent, records in files.items()
    ]
    (tmp_path / "whole.json").write_text(
        json.dumps({"sessionId": "s", "messages": gemini}, indent=2)
    )
    for agent, path in [*paths, ("gemini", tmp_path / "whole.json")]:
        [found] = read(path, agent=agent)
        assert (said(found, "user"), found.skipped) == (["hello"], 1), path


def test_a_compressed_rollout_is_read_up_to_its_damage(tmp_path):
    plain = write(tmp_path / "r.jsonl", [codex_says("user", f"request {n}") for n in range(2000)])
    (tmp_path / "r.jsonl.zst").write_bytes(zstandard.compress(plain.read_bytes()) + b"not a frame")
    [found] = read(tmp_path / "r.jsonl.zst")
    assert (said(found, "user")[1500], found.skipped) == ("request 1500", 1)
