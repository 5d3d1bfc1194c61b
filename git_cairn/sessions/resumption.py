"""Each agent's own command for going on with a conversation."""

from __future__ import annotations

import os
import shlex
from typing import NamedTuple

from git_cairn.agents import hosts
from git_cairn.agents.dialect import load_host
from git_cairn.errors import CairnError, NoMatch
from git_cairn.records.format import JsonObject
from git_cairn.sessions import lookup
from git_cairn.sessions.session import Session
from git_cairn.store.store import Store
from git_cairn.text import strip_controls


class Resumption(NamedTuple):
    session: Session
    argv: list[str]
    cwd: str | None
    """Where to run it, unless that is here or is gone. Most agents look for a conversation by its folder."""

    @property
    def command(self) -> str:
        return (f"cd {shlex.quote(self.cwd)} && " if self.cwd else "") + shlex.join(self.argv)

    def as_json(self) -> JsonObject:
        return {
            "id": self.session.id,
            "command": self.command,
            "argv": self.argv,
            "cwd": self.session.cwd,
        }


def plan_resumption(store: Store, session: Session) -> Resumption:
    """A subagent's conversation goes on in its parent's."""
    if session.subagent and session.parent:
        session = lookup.find(store, session.parent)
    if not session.is_local:
        raise CairnError(
            f"{session.id} was held on another machine; read it with `git cairn session show`"
        )
    if session.agent not in hosts.NAMES or session.subagent:
        raise CairnError(f"{session.id} cannot be resumed; read it with `git cairn session show`")
    cwd = session.cwd or ""
    elsewhere = (
        os.path.isdir(cwd) and cwd == strip_controls(cwd) and not os.path.samefile(cwd, os.curdir)
    )
    return Resumption(
        session,
        [*load_host(session.agent).resume_command, session.id.partition(":")[2]],
        cwd if elsewhere else None,
    )


def list_resumable(store: Store, limit: int) -> list[Session]:
    """The latest that can be resumed, newest first."""
    from itertools import islice

    from git_cairn.sessions.trail import newest

    found = list(
        islice((one for one in newest(store) if one.is_local and one.agent in hosts.NAMES), limit)
    )
    if not found:
        raise NoMatch("there is no session to resume; run `git cairn session import`")
    return found
