"""Cursor, and the dialect of its hooks."""

import json
import os
from typing import ClassVar

from git_cairn.agents.dialect import Host, Payload


class Cursor(Host):
    name = "cursor"
    title = "Cursor"
    resume_command = ("cursor-agent", "--resume")
    shell_variables = ("CURSOR_AGENT",)
    project_hooks = ".cursor/hooks.json"
    events: ClassVar = {
        "session-start": "sessionStart",
        "prompt": "beforeSubmitPrompt",
        "post-tool": "postToolUse",
        "pre-compact": "preCompact",
        "stop": "stop",
        "session-end": "sessionEnd",
        "pre-tool": "preToolUse",
    }
    edit_tools = "Write|Delete"
    always_starts = False

    def find_fallback_folder(self) -> str | None:
        # A user's own hooks run in ~/.cursor, so the process's directory says nothing.
        return os.environ.get("CURSOR_PROJECT_DIR")

    def format_empty_reply(self, event: str) -> str:
        return json.dumps(_make_required_fields(event))

    def make_context_reply(self, event: str, text: str) -> Payload:
        return {**_make_required_fields(event), "additional_context": text}

    def make_denial_reply(self, reason: str) -> Payload:
        return {"permission": "deny", "user_message": reason, "agent_message": reason}

    def make_another_turn_reply(self, reason: str) -> Payload:
        return {"followup_message": reason}


def _make_required_fields(event: str) -> Payload:
    return {"continue": True} if event == "prompt" else {}


HOST = Cursor()
