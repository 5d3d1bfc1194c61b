"""Codex, and the dialect of its hooks."""

import json

from git_cairn.agents.dialect import Host, Payload, get_text, read_last_lines


class Codex(Host):
    name = "codex"
    title = "Codex"
    resume_command = ("codex", "resume")
    conversation_variable = "CODEX_THREAD_ID"
    shell_variables = ("CODEX_THREAD_ID", "CODEX_SESSION_ID")
    home_variables = ("CODEX_HOME",)
    project_hooks = ".codex/hooks.json"
    edit_tools = "apply_patch|Edit|Write"
    keeps_transcript = True

    def has_failed(self, payload: Payload) -> bool:
        """Look the command up in the rollout: the payload has its output, but no exit code."""
        call_id = get_text(payload, "tool_use_id")
        if not call_id:
            return False
        for line in reversed(read_last_lines(get_text(payload, "transcript_path"))):
            if b'"exit_code"' in line and call_id.encode() in line:
                return _read_exit_code(line) not in (0, None)
        return False


def _read_exit_code(line: bytes) -> object:
    try:
        return json.loads(line)["payload"]["item"]["exit_code"]
    except (ValueError, LookupError, TypeError, RecursionError):
        return None


HOST = Codex()
