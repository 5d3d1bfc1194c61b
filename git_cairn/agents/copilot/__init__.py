"""Copilot, and the dialect of its hooks."""

from git_cairn.agents.dialect import Host, Payload, name_events


class Copilot(Host):
    name = "copilot"
    title = "Copilot"
    resume_command = ("copilot", "--resume")
    conversation_variable = "COPILOT_AGENT_SESSION_ID"
    events = name_events(
        "sessionStart",
        "userPromptSubmitted",
        "postToolUse",
        "preCompact",
        None,
        "agentStop",
        "sessionEnd",
        "preToolUse",
    )
    edit_tools = "edit|create|apply_patch"
    listens = ("session-start", "post-tool")

    def denial_reply(self, reason: str) -> Payload:
        return {"permissionDecision": "deny", "permissionDecisionReason": reason}

    def context_reply(self, event: str, text: str) -> Payload:
        return {"additionalContext": text}


HOST = Copilot()
