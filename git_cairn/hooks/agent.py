"""`git cairn hook agent AGENT EVENT`. Whatever happens, the host gets a valid reply and code 0."""

import json
import os
import sys
from contextlib import suppress

from git_cairn.agents import hosts
from git_cairn.agents.dialect import EVENTS, MAX_BYTES, Host, Moment, load_host, parse
from git_cairn.errors import WrongUsage
from git_cairn.hooks.guard import guard_hook

_STDIN_SECONDS = 2.0
# The least patient host gives a conversation's end 1.5 s.
_ENDING_SECONDS = 1.2
_USUAL_SECONDS = 4.0


def run(args: list[str]) -> None:
    agent, event, *_ = *args, "", ""
    name = f"agent {agent} {event}"
    reply = load_host(agent).empty_reply(event) if agent in hosts.NAMES else "{}"
    moment = None
    with guard_hook(name, seconds=_STDIN_SECONDS):
        # Even when hooks are off: a host whose write meets a closed pipe reports an error.
        data = _read_input()
        if os.environ.get("CAIRN_HOOK", "").lower() != "off":
            moment = parse(_choose_host(agent, event), event, data)
    if moment:
        seconds = _ENDING_SECONDS if event == "session-end" else _USUAL_SECONDS
        with guard_hook(name, moment.cwd, seconds):
            # Outside git, a handoff belongs to the current directory.
            os.chdir(moment.cwd or ".")
            reply = _make_reply(load_host(agent), moment) or reply
    if reply:
        _write_reply(reply)


def _read_input() -> bytes:
    if sys.stdin is None or sys.stdin.isatty():
        return b""
    return sys.stdin.buffer.read(MAX_BYTES + 1)


def _write_reply(reply: str) -> None:
    with suppress(OSError), open(1, "w", encoding="utf-8", errors="replace", closefd=False) as out:
        out.write(f"{reply}\n")


def _choose_host(agent: str, event: str) -> Host:
    if agent not in hosts.NAMES or event not in EVENTS:
        usage = f"give an agent ({', '.join(hosts.NAMES)}) and an event ({', '.join(EVENTS)})"
        print(f"cairn: {usage}", file=sys.stderr, flush=True)
        raise WrongUsage(usage)
    return load_host(agent)


def _make_reply(dialect: Host, moment: Moment) -> str:
    """Reply in the dialect that the hook was registered under. A host that borrows it knows it."""
    from git_cairn.context.turn import respond

    reply = respond(moment)
    if reply.denial:
        return json.dumps(moment.host.denial_reply(reply.denial), ensure_ascii=False)
    text = reply.context
    if not text and moment.host.continues_on_context:
        text = reply.another_turn
    if text:
        return json.dumps(dialect.context_reply(moment.event, text), ensure_ascii=False)
    if reply.another_turn:
        return json.dumps(dialect.another_turn_reply(reply.another_turn))
    return reply.summary_guidance
