"""The real Claude Code and Codex, set up as a user would, with a scripted model."""

import json
import shutil

import pytest

from tests.agents.conftest import HANDOFF
from tests.real_agents import Call, Say, Shell, real_agents
from tests.sandbox import PROJECT

ROUNDING = "How should invoices be rounded?"
MAY_RUN_CAIRN = ("--allowedTools", "Bash(git cairn *)", "mcp__cairn")


@pytest.fixture
def agents(tmp_path):
    with real_agents(tmp_path) as started:
        yield started


def set_up(repo, *hosts):
    repo.cairn("init", "--no-model", *(flag for host in hosts for flag in ("--for", host)))
    repo.commit("Set up the agents")


def unheard(agents, *parts):
    return [part for part in parts if part not in agents.model.heard()]


def test_a_handoff_and_a_memory_pass_from_claude_to_codex_and_back(agents, repo, known):
    set_up(repo, "claude", "codex")
    model = agents.model
    model.script(
        Call("Read", {"file_path": str(repo.path / "src/gateway.py")}),
        Call("mcp__cairn__handoff", {"action": "save", "text": HANDOFF}),
    )
    agents.claude(repo, ROUNDING, *MAY_RUN_CAIRN)
    first = model.heard(0)
    assert (
        "Never deploy on a Friday" in first
        and "banker's rounding" in first
        and "revoked" not in first
    )
    assert "cairn-remember" in first
    assert [model.heard().count(f"[{memory}]") for memory in known.values()] == [1, 1, 1]
    assert [saved["agent"] for saved in repo.json("handoff", "list")] == ["claude"]

    (repo.path / "next.md").write_text(HANDOFF.replace("Add jitter", "Remove the old endpoint"))
    model.script(
        Shell("cat src/gateway.py"),
        Shell(
            'touch .git/probe; git cairn remember "The staging ledger resets every Sunday."; ls '
            ".cairn/spool"
        ),
        Shell("git cairn handoff save --file next.md"),
    )
    agents.codex(repo, ROUNDING, "-s", "workspace-write")
    assert "Add jitter to the retry" in model.heard(0) and "banker's rounding" in model.heard(0)
    assert "a token is revoked" in model.heard(1)
    assert "Read-only file system" in model.heard(2) and ".jsonl" in model.heard(2)
    # No command has run since: the hooks took the spool in, and the record is in git.
    assert list((repo.path / ".cairn" / "spool").glob("*.jsonl")) == []
    assert "resets every Sunday" in repo.git("grep", "-h", "Sunday", "refs/cairn/memories")

    model.script()
    agents.claude(repo, "When does the staging ledger reset?")
    assert "Remove the old endpoint" in model.heard() and "via codex" in model.heard()
    assert "resets every Sunday" in model.heard()
    assert repo.json("handoff", "list")[0]["status"] == "open"


def test_codex_uses_the_tools_without_approval_and_hears_what_its_patch_made_stale(
    agents, repo, known
):
    set_up(repo, "codex")
    repo.git("config", "cairn.inject.askOnStop", "true")
    patch = (
        "*** Update File: src/gateway.py\n@@\n-    return send(token, retries=1)\n"
        "+    return send(token)\n"
    )
    agents.model.script(
        Call("recall", {"query": "invoices"}, "mcp__cairn"),
        Shell(f"apply_patch <<'END'\n*** Begin Patch\n{patch}*** End Patch\nEND"),
        Say("Edited."),
        Call("remember", {"text": "Retries moved to the proxy."}, "mcp__cairn"),
    )
    agents.codex(repo, "Carry on", "-s", "workspace-write")
    assert "banker's rounding" in agents.model.heard(1)
    assert "drift: changed" in agents.model.heard(2)
    assert agents.model.heard().count("ask this once") == 1
    assert repo.texts("--agent", "codex") == ["Retries moved to the proxy."]


def test_claude_is_asked_once_at_stop_and_told_again_after_compacting(agents, repo, known):
    set_up(repo, "claude")
    repo.git("config", "cairn.inject.askOnStop", "true")
    session = json.loads(agents.claude(repo, "Hello", "--output-format", "json").stdout)[
        "session_id"
    ]
    assert [
        agents.model.heard(n).count("ask this once") for n in range(len(agents.model.requests))
    ] == [0, 1]
    agents.model.script(Say("<summary>We said hello.</summary>"))
    agents.claude(repo, "/compact", "--resume", session)
    assert "the attempts that failed" in agents.model.heard(0)
    agents.claude(repo, "Go on", "--resume", session)
    assert agents.model.heard().count("Never deploy on a Friday") == 1
    assert "No handoff" in agents.model.heard()


def test_the_plugins_alone_serve_both_programs_from_a_subfolder(agents, box, repo, known):
    source = box.path / "marketplace"
    for folder in (".claude-plugin", ".codex-plugin", "skills"):
        shutil.copytree(PROJECT / folder, source / folder)
    agents.run(box, "claude", "plugin", "marketplace", "add", source)
    agents.run(box, "claude", "plugin", "install", "cairn@cairn")
    agents.model.script(Call("mcp__plugin_cairn_cairn__why", {"path": "gateway.py"}))
    agents.claude(repo, ROUNDING, "--allowedTools", "mcp__plugin_cairn_cairn", cwd="src")
    assert unheard(agents, "Friday", "banker's", "revoked", "cairn:cairn-recall") == []

    agents.run(box, "codex", "plugin", "marketplace", "add", source)
    agents.run(box, "codex", "plugin", "add", "cairn@cairn")
    agents.model.script(Call("why", {"path": "gateway.py"}, "mcp__cairn"))
    agents.codex(repo, ROUNDING, "-s", "read-only", cwd="src")
    assert unheard(agents, "Friday", "banker's", "revoked", "cairn-recall") == []
