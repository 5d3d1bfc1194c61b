"""OpenCode, which has plugins in place of hooks. `plugin.js` turns its events into hook calls."""

from typing import ClassVar

from git_cairn.agents.dialect import Host, Payload


class OpenCode(Host):
    name = "opencode"
    title = "OpenCode"
    resume_command = ("opencode", "--session")
    # The plugin sets this for the shell tool.
    conversation_variable = "OPENCODE_SESSION_ID"
    shell_variables = ("OPENCODE", "OPENCODE_SESSION_ID")
    home_variables = ("OPENCODE_CONFIG_DIR", "OPENCODE_DB")
    project_hooks = ".opencode/plugins/cairn.js"
    events: ClassVar = {
        "prompt": "chat.message",
        "pre-tool": "tool.execute.before",
        "post-tool": "tool.execute.after",
        "pre-compact": "experimental.session.compacting",
        "post-compact": "session.compacted",
        "stop": "session.idle",
    }
    guides_summary = True
    always_starts = False
    keeps_transcript = True
    takes_another_turn = False

    def make_context_reply(self, event: str, text: str) -> Payload:
        return {"context": text}

    def make_denial_reply(self, reason: str) -> Payload:
        return {"denial": reason}

    def format_summary_guidance(self, text: str) -> str:
        return self.format_reply({"context": text})


HOST = OpenCode()
