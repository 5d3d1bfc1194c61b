"""The skills and the plugins, as their own validators and hosts see them."""

import json
import re
import shlex

import click
import pytest
from skills_ref import validate

from git_cairn import __version__
from git_cairn.agents import skills
from git_cairn.agents.targets import INSTRUCTIONS
from git_cairn.cli.main import cairn
from git_cairn.setup.agents.targets import TARGETS
from tests.real_agents import real_agents
from tests.sandbox import PROJECT


@pytest.mark.parametrize("name", skills.list_names())
def test_a_skill_meets_the_specification_and_is_short(name):
    assert validate(PROJECT / "skills" / name) == []
    assert len(skills.read_file(name)) < 6000


def test_installed_skills_are_valid_too(repo):
    repo.cairn("init", "--for", "codex", "--no-model")
    installed = sorted((repo.path / ".agents" / "skills").iterdir())
    assert [(folder.name, validate(folder)) for folder in installed] == [
        (name, []) for name in skills.list_names()
    ]


@pytest.mark.parametrize("name", [*skills.list_names(), "AGENTS.md"])
def test_every_command_and_flag_that_an_agent_is_taught_exists(name):
    text = INSTRUCTIONS if name == "AGENTS.md" else skills.read(name).text
    lines = re.findall(r"(?m)(?:^|`)git cairn ([^`\n]+)", text)
    assert lines
    for line in lines:
        command, words = (
            cairn,
            shlex.split(line.partition("<<")[0].removesuffix("\\"), comments=True),
        )
        while (
            isinstance(command, click.Group)
            and words
            and (below := command.get_command(None, words[0]))
        ):
            command, words = below, words[1:]
        assert command is not cairn, line
        flags = {flag for parameter in command.params for flag in parameter.opts}
        assert {word for word in words if re.match(r"--?\w", word)} <= flags, line
        if command.name == "prompt" and words:
            assert skills.find(words[0])


@pytest.mark.parametrize("host", ["claude", "codex"])
def test_a_plugin_has_the_hooks_that_init_writes_and_this_version(host):
    manifest = json.loads((PROJECT / f".{host}-plugin" / "plugin.json").read_text())
    hooks = json.loads((PROJECT / manifest["hooks"]).read_text())["hooks"]
    assert hooks == {
        event: [entry] for event, entry in TARGETS[host].settings[0].part.entries.items()
    }
    assert manifest["version"] == __version__


def test_claude_code_finds_the_plugin_and_the_marketplace_valid(box):
    with real_agents(box.path) as agents:
        for manifest in ("plugin.json", "marketplace.json"):
            agents.run(
                box,
                "claude",
                "plugin",
                "validate",
                "--strict",
                PROJECT / ".claude-plugin" / manifest,
            )
