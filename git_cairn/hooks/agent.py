"""`git cairn hook agent AGENT EVENT`. Whatever happens, the host gets a valid reply and exit 0."""

import os
import sys
from contextlib import suppress

from git_cairn.agents import hosts
from git_cairn.agents.dialect import EVENTS, MAX_BYTES, Moment, load_host, parse
from git_cairn.errors import WrongUsage
from git_cairn.hooks.guard import guard_hook

_MAX_STDIN_SECONDS = 2.0
_MAX_SECONDS = 4.0
# The least patient host gives a conversation's end 1.5 s.
_MAX_ENDING_SECONDS = 1.2


def run(args: list[str]) -> None:
    agent, event, *_ = *args, "", ""
    hook_name = f"agent {agent} {event}"
    reply = "{}"
    if agent in hosts.NAMES:
        reply = load_host(agent).format_empty_reply(event)
    moment = None
    with guard_hook(hook_name, seconds=_MAX_STDIN_SECONDS):
        moment = _read_moment(agent, event)
    if moment:
        seconds = _MAX_ENDING_SECONDS if event == "session-end" else _MAX_SECONDS
        with guard_hook(hook_name, moment.cwd, seconds):
            # Outside git, a handoff belongs to the current directory.
            os.chdir(moment.cwd or ".")
            reply = _make_reply(moment) or reply
    if reply:
        with suppress(OSError), open(1, "w", encoding="utf-8", closefd=False) as stdout:
            stdout.write(f"{reply}\n")


def _read_moment(agent: str, event: str) -> Moment | None:
    """Return what the host reports, or None if there is nothing to do."""
    # Even when hooks are off: a host whose write meets a closed pipe reports an error.
    data = b""
    if sys.stdin and not sys.stdin.isatty():
        data = sys.stdin.buffer.read(MAX_BYTES + 1)
    if os.environ.get("CAIRN_HOOK", "").lower() == "off":
        return None
    if agent not in hosts.NAMES or event not in EVENTS:
        usage = f"give an agent ({', '.join(hosts.NAMES)}) and an event ({', '.join(EVENTS)})"
        print(f"cairn: {usage}", file=sys.stderr, flush=True)
        raise WrongUsage(usage)
    return parse(load_host(agent), event, data)


def _make_reply(moment: Moment) -> str:
    """Reply in the dialect of the host that is calling, whichever the hook was registered for."""
    from git_cairn.context.turn import respond

    host = moment.host
    reply = respond(moment)
    if reply.denial:
        return host.format_reply(host.make_denial_reply(reply.denial))
    if reply.context:
        return host.format_reply(host.make_context_reply(moment.event, reply.context))
    if reply.another_turn:
        return host.format_reply(host.make_another_turn_reply(reply.another_turn))
    if reply.summary_guidance:
        return host.format_summary_guidance(reply.summary_guidance)
    return ""
