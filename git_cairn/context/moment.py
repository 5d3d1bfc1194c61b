"""A point in a conversation at which a hook fires, in no host's dialect."""

from typing import NamedTuple

from git_cairn.context.hosts import Host


class ToolUse(NamedTuple):
    name: str
    arguments: object
    output: object


class Moment(NamedTuple):
    host: Host
    event: str
    cwd: str | None = None
    session: str = ""
    subagent: str = ""
    """A subagent shares its parent's session, and nothing of its context."""
    transcript: str | None = None
    source: str = ""
    """Why a conversation starts: startup, resume, clear, compact or fork."""
    prompt: str = ""
    tool: ToolUse | None = None
    answer: str = ""
    may_continue: bool = True
    """False when a turn was interrupted, or is itself one that a stop hook forced."""

    @property
    def session_id(self) -> str | None:
        return f"{self.host.name}:{self.session}" if self.session else None
