"""What the runner says of the pull request, and what the workflow asks for. All of it comes from the environment."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from git_cairn.errors import CairnError, WrongUsage
from git_cairn.review.comment import MAX_SIZE, MIN_SIZE

EVENTS = ("pull_request", "pull_request_target")


class Inputs(NamedTuple):
    token: str
    fail_on_drift: bool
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


def inputs(env: Mapping[str, str]) -> Inputs:
    def given(name: str) -> str:
        return env.get(f"INPUT_{name.upper().replace('-', '_')}", "").strip()

    def switch(name: str, default: bool) -> bool:
        if given(name).lower() not in ("", "true", "false"):
            raise WrongUsage(f"the input {name} is {given(name)!r}; set it to true or false")
        return given(name).lower() == "true" if given(name) else default

    size = re.sub("[,_]", "", given("max-size")) or str(MAX_SIZE)
    if not (size.isdecimal() and len(size) < 10 and int(size) >= MIN_SIZE):
        raise WrongUsage(
            f"the input max-size is {given('max-size')!r}; set it to a number from {MIN_SIZE} to {MAX_SIZE}"
        )
    return Inputs(
        *(given("token"), switch("fail-on-drift", False), min(int(size), MAX_SIZE)),
        *(switch("comment", True), given("comment-author")),
    )


def pull_request(env: Mapping[str, str]) -> PullRequest | None:
    """None for any other event. Where the payload lacks a field, the runner's variables stand in."""
    if env.get("GITHUB_EVENT_NAME", EVENTS[0]) not in EVENTS:
        return None
    try:
        with open(env["GITHUB_EVENT_PATH"], "rb") as file:
            payload = json.load(file)
    except (ValueError, RecursionError):
        raise CairnError("the file at GITHUB_EVENT_PATH is not JSON; run the job again") from None

    def field(path: str) -> Any:
        value = payload
        for key in path.split("."):
            value = value.get(key) if isinstance(value, dict) else None
        return value

    in_ref = re.fullmatch(r"refs/pull/(\d+)/merge", env.get("GITHUB_REF", ""))
    number = str(field("pull_request.number") or field("number") or (in_ref and in_ref[1]))
    repository = env.get("GITHUB_REPOSITORY") or field("repository.full_name")
    base_branch = field("pull_request.base.ref") or env.get("GITHUB_BASE_REF")
    if not (number.isdecimal() and repository and base_branch):
        raise CairnError("the event names no pull request; run this on `pull_request`")
    merged, source = field("pull_request.merged") is True, field("pull_request.head.repo.full_name")
    return PullRequest(
        repository=repository,
        number=int(number),
        closed=merged or "closed" in (field("action"), field("pull_request.state")),
        merged=merged,
        # A fork that has been deleted has no name.
        from_fork=source != field("pull_request.base.repo.full_name"),
        base_branch=base_branch,
        base=_commit(field("pull_request.base.sha")),
        head_branch=field("pull_request.head.ref") or env.get("GITHUB_HEAD_REF"),
        head=_commit(field("pull_request.head.sha")),
        merge_commit=_commit(field("pull_request.merge_commit_sha") or env.get("GITHUB_SHA"))
        if merged
        else None,
        default_branch=field("repository.default_branch"),
    )


def _commit(value: object) -> str | None:
    return (
        value
        if isinstance(value, str) and re.fullmatch(r"[0-9a-f]{40}([0-9a-f]{24})?", value)
        else None
    )
