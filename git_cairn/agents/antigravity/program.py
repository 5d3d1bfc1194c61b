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
from git_cairn.transcripts.values import as_object, as_string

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


def billed(env: Mapping[str, str], route: str | None, settings: Settings) -> dict[str, str]:
    """`agy` has no flag for this: its environment decides who pays."""
    dropped = {PLAN: (*_KEYS, *_CLOUD), CLOUD_PROJECT: _KEYS}.get(route or INHERITED, ())
    kept = {key: value for key, value in env.items() if key not in dropped}
    if route != CLOUD_PROJECT:
        return kept
    project = settings.text("invoke.cloudProject") or next(
        filter(None, map(env.get, _PROJECTS)), ""
    )
    if not project:
        raise WrongUsage(
            "there is no project to bill; run `git config cairn.invoke.cloudProject PROJECT`"
        )
    return {**kept, "AGY_ADC_AUTH": "true", **dict.fromkeys(_PROJECTS, project)}


def _arguments(launch: Launch) -> list[str]:
    return [
        *("--input-format", "stream-json", "--output-format", "stream-json", *_MODES[launch.base]),
        *make_flags("--print-timeout", f"{launch.timeout + _MARGIN_SECONDS}s"),
        *make_flags("--add-dir", launch.cwd, *launch.folders),
        *make_flags("--model", launch.model),
        *make_flags("--effort", launch.effort),
        *make_flags("--conversation", launch.conversation),
        *launch.extra,
    ]


def _read(event: JsonObject) -> Iterator[Event]:
    kind = as_string(event.get("event"))
    body = as_object(event.get(kind))
    if kind == "init":
        yield Began(as_string(event.get("conversation_id")), as_string(body.get("model")))
    elif kind == "step_update" and body.get("step_type") == "agent_response":
        yield Said(as_string(body.get("text_delta")), is_piece=True)
    elif kind == "step_update" and body.get("step_type") == "tool":
        step, info = str(parse_count(body.get("step_index"))), as_object(body.get("tool_info"))
        yield Called(
            step,
            as_string(body.get("tool_name")) or as_string(info.get("name")),
            info.get("parameters"),
        )
        if body.get("state") != "ACTIVE":
            error = as_string(as_object(info.get("error")).get("message"))
            yield Returned(
                step,
                as_string(info.get("output")) or error,
                bool(error) or body.get("state") != "DONE",
            )
    elif kind == "result":
        usage, status = as_object(body.get("usage")), as_string(body.get("status"))
        yield Ended(
            None
            if status == "SUCCESS"
            else as_string(body.get("error")) or f"its status is {status or 'missing'}",
            as_string(body.get("response")) if status == "SUCCESS" else "",
            input_tokens=parse_count(usage.get("input_tokens")),
            output_tokens=parse_count(usage.get("output_tokens")),
        )


AGENT = Agent(
    name="antigravity",
    program="agy",
    install="install the Antigravity CLI",
    login="run `agy` once and sign in",
    arguments=_arguments,
    read=_read,
    reserved=(
        *(
            "--input-format",
            "--output-format",
            "--mode",
            "--print-timeout",
            "--model",
            "--effort",
            "--conversation",
        ),
        *("-c", "--continue", "-p", "--print", "--prompt", "-i", "--prompt-interactive"),
    ),
    harmless={"--json-schema": True, "--disable-slash-commands": False},
    billing_routes=BILLING,
    environment=billed,
    wrapped=lambda prompt: json.dumps({"event": "user", "message": {"content": prompt}}) + "\n",
)
