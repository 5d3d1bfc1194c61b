"""Asking an agent what it learned, when it commits and when a failing command passes."""

import pytest

from tests.agents.hosts import told
from tests.real_agents import Shell, real_agents

pytestmark = pytest.mark.slow
ASKS = "git cairn remember"


def run(repo, command, session="one", output="", **fields):
    call = {"tool_name": "Bash", "tool_input": {"command": command}, "tool_response": output}
    return told(repo, "post-tool", session, **call, **fields)


def test_a_commit_is_asked_about_twice_at_most(repo):
    for command in (
        "git log --grep commit",
        "git commit --dry-run",
        "echo git commit",
        "git commit-tree x",
    ):
        assert run(repo, command) == ""
    assert run(repo, "git commit -m x", output="nothing to commit, working tree clean") == ""
    assert run(repo, "git commit -m x", output="Exit code: 1\nhook failed") == ""
    assert run(repo, "git commit -m x", agent_id="helper") == ""
    asked = [ASKS in run(repo, f"git add -A && git -C . commit -m {n}") for n in range(3)]
    assert asked == [True, True, False]


def test_a_command_that_kept_failing_is_asked_about_when_it_passes(repo):
    failure = {"hook_event_name": "PostToolUseFailure", "error": "Exit code 1"}
    run(repo, "make lint", **failure)
    assert run(repo, "make lint") == ""
    assert run(repo, "make test", **failure) + run(repo, "make test 2>&1 | tail", **failure) == ""
    assert "failing 2 times" in run(repo, "make test")
    assert run(repo, "make test") == ""


def test_it_is_not_asked_once_it_has_written_or_where_it_may_not(repo):
    run(repo, "git cairn remember 'It is so'", "typed")
    repo.cairn("remember", "It is so", env={"CAIRN_SESSION": "claude:stored"})
    assert run(repo, "git commit", "typed") + run(repo, "git commit", "stored") == ""
    assert run(repo, "git commit", "quiet", env={"CAIRN_INJECT_NUDGE": "false"}) == ""
    repo.cairn("mode", "read-only")
    assert run(repo, "git commit", "reader") == ""


@pytest.mark.parametrize("agent", ["claude", "codex"])
def test_the_real_agent_gets_the_question_with_the_result_and_takes_no_extra_turn(
    tmp_path, repo, agent
):
    repo.cairn("init", "--no-model", "--for", agent)
    check = Shell("ls fixed")
    with real_agents(tmp_path) as agents:
        agents.model.script(check, check, Shell("touch fixed"), check)
        if agent == "claude":
            agents.claude(repo, "Mend it", "--allowedTools", "Bash")
        else:
            agents.codex(repo, "Mend it", "-s", "danger-full-access")
        assert "failing 2 times" in agents.model.heard()
        assert "failing 2 times" not in agents.model.heard(-2) and len(agents.model.requests) == 5
