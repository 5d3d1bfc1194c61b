"""The two routines that exist without being added."""

from __future__ import annotations

import json
import os
from zlib import crc32

from git_cairn import system
from git_cairn.agents import hosts
from git_cairn.git.repository import Repository
from git_cairn.peers import programs

JOURNAL = "journal"
UPKEEP = "upkeep"
NAMES = (JOURNAL, UPKEEP)


def load_fields(repo: Repository, name: str) -> dict[str, list[str]]:
    """Return the settings that a routine has unless git config overrides them."""
    if name != JOURNAL:
        return {}
    prepare = system.own_command("session", "digest", "{{DAY}}", "--out", "{{DIGEST_DIR}}")
    validate = system.own_command(
        "routine", "propose", "{{ATTEMPT_DIR}}/answer.md", "--source", "journal of {{DAY}}"
    )
    return {
        "agent": [_choose_agent(repo)],
        "promptFile": [os.path.join(os.path.dirname(__file__), "journal.md")],
        "source": ["all"],
        "prepare": [json.dumps(prepare)],
        "validate": [json.dumps(validate)],
    }


def choose_minute(repo: Repository) -> int:
    """Return the upkeep's minute, so that a machine's repositories do not all start on the hour."""
    return crc32(os.fsencode(repo.common_dir)) % 60


def _choose_agent(repo: Repository) -> str:
    """Return the first agent that is installed."""
    for agent in programs.AGENTS.values():
        program = repo.settings.text(f"invoke.{agent.name}.program", agent.program)
        if programs.find_program(program):
            return agent.name
    return hosts.DEFAULT
