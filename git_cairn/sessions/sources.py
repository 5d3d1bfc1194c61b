"""The programs from which sessions are imported, and which of them are switched on."""

from __future__ import annotations

from git_cairn.agents import hosts
from git_cairn.git.settings import Settings

GRANOLA = "granola"
AGENTS = (*hosts.list_hosts_with("transcripts"), GRANOLA)


def is_on(settings: Settings, agent: str) -> bool:
    return settings.switch(f"session.source.{agent}", agent != GRANOLA)
