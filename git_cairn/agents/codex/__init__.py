"""Codex, and the dialect of its hooks."""

from git_cairn.agents.dialect import Host


class Codex(Host):
    name = "codex"
    title = "Codex"
    resume_command = ("codex", "resume")
    conversation_variable = "CODEX_THREAD_ID"
    shell_variables = ("CODEX_THREAD_ID", "CODEX_SESSION_ID")
    home_variables = ("CODEX_HOME",)
    edit_tools = "apply_patch|Edit|Write"
    keeps_transcript = True


HOST = Codex()
