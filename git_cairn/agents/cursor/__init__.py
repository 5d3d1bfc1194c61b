"""Cursor, and the dialect of its hooks."""

import json
import os

from git_cairn.agents.dialect import Host, Payload, name_events


class Cursor(Host):
    name = "cursor"
    title = "Cursor"
    resume_command = ("cursor-agent", "--resume")
    shell_variables = ("CURSOR_AGENT",)
    events = name_events(
        "sessionStart",
        "beforeSubmitPrompt",
        "postToolUse",
        "preCompact",
        None,
        "stop",
        "sessionEnd",
        "preToolUse",
    )
    edit_tools = "Write|Delete"
    always_starts = False

    def fallback_folder(self) -> str | None:
        # A user's own hooks run in ~/.cursor, so the process's directory says nothing.
        return os.environ.get("CURSOR_PROJECT_DIR")

    def empty_reply(self, event: str) -> str:
        return json.dumps(_required_fields(event))

    def context_reply(self, event: str, text: str) -> Payload:
        return {**_required_fields(event), "additional_context": text}

    def denial_reply(self, reason: str) -> Payload:
        return {"permission": "deny", "user_message": reason, "agent_message": reason}

    def another_turn_reply(self, reason: str) -> Payload:
        return {"followup_message": reason}


def _required_fields(event: str) -> Payload:
    return {"continue": True} if event == "prompt" else {}


HOST = Cursor()
