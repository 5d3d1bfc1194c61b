"""Who is writing, and whether this work tree lets agents write."""

from __future__ import annotations

import os
from contextlib import suppress

from git_cairn.errors import CairnError
from git_cairn.git.repository import Repository, survey

MODES = ("on", "read-only", "off")

# A host, the variable that its shell tool sets, and the one that names the conversation.
_HOSTS = (
    ("codex", "CODEX_THREAD_ID", "CODEX_THREAD_ID"),
    ("cursor", "CURSOR_AGENT", ""),
    ("antigravity", "ANTIGRAVITY_AGENT", ""),
    ("gemini", "GEMINI_CLI", ""),
    ("copilot", "COPILOT_CLI", "COPILOT_AGENT_SESSION_ID"),
    ("claude", "CLAUDECODE", "CLAUDE_CODE_SESSION_ID"),
)


def from_environment() -> tuple[str | None, str | None]:
    """The agent, and its conversation as `agent:id`."""
    host, variable = next(((host, names) for host, sign, names in _HOSTS if os.environ.get(sign)), (None, ""))
    conversation = f"{host}:{os.environ[variable]}" if os.environ.get(variable) else None
    return os.environ.get("CAIRN_AGENT") or host, os.environ.get("CAIRN_SESSION") or conversation


def mode(repo: Repository) -> str:
    with suppress(OSError), open(_mode_file(repo), encoding="utf-8", errors="replace") as file:
        if (chosen := file.read().strip()) in MODES:
            return chosen
    return "on"


def check_may_read() -> None:
    """In the current directory. It costs a person nothing."""
    repo = survey().repository if from_environment()[0] else None
    if repo and mode(repo) == "off":
        raise CairnError("project memory is off for agents in this work tree; a person can run `git cairn mode on`")


def set_mode(repo: Repository, chosen: str) -> None:
    os.makedirs(os.path.dirname(_mode_file(repo)), exist_ok=True)
    with open(_mode_file(repo), "w", encoding="utf-8") as file:
        file.write(f"{chosen}\n")


def _mode_file(repo: Repository) -> str:
    return os.path.join(repo.git_dir, "cairn", "mode")
