"""The two routines that exist without being added."""

from __future__ import annotations

import json
import os
from zlib import crc32

from git_cairn import system
from git_cairn.agents import hosts
from git_cairn.git.repository import Repository
from git_cairn.peers import programs

NAMES = JOURNAL, UPKEEP = "journal", "upkeep"


def fields(repo: Repository, name: str) -> dict[str, list[str]]:
    """Git config overrides each."""
    if name != JOURNAL:
        return {}
    present = (
        agent.name
        for agent in programs.AGENTS.values()
        if programs.find_program(repo.settings.text(f"invoke.{agent.name}.program", agent.program))
    )
    prepare = system.own_command("session", "digest", "{{DAY}}", "--out", "{{DIGEST_DIR}}")
    validate = system.own_command(
        "routine", "propose", "{{ATTEMPT_DIR}}/answer.md", "--source", "journal of {{DAY}}"
    )
    return {
        "agent": [next(present, hosts.DEFAULT)],
        "promptFile": [os.path.join(os.path.dirname(__file__), "journal.md")],
        "source": ["all"],
        "prepare": [json.dumps(prepare)],
        "validate": [json.dumps(validate)],
    }


def minute_for(repo: Repository) -> int:
    """So that a machine's repositories do not all start on the hour."""
    return crc32(os.fsencode(repo.common_dir)) % 60
