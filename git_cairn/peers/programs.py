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
    """Return a program's full path, or None if it is not installed."""
    # A relative entry of PATH would let the work tree supply the program.
    folders = os.pathsep.join(filter(os.path.isabs, os.get_exec_path()))
    found = shutil.which(os.path.expanduser(name), path=folders)
    return found if found and os.path.isabs(found) else None


def require_program(agent: Agent, settings: Settings) -> str:
    """Return the full path of an agent's program, or raise an error that says how to get it."""
    key = f"invoke.{agent.name}.program"
    chosen = settings.text(key)
    found = find_program(chosen or agent.program)
    if found:
        return found
    if chosen:
        raise CairnError(
            f"cairn.{key} is {chosen!r}, which cannot be run; set it to a program's full path"
        )
    raise CairnError(f"`{agent.program}` is not on PATH; {agent.install}, or set cairn.{key}")
