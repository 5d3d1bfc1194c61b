"""From what `actions/checkout` leaves, one commit with no history, to all that a review needs."""

from __future__ import annotations

import base64
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from git_cairn.errors import CairnError
from git_cairn.git import history
from git_cairn.git.process import GitError
from git_cairn.git.repository import Repository
from git_cairn.handoffs.lookup import OPEN_DAYS, RESUMED_DAYS
from git_cairn.review.action.event import PullRequest

REMOTE = "origin"
_SECONDS = 900


class Ends(NamedTuple):
    target: str
    """The base branch's tip."""
    head: str


def environment(env: Mapping[str, str], token: str, request: PullRequest) -> dict[str, str]:
    """What git and cairn need to be told. The token goes in no file and on no command line."""
    told = {"GIT_TERMINAL_PROMPT": "0", "CAIRN_REMOTE": REMOTE, "CAIRN_MODEL": "none"}
    # The tracked settings are the pull request's to change, and these would hide its handoff.
    told["CAIRN_HANDOFF_OPENDAYS"] = env.get("CAIRN_HANDOFF_OPENDAYS", str(OPEN_DAYS))
    told["CAIRN_HANDOFF_RESUMEDDAYS"] = env.get("CAIRN_HANDOFF_RESUMEDDAYS", str(RESUMED_DAYS))
    told |= {"CAIRN_DEFAULTBRANCH": request.default_branch} if request.default_branch else {}
    config = [
        ("user.name", "github-actions[bot]"),
        ("user.email", "41898282+github-actions[bot]@users.noreply.github.com"),
    ]
    if token and env.get("GITHUB_SERVER_URL"):
        # The empty value drops the header that the checkout may have left, since GitHub refuses two.
        key = f"http.{env['GITHUB_SERVER_URL'].rstrip('/')}/.extraheader"
        credentials = base64.b64encode(f"x-access-token:{token}".encode()).decode()
        config += [(key, ""), (key, f"AUTHORIZATION: basic {credentials}")]
    first = int(env.get("GIT_CONFIG_COUNT") or 0)
    for n, (key, value) in enumerate(config, first):
        told |= {
            f"GIT_CONFIG_KEY_{n}": key,
            f"GIT_CONFIG_VALUE_{n}": value,
            "GIT_CONFIG_COUNT": str(n + 1),
        }
    return told


def deepen(repo: Repository, request: PullRequest) -> Ends:
    """Fetches refs and objects only: the work tree, and so the pull request's code, is never touched."""
    if repo.git.maybe("check-ref-format", f"refs/heads/{request.base_branch}") is None:
        raise CairnError(f"{request.base_branch!r} is not a branch's name; the event is damaged")
    theirs, pulled = f"refs/remotes/{REMOTE}/", f"refs/pull/{request.number}/head"
    # Once it is closed, it matters which other branches have its commits. A pattern that matches nothing is no error.
    branches = ["*"] if request.closed else [request.base_branch]
    refspecs = [
        *(f"+refs/heads/{name}:{theirs}{name}" for name in branches),
        f"+{pulled}*:{pulled}*",
    ]
    _fetch(repo, *(["--unshallow"] if repo.shallowness else []), REMOTE, *refspecs)
    head = request.head
    # A later push may have moved the pull request's ref away from the commit of this event.
    if head and not history.filter_present(repo.git, [head]):
        with suppress(GitError):
            _fetch(repo, REMOTE, head)
    is_here = head is not None and history.filter_present(repo.git, [head])
    return Ends(
        repo.resolve(theirs + request.base_branch),
        head if head and is_here else repo.resolve(pulled),
    )


def _fetch(repo: Repository, *arguments: str) -> None:
    options = ("--quiet", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head")
    repo.git.online().run("fetch", *options, *arguments, timeout=_SECONDS)
