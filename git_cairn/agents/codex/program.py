"""Codex: `codex exec`."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress

from git_cairn.agents.program import (
    EDIT,
    FULL,
    NO_TOOLS,
    REVIEW,
    Agent,
    Began,
    Called,
    Ended,
    Event,
    Launch,
    Returned,
    Said,
    Trouble,
    make_flags,
    parse_count,
)
from git_cairn.records.format import JsonObject
from git_cairn.transcripts.values import as_object, as_objects, as_string, format_output, get_nested

_SANDBOXES = {REVIEW: "read-only", EDIT: "workspace-write", FULL: "danger-full-access"}
_MAX_UNWRAPPED_LENGTH = 20_000


# Codex has no flag for "no tools", so each feature that brings some is switched off.
_TOOL_FEATURES = (
    "shell_tool",
    "unified_exec",
    "view_image",
    "multi_agent",
    "apps",
    "plugins",
    "hooks",
    "goals",
    "sleep_tool",
    "image_generation",
    "browser_use",
    "computer_use",
)


def _make_arguments_without_tools(launch: Launch) -> list[str]:
    settings = ['approval_policy="never"', 'web_search="disabled"']
    settings += [f"features.{feature}=false" for feature in _TOOL_FEATURES]
    settings += [f"mcp_servers.{name}.enabled=false" for name in _list_mcp_servers()]
    arguments = ["exec", "--json", "--ephemeral", "--skip-git-repo-check", "--ignore-rules"]
    arguments += ["-s", _SANDBOXES[REVIEW], *make_flags("-c", *settings)]
    return [*arguments, *make_flags("--model", launch.model), "-"]


def _list_mcp_servers() -> list[str]:
    """Return the servers in the user's config, which must be read for its sign-in and model."""
    import tomllib

    home = os.environ.get("CODEX_HOME") or os.path.expanduser("~/.codex")
    try:
        with open(os.path.join(home, "config.toml"), "rb") as file:
            return list(tomllib.load(file).get("mcp_servers", {}))
    except (OSError, ValueError, TypeError):
        return []


def _make_arguments(launch: Launch) -> list[str]:
    if launch.base == NO_TOOLS:
        return _make_arguments_without_tools(launch)
    arguments = ["exec", "--json", "-s", _SANDBOXES[launch.base]]
    # An approval, which another model may be set up to give, would lift the sandbox.
    arguments += ["-c", 'approval_policy="never"', "--skip-git-repo-check"]
    if launch.base == REVIEW:
        # So would a rule that allows a command.
        arguments.append("--ignore-rules")
    else:
        arguments += make_flags("--add-dir", *launch.folders)
    arguments += make_flags("--model", launch.model)
    if launch.effort:
        arguments += ["-c", f'model_reasoning_effort="{launch.effort}"']
    arguments += launch.extra
    arguments += make_flags("resume", launch.conversation)
    return [*arguments, "-"]


def _parse_event(event: JsonObject) -> Iterator[Event]:
    kind = event.get("type")
    item = as_object(event.get("item"))
    if kind == "thread.started":
        yield Began(as_string(event.get("thread_id")))
    elif kind == "error":
        yield Trouble(as_string(event.get("message")))
    elif kind == "turn.failed":
        yield Ended(as_string(get_nested(event, "error", "message")) or "it gave no reason")
    elif kind == "turn.completed":
        yield Ended(
            input_tokens=parse_count(get_nested(event, "usage", "input_tokens")),
            output_tokens=parse_count(get_nested(event, "usage", "output_tokens")),
        )
    elif kind == "item.completed" and item.get("type") == "agent_message":
        yield Said(as_string(item.get("text")))
    elif kind in ("item.started", "item.completed"):
        call = _parse_call(item)
        if call is None:
            return
        yield call
        if kind == "item.completed":
            error = get_nested(item, "error", "message")
            outputs = (item.get("aggregated_output"), item.get("result"), error)
            failed = item.get("status") in ("failed", "declined") or bool(item.get("exit_code"))
            yield Returned(call.id, "".join(map(format_output, outputs)), failed)


def _parse_call(item: JsonObject) -> Called | None:
    call_id = as_string(item.get("id"))
    kind = item.get("type")
    if kind == "command_execution":
        command = _unwrap_command(as_string(item.get("command")))
        return Called(call_id, "shell", {"command": command})
    if kind == "file_change":
        files = tuple(as_string(change.get("path")) for change in as_objects(item.get("changes")))
        return Called(call_id, "apply_patch", " ".join(files), files)
    if kind == "mcp_tool_call":
        tool = f"mcp__{as_string(item.get('server'))}__{as_string(item.get('tool'))}"
        return Called(call_id, tool, item.get("arguments"))
    if kind == "web_search":
        return Called(call_id, "web_search", {"query": item.get("query")})
    if kind == "collab_tool_call":
        return Called(call_id, as_string(item.get("tool")), {"prompt": item.get("prompt")})
    return None


def _unwrap_command(command: str) -> str:
    """Return the command inside the `/bin/bash -lc '…'` that Codex shows."""
    if len(command) < _MAX_UNWRAPPED_LENGTH and re.match(r"\S*sh -l?c ", command):
        with suppress(ValueError):
            _, _, inner = shlex.split(command)
            return inner
    return command


AGENT = Agent(
    name="codex",
    program="codex",
    runs_without_tools=True,
    install="install it with `npm install -g @openai/codex`",
    login="run `codex login`",
    arguments=_make_arguments,
    read=_parse_event,
    reserved=(
        "--json",
        "-s",
        "--sandbox",
        "-m",
        "--model",
        "-C",
        "--cd",
        "--ephemeral",
        "--worktree",
        "--cloud",
    ),
    reserved_keys=("model", "model_reasoning_effort", "sandbox_mode", "approval_policy"),
    harmless={
        **dict.fromkeys(("--output-schema", "--local-provider", "--color"), True),
        **dict.fromkeys(("--oss", "--strict-config", "--ignore-user-config"), False),
    },
    harmless_keys=(
        "model_provider",
        "model_verbosity",
        "model_reasoning_summary",
        "model_context_window",
        "service_tier",
        "model_auto_compact_token_limit",
        "developer_instructions",
        "personality",
        "project_doc_max_bytes",
    ),
)
