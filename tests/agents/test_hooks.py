import json
import sqlite3
import subprocess
import time

import pytest

from git_cairn import system
from git_cairn.store import failures
from tests.agents.conftest import GATEWAY
from tests.agents.hosts import NAMES, context_in, fire, payload, told

ROUNDING = "How should invoices be rounded?"


def last_failure(repo):
    return failures.load_last(str(repo.path / ".git" / "cairn"), "hook")


@pytest.mark.parametrize("host", NAMES)
def test_each_host_hears_of_rules_prompts_and_files_once_in_its_own_dialect(repo, known, host):
    steps = [
        ("session-start", {}),
        ("prompt", {"prompt": ROUNDING}),
        ("post-tool", {"read": "src/gateway.py"}),
        ("prompt", {"prompt": ROUNDING}),
        ("post-tool", {"read": "src/gateway.py"}),
    ]
    # Cursor runs a user's hooks in ~/.cursor, so no host's hook may rely on where it starts.
    heard = [told(repo, event, host=host, start_in="..", **fields) for event, fields in steps]
    when = {
        name: [n for n, text in enumerate(heard) if memory in text]
        for name, memory in known.items()
    }
    # Antigravity drops a tool hook's reply, so that waits for the next event.
    assert when == {
        "rule": [0],
        "decision": [1],
        "anchored": [3 if host == "antigravity" else 2],
    }
    line = (
        f"[{known['anchored']}] note by Test User, just now; drift: fresh (src/gateway.py::refresh)"
    )
    assert line in "".join(heard)
    for event in ("post-compact", "stop", "session-end"):
        assert fire(repo, host, event) == {}
    assert last_failure(repo) is None


def test_a_prompt_that_nothing_bears_on_gets_silence_and_a_long_one_its_memory(repo, known):
    assert fire(repo, "claude", "prompt", prompt="Go ahead and fix the failing test, thanks") == {}
    log = "".join(f"worker {n} finished batch {n * 7} in {n}ms\n" for n in range(20_000))
    assert known["decision"] in told(repo, "prompt", prompt=f"{log}\n{ROUNDING}")


def test_a_memory_that_the_prompt_already_carries_is_not_repeated(repo, known):
    block = repo.cairn("context", "--prompt", ROUNDING).stdout
    assert known["decision"] in block
    assert told(repo, "prompt", prompt=f"{block}\n{ROUNDING}") == ""


def test_hooks_that_fire_together_from_two_hosts_tell_a_memory_once(repo, known):
    sent = json.dumps(payload("cursor", repo, "shared", prompt=ROUNDING))
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "cwd": repo.path}
    hooks = [
        subprocess.Popen(["git", "cairn", "hook", "agent", h, "prompt"], **pipes)
        for h in ("claude", "cursor") * 2
    ]
    for hook in hooks:
        hook.stdin.write(sent)
        hook.stdin.close()
    replies = "".join(hook.stdout.read() for hook in hooks)
    assert [hook.wait() for hook in hooks] == [0] * 4
    assert (replies.count(known["decision"]), replies.count(known["rule"])) == (1, 1)
    assert known["decision"] in told(repo, "prompt", "another", prompt=ROUNDING)
    assert known["decision"] in told(
        repo, "prompt", "shared", prompt=ROUNDING, agent_id="a-subagent"
    )


@pytest.mark.parametrize(
    ("caller", "sign"),
    [("copilot", {"timestamp": "2026-01-01T00:00:00Z"}), ("cursor", {"cursor_version": "3.20"})],
)
def test_a_host_that_runs_claudes_hooks_is_answered_in_its_own_dialect(repo, known, caller, sign):
    reply = fire(repo, "claude", "prompt", prompt=ROUNDING, **sign)
    assert known["decision"] in context_in(caller, reply)


def test_antigravity_is_answered_from_the_prompt_that_it_sends(repo, known):
    assert known["decision"] in told(repo, "prompt", host="antigravity", lastUserInput=ROUNDING)


def test_an_edit_that_makes_a_memory_stale_is_reported_once_without_its_text(repo, known):
    edit = {"tool_name": "Edit", "tool_input": {"file_path": str(repo.path / "src/gateway.py")}}
    assert "revoked" in told(repo, "post-tool", read="src/gateway.py")
    repo.write({"src/gateway.py": GATEWAY.replace("None", "True")})
    assert told(repo, "post-tool", **edit) == ""
    repo.write({"src/gateway.py": GATEWAY.replace("retries=1", "retries=9")})
    notice = told(repo, "post-tool", **edit)
    assert (
        known["anchored"] in notice
        and "OUTDATED «says once; retries=1 became retries=9»" in notice
        and "revoked" not in notice
    )
    assert told(repo, "post-tool", **edit) == ""
    fresh_ears = told(repo, "post-tool", "two", **edit)
    assert "OUTDATED" in fresh_ears and "revoked" in fresh_ears


def test_new_words_in_a_memory_are_told_again(repo, known):
    assert "banker" in told(repo, "prompt", prompt=ROUNDING)
    repo.cairn("revise", known["decision"], "Invoices are rounded half up since March.")
    assert "half up" in told(repo, "prompt", prompt=ROUNDING)


