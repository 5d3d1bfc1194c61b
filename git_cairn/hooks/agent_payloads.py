"""Reading what a host writes to a hook's stdin. A field that is missing or of the wrong type reads as empty."""

import json
import os
from typing import Any

from git_cairn.context.hosts import HOSTS, Host
from git_cairn.context.moment import Moment, ToolUse
from git_cairn.errors import CairnError

# A payload holds the whole of a tool's output.
MOST_BYTES = 64 * 2**20
_TRANSCRIPT_TAIL = 256 * 2**10

Payload = dict[str, Any]


def parse(host: Host, event: str, data: bytes) -> Moment:
    if len(data) > MOST_BYTES:
        raise CairnError(f"{host.name} sent over {MOST_BYTES >> 20} MB, which was passed over")
    try:
        payload = json.loads(data.decode("utf-8-sig", "replace").strip() or "{}")
    except (ValueError, RecursionError):
        payload = None
    if not isinstance(payload, dict):
        raise CairnError(f"{host.name} sent no JSON object; check its hooks with `git cairn doctor`")
    host = _sender(host, payload)
    transcript = _text(payload, "transcript_path", "transcriptPath") or None
    prompt = _text(payload, "prompt")
    if (host.name, event) == ("antigravity", "prompt") and transcript and not prompt:
        prompt = _last_request(transcript)
    forced = payload.get("stop_hook_active") or payload.get("loop_count")
    ending = _text(payload, "status", "terminationReason").lower()
    return Moment(
        host,
        event,
        cwd=_folder(host, payload),
        session=_text(payload, "conversation_id", "session_id", "sessionId", "conversationId"),
        subagent=_text(payload, "agent_id"),
        transcript=transcript,
        source=_text(payload, "source"),
        prompt=prompt,
        tool=_tool(payload),
        answer=_text(payload, "last_assistant_message", "prompt_response"),
        may_continue=not forced and ending in ("", "completed", "no_tool_call", "model_stop"),
    )


def _text(payload: Payload, *keys: str) -> str:
    found = next((value for key in keys if (value := payload.get(key)) and isinstance(value, str)), "")
    return found.encode(errors="replace").decode().replace("\0", "")


def _sender(named: Host, payload: Payload) -> Host:
    """Cursor and Copilot also run the hooks that were written for Claude Code."""
    if named.name == "claude" and "cursor_version" in payload:
        return HOSTS["cursor"]
    copilots_log = os.path.basename(_text(payload, "transcript_path")) in ("", "events.jsonl")
    if named.name == "claude" and "timestamp" in payload and copilots_log:
        return HOSTS["copilot"]
    return named


def _folder(host: Host, payload: Payload) -> str | None:
    """A user's own Cursor hooks run in ~/.cursor, so the process's directory comes last."""
    roots = payload.get("workspace_roots") or payload.get("workspacePaths")
    named = [_text(payload, "cwd"), *(roots if isinstance(roots, list) else [])]
    if host.name == "cursor":
        named.append(os.environ.get("CURSOR_PROJECT_DIR"))
    return next((os.path.abspath(path) for path in named if isinstance(path, str) and os.path.isdir(path)), None)


def _tool(payload: Payload) -> ToolUse | None:
    if isinstance(call := payload.get("toolCall"), dict):
        return ToolUse(_text(call, "name"), call.get("args"), None)
    if not (name := _text(payload, "tool_name", "toolName")):
        return None
    outputs = (payload[key] for key in ("tool_response", "tool_output", "tool_result", "toolResult") if key in payload)
    return ToolUse(name, payload.get("tool_input") or payload.get("toolArgs"), next(outputs, None))


def _last_request(transcript: str) -> str:
    """Antigravity tells its hooks nothing of the prompt, but its log ends with it before the first model call."""
    if not os.path.isfile(transcript):
        return ""
    with open(transcript, "rb") as log:
        log.seek(max(0, os.path.getsize(transcript) - _TRANSCRIPT_TAIL))
        lines = log.read(_TRANSCRIPT_TAIL).split(b"\n")
    for line in reversed(lines):
        try:
            step = json.loads(line) if b'"USER_EXPLICIT"' in line else None
        except ValueError:
            continue
        if isinstance(step, dict) and step.get("type") == "USER_INPUT":
            return _text(step, "content").partition("</USER_REQUEST>")[0].rpartition("<USER_REQUEST>")[2].strip()
    return ""
