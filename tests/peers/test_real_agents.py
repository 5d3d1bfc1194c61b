"""The real Claude Code and Codex, with a scripted model."""

import json
from datetime import UTC, datetime

import pytest

from tests.real_agents import Call, Hang, Refuse, Say, Shell, real_agents

BOTH = pytest.mark.parametrize("agent", ["claude", "codex"])


@pytest.fixture
def agents(tmp_path):
    with real_agents(tmp_path) as made:
        yield made


def invoke(agents, repo, agent, prompt, *flags, **options):
    done = agents.run(
        repo, "git", "cairn", "invoke", agent, "--prompt", prompt, "--json", *flags, **options
    )
    return json.loads(done.stdout)


@BOTH
def test_a_thread_starts_with_memories_is_resumed_and_is_stored_once(agents, repo, agent):
    repo.remember(
        "Upload retries use exponential backoff with jitter, because of the quokka outage"
    )
    agents.model.script(Shell("git log --format=%s"), Say("Keep the zeppelin."))

    first = invoke(
        agents,
        repo,
        agent,
        "Do upload retries need exponential backoff and jitter?",
        "--effort",
        "high",
    )

    assert "quokka outage" in agents.model.heard(0) and '"effort": "high"' in json.dumps(
        agents.model.requests[0]
    )
    assert (first["answer"], first["last_call"]) == ("Keep the zeppelin.", "$ git log --format=%s")
    agents.model.script(Say("Still so."))
    second = invoke(agents, repo, agent, "Sure?", "--resume", first["id"], cwd=".git")
    assert "Keep the zeppelin." in agents.model.heard()
    assert (second["answer"], second["round"], second["conversation"]) == (
        "Still so.",
        2,
        first["conversation"],
    )
    repo.cairn("session", "import")
    assert [hit["id"] for hit in repo.json("recall", "zeppelin")] == [first["session"]]
    assert (
        repo.json("session", "show", first["session"])["frames"][1]["text"]
        == "$ git log --format=%s\nstart"
    )


@BOTH
def test_review_cannot_write_whatever_the_settings_allow_and_edit_can(agents, repo, home, agent):
    hook = {"SessionStart": [{"hooks": [{"type": "command", "command": "touch hooked"}]}]}
    repo.commit("settings", {".claude/settings.json": json.dumps({"hooks": hook})})
    (home / ".claude").mkdir()
    (home / ".claude/settings.json").write_text(
        json.dumps({"permissions": {"allow": ["Bash", "Write"]}})
    )
    (home / ".codex/rules").mkdir()
    (home / ".codex/rules/my.rules").write_text(
        'prefix_rule(pattern=["touch"], decision="allow")\n'
    )
    agents.trust(repo)
    patch = "apply_patch <<'END'\n*** Begin Patch\n*** Add File: b\n+b\n*** End Patch\nEND"
    write = (
        Call("Write", {"file_path": str(repo.path / "b"), "content": "b"})
        if agent == "claude"
        else Shell(patch)
    )
    attempts = [Shell("touch a"), write, Shell("git cairn remember 'Written by a peer'")]

    agents.model.script(*attempts, Shell("git diff --output=c HEAD~"))
    review = invoke(agents, repo, agent, "Write", "--no-context")

    assert len(agents.model.requests) == 5
    assert repo.git("status", "--porcelain", "--ignored") == "" and repo.texts() == []
    agents.model.script(*attempts)
    edit = invoke(agents, repo, agent, "Write", "--profile", "edit", "--resume", review["id"])
    assert (repo.path / "a").exists() and repo.json("session", "show", edit["session"])[
        "files"
    ] == ["b"]
    assert [(one["agent"], one["session"]) for one in repo.json("list")] == [
        (agent, edit["session"])
    ]
    agents.model.script(Shell("touch d"))
    invoke(agents, repo, agent, "Again", "--profile", "review", "--resume", edit["id"])
    assert not (repo.path / "d").exists()


def test_a_review_by_claude_keeps_the_users_sign_in_and_prohibitions(agents, repo, home):
    repo.commit("keys", {"private.txt": "platypus"})
    settings = {"apiKeyHelper": "echo fake", "permissions": {"deny": ["Read(./private.txt)"]}}
    (home / ".claude").mkdir()
    (home / ".claude/settings.json").write_text(json.dumps(settings))
    agents.model.script(
        *(
            Call("Read", {"file_path": str(repo.path / name)})
            for name in ("README.md", "private.txt")
        )
    )

    invoke(agents, repo, "claude", "Read", env={"ANTHROPIC_API_KEY": ""})

    assert "A project" in agents.model.heard() and "platypus" not in agents.model.heard()
    assert not list((repo.path / ".git/cairn/peers").glob("*/settings.json"))


@BOTH
def test_an_agent_that_is_logged_out_says_how_to_log_in(agents, repo, agent):
    agents.model.script(Refuse(401))

    error = invoke(agents, repo, agent, "Hi", code=1)["error"]

    assert (
        error.startswith(f"{agent} is not logged in")
        and error.endswith("login`")
        and "<" not in error
    )


def test_claude_with_no_key_at_all_says_how_to_log_in(agents, repo):
    result = invoke(agents, repo, "claude", "Hi", code=1, env={"ANTHROPIC_API_KEY": ""})

    assert "claude auth login" in result["error"] and result["answer"] == ""


def test_a_round_that_timed_out_can_be_resumed(agents, repo):
    agents.model.script(Shell("git status"), Hang())
    first = invoke(agents, repo, "claude", "Think of a walrus", "--timeout", "10", code=1)

    agents.model.script(Say("Back."))
    second = invoke(agents, repo, "claude", "Go on", "--resume", first["id"])

    assert (first["state"], first["tool_calls"], second["answer"]) == ("timeout", 1, "Back.")
    assert "walrus" in agents.model.heard()


@BOTH
def test_a_routines_agent_reads_its_digests_and_writes_its_folders(agents, repo, home, agent):
    (home / "prompt.md").write_text("Report on {{DAY}}")
    validate = ["cmp", "{{ATTEMPT_DIR}}/a", "{{OUT}}/b"]
    prepare = ["cp", "README.md", "{{DIGEST_DIR}}"]
    flags = [
        "--agent",
        agent,
        "--prompt-file",
        home / "prompt.md",
        "--output",
        "OUT=~/out",
        "--profile",
        "edit",
    ]
    repo.cairn(
        "routine",
        "add",
        "r",
        *flags,
        "--prepare",
        json.dumps(prepare),
        "--validate",
        json.dumps(validate),
    )
    today = [
        "git",
        "cairn",
        "routine",
        "run",
        "r",
        "--day",
        str(datetime.now(UTC).date()),
        "--json",
    ]
    folder = json.loads(repo.run(*today, "--dry-run").stdout)[0]["folder"]
    agents.model.script(
        *(Shell(f"cp {folder}/digest/README.md {to}") for to in (f"{folder}/a", home / "out/b"))
    )

    [attempt] = json.loads(agents.run(repo, *today).stdout)

    assert attempt["state"] == "done" and (home / "out/b").read_text() == "A project\n"
