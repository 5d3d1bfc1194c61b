"""Antigravity's `agy`, and the account that it bills."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping

from git_cairn.agents.program import (
    EDIT,
    FULL,
    REVIEW,
    Agent,
    Began,
    Called,
    Ended,
    Event,
    Launch,
    Returned,
    Said,
    make_flags,
    parse_count,
)
from git_cairn.errors import WrongUsage
from git_cairn.git.settings import Settings
from git_cairn.records.format import JsonObject
from git_cairn.transcripts.values import as_object, as_string, get_nested, pick_string

BILLING = INHERITED, PLAN, CLOUD_PROJECT = "inherited", "plan", "cloud-project"

_MODES = {
    REVIEW: ("--mode", "plan", "--sandbox"),
    EDIT: ("--mode", "accept-edits", "--sandbox"),
    FULL: ("--dangerously-skip-permissions",),
}
_KEYS = (
    "GEMINI_API_KEY",
    "GOOGLE_API_KEY",
    "GOOGLE_GEMINI_BASE_URL",
    "AGY_LLM_GATEWAY_API_KEY",
    "AGY_LLM_GATEWAY_URL",
)
_PROJECTS = ("GOOGLE_CLOUD_QUOTA_PROJECT", "GOOGLE_CLOUD_PROJECT")
_CLOUD = ("AGY_ADC_AUTH", "GOOGLE_APPLICATION_CREDENTIALS", "GOOGLE_CLOUD_LOCATION", *_PROJECTS)
# Its own limit must not pass before cairn's, which keeps the record.
_MARGIN_SECONDS = 60


def _make_environment(
    env: Mapping[str, str], route: str | None, settings: Settings
) -> dict[str, str]:
    """Return the environment that has `agy` bill by this route, for which it has no flag."""
    dropped = {PLAN: (*_KEYS, *_CLOUD), CLOUD_PROJECT: _KEYS}.get(route or INHERITED, ())
    kept = {key: value for key, value in env.items() if key not in dropped}
    if route != CLOUD_PROJECT:
        return kept
    project = settings.text("invoke.cloudProject") or pick_string(kept, *_PROJECTS)
    if not project:
        raise WrongUsage(
            "there is no project to bill; run `git config cairn.invoke.cloudProject PROJECT`"
        )
    return {**kept, "AGY_ADC_AUTH": "true", **dict.fromkeys(_PROJECTS, project)}


def _make_arguments(launch: Launch) -> list[str]:
    arguments = ["--input-format", "stream-json", "--output-format", "stream-json"]
    arguments += _MODES[launch.base]
    arguments += ["--print-timeout", f"{launch.timeout + _MARGIN_SECONDS}s"]
    arguments += make_flags("--add-dir", launch.cwd, *launch.folders)
    arguments += make_flags("--model", launch.model)
    arguments += make_flags("--effort", launch.effort)
    arguments += make_flags("--conversation", launch.conversation)
    return [*arguments, *launch.extra]


def _format_prompt(prompt: str) -> str:
    return json.dumps({"event": "user", "message": {"content": prompt}}) + "\n"


def _parse_event(event: JsonObject) -> Iterator[Event]:
    kind = as_string(event.get("event"))
    body = as_object(event.get(kind))
    if kind == "init":
        yield Began(as_string(event.get("conversation_id")), as_string(body.get("model")))
    elif kind == "step_update" and body.get("step_type") == "agent_response":
        yield Said(as_string(body.get("text_delta")), is_piece=True)
    elif kind == "step_update" and body.get("step_type") == "tool":
        yield from _parse_tool_step(body)
    elif kind == "result":
        yield _parse_result(body)


def _parse_tool_step(step: JsonObject) -> Iterator[Event]:
    call_id = str(parse_count(step.get("step_index")))
    info = as_object(step.get("tool_info"))
    tool = as_string(step.get("tool_name")) or as_string(info.get("name"))
    yield Called(call_id, tool, info.get("parameters"))
    if step.get("state") != "ACTIVE":
        error = as_string(get_nested(info, "error", "message"))
        failed = bool(error) or step.get("state") != "DONE"
        yield Returned(call_id, as_string(info.get("output")) or error, failed)


def _parse_result(result: JsonObject) -> Ended:
    ended = Ended(
        input_tokens=parse_count(get_nested(result, "usage", "input_tokens")),
        output_tokens=parse_count(get_nested(result, "usage", "output_tokens")),
    )
    status = as_string(result.get("status")) or "missing"
    if status == "SUCCESS":
        return ended._replace(answer=as_string(result.get("response")))
    return ended._replace(error=as_string(result.get("error")) or f"its status is {status}")


AGENT = Agent(
    name="antigravity",
    program="agy",
    install="install the Antigravity CLI",
    login="run `agy` once and sign in",
    arguments=_make_arguments,
    read=_parse_event,
    reserved=(
        "--input-format",
        "--output-format",
        "--mode",
        "--print-timeout",
        "--model",
        "--effort",
        "--conversation",
        "-c",
        "--continue",
        "-p",
        "--print",
        "--prompt",
        "-i",
        "--prompt-interactive",
    ),
    harmless={"--json-schema": True, "--disable-slash-commands": False},
    billing_routes=BILLING,
    environment=_make_environment,
    format_prompt=_format_prompt,
)
