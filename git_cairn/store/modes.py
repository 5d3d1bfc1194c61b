"""The gate between agents and the store: what an agent may do in a work tree's mode.

A command, MCP tool or route says what it needs with `@needs`, and its door asks here before it
runs. One that says nothing is taken to write, so it is open to an agent only while the mode is on.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from git_cairn.agents import hosts
from git_cairn.errors import CairnError
from git_cairn.git.repository import Repository, survey

ON, READ_ONLY, OFF = MODES = ("on", "read-only", "off")

NOTHING = "nothing"
"""The need of what shows no stored text, changes no record and publishes nothing."""
READ = "read"
WRITE = "write"

_ALLOWED = {ON: (NOTHING, READ, WRITE), READ_ONLY: (NOTHING, READ), OFF: (NOTHING,)}
_DECLARATION = "cairn_needs"

Function = TypeVar("Function", bound=Callable[..., Any])


def needs(usual: str, **by_parameter: str) -> Callable[[Function], Function]:
    """Declare what a door's function needs.

    `@needs(READ, apply=WRITE)` reads, but writes when its parameter `apply` is given a true value.
    """

    def declare(function: Function) -> Function:
        setattr(function, _DECLARATION, (usual, by_parameter))
        return function

    return declare


def find_need(function: object, arguments: Mapping[str, object], default: str = WRITE) -> str:
    """Return what a door's function needs when it is called with these arguments."""
    usual, by_parameter = getattr(function, _DECLARATION, (default, {}))
    for parameter, need in by_parameter.items():
        if arguments.get(parameter):
            return str(need)
    return str(usual)


def can_write(function: object) -> bool:
    """Return whether any arguments make a door's function write."""
    usual, by_parameter = getattr(function, _DECLARATION, (WRITE, {}))
    return WRITE in (usual, *by_parameter.values())


def allows(agent: str | None, mode: str, need: str) -> bool:
    """Return whether a caller may do this. A person, who has no agent's name, always may."""
    return not agent or need in _ALLOWED[mode]


def check(agent: str | None, mode: str, need: str) -> None:
    """Raise CairnError unless the caller may do this."""
    if allows(agent, mode, need):
        return
    if need == WRITE:
        refusal = f"agents may not write here (mode {mode})"
    else:
        refusal = "project memory is off for agents in this work tree"
    raise CairnError(f"{refusal}; a person can run `git cairn mode on`")


def allows_caller(need: str) -> bool:
    """Like `allows`, for this process in its current directory."""
    return allows(*_identify_caller(), need)


def check_caller(need: str) -> None:
    """Like `check`, for this process in its current directory."""
    if need != NOTHING:
        check(*_identify_caller(), need)


def _identify_caller() -> tuple[str | None, str]:
    """Return the agent and the mode that binds it. It starts no git for a person."""
    agent, _ = detect_writer()
    repo = survey().repository if agent else None
    if repo is None:
        return agent, ON
    return agent, read_mode(repo)


def detect_writer() -> tuple[str | None, str | None]:
    """Return the agent in whose shell this runs, and its conversation as `agent:id`."""
    host = hosts.detect()
    conversation = None
    if host:
        from git_cairn.agents.dialect import load_host

        conversation_id = os.environ.get(load_host(host).conversation_variable)
        if conversation_id:
            conversation = f"{host}:{conversation_id}"
    agent = os.environ.get("CAIRN_AGENT") or host
    return agent, os.environ.get("CAIRN_SESSION") or conversation


def read_mode(repo: Repository) -> str:
    try:
        with open(_locate_mode_file(repo), encoding="utf-8", errors="replace") as file:
            mode = file.read().strip()
    except OSError:
        return ON
    return mode if mode in MODES else ON


def set_mode(repo: Repository, mode: str) -> None:
    path = _locate_mode_file(repo)
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with open(path, "w", encoding="utf-8") as file:
        file.write(f"{mode}\n")


def _locate_mode_file(repo: Repository) -> str:
    return os.path.join(repo.git_dir, "cairn", "mode")
