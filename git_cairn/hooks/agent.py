"""`git cairn hook agent AGENT EVENT`. Whatever happens, the host gets a valid reply and exit code 0."""

import os
import sys
from contextlib import suppress

from git_cairn.context.hosts import EVENTS, HOSTS, Host
from git_cairn.context.moment import Moment
from git_cairn.errors import WrongUsage
from git_cairn.hooks import agent_payloads, agent_replies
from git_cairn.hooks.guard import guarded

_STDIN_SECONDS = 1.0
# Claude Code gives a conversation's end 1.5 s, and Codex at most 3.
_ENDING_SECONDS, _USUAL_SECONDS = 1.2, 4.0


def run(args: list[str]) -> None:
    name = " ".join(["agent", *args[:2]])
    # What Claude Code is given before compacting joins its instructions word for word.
    reply = "" if args[:2] == ["claude", "pre-compact"] else agent_replies.SILENCE
    moment = None
    if os.environ.get("CAIRN_HOOK", "").lower() != "off":
        with guarded(name, seconds=_STDIN_SECONDS):
            moment = _read(args)
    if moment:
        with guarded(name, moment.cwd, _ENDING_SECONDS if moment.event == "session-end" else _USUAL_SECONDS):
            reply = _answer(HOSTS[args[0]], moment) or reply
    with suppress(OSError), open(1, "w", encoding="utf-8", closefd=False) as stdout:
        stdout.write(reply and f"{reply}\n")


def _read(args: list[str]) -> Moment:
    if len(args) < 2 or args[0] not in HOSTS or args[1] not in EVENTS:
        raise WrongUsage(f"give an agent ({', '.join(HOSTS)}) and an event ({', '.join(EVENTS)})")
    data = b"" if sys.stdin is None or sys.stdin.isatty() else sys.stdin.buffer.read(agent_payloads.MOST_BYTES + 1)
    return agent_payloads.parse(HOSTS[args[0]], args[1], data)


def _answer(dialect: Host, moment: Moment) -> str:
    """In the dialect that the hook was registered under, which a host that borrows it also understands."""
    from git_cairn.context.turn import respond

    reply = respond(moment)
    if reply.context:
        return agent_replies.with_context(dialect, moment.event, reply.context)
    if reply.another_turn:
        return agent_replies.with_another_turn(dialect, reply.another_turn)
    return reply.summary_guidance
