"""What the real Claude Code and Codex write, with a scripted model."""

import pytest

from tests.real_agents import Say, Shell, real_agents

FLAGS = {"claude": ("--allowedTools", "Bash"), "codex": ("-s", "danger-full-access")}


@pytest.mark.parametrize("agent", FLAGS)
def test_a_real_conversation_is_found_and_tied_to_its_commit(tmp_path, repo, agent):
    repo.write({"README.md": "A better project\n"})
    with real_agents(tmp_path) as agents:
        agents.model.script(
            Shell("ls no-such-walrus"), Shell("git commit -qam 'Say more'"), Say("It is committed.")
        )
        getattr(agents, agent)(repo, "Commit the README", *FLAGS[agent])
    [found] = repo.json("session", "import")
    assert (found["agent"], found["branch"], found["prompts"], found["skipped"]) == (
        agent,
        "main",
        1,
        0,
    )
    assert (found["summary"], found["unfinished"]) == ("It is committed.", False)
    assert found["commits"] == [repo.git("rev-parse", "HEAD")]
    assert (
        "## Commands that failed\n- `ls no-such-walrus`"
        in repo.json("session", "show", found["id"])["text"]
    )
