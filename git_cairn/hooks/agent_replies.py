"""What each host wants on a hook's stdout. Codex drops a reply with one key too many, so none has a spare."""

import json

from git_cairn.context.hosts import Host

SILENCE = "{}"


def with_context(host: Host, event: str, text: str) -> str:
    shapes = {
        "hookSpecificOutput": {"hookEventName": host.events[event], "additionalContext": text},
        "injectSteps": [{"ephemeralMessage": text}],
    }
    return json.dumps({host.context_field: shapes.get(host.context_field, text)})


def with_another_turn(host: Host, reason: str) -> str:
    return json.dumps({"decision": host.another_turn, "reason": reason} if host.another_turn else {"followup_message": reason})
