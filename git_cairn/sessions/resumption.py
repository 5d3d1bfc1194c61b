"""Each agent's own command for going on with a conversation."""

from __future__ import annotations

import os
import shlex
from itertools import islice
from typing import NamedTuple

from git_cairn.agents import hosts
from git_cairn.agents.dialect import load_host
from git_cairn.errors import CairnError, NoMatch
from git_cairn.records.format import JsonObject
from git_cairn.sessions import lookup, trail
from git_cairn.sessions.session import Session
from git_cairn.store.store import Store
from git_cairn.text import strip_controls


class Resumption(NamedTuple):
    session: Session
    argv: list[str]
    cwd: str | None
    """Where to run it, unless that is here or is gone. Most agents look by folder."""

    @property
    def command(self) -> str:
        if self.cwd:
            return f"cd {shlex.quote(self.cwd)} && {shlex.join(self.argv)}"
        return shlex.join(self.argv)

    def as_json(self) -> JsonObject:
        return {
            "id": self.session.id,
            "command": self.command,
            "argv": self.argv,
            "cwd": self.session.cwd,
        }


def plan_resumption(store: Store, session: Session) -> Resumption:
    """Return the command that goes on with a session or, for a subagent, with its parent."""
    if session.subagent and session.parent:
        session = lookup.find(store, session.parent)
    if not session.is_local:
        raise CairnError(
            f"{session.id} was held on another machine; read it with `git cairn session show`"
        )
    if session.agent not in hosts.NAMES or session.subagent:
        raise CairnError(f"{session.id} cannot be resumed; read it with `git cairn session show`")
    argv = [*load_host(session.agent).resume_command, session.id.partition(":")[2]]
    if session.cwd and _is_another_folder(session.cwd):
        return Resumption(session, argv, session.cwd)
    return Resumption(session, argv, None)


def list_resumable(store: Store, limit: int) -> list[Session]:
    """Return the latest sessions that can be resumed, newest first."""
    resumable = (
        session
        for session in trail.iter_newest(store)
        if session.is_local and session.agent in hosts.NAMES
    )
    sessions = list(islice(resumable, limit))
    if not sessions:
        raise NoMatch("there is no session to resume; run `git cairn session import`")
    return sessions


def _is_another_folder(path: str) -> bool:
    if path != strip_controls(path) or not os.path.isdir(path):
        return False
    return not os.path.samefile(path, os.curdir)
