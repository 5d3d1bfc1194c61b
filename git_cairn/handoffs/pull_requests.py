"""The open pull requests, if GitHub's `gh` is there and answers soon."""

from __future__ import annotations

import json
import os
import subprocess

from git_cairn import system
from git_cairn.records.format import JsonObject
from git_cairn.records.handoff import PullRequest
from git_cairn.store.store import Store

TIMEOUT_SECONDS = 3
MAX_PULL_REQUESTS = 10
_FIELDS = "number,title,url,headRefName,isDraft"
_COMMAND = ("gh", "pr", "list", "--state", "open", "--limit", "100", "--json", _FIELDS)
_NOT_INTERACTIVE = {
    "GH_PROMPT_DISABLED": "1",
    "GH_NO_UPDATE_NOTIFIER": "1",
    "NO_COLOR": "1",
    "CLICOLOR_FORCE": "0",
}


def list_open_pull_requests(store: Store) -> list[PullRequest] | None:
    """Return the open pull requests, this branch's first, or None if they cannot be known."""
    try:
        answer = json.loads(_run_gh(store.repo.git.cwd))
        pull_requests = [_parse_pull_request(fields) for fields in answer]
    except subprocess.TimeoutExpired:
        store.warnings.append(
            f"gh gave no answer within {TIMEOUT_SECONDS} s, so no pull request is listed;"
            " --no-gh skips it"
        )
        return None
    except (OSError, ValueError, KeyError, TypeError, OverflowError):
        return None
    pull_requests.sort(key=lambda request: request.branch != store.repo.branch)
    return pull_requests[:MAX_PULL_REQUESTS]


def _parse_pull_request(fields: JsonObject) -> PullRequest:
    return PullRequest(
        number=int(fields["number"]),
        title=str(fields.get("title", "")),
        url=str(fields.get("url", ""))[:500],
        branch=str(fields.get("headRefName", ""))[:500],
        draft=fields.get("isDraft") is True,
    )


def _run_gh(folder: str) -> bytes:
    """Return what `gh` prints, or nothing if it fails."""
    env = {**os.environ, **_NOT_INTERACTIVE}
    null = subprocess.DEVNULL
    with system.start_apart(_COMMAND, folder, env, null, subprocess.PIPE, null) as gh:
        try:
            answer, _ = gh.communicate(timeout=TIMEOUT_SECONDS)
        except BaseException:
            system.end_group(gh.pid)
            raise
    return b"" if gh.returncode else answer
