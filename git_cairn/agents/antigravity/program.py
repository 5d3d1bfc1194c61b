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
    count,
    flag,
)
from git_cairn.errors import WrongUsage
from git_cairn.git.settings import Settings
from git_cairn.transcripts.values import Record, string, table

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
        *flag("--print-timeout", f"{launch.timeout + _MARGIN_SECONDS}s"),
        *flag("--add-dir", launch.cwd, *launch.folders),
        *flag("--model", launch.model),
        *flag("--effort", launch.effort),
        *flag("--conversation", launch.conversation),
        *launch.extra,
    ]


def _read(event: Record) -> Iterator[Event]:
    kind = string(event.get("event"))
    body = table(event.get(kind))
    if kind == "init":
        yield Began(string(event.get("conversation_id")), string(body.get("model")))
    elif kind == "step_update" and body.get("step_type") == "agent_response":
        yield Said(string(body.get("text_delta")), is_piece=True)
    elif kind == "step_update" and body.get("step_type") == "tool":
        step, info = str(count(body.get("step_index"))), table(body.get("tool_info"))
        yield Called(
            step, string(body.get("tool_name")) or string(info.get("name")), info.get("parameters")
        )
        if body.get("state") != "ACTIVE":
            error = string(table(info.get("error")).get("message"))
            yield Returned(
                step,
                string(info.get("output")) or error,
                bool(error) or body.get("state") != "DONE",
            )
    elif kind == "result":
        usage, status = table(body.get("usage")), string(body.get("status"))
        yield Ended(
            None
            if status == "SUCCESS"
            else string(body.get("error")) or f"its status is {status or 'missing'}",
            string(body.get("response")) if status == "SUCCESS" else "",
            input_tokens=count(usage.get("input_tokens")),
            output_tokens=count(usage.get("output_tokens")),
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
