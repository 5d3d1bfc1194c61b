"""What each host wants on a hook's stdout. Codex drops a reply with one key too many, so none has a spare."""

import json

from git_cairn.context.hosts import Host


def silence(agent: str, event: str) -> str:
    """For any arguments. What Claude Code is given before compacting joins its instructions word for word."""
    return "" if (agent, event) == ("claude", "pre-compact") else json.dumps(_required(agent, event))


def with_context(host: Host, event: str, text: str) -> str:
    shapes = {
        "hookSpecificOutput": {"hookEventName": host.events[event], "additionalContext": text},
        "injectSteps": [{"ephemeralMessage": text}],
    }
    reply = {**_required(host.name, event), host.context_field: shapes.get(host.context_field, text)}
    return json.dumps(reply, ensure_ascii=False)


def with_another_turn(host: Host, reason: str) -> str:
    if host.another_turn is None:
        return json.dumps({"followup_message": reason})
    return json.dumps({"decision": host.another_turn, "reason": reason})


def _required(agent: str, event: str) -> dict[str, object]:
    return {"continue": True} if (agent, event) == ("cursor", "prompt") else {}
