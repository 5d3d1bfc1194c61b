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
from git_cairn.transcripts.values import as_object, as_objects, as_string, format_output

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


def _arguments_without_tools(launch: Launch) -> list[str]:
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


def _arguments(launch: Launch) -> list[str]:
    if launch.base == NO_TOOLS:
        return _arguments_without_tools(launch)
    review = launch.base == REVIEW
    return [
        # An approval, which another model may be set up to give, would run a command outside the sandbox.
        *(
            "exec",
            "--json",
            "-s",
            _SANDBOXES[launch.base],
            "-c",
            'approval_policy="never"',
            "--skip-git-repo-check",
        ),
        # So would a rule that allows it.
        *(["--ignore-rules"] if review else make_flags("--add-dir", *launch.folders)),
        *make_flags("--model", launch.model),
        *make_flags("-c", launch.effort and f'model_reasoning_effort="{launch.effort}"'),
        *launch.extra,
        *make_flags("resume", launch.conversation),
        "-",
    ]


def _read(event: JsonObject) -> Iterator[Event]:
    kind, item, usage = (
        event.get("type"),
        as_object(event.get("item")),
        as_object(event.get("usage")),
    )
    if kind == "thread.started":
        yield Began(as_string(event.get("thread_id")))
    elif kind == "error":
        yield Trouble(as_string(event.get("message")))
    elif kind == "turn.failed":
        yield Ended(as_string(as_object(event.get("error")).get("message")) or "it gave no reason")
    elif kind == "turn.completed":
        yield Ended(
            input_tokens=parse_count(usage.get("input_tokens")),
            output_tokens=parse_count(usage.get("output_tokens")),
        )
    elif kind == "item.completed" and item.get("type") == "agent_message":
        yield Said(as_string(item.get("text")))
    elif kind in ("item.started", "item.completed") and (call := _call(item)):
        yield call
        if kind == "item.completed":
            outputs = (
                item.get("aggregated_output"),
                item.get("result"),
                as_object(item.get("error")).get("message"),
            )
            failed = item.get("status") in ("failed", "declined") or bool(item.get("exit_code"))
            yield Returned(call.id, "".join(map(format_output, outputs)), failed)


def _call(item: JsonObject) -> Called | None:
    name, kind = as_string(item.get("id")), item.get("type")
    if kind == "command_execution":
        return Called(name, "shell", {"command": _unwrapped(as_string(item.get("command")))})
    if kind == "file_change":
        files = tuple(as_string(change.get("path")) for change in as_objects(item.get("changes")))
        return Called(name, "apply_patch", " ".join(files), files)
    if kind == "mcp_tool_call":
        return Called(
            name,
            f"mcp__{as_string(item.get('server'))}__{as_string(item.get('tool'))}",
            item.get("arguments"),
        )
    if kind == "web_search":
        return Called(name, "web_search", {"query": item.get("query")})
    if kind == "collab_tool_call":
        return Called(name, as_string(item.get("tool")), {"prompt": item.get("prompt")})
    return None


def _unwrapped(command: str) -> str:
    """Codex shows each command inside `/bin/bash -lc '…'`."""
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
    arguments=_arguments,
    read=_read,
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
        *(
            "model_provider",
            "model_verbosity",
            "model_reasoning_summary",
            "model_context_window",
            "service_tier",
        ),
        *(
            "model_auto_compact_token_limit",
            "developer_instructions",
            "personality",
            "project_doc_max_bytes",
        ),
    ),
)
