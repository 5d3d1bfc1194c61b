"""Profiles, and the two agents that are known only from their documented events."""

import json

import pytest

from git_cairn.errors import WrongUsage
from git_cairn.git.settings import Settings
from git_cairn.peers import profiles
from git_cairn.peers.programs import AGENTS
from tests.peers.stand_ins import after


def resolve(agent, base, extra):
    config = {"cairn.profile.mine.base": [base], f"cairn.profile.mine.{agent}": [json.dumps(extra)]}
    return profiles.resolve(Settings(config, None, None), "mine", AGENTS[agent])


@pytest.mark.parametrize("base", ["review", "edit"])
@pytest.mark.parametrize(
    ("agent", "extra"),
    [
        ("claude", ["--dangerously-skip-permissions"]),
        ("claude", ["--permission-mode=bypassPermissions"]),
        ("claude", ["--allowedTools", "Bash"]),
        ("claude", ["--settings", "{}"]),
        ("claude", ["--name", "--dangerously-skip-permissions"]),
        ("claude", ["--bare", "a second prompt"]),
        ("claude", ["--a-flag-of-the-future"]),
        ("codex", ["-sdanger-full-access"]),
        ("codex", ["--add-dir", "/"]),
        ("codex", ["-c", "sandbox_workspace_write.network_access=true"]),
        ("codex", ['--config=sandbox_mode = "danger-full-access"']),
        ("codex", ["-p", "loose"]),
        ("codex", ["resume", "--last"]),
        ("gemini", ["-sy"]),
        ("gemini", ["--sandbox=false"]),
        ("gemini", ["--sandbox", "false"]),
        ("gemini", ["--allowed-tools", "run_shell_command"]),
        ("antigravity", ["-dangerously-skip-permissions"]),
    ],
)
def test_a_named_profile_cannot_loosen_its_base(agent, base, extra):
    with pytest.raises(WrongUsage, match=f"cairn.profile.mine.{agent}"):
        resolve(agent, base, extra)


@pytest.mark.parametrize(
    ("agent", "extra"),
    [
        ("claude", ["--output-format", "text"]),
        ("claude", ["--model=opus"]),
        ("codex", ["-c", 'model_reasoning_effort="low"']),
        ("codex", ["-mo3"]),
        ("gemini", ["--outputFormat=text"]),
        ("antigravity", ["-mode", "plan"]),
    ],
)
def test_even_a_full_profile_cannot_set_what_cairn_sets(agent, extra):
    with pytest.raises(WrongUsage, match="cairn sets"):
        resolve(agent, "full", extra)


@pytest.mark.parametrize(
    ("agent", "base", "extra"),
    [
        ("claude", "review", ["--append-system-prompt", "Be harsh", "--max-turns=5", "--bare"]),
        ("claude", "full", ["--add-dir", "/a", "/b", "--a-flag-of-the-future"]),
        ("codex", "edit", ["-c", 'model_verbosity="low"', "--oss"]),
    ],
)
def test_other_arguments_pass(agent, base, extra):
    assert resolve(agent, base, extra) == ("mine", base, extra)


def test_a_profile_in_git_config_reaches_the_agent_and_a_misspelt_key_is_named(repo, programs):
    programs.add("claude")
    repo.git("config", "cairn.profile.harsh.claude", '["--append-system-prompt", "Be harsh"]')

    result = repo.json("invoke", "claude", "--prompt", "Hi", "--profile", "harsh")

    assert (result["profile"], result["base"]) == ("harsh", "review")
    assert programs.calls("claude")[0]["args"][-2:] == ["--append-system-prompt", "Be harsh"]
    repo.git("config", "cairn.profile.harsh.args", "--bare")
    assert (
        "harsh.args means"
        in repo.cairn("invoke", "claude", "--prompt", "Hi", "--profile", "harsh", code=2).stderr
    )


GEMINI = """
emit(type="init", session_id="g-1", model="flash")
emit(type="message", role="user", content=given)
emit(type="message", role="assistant", content="Looking.", delta=True)
policy = open(args[args.index("--admin-policy") + 1]).read()
emit(type="tool_use", tool_id="t", tool_name="run_shell_command", parameters={"command": "ls"})
emit(type="tool_result", tool_id="t", status="error", error={"message": policy})
emit(type="message", role="assistant", content="All ", delta=True)
emit(type="message", role="assistant", content="well.", delta=True)
emit(type="result", status="success", stats={"input_tokens": 7, "output_tokens": 2})
"""
ANTIGRAVITY = """
def step(**fields):
    emit(event="step_update", step_update=fields)
emit(event="init", conversation_id="a-1", init={})
info = {"name": "run_command", "parameters": {"CommandLine": "ls"}}
step(step_index=1, state="ACTIVE", step_type="tool", tool_info=info)
step(step_index=1, state="DONE", step_type="tool", tool_info={**info, "output": "README.md"})
step(step_index=2, state="ACTIVE", step_type="agent_response", text_delta="Heard ")
step(step_index=2, state="DONE", step_type="agent_response",
     text_delta=json.loads(given)["message"]["content"])
emit(event="result", result={"status": "SUCCESS", "response": "Heard Hi\\n",
                             "usage": {"output_tokens": 2}})
"""


def test_gemini_reviews_under_a_policy_that_keeps_it_in_plan_mode(repo, programs):
    programs.add("gemini", GEMINI)

    result = repo.json("invoke", "gemini", "--prompt", "Hi")

    assert (result["answer"], result["conversation"], result["input_tokens"]) == (
        "All well.",
        "g-1",
        7,
    )
    assert after(result["argv"], "--approval-mode") == "plan"
    texts = [frame["text"] for frame in repo.json("session", "show", result["session"])["frames"]]
    assert [texts[0], texts[1], texts[3]] == ["Hi", "Looking.", "All well."]
    assert "exit_plan_mode" in texts[2] and '"deny"' in texts[2]


def test_antigravity_is_billed_by_the_route_that_was_chosen(repo, programs):
    programs.add("agy", ANTIGRAVITY)
    mixed = {"GEMINI_API_KEY": "k", "AGY_ADC_AUTH": "1"}

    def ask(*flags, code=0):
        return repo.cairn(
            "invoke", "antigravity", "--prompt", "Hi", "--json", *flags, env=mixed, code=code
        )

    first = json.loads(ask().stdout)
    ask("--billing", "plan")
    assert "cairn.invoke.cloudProject" in ask("--billing", "cloud-project", code=2).stderr
    repo.git("config", "cairn.invoke.cloudProject", "acme")
    last = json.loads(ask("--billing", "cloud-project", "--resume", first["id"]).stdout)

    seen = [
        [call["env"].get(key) for key in (*mixed, "GOOGLE_CLOUD_PROJECT")]
        for call in programs.calls("agy")
    ]
    assert seen == [["k", "1", None], [None, None, None], [None, "true", "acme"]]
    assert (first["answer"], first["tool_calls"], after(last["argv"], "--conversation")) == (
        "Heard Hi",
        1,
        "a-1",
    )
    assert repo.json("session", "show", first["session"])["frame_count"] == 3
