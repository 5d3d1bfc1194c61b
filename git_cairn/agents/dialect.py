"""The dialect of a host's hooks: its events, what it writes to stdin and what it wants on stdout.

`Host` has what is usual, and each host overrides what it does otherwise. A field of a payload
that is missing or of the wrong type reads as empty.
"""

import json
import os
from importlib import import_module
from typing import Any, ClassVar, NamedTuple

from git_cairn.errors import CairnError

EVENTS = (
    "session-start",
    "prompt",
    "post-tool",
    "pre-compact",
    "post-compact",
    "stop",
    "session-end",
    "pre-tool",
)
TOOL_FAILURE = "tool-failure"
"""What `post-tool` becomes when a host reports it as its `failure_event`. It gets no reply."""
# A payload holds the whole of a tool's output.
MAX_BYTES = 64 * 2**20
_MAX_TAIL_BYTES = 256 * 2**10
_OUTPUT_KEYS = ("tool_response", "tool_output", "tool_result", "toolResult")

Payload = dict[str, Any]


class Host:
    """A host may drop a reply that has one key too many, so no reply has a spare."""

    name: str
    title: str
    resume_command: tuple[str, ...]
    """Goes on with the conversation whose ID follows."""
    conversation_variable = ""
    """Names the conversation in the host's shell."""
    shell_variables: tuple[str, ...] = ()
    """By these its shell says whose it is. A peer that inherited them would pass for its caller."""
    home_variables: tuple[str, ...] = ()
    """These say where its files are, so a scheduled routine needs them too."""
    project_hooks: str
    """The file of a project that has cairn's hooks, from its root."""
    events: ClassVar[dict[str, str]] = {
        "session-start": "SessionStart",
        "prompt": "UserPromptSubmit",
        "post-tool": "PostToolUse",
        "pre-compact": "PreCompact",
        "post-compact": "PostCompact",
        "stop": "Stop",
        "session-end": "SessionEnd",
        "pre-tool": "PreToolUse",
    }
    """The host's own name for each event that it has."""
    edit_tools = "Edit|MultiEdit|Write|NotebookEdit"
    """A pattern for the tools that change files. Only they fire the `pre-tool` hook."""
    listens: tuple[str, ...] = ("session-start", "prompt", "post-tool")
    """Events whose reply reaches the model. What another finds waits for the next of these."""
    failure_event = ""
    """The event that it fires in place of `post-tool` when a command fails, if it has one."""
    guides_summary = False
    """Whether what a pre-compact hook prints joins the instructions for the summary."""
    always_starts = True
    """False where `session-start` may never fire, so that the first event stands in for it."""
    keeps_transcript = False
    """True where only the user's wish leaves a conversation without one. Then cairn logs none."""
    takes_another_turn = True
    """Whether a stop hook can make it go on."""

    def identify_sender(self, payload: Payload) -> str:
        """Return the name of the host that really ran a hook which was registered for this one."""
        return self.name

    def read_prompt(self, event: str, payload: Payload, transcript: str | None) -> str:
        return get_text(payload, "prompt")

    def has_failed(self, payload: Payload) -> bool:
        """Whether the call that a `post-tool` payload reports failed, though it does not say so."""
        return False

    def find_fallback_folder(self) -> str | None:
        """Return the project's folder when the payload names none."""
        return None

    def format_reply(self, reply: Payload) -> str:
        # It is ASCII, which no shell between cairn and the host can re-encode wrongly.
        return json.dumps(reply)

    def format_summary_guidance(self, text: str) -> str:
        return text

    def format_empty_reply(self, event: str) -> str:
        return "{}"

    def make_context_reply(self, event: str, text: str) -> Payload:
        return {
            "hookSpecificOutput": {"hookEventName": self.events[event], "additionalContext": text}
        }

    def make_denial_reply(self, reason: str) -> Payload:
        """Return the reply by which a pre-tool hook stops the call and tells the model why."""
        decision = {"permissionDecision": "deny", "permissionDecisionReason": reason}
        return {"hookSpecificOutput": {"hookEventName": self.events["pre-tool"], **decision}}

    def make_another_turn_reply(self, reason: str) -> Payload:
        """Return the reply by which a stop hook forces one more turn."""
        return {"decision": "block", "reason": reason}


def load_host(name: str) -> Host:
    """Import one of `hosts.NAMES`, and none of its parts."""
    host: Host = import_module(f"{__package__}.{name}").HOST
    return host


class ToolUse(NamedTuple):
    name: str
    arguments: object
    output: object
    failed: bool = False


