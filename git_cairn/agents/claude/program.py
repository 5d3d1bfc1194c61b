"""Claude Code: `claude -p`."""

from __future__ import annotations

import json
import os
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
    parse_amount,
    parse_count,
)
from git_cairn.records.format import JsonObject
from git_cairn.transcripts.json_lines import read_small_object
from git_cairn.transcripts.values import (
    as_object,
    as_objects,
    as_string,
    format_output,
    get_nested,
    list_texts,
)

_MODES = {REVIEW: "dontAsk", EDIT: "acceptEdits", FULL: "bypassPermissions"}
_READS = ("recall", "show", "list", "why", "drift")
# Not all of `git cairn`: some commands publish, or write files where they are told to.
_CAIRN = {REVIEW: _READS, EDIT: (*_READS, "remember", "revise", "confirm"), FULL: ()}
# `dontAsk` obeys the allow rules of every settings file, and `-p` runs the project's hooks unasked.
_SEALED = (
    "--tools",
    "Read,Grep,Glob,Bash",
    "--setting-sources=",
    "--strict-mcp-config",
    "--disable-slash-commands",
)
_CARRIED = (
    "apiKeyHelper",
    "awsAuthRefresh",
    "awsCredentialExport",
    "gcpAuthRefresh",
    "env",
    "model",
    "effortLevel",
)
_MAX_SIGN_IN_ATTEMPTS = 3
_INPUT = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")


def _make_arguments_without_tools(launch: Launch) -> list[str]:
    arguments = ["-p", "--output-format", "stream-json", "--verbose", "--no-session-persistence"]
    arguments += ["--tools", "", "--permission-mode", _MODES[REVIEW], "--strict-mcp-config"]
    arguments += ["--setting-sources=", "--settings", launch.scratch, "--disable-slash-commands"]
    return arguments + make_flags("--model", launch.model)


def _make_arguments(launch: Launch) -> list[str]:
    if launch.base == NO_TOOLS:
        return _make_arguments_without_tools(launch)
    arguments = ["-p", "--output-format", "stream-json", "--verbose"]
    arguments += ["--permission-mode", _MODES[launch.base]]
    if launch.base == REVIEW:
        arguments += [*_SEALED, "--settings", launch.scratch]
    allowed = ",".join(f"Bash(git cairn {command}:*)" for command in _CAIRN[launch.base])
    arguments += make_flags("--allowedTools", allowed or None)
    arguments += make_flags("--add-dir", *launch.folders)
    arguments += make_flags("--model", launch.model)
    arguments += make_flags("--effort", launch.effort)
    arguments += make_flags("--max-budget-usd", launch.budget)
    arguments += make_flags("--resume", launch.conversation)
    return [*arguments, *launch.extra]


def _make_review_settings(base: str, cwd: str) -> str:
    """Return what a review keeps of the settings that it does not load.

    That is how the user signs in, and what anybody forbade.
    """
    if base not in (REVIEW, NO_TOOLS):
        return ""
    home = os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~/.claude")
    user_settings = _read_settings(os.path.join(home, "settings.json"))
    denied = list_texts(get_nested(user_settings, "permissions", "deny"))
    for name in ("settings.json", "settings.local.json"):
        path = os.path.join(cwd, ".claude", name)
        if not os.path.islink(path):
            denied += list_texts(get_nested(_read_settings(path), "permissions", "deny"))
    carried = {key: user_settings[key] for key in _CARRIED if key in user_settings}
    return json.dumps({**carried, "permissions": {"deny": denied}})


def _read_settings(path: str) -> JsonObject:
    return read_small_object(path) if os.path.isfile(path) else {}


def _parse_event(event: JsonObject) -> Iterator[Event]:
    kind = event.get("type")
    parts = as_objects(get_nested(event, "message", "content"))
    if kind == "system" and event.get("subtype") == "init":
        yield Began(as_string(event.get("session_id")), as_string(event.get("model")))
    elif kind == "system" and event.get("subtype") == "api_retry":
        cause = f"{as_string(event.get('error'))} (HTTP {event.get('error_status')})"
        attempt = parse_count(event.get("attempt"))
        yield Trouble(f"retry {attempt}: {cause}")
        is_signed_out = event.get("error") == "authentication_failed"
        if is_signed_out and (attempt or 0) >= _MAX_SIGN_IN_ATTEMPTS:
            yield Ended(cause, hopeless=True)
    elif kind == "assistant" and not event.get("error"):
        for part in parts:
            if part.get("type") == "tool_use":
                call_id = as_string(part.get("id"))
                yield Called(call_id, as_string(part.get("name")), part.get("input"))
            elif part.get("type") == "text" and not event.get("parent_tool_use_id"):
                yield Said(as_string(part.get("text")))
    elif kind == "user":
        for part in parts:
            if part.get("type") == "tool_result":
                call_id = as_string(part.get("tool_use_id"))
                output = format_output(part.get("content"))
                yield Returned(call_id, output, bool(part.get("is_error")))
    elif kind == "result":
        yield _parse_result(event)


def _parse_result(event: JsonObject) -> Ended:
    usage = as_object(event.get("usage"))
    input_tokens = None
    if usage:
        input_tokens = sum(parse_count(usage.get(key)) or 0 for key in _INPUT)
    ended = Ended(
        cost=parse_amount(event.get("total_cost_usd")),
        input_tokens=input_tokens,
        output_tokens=parse_count(usage.get("output_tokens")),
    )
    text = as_string(event.get("result"))
    subtype = as_string(event.get("subtype"))
    if event.get("is_error") or subtype.startswith("error"):
        errors = "; ".join(list_texts(event.get("errors")))
        return ended._replace(error=text or errors or subtype or "it gave no reason")
    return ended._replace(answer=text)


AGENT = Agent(
    name="claude",
    program="claude",
    runs_without_tools=True,
    install="install it with `npm install -g @anthropic-ai/claude-code`",
    login="run `claude auth login`",
    arguments=_make_arguments,
    read=_parse_event,
    reserved=(
        "-p",
        "--print",
        "--output-format",
        "--input-format",
        "--verbose",
        "--permission-mode",
        "--model",
        "--effort",
        "--max-budget-usd",
        "-r",
        "--resume",
        "-c",
        "--continue",
        "--session-id",
        "--fork-session",
        "--no-session-persistence",
        "--bg",
        "--background",
        "--cloud",
        "-w",
        "--worktree",
    ),
    harmless={
        **dict.fromkeys(
            ("--append-system-prompt", "--append-system-prompt-file", "--system-prompt"), True
        ),
        **dict.fromkeys(
            ("--system-prompt-file", "--fallback-model", "--max-turns", "--json-schema", "--betas"),
            True,
        ),
        **dict.fromkeys(
            ("--disallowedTools", "--disallowed-tools", "--autocompact", "--name", "-n"), True
        ),
        **dict.fromkeys(("--bare", "--safe-mode", "--restricted", "--no-chrome"), False),
        "--exclude-dynamic-system-prompt-sections": False,
    },
    has_budget=True,
    scratch_name="settings.json",
    scratch=_make_review_settings,
)
