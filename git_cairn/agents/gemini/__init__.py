"""Gemini CLI, and the dialect of its hooks."""

from git_cairn.agents.dialect import Host, Payload, name_events


class Gemini(Host):
    name = "gemini"
    title = "Gemini CLI"
    resume_command = ("gemini", "--resume")
    shell_variables = ("GEMINI_CLI",)
    home_variables = ("GEMINI_CLI_HOME",)
    events = name_events(
        "SessionStart",
        "BeforeAgent",
        "AfterTool",
        "PreCompress",
        None,
        "AfterAgent",
        "SessionEnd",
        "BeforeTool",
    )
    edit_tools = "replace|write_file"

    def denial_reply(self, reason: str) -> Payload:
        return {"decision": "deny", "reason": reason}

    def another_turn_reply(self, reason: str) -> Payload:
        return {"decision": "deny", "reason": reason}


HOST = Gemini()
