"""Gemini CLI, which is headless whenever its standard input is not a terminal."""

from __future__ import annotations

import json
from collections.abc import Iterator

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
from git_cairn.transcripts.values import as_object, as_string

_MODES = {REVIEW: "plan", EDIT: "auto_edit", FULL: "yolo", NO_TOOLS: "default"}
# With nobody to ask, Gemini lets its model leave plan mode, and from then on approves everything.
_SWITCHES = ("enter_plan_mode", "exit_plan_mode")
_DENIED = {
    REVIEW: (*_SWITCHES, "write_file", "replace", "run_shell_command"),
    EDIT: _SWITCHES,
    NO_TOOLS: "*",
}

# It runs in a new, empty folder then, which nobody has marked as trusted.
_ALONE = ("--skip-trust", "--extensions", "none")


def _make_arguments(launch: Launch) -> list[str]:
    arguments = ["--output-format", "stream-json", "--approval-mode", _MODES[launch.base]]
    if launch.base in _DENIED:
        arguments += ["--admin-policy", launch.scratch]
    if launch.base == NO_TOOLS:
        arguments += _ALONE
    arguments += make_flags("--include-directories", *launch.folders)
    arguments += make_flags("--model", launch.model)
    arguments += make_flags("--resume", launch.conversation)
    return [*arguments, *launch.extra]


def _make_policy(base: str, cwd: str) -> str:
    if base not in _DENIED:
        return ""
    return f'[[rule]]\ntoolName = {json.dumps(_DENIED[base])}\ndecision = "deny"\npriority = 999\n'


def _parse_event(event: JsonObject) -> Iterator[Event]:
    kind = event.get("type")
    error = as_string(as_object(event.get("error")).get("message"))
    if kind == "init":
        yield Began(as_string(event.get("session_id")), as_string(event.get("model")))
    elif kind == "message" and event.get("role") == "assistant":
        yield Said(as_string(event.get("content")), bool(event.get("delta")))
    elif kind == "tool_use":
        yield Called(
            as_string(event.get("tool_id")),
            as_string(event.get("tool_name")),
            event.get("parameters"),
        )
    elif kind == "tool_result":
        yield Returned(
            as_string(event.get("tool_id")),
            as_string(event.get("output")) or error,
            event.get("status") == "error",
        )
    elif kind == "error":
        yield Trouble(as_string(event.get("message")))
    elif kind == "result":
        stats = as_object(event.get("stats"))
        failure = None
        if event.get("status") != "success":
            failure = error or "it gave no reason"
        yield Ended(
            failure,
            input_tokens=parse_count(stats.get("input_tokens")),
            output_tokens=parse_count(stats.get("output_tokens")),
        )


AGENT = Agent(
    name="gemini",
    program="gemini",
    runs_without_tools=True,
    install="install it with `npm install -g @google/gemini-cli`",
    login="run `gemini` once and sign in",
    arguments=_make_arguments,
    read=_parse_event,
    reserved=(
        "-o",
        "--output-format",
        "--approval-mode",
        "-y",
        "--yolo",
        "-m",
        "--model",
        "-r",
        "--resume",
        "-p",
        "--prompt",
        "-i",
        "--prompt-interactive",
        "--session-id",
        "--session-file",
        "-w",
        "--worktree",
        "--acp",
    ),
    harmless={
        "--sandbox": False,
        "-s": False,
        "--extensions": True,
        "-e": True,
        "--allowed-mcp-server-names": True,
    },
    has_effort=False,
    scratch_name="policy.toml",
    scratch=_make_policy,
)
