"""What the runner says of the pull request, and what the workflow asks for."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

from git_cairn.code.drift.alarms import STOP_OUTDATED, STOP_STALE
from git_cairn.errors import CairnError, WrongUsage
from git_cairn.records.format import JsonObject
from git_cairn.review.comment import MAX_SIZE, MIN_SIZE

EVENTS = ("pull_request", "pull_request_target")
LookUp = Callable[[str, str], list[JsonObject]]
"""Asks a repository for its pull requests from a branch, which is given as `owner:name`."""


class Inputs(NamedTuple):
    token: str
    fail_on_drift: str | None
    """What fails the step, as a level for `should_stop`."""
    max_size: int
    comment: bool
    comment_author: str


class PullRequest(NamedTuple):
    repository: str
    number: int
    closed: bool
    merged: bool
    from_fork: bool
    base_branch: str
    base: str | None
    head_branch: str | None
    head: str | None
    merge_commit: str | None
    """Before a merge this is the test merge, so it is kept only for one that was merged."""
    default_branch: str | None

    @property
    def is_abandoned(self) -> bool:
        return self.closed and not self.merged


def read_inputs(env: Mapping[str, str]) -> Inputs:
    typed_size = _read_input(env, "max-size")
    size = re.sub("[,_]", "", typed_size) or str(MAX_SIZE)
    if not (size.isdecimal() and len(size) < 10 and int(size) >= MIN_SIZE):
        raise WrongUsage(
            f"the input max-size is {typed_size!r};"
            f" set it to a number from {MIN_SIZE} to {MAX_SIZE}"
        )
    return Inputs(
        token=_read_input(env, "token"),
        fail_on_drift=_read_drift_level(env),
        max_size=min(int(size), MAX_SIZE),
        comment=_read_switch(env, "comment", default=True),
        comment_author=_read_input(env, "comment-author"),
    )


def read_pull_request(env: Mapping[str, str], look_up: LookUp | None = None) -> PullRequest | None:
    """Return the event's pull request, or None for any other event.

    Where the payload lacks a field, the runner's variables stand in.
    """
    name = env.get("GITHUB_EVENT_NAME", EVENTS[0])
    payload = None
    if name in EVENTS:
        payload = _load_payload(env) or {}
    elif name == "workflow_run" and look_up:
        payload = _translate_workflow_run(_load_payload(env), look_up)
    if payload is None:
        return None
    field = partial(_get_field, payload)
    number = str(field("pull_request.number") or field("number") or _read_number_in_ref(env))
    repository = env.get("GITHUB_REPOSITORY") or field("repository.full_name")
    base_branch = field("pull_request.base.ref") or env.get("GITHUB_BASE_REF")
    if not (number.isdecimal() and repository and base_branch):
        raise CairnError("the event names no pull request; run this on `pull_request`")
    merged = field("pull_request.merged") is True
    merge_commit = None
    if merged:
        merge_commit = field("pull_request.merge_commit_sha") or env.get("GITHUB_SHA")
    # A fork that has been deleted has no name.
    source = field("pull_request.head.repo.full_name")
    return PullRequest(
        repository=repository,
        number=int(number),
        closed=merged or "closed" in (field("action"), field("pull_request.state")),
        merged=merged,
        from_fork=source != field("pull_request.base.repo.full_name"),
        base_branch=base_branch,
        base=_parse_commit(field("pull_request.base.sha")),
        head_branch=field("pull_request.head.ref") or env.get("GITHUB_HEAD_REF"),
        head=_parse_commit(field("pull_request.head.sha")),
        merge_commit=_parse_commit(merge_commit),
        default_branch=field("repository.default_branch"),
    )


def _translate_workflow_run(payload: object, look_up: LookUp) -> JsonObject | None:
    """Return the payload of the pull request for which another workflow has just run.

    Only GitHub's own word is taken for which one it was, since a fork can change that workflow.
    """
    field = partial(_get_field, payload)
    if field("workflow_run.event") != "pull_request":
        return None
    owner = field("workflow_run.head_repository.owner.login")
    head = f"{owner}:{field('workflow_run.head_branch')}"
    # If the branch has moved on, a later run will see to it.
    for request in look_up(str(field("repository.full_name")), head):
        if _get_field(request, "head.sha") == field("workflow_run.head_sha"):
            merged = request.get("merged_at") is not None
            return {
                "pull_request": {**request, "merged": merged},
                "repository": field("repository"),
            }
    return None


def _read_input(env: Mapping[str, str], name: str) -> str:
    return env.get(f"INPUT_{name.upper().replace('-', '_')}", "").strip()


def _read_drift_level(env: Mapping[str, str]) -> str | None:
    levels = {"": None, "false": None, "true": STOP_STALE, "outdated": STOP_OUTDATED}
    typed = _read_input(env, "fail-on-drift")
    if typed.lower() not in levels:
        raise WrongUsage(f"the input fail-on-drift is {typed!r}; set it to true, outdated or false")
    return levels[typed.lower()]


def _read_switch(env: Mapping[str, str], name: str, default: bool) -> bool:
    typed = _read_input(env, name)
    if not typed:
        return default
    if typed.lower() not in ("true", "false"):
        raise WrongUsage(f"the input {name} is {typed!r}; set it to true or false")
    return typed.lower() == "true"


def _read_number_in_ref(env: Mapping[str, str]) -> str:
    match = re.fullmatch(r"refs/pull/(\d+)/merge", env.get("GITHUB_REF", ""))
    return match[1] if match else ""


def _load_payload(env: Mapping[str, str]) -> object:
    try:
        with open(env["GITHUB_EVENT_PATH"], "rb") as file:
            return json.load(file)
    except (ValueError, RecursionError):
        raise CairnError("the file at GITHUB_EVENT_PATH is not JSON; run the job again") from None


def _get_field(payload: object, dotted_path: str) -> Any:
    value = payload
    for key in dotted_path.split("."):
        if not isinstance(value, dict):
            return None
        value = value.get(key)
    return value


def _parse_commit(value: object) -> str | None:
    if isinstance(value, str) and re.fullmatch(r"[0-9a-f]{40}([0-9a-f]{24})?", value):
        return value
    return None
