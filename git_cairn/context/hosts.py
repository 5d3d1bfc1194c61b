"""The programs that agents run in, and what each lets a hook do. Where they keep settings is in `setup.agents`."""

from collections.abc import Mapping
from typing import NamedTuple

EVENTS = ("session-start", "prompt", "post-tool", "pre-compact", "post-compact", "stop", "session-end")


class Host(NamedTuple):
    name: str
    events: Mapping[str, str]
    """The host's own name for each event that it has."""
    listens: tuple[str, ...] = ("session-start", "prompt", "post-tool")
    """Events whose reply reaches the model. What is found at another waits for the next of these."""
    context_field: str = "hookSpecificOutput"
    another_turn: str | None = "block"
    """The `decision` by which a stop hook forces one more turn; None where that is a `followup_message`."""
    guides_summary: bool = False
    """Whether what a pre-compact hook prints joins the instructions for the summary."""
    always_starts: bool = True
    """False where `session-start` may never fire, so that the first event has to stand in for it."""
    keeps_transcript: bool = False
    """True where a conversation lacks one only if the user asked for that, so that cairn keeps no log in its place."""


def _named(*names: str | None) -> dict[str, str]:
    return {event: name for event, name in zip(EVENTS, names, strict=True) if name}


_CLAUDE = _named("SessionStart", "UserPromptSubmit", "PostToolUse", "PreCompact", "PostCompact", "Stop", "SessionEnd")

HOSTS = {
    host.name: host
    for host in (
        Host("claude", _CLAUDE, guides_summary=True, keeps_transcript=True),
        Host("codex", _CLAUDE, keeps_transcript=True),
        Host(
            "cursor",
            _named("sessionStart", "beforeSubmitPrompt", "postToolUse", "preCompact", None, "stop", "sessionEnd"),
            context_field="additional_context",
            another_turn=None,
            always_starts=False,
        ),
        Host(
            "gemini",
            _named("SessionStart", "BeforeAgent", "AfterTool", "PreCompress", None, "AfterAgent", "SessionEnd"),
            another_turn="deny",
        ),
        Host(
            "antigravity",
            _named("SessionStart", "PreInvocation", "PostToolUse", None, None, "Stop", None),
            listens=("session-start", "prompt"),
            context_field="injectSteps",
            another_turn="continue",
            always_starts=False,
        ),
        Host(
            "copilot",
            _named("sessionStart", "userPromptSubmitted", "postToolUse", "preCompact", None, "agentStop", "sessionEnd"),
            listens=("session-start", "post-tool"),
            context_field="additionalContext",
        ),
    )
}
