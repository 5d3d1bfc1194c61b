"""Real shapes with one thing wrong reach far deeper into a reader than random records do."""

import copy
import random

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from git_cairn.agents import formats
from git_cairn.sessions.imports import writer
from git_cairn.store.store import Store
from git_cairn.transcripts.project import Project
from tests.sessions.reading import read, said
from tests.sessions.transcripts import (
    Claude,
    codex_event,
    codex_item,
    codex_meta,
    codex_says,
    copilot_event,
    cursor_says,
    gemini_says,
    step,
    step_asking,
    write,
)

ODD = [
    None,
    True,
    -1,
    1e300,
    10**30,
    "",
    "\ud800",
    "\0",
    "../..",
    "x" * 3000,
    "file://[",
    [],
    [None],
    [[]],
    {},
    {"a": {}},
]
TIMES = [
    "9999-12-31T23:59:59Z",
    "0001-01-01T00:00:00+05:00",
    "2026-13-01T00:00:00Z",
    "2026-03-01T10:00:00",
]


def samples(home):
    claude = (
        Claude(home, "/p")
        .ask("go")
        .run("git commit -m x", "[main 1234567] x", failed=True)
        .edit("a.py")
    )
    claude.call("TodoWrite", {"todos": [{"id": 1, "content": "step", "status": "pending"}]}).say(
        "done"
    )
    claude.add("attachment", attachment={"type": "queued_command", "prompt": "more"}).add(
        "ai-title", aiTitle="T"
    )
    shell = {"name": "run_shell_command", "args": {"command": "ls"}, "status": "success"}
    shell["result"] = [{"functionResponse": {"response": {"output": "a"}}}]
    return {
        "claude": claude.records,
        "codex": [
            codex_meta(
                "c",
                "/p",
                git={"branch": "b"},
                forked_from_id="p",
                source={"subagent": {"thread_spawn": {}}},
            ),
            codex_says("user", "go"),
            codex_item(
                "function_call",
                name="shell",
                call_id="1",
                arguments={"command": ["bash", "-lc", "ls"]},
            ),
            codex_event(
                "patch_apply_end",
                call_id="1",
                success=True,
                changes={"/p/a": {"move_path": "/p/b"}},
            ),
            codex_item(
                "function_call_output",
                call_id="1",
                output={"output": "a", "metadata": {"exit_code": 1}},
            ),
            codex_event("thread_rolled_back", num_turns=1),
        ],
        "cursor": [
            cursor_says(
                "user", "<timestamp>Monday, Aug 24, 2026, 3:01 PM (UTC-5)</timestamp><user_query>go"
            ),
            cursor_says(
                "assistant", "ok", {"type": "tool_use", "name": "Write", "input": {"path": "/p/a"}}
            ),
        ],
        "gemini": [
            {
                "sessionId": "g",
                "projectHash": "0",
                "startTime": "2026-03-01T10:00:00Z",
                "kind": "main",
            },
            gemini_says("1", "user", [{"text": "go"}]),
            gemini_says("2", "gemini", "ok", toolCalls=[shell]),
            {"$set": {"summary": "T", "messages": [gemini_says("3", "user", "x")]}},
            {"$rewindTo": "2"},
        ],
        "copilot": [
            copilot_event("session.start", sessionId="c", context={"cwd": "/p", "branch": "b"}),
            copilot_event("user.message", content="go"),
            copilot_event(
                "tool.execution_start", toolCallId="1", toolName="edit", arguments={"path": "a"}
            ),
            copilot_event(
                "tool.execution_complete", toolCallId="1", success=True, result={"content": "ok"}
            ),
            {**copilot_event("assistant.message", content="done"), "agentId": "helper"},
        ],
        "opencode": [
            {
                "info": {"id": "o", "directory": "/p", "revert": {"messageID": "2"}},
                "messages": [
                    {"info": {"role": "user"}, "parts": [{"type": "text", "text": "go"}]},
                    {
                        "info": {"id": "2", "time": {"created": 1.8e12}},
                        "parts": [
                            {
                                "type": "tool",
                                "tool": "bash",
                                "state": {"input": {"command": "ls"}, "output": "a"},
                            }
                        ],
                    },
                ],
            }
        ],
        "antigravity": [
            step_asking(0, "go"),
            step(
                1,
                "PLANNER_RESPONSE",
                "ok",
                tool_calls=[{"name": "write_to_file", "args": {"TargetFile": "/p/a"}}],
            ),
            step(2, "CODE_ACTION", "made", status="DONE"),
            step(3, "CHECKPOINT", "# USER Objective:\nT", "SYSTEM"),
        ],
    }


def places(value):
    for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
        yield value, key
        if isinstance(inner, dict | list):
            yield from places(inner)


@pytest.mark.posix
def test_whatever_is_wrong_with_a_field_the_rest_is_read_and_stored(home, repo):
    dice, conversations = random.Random(1), []
    for agent, records in samples(home).items():
        for _ in range(250):
            changed = copy.deepcopy(records)
            for holder, key in dice.sample(list(places(changed)), 3):
                holder[key] = copy.deepcopy(
                    dice.choice(TIMES if "time" in str(key).lower() else ODD)
                )
            path = write(home / "odd.jsonl", changed, ensure_ascii=True)
            conversations += formats.read(str(path), agent, Project(["/p"], everything=True))
    with Store.open(str(repo.path)) as store:
        keeper = writer.SessionWriter(store, Project())
        for n, conversation in enumerate(conversations):
            keeper.add(conversation._replace(name=f"{n}-{conversation.name}"))
        keeper.flush()
    assert keeper.refused == {}
    assert len(keeper.outcomes) == sum(bool(one.frames) for one in conversations) > 1000


def test_a_folder_whose_name_no_file_system_could_have_is_nobodys(home, repo):
    odd = [codex_meta("odd", "/\ud800"), codex_says("user", "go")]
    good = [codex_meta("good", repo.path), codex_says("user", "go")]
    write(home / ".codex/sessions/rollout-odd.jsonl", odd, ensure_ascii=True)
    write(home / ".codex/sessions/rollout-good.jsonl", good)
    done = repo.cairn("session", "import")
    assert "codex:good" in done.stdout and "odd" not in done.stdout + done.stderr


def test_an_endless_name_of_a_tool_is_cut_before_any_pattern_meets_it(home):
    claude = Claude(home, "/p").ask("go").call("mcp_" + "cairn" * 1000, {})
    [conversation] = read(write(home / "odd.jsonl", claude.records))
    assert len(conversation.frames[1].tool) == 500


KEYS = """
type role message content text payload id uuid timestamp name input arguments args command cmd
output call_id attachment prompt source subagent git $set $rewindTo messages toolCalls result
tool_calls step_index todos status
"""
WORDS = """
user assistant gemini message tool_use tool_result response_item event_msg session_meta
function_call shell function_call_output USER_INPUT PLANNER_RESPONSE attachment queued_command
TodoWrite Edit apply_patch 0001-01-01T00:00+09
"""
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.sampled_from(WORDS.split()),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(KEYS.split()), inner, max_size=6)
    ),
    max_leaves=12,
)
RECORDS = st.fixed_dictionaries(
    {"type": st.sampled_from(WORDS.split())},
    optional=dict.fromkeys(("message", "payload", "content", "timestamp"), VALUES),
)


@settings(
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
    max_examples=40,
)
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
        assert "go" in said(
            read(write(home / "odd.jsonl", [*records, prompt]), agent=agent)[0], "user"
        )
