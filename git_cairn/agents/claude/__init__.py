"""Claude Code, and the dialect of its hooks."""

import os

from git_cairn.agents.dialect import Host, Payload, get_text


class Claude(Host):
    name = "claude"
    title = "Claude Code"
    resume_command = ("claude", "--resume")
    conversation_variable = "CLAUDE_CODE_SESSION_ID"
    shell_variables = (
        "CLAUDECODE",
        "CLAUDE_CODE_SESSION_ID",
        "CLAUDE_CODE_ENTRYPOINT",
        "CLAUDE_PROJECT_DIR",
    )
    home_variables = ("CLAUDE_CONFIG_DIR",)
    project_hooks = ".claude/settings.json"
    failure_event = "PostToolUseFailure"
    guides_summary = True
    keeps_transcript = True

    def identify_sender(self, payload: Payload) -> str:
        """Recognise the two hosts that also run these hooks. Asking each would load them all."""
        if "cursor_version" in payload:
            return "cursor"
        transcript = os.path.basename(get_text(payload, "transcript_path"))
        if "timestamp" in payload and transcript in ("", "events.jsonl"):
            return "copilot"
        return self.name

    def format_empty_reply(self, event: str) -> str:
        # What it is given before compacting joins its instructions word for word.
        return "" if event == "pre-compact" else "{}"

    def make_another_turn_reply(self, reason: str) -> Payload:
        # Context makes it go on too, and it shows a blocked stop as a failed hook.
        return self.make_context_reply("stop", reason)


HOST = Claude()
