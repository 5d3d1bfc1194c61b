"""Antigravity, and the dialect of its hooks."""

import json
from typing import ClassVar

from git_cairn.agents.dialect import Host, Payload, get_text, read_last_lines


class Antigravity(Host):
    name = "antigravity"
    title = "Antigravity"
    resume_command = ("agy", "--conversation")
    project_hooks = ".agents/hooks.json"
    # Its pre-tool hook must decide every call, and "allow" may skip the user's own approval.
    events: ClassVar = {
        "session-start": "SessionStart",
        "prompt": "PreInvocation",
        "post-tool": "PostToolUse",
        "stop": "Stop",
    }
    listens = ("session-start", "prompt")
    always_starts = False

    def read_prompt(self, event: str, payload: Payload, transcript: str | None) -> str:
        prompt = get_text(payload, "prompt", "lastUserInput")
        if event == "prompt" and transcript and not prompt:
            prompt = _read_last_input(transcript)
        request = prompt.partition("</USER_REQUEST>")[0].rpartition("<USER_REQUEST>")[2]
        return request.strip()

    def make_context_reply(self, event: str, text: str) -> Payload:
        # An `ephemeralMessage` would last for one model call only.
        return {"injectSteps": [{"systemMessage": {"systemMessage": text}}]}

    def make_another_turn_reply(self, reason: str) -> Payload:
        return {"decision": "continue", "reason": reason}


def _read_last_input(transcript: str) -> str:
    """Read the prompt from the end of the log, for a release that does not send it to hooks."""
    for line in reversed(read_last_lines(transcript)):
        if b'"USER_EXPLICIT"' not in line:
            continue
        try:
            step = json.loads(line)
        except (ValueError, RecursionError):
            continue
        if isinstance(step, dict) and step.get("type") == "USER_INPUT":
            return get_text(step, "content")
    return ""


HOST = Antigravity()
