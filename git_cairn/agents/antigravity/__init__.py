"""Antigravity, and the dialect of its hooks."""

import json

from git_cairn.agents.dialect import Host, Payload, get_text, name_events, read_last_lines


class Antigravity(Host):
    name = "antigravity"
    title = "Antigravity"
    resume_command = ("agy", "--conversation")
    # Its pre-tool hook must decide every call, and "allow" may skip the user's own approval.
    events = name_events(
        "SessionStart", "PreInvocation", "PostToolUse", None, None, "Stop", None, None
    )
    listens = ("session-start", "prompt")
    always_starts = False

    def read_prompt(self, event: str, payload: Payload, transcript: str | None) -> str:
        prompt = get_text(payload, "prompt")
        if event == "prompt" and transcript and not prompt:
            return _last_request(transcript)
        return prompt

    def context_reply(self, event: str, text: str) -> Payload:
        return {"injectSteps": [{"ephemeralMessage": text}]}

    def another_turn_reply(self, reason: str) -> Payload:
        return {"decision": "continue", "reason": reason}


def _last_request(transcript: str) -> str:
    """Reads the prompt from the log, which ends with it before the first model call. A hook is told nothing of it."""
    for line in reversed(read_last_lines(transcript)):
        try:
            step = json.loads(line) if b'"USER_EXPLICIT"' in line else None
        except ValueError:
            continue
        if isinstance(step, dict) and step.get("type") == "USER_INPUT":
            return (
                get_text(step, "content")
                .partition("</USER_REQUEST>")[0]
                .rpartition("<USER_REQUEST>")[2]
                .strip()
            )
    return ""


HOST = Antigravity()
