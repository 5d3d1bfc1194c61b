"""Gemini CLI, and the dialect of its hooks."""

from typing import ClassVar

from git_cairn.agents.dialect import Host, Payload

_BRACKETS_NOTE = "＜ and ＞ above stand for the ASCII angle brackets."


class Gemini(Host):
    name = "gemini"
    title = "Gemini CLI"
    resume_command = ("gemini", "--resume")
    shell_variables = ("GEMINI_CLI",)
    home_variables = ("GEMINI_CLI_HOME",)
    project_hooks = ".gemini/settings.json"
    events: ClassVar = {
        "session-start": "SessionStart",
        "prompt": "BeforeAgent",
        "post-tool": "AfterTool",
        "pre-compact": "PreCompress",
        "stop": "AfterAgent",
        "session-end": "SessionEnd",
        "pre-tool": "BeforeTool",
    }
    edit_tools = "replace|write_file"

    def read_prompt(self, event: str, payload: Payload, transcript: str | None) -> str:
        prompt = super().read_prompt(event, payload, transcript)
        # With `-p`, what the start hooks said is put before the prompt.
        if prompt.startswith("<hook_context>"):
            return prompt.partition("</hook_context>")[2].strip()
        return prompt

    def make_context_reply(self, event: str, text: str) -> Payload:
        return super().make_context_reply(event, _widen_brackets(text))

    def make_denial_reply(self, reason: str) -> Payload:
        return {"decision": "deny", "reason": reason}

    def make_another_turn_reply(self, reason: str) -> Payload:
        return {"decision": "deny", "reason": reason}


def _widen_brackets(block: str) -> str:
    """Give the lines between a block's two tags full-width angle brackets.

    Gemini turns the ASCII ones into HTML entities, which a model would copy into code. It leaves
    `&` alone, so that nobody could tell those entities from ones that the text really had.
    """
    opening, _, rest = block.partition("\n")
    body, _, closing = rest.rpartition("\n")
    widened = body.replace("<", "＜").replace(">", "＞")
    if widened == body:
        return block
    return "\n".join([opening, widened, _BRACKETS_NOTE, closing])


HOST = Gemini()
