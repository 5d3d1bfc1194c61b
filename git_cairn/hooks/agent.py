"""`git cairn hook agent AGENT EVENT`. Whatever happens, the host gets a valid reply and exit code 0."""

import os
import sys
from contextlib import suppress

from git_cairn.context.hosts import EVENTS, HOSTS, Host
from git_cairn.context.moment import Moment
from git_cairn.errors import WrongUsage
from git_cairn.hooks import agent_payloads, agent_replies
from git_cairn.hooks.guard import guarded

_STDIN_SECONDS = 2.0
# Claude Code gives a conversation's end 1.5 s, and Codex at most 3.
_ENDING_SECONDS, _USUAL_SECONDS = 1.2, 4.0


def run(args: list[str]) -> None:
    agent, event, *_ = *args, "", ""
    name, reply, moment = f"agent {agent} {event}", agent_replies.silence(agent, event), None
    with guarded(name, seconds=_STDIN_SECONDS):
        # Even when hooks are off: a host whose write meets a closed pipe reports an error.
        data = b"" if sys.stdin is None or sys.stdin.isatty() else sys.stdin.buffer.read(agent_payloads.MOST_BYTES + 1)
        if os.environ.get("CAIRN_HOOK", "").lower() != "off":
            moment = agent_payloads.parse(_host(agent, event), event, data)
    if moment:
        with guarded(name, moment.cwd, _ENDING_SECONDS if event == "session-end" else _USUAL_SECONDS):
            # Outside git, a handoff belongs to the current directory.
            os.chdir(moment.cwd or ".")
            reply = _answer(HOSTS[agent], moment) or reply
    with suppress(OSError), open(1, "w", encoding="utf-8", errors="replace", closefd=False) as stdout:
        stdout.write(reply and f"{reply}\n")


def _host(agent: str, event: str) -> Host:
    if agent not in HOSTS or event not in EVENTS:
        usage = f"give an agent ({', '.join(HOSTS)}) and an event ({', '.join(EVENTS)})"
        print(f"cairn: {usage}", file=sys.stderr, flush=True)
        raise WrongUsage(usage)
    return HOSTS[agent]


def _answer(dialect: Host, moment: Moment) -> str:
    """In the dialect that the hook was registered under, which a host that borrows it also understands."""
    from git_cairn.context.turn import respond

    reply = respond(moment)
    # Claude Code shows a blocked stop as a failed hook, and takes another turn just as well for context.
    if text := reply.context or (reply.another_turn if moment.host.name == "claude" else ""):
        return agent_replies.with_context(dialect, moment.event, text)
    if reply.another_turn:
        return agent_replies.with_another_turn(dialect, reply.another_turn)
    return reply.summary_guidance
