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
from git_cairn.transcripts.json_lines import read_small_file
from git_cairn.transcripts.values import (
    as_object,
    as_objects,
    as_string,
    decode_json,
    format_output,
    list_texts,
)

_MODES = {REVIEW: "dontAsk", EDIT: "acceptEdits", FULL: "bypassPermissions"}
_READS = ("recall", "show", "list", "why", "drift")
# Not all of `git cairn`, some of whose commands publish, or write files where they are told to.
_CAIRN = {REVIEW: _READS, EDIT: (*_READS, "remember", "revise", "confirm"), FULL: ()}
# `dontAsk` obeys the allow rules of every settings file, and `-p` runs the work tree's hooks unasked.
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
_SIGN_IN_ATTEMPTS = 3
_INPUT = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")


def _arguments_without_tools(launch: Launch) -> list[str]:
    arguments = ["-p", "--output-format", "stream-json", "--verbose", "--no-session-persistence"]
    arguments += ["--tools", "", "--permission-mode", _MODES[REVIEW], "--strict-mcp-config"]
    arguments += ["--setting-sources=", "--settings", launch.scratch, "--disable-slash-commands"]
    return arguments + make_flags("--model", launch.model)


def _arguments(launch: Launch) -> list[str]:
    if launch.base == NO_TOOLS:
        return _arguments_without_tools(launch)
    allowed = ",".join(f"Bash(git cairn {command}:*)" for command in _CAIRN[launch.base])
    return [
        *(
            "-p",
            "--output-format",
            "stream-json",
            "--verbose",
            "--permission-mode",
            _MODES[launch.base],
        ),
        *([*_SEALED, "--settings", launch.scratch] if launch.base == REVIEW else []),
        *make_flags("--allowedTools", allowed or None),
        *make_flags("--add-dir", *launch.folders),
        *make_flags("--model", launch.model),
        *make_flags("--effort", launch.effort),
        *make_flags("--max-budget-usd", launch.budget),
        *make_flags("--resume", launch.conversation),
        *launch.extra,
    ]


def _review_settings(base: str, cwd: str) -> str:
    """What a review keeps of the settings that it does not load: how the user signs in, and what anybody forbade."""
    if base not in (REVIEW, NO_TOOLS):
        return ""
    home = os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~/.claude")
    project = [
        os.path.join(cwd, ".claude", name) for name in ("settings.json", "settings.local.json")
    ]
    paths = [
        os.path.join(home, "settings.json"),
        *(path for path in project if not os.path.islink(path)),
    ]
    found = [
        as_object(decode_json(read_small_file(path))) if os.path.isfile(path) else {}
        for path in paths
    ]
    denied = [
        rule for one in found for rule in list_texts(as_object(one.get("permissions")).get("deny"))
    ]
    return json.dumps(
        {
            **{key: found[0][key] for key in _CARRIED if key in found[0]},
            "permissions": {"deny": denied},
        }
    )


def _read(event: JsonObject) -> Iterator[Event]:
    kind, parts = event.get("type"), as_objects(as_object(event.get("message")).get("content"))
    if kind == "system" and event.get("subtype") == "init":
        yield Began(as_string(event.get("session_id")), as_string(event.get("model")))
    elif kind == "system" and event.get("subtype") == "api_retry":
        cause, attempt = (
            f"{as_string(event.get('error'))} (HTTP {event.get('error_status')})",
            parse_count(event.get("attempt")),
        )
        yield Trouble(f"retry {attempt}: {cause}")
        if event.get("error") == "authentication_failed" and (attempt or 0) >= _SIGN_IN_ATTEMPTS:
            yield Ended(cause, hopeless=True)
    elif kind == "assistant" and not event.get("error"):
        for part in parts:
            if part.get("type") == "tool_use":
                yield Called(
                    as_string(part.get("id")), as_string(part.get("name")), part.get("input")
                )
            elif part.get("type") == "text" and not event.get("parent_tool_use_id"):
                yield Said(as_string(part.get("text")))
    elif kind == "user":
        for part in parts:
            if part.get("type") == "tool_result":
                output = format_output(part.get("content"))
                yield Returned(
                    as_string(part.get("tool_use_id")), output, bool(part.get("is_error"))
                )
    elif kind == "result":
        yield _ending(event)


def _ending(event: JsonObject) -> Ended:
    said, usage, subtype = (
        as_string(event.get("result")),
        as_object(event.get("usage")),
        as_string(event.get("subtype")),
    )
    failed = bool(event.get("is_error")) or subtype.startswith("error")
    return Ended(
        (said or "; ".join(list_texts(event.get("errors"))) or subtype or "it gave no reason")
        if failed
        else None,
        "" if failed else said,
        parse_amount(event.get("total_cost_usd")),
        sum(parse_count(usage.get(key)) or 0 for key in _INPUT) if usage else None,
        parse_count(usage.get("output_tokens")),
    )


AGENT = Agent(
    name="claude",
    program="claude",
    runs_without_tools=True,
    install="install it with `npm install -g @anthropic-ai/claude-code`",
    login="run `claude auth login`",
    arguments=_arguments,
    read=_read,
    reserved=(
        *(
            "-p",
            "--print",
            "--output-format",
            "--input-format",
            "--verbose",
            "--permission-mode",
            "--model",
        ),
        *(
            "--effort",
            "--max-budget-usd",
            "-r",
            "--resume",
            "-c",
            "--continue",
            "--session-id",
            "--fork-session",
        ),
        *("--no-session-persistence", "--bg", "--background", "--cloud", "-w", "--worktree"),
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
    scratch=_review_settings,
)
