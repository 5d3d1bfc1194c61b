"""The agents that can be invoked, and finding their programs."""

from __future__ import annotations

import os
import shutil

from git_cairn.agents import hosts
from git_cairn.agents.program import Agent
from git_cairn.errors import CairnError
from git_cairn.git.settings import Settings

AGENTS: dict[str, Agent] = {
    name: hosts.load_part(name, "program").AGENT for name in hosts.list_hosts_with("program")
}


def find_program(name: str) -> str | None:
    """A relative entry of PATH would let the work tree supply the program."""
    folders = os.pathsep.join(filter(os.path.isabs, os.get_exec_path()))
    found = shutil.which(os.path.expanduser(name), path=folders)
    return found if found and os.path.isabs(found) else None


def program(agent: Agent, settings: Settings) -> str:
    key = f"invoke.{agent.name}.program"
    chosen = settings.text(key)
    if found := find_program(chosen or agent.program):
        return found
    if chosen:
        raise CairnError(
            f"cairn.{key} is {chosen!r}, which cannot be run; set it to a program's full path"
        )
    raise CairnError(f"`{agent.program}` is not on PATH; {agent.install}, or set cairn.{key}")
