"""Copilot, and the dialect of its hooks."""

from typing import ClassVar

from git_cairn.agents.dialect import Host, Payload


class Copilot(Host):
    name = "copilot"
    title = "Copilot"
    resume_command = ("copilot", "--resume")
    conversation_variable = "COPILOT_AGENT_SESSION_ID"
    home_variables = ("COPILOT_HOME",)
    project_hooks = ".github/hooks/cairn.json"
    events: ClassVar = {
        "session-start": "sessionStart",
        "prompt": "userPromptSubmitted",
        "post-tool": "postToolUse",
        "pre-compact": "preCompact",
        "stop": "agentStop",
        "session-end": "sessionEnd",
        "pre-tool": "preToolUse",
    }
    edit_tools = "edit|create|apply_patch"

    def make_context_reply(self, event: str, text: str) -> Payload:
        return {"additionalContext": text}

    def make_denial_reply(self, reason: str) -> Payload:
        return {"permissionDecision": "deny", "permissionDecisionReason": reason}


HOST = Copilot()