class Moment(NamedTuple):
    host: Host
    event: str
    cwd: str | None = None
    session: str = ""
    subagent: str = ""
    """A subagent shares its parent's session, and nothing of its context."""
    transcript: str | None = None
    source: str = ""
    """Why a conversation starts: startup, resume, clear, compact or fork."""
    prompt: str = ""
    tool: ToolUse | None = None
    answer: str = ""
    may_continue: bool = True
    """False when a turn was interrupted, or is itself one that a stop hook forced."""

    @property
    def session_id(self) -> str | None:
        if not self.session:
            return None
        return f"{self.host.name}:{self.session}"


def parse(host: Host, event: str, data: bytes) -> Moment:
    """Parse what a hook that was registered for `host` got on stdin."""
    if len(data) > MAX_BYTES:
        raise CairnError(f"{host.name} sent over {MAX_BYTES >> 20} MB, which was passed over")
    try:
        payload = json.loads(data.decode("utf-8-sig", "replace").strip() or "{}")
    except (ValueError, RecursionError):
        payload = None
    if not isinstance(payload, dict):
        raise CairnError(
            f"{host.name} sent no JSON object; check its hooks with `git cairn doctor`"
        )
    host = load_host(host.identify_sender(payload))
    transcript = get_text(payload, "transcript_path", "transcriptPath") or None
    if host.failure_event and get_text(payload, "hook_event_name") == host.failure_event:
        event = TOOL_FAILURE
    forced = payload.get("stop_hook_active") or payload.get("loop_count")
    ending = get_text(payload, "status", "terminationReason").lower()
    has_completed = ending in ("", "completed", "no_tool_call", "model_stop")
    return Moment(
        host,
        event,
        cwd=_find_folder(host, payload),
        session=get_text(payload, "conversation_id", "session_id", "sessionId", "conversationId"),
        subagent=get_text(payload, "agent_id"),
        transcript=transcript,
        source=get_text(payload, "source"),
        prompt=host.read_prompt(event, payload, transcript),
        tool=_parse_tool_use(host, payload),
        answer=get_text(payload, "last_assistant_message", "prompt_response"),
        may_continue=host.takes_another_turn and has_completed and not forced,
    )


def get_text(payload: Payload, *keys: str) -> str:
    """Return the first of these fields that holds text, made fit to store and to pass on."""
    for key in keys:
        value = payload.get(key)
        if value and isinstance(value, str):
            return value.encode(errors="replace").decode().replace("\0", "")
    return ""


def read_last_lines(transcript: str) -> list[bytes]:
    """Return the lines in the last part of a transcript, of which the first may be cut."""
    if not os.path.isfile(transcript):
        return []
    with open(transcript, "rb") as file:
        file.seek(max(0, os.path.getsize(transcript) - _MAX_TAIL_BYTES))
        return file.read(_MAX_TAIL_BYTES).split(b"\n")


def _find_folder(host: Host, payload: Payload) -> str | None:
    candidates: list[object] = [get_text(payload, "cwd")]
    roots = payload.get("workspace_roots") or payload.get("workspacePaths")
    if isinstance(roots, list):
        candidates += roots
    candidates.append(host.find_fallback_folder())
    for path in candidates:
        if isinstance(path, str) and os.path.isdir(path):
            return os.path.abspath(path)
    return None


def _parse_tool_use(host: Host, payload: Payload) -> ToolUse | None:
    call = payload.get("toolCall")
    if isinstance(call, dict):
        return ToolUse(get_text(call, "name"), call.get("args"), None)
    name = get_text(payload, "tool_name", "toolName")
    if not name:
        return None
    outputs = [payload[key] for key in _OUTPUT_KEYS if key in payload]
    output = outputs[0] if outputs else None
    arguments = payload.get("tool_input") or payload.get("toolArgs")
    failed = bool(payload.get("error")) or _reports_failure(output) or host.has_failed(payload)
    return ToolUse(name, arguments, output, failed)


def _reports_failure(output: object) -> bool:
    """Whether a tool's result gives an exit code other than 0, in a field or in its own words."""
    if isinstance(output, dict):
        if output.get("exit_code") or output.get("exitCode") or output.get("error"):
            return True
        output = get_text(output, "llmContent", "textResultForLlm", "output")
    if not isinstance(output, str):
        return False
    ends = f"{output[:300]}\n{output[-300:]}".lower()
    if "exit" not in ends:
        return False
    import re

    return (
        re.search(r"(?m)^\W?(?:process )?exit(?:ed with)?(?: exit)? code:? [1-9]", ends) is not None
    )
