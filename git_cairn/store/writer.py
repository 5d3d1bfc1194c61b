"""Who is writing, and whether this work tree lets agents write."""

from __future__ import annotations

import os
from contextlib import suppress

from git_cairn.agents import hosts
from git_cairn.errors import CairnError
from git_cairn.git.repository import Repository, survey

MODES = ("on", "read-only", "off")


def detect_writer() -> tuple[str | None, str | None]:
    """The agent, and its conversation as `agent:id`."""
    host, conversation = hosts.detect(), None
    if host:
        from git_cairn.agents.dialect import load_host

        name = os.environ.get(load_host(host).conversation_variable)
        conversation = f"{host}:{name}" if name else None
    return os.environ.get("CAIRN_AGENT") or host, os.environ.get("CAIRN_SESSION") or conversation


def read_mode(repo: Repository) -> str:
    with suppress(OSError), open(_mode_file(repo), encoding="utf-8", errors="replace") as file:
        if (chosen := file.read().strip()) in MODES:
            return chosen
    return "on"


def check_may_read() -> None:
    """In the current directory. It costs a person nothing."""
    repo = survey().repository if detect_writer()[0] else None
    if repo and read_mode(repo) == "off":
        raise CairnError(
            "project memory is off for agents in this work tree; a person can run `git cairn mode on`"
        )


def set_mode(repo: Repository, chosen: str) -> None:
    os.makedirs(os.path.dirname(_mode_file(repo)), exist_ok=True)
    with open(_mode_file(repo), "w", encoding="utf-8") as file:
        file.write(f"{chosen}\n")


def _mode_file(repo: Repository) -> str:
    return os.path.join(repo.git_dir, "cairn", "mode")
