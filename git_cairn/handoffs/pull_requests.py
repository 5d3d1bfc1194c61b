"""The open pull requests, if GitHub's `gh` is there and answers soon."""

from __future__ import annotations

import json
import os
import subprocess

from git_cairn import system
from git_cairn.records.format import JsonObject
from git_cairn.store.store import Store

SECONDS, MAX_PULL_REQUESTS = 3, 10
_COMMAND = (
    "gh",
    "pr",
    "list",
    "--state",
    "open",
    "--limit",
    "100",
    "--json",
    "number,title,url,headRefName,isDraft",
)


def open_pull_requests(store: Store) -> list[JsonObject] | None:
    """This branch's first. None if they cannot be known."""
    try:
        found = [
            {
                "number": int(one["number"]),
                "title": str(one.get("title", "")),
                "url": str(one.get("url", ""))[:500],
                "branch": str(one.get("headRefName", ""))[:500],
                "draft": one.get("isDraft") is True,
            }
            for one in json.loads(_ask(store.repo.git.cwd))
        ]
    except subprocess.TimeoutExpired:
        store.warnings.append(
            f"gh gave no answer within {SECONDS} s, so no pull request is listed; --no-gh skips it"
        )
        return None
    except (OSError, ValueError, KeyError, TypeError, OverflowError):
        return None
    return sorted(found, key=lambda one: one["branch"] != store.repo.branch)[:MAX_PULL_REQUESTS]


def _ask(folder: str) -> bytes:
    env = {
        **os.environ,
        "GH_PROMPT_DISABLED": "1",
        "GH_NO_UPDATE_NOTIFIER": "1",
        "NO_COLOR": "1",
        "CLICOLOR_FORCE": "0",
    }
    null = subprocess.DEVNULL
    with subprocess.Popen(
        _COMMAND,
        cwd=folder,
        env=env,
        stdin=null,
        stdout=subprocess.PIPE,
        stderr=null,
        start_new_session=True,
    ) as gh:
        try:
            answer = gh.communicate(timeout=SECONDS)[0]
        except BaseException:
            system.end_group(gh.pid)
            raise
    return b"" if gh.returncode else answer