def test_compaction_guides_the_summary_then_tells_everything_again_once(repo, known):
    told(repo, "session-start")
    told(repo, "prompt", prompt=ROUNDING)
    assert told(repo, "session-start", source="resume") == ""
    guidance = fire(repo, "claude", "pre-compact")
    assert all(word in guidance for word in ("goal", "decision", "failed", "next steps"))
    again = told(repo, "session-start", source="compact")
    assert known["rule"] in again and "No handoff" in again
    assert told(repo, "session-start", source="compact") == ""
    fire(repo, "claude", "post-compact")
    after = told(repo, "prompt", prompt=ROUNDING)
    assert known["decision"] in after and known["rule"] not in after


def test_each_emptying_of_a_conversation_counts_however_soon_it_follows_the_last(repo, known):
    for source in ("clear", "compact"):
        assert known["rule"] in told(repo, "session-start", source=source)
    told(repo, "prompt", prompt=ROUNDING)
    assert known["rule"] in told(repo, "session-start", source="compact")


@pytest.mark.parametrize("host", ["codex", "cursor", "gemini", "copilot"])
def test_where_no_start_follows_compaction_the_next_event_stands_in(repo, known, host):
    told(repo, "session-start", host=host)
    assert fire(repo, host, "pre-compact") == {}
    if host == "codex":
        fire(repo, host, "post-compact")
    assert known["rule"] in told(repo, "post-tool", host=host, read="README.md")


@pytest.mark.parametrize(
    ("host", "key", "value"),
    [
        ("codex", "decision", "block"),
        ("copilot", "decision", "block"),
        ("gemini", "decision", "deny"),
        ("antigravity", "decision", "continue"),
        ("cursor", "followup_message", "git cairn remember"),
    ],
)
def test_stop_asks_for_unsaved_decisions_only_if_chosen_and_only_once(repo, host, key, value):
    chosen = {"CAIRN_INJECT_ASKONSTOP": "true"}
    assert fire(repo, host, "stop") == {}
    assert fire(repo, host, "stop", env=chosen, stop_hook_active=True) == {}
    assert value in fire(repo, host, "stop", env=chosen)[key]
    assert fire(repo, host, "stop", env=chosen) == {}


def test_what_an_agent_wrote_waits_for_a_person_when_confirmation_is_required(repo, keep):
    memory = keep("Invoices are rounded down to whole cents.", agent="codex")
    repo.git("config", "cairn.inject.requireConfirm", "true")
    assert told(repo, "prompt", prompt=ROUNDING) == ""
    assert [found["id"] for found in repo.json("recall", "invoices")] == [memory]
    assert "no person has confirmed it" in repo.cairn("context", "--prompt", ROUNDING).stderr
    repo.cairn("confirm", memory, env={"CAIRN_AGENT": "claude"})
    assert told(repo, "prompt", prompt=ROUNDING) == ""
    repo.cairn("confirm", memory)
    assert memory in told(repo, "prompt", prompt=ROUNDING)


@pytest.mark.parametrize(
    ("args", "stdin"),
    [
        ([], ""),
        (["claude"], "{}"),
        (["--bogus", "-x"], "{}"),
        (["emacs", "prompt"], "{}"),
        (["claude", "lunch"], "{}"),
        (["claude", "prompt"], "not json"),
        (["codex", "post-tool"], "[1, 2]"),
        (["gemini", "prompt"], "[" * 100_000),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_arguments_or_input_get_a_valid_reply_and_are_noted(repo, args, stdin):
    assert json.loads(repo.run("git", "cairn", "hook", "agent", *args, stdin=stdin).stdout) == {}
    assert last_failure(repo).where.startswith("agent")


@pytest.mark.parametrize("event", ["session-start", "prompt", "post-tool", "stop", "session-end"])
def test_fields_of_any_type_are_no_failure(repo, event):
    odd = {
        "cwd": "/no/such\0place",
        "session_id": "../../x\ud800",
        "prompt": {"a": 1},
        "transcript_path": 7,
    }
    odd |= {
        "tool_name": "Edit",
        "tool_input": {"file_path": ["a"]},
        "workspace_roots": [None],
        "source": 3,
    }
    done = repo.run(
        "git", "cairn", "hook", "agent", "claude", event, stdin="\ufeff" + json.dumps(odd) + "\r\n"
    )
    assert (json.loads(done.stdout), done.stderr, last_failure(repo)) == ({}, "", None)


def test_outside_a_repository_personal_memories_are_told(box):
    memory = box.remember("I prefer tabs.", "--pin")
    assert memory in told(box, "session-start")


def test_a_host_that_never_closes_stdin_is_answered_at_the_deadline(repo):
    command = ["git", "cairn", "hook", "agent", "claude", "prompt"]
    with subprocess.Popen(
        command, cwd=repo.path, stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as hook:
        assert (hook.stdout.read(), hook.wait()) == (b"{}\n", 0)
    assert "took more than" in last_failure(repo).cause
    assert "took more than" in repo.cairn("status").stdout


def test_a_start_that_meets_a_broken_index_is_made_up_for_once_it_is_rebuilt(repo, known):
    (index,) = (repo.path / ".git" / "cairn" / "index").glob("*/index.sqlite")
    with sqlite3.connect(index) as db:
        db.execute("DROP TABLE views")
    db.close()
    with system.hold_lock(str(repo.path / ".git" / "cairn" / "lock")):
        assert told(repo, "session-start") == ""
    until = time.monotonic() + 60
    while not (heard := told(repo, "prompt", prompt="hello")) and time.monotonic() < until:
        time.sleep(0.2)
    assert known["rule"] in heard


def test_the_switch_in_the_environment_silences_a_hook(repo, known):
    assert (
        context_in("claude", fire(repo, "claude", "session-start", env={"CAIRN_HOOK": "off"})) == ""
    )
