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
from git_cairn.sync.remote import encode_config

REMOTE = "origin"
_MAX_FETCH_SECONDS = 900


class Ends(NamedTuple):
    target: str
    """The base branch's tip."""
    head: str


def make_environment(env: Mapping[str, str], token: str, request: PullRequest) -> dict[str, str]:
    """Return what git and cairn need to be told. The token goes in no file or command line."""
    variables = {"GIT_TERMINAL_PROMPT": "0", "CAIRN_REMOTE": REMOTE, "CAIRN_MODEL": "none"}
    # The tracked settings are the pull request's to change, and these would hide its handoff.
    variables["CAIRN_HANDOFF_OPENDAYS"] = env.get("CAIRN_HANDOFF_OPENDAYS", str(OPEN_DAYS))
    variables["CAIRN_HANDOFF_RESUMEDDAYS"] = env.get("CAIRN_HANDOFF_RESUMEDDAYS", str(RESUMED_DAYS))
    if request.default_branch:
        variables["CAIRN_DEFAULTBRANCH"] = request.default_branch
    config = [
        ("user.name", "github-actions[bot]"),
        ("user.email", "41898282+github-actions[bot]@users.noreply.github.com"),
    ]
    if token and env.get("GITHUB_SERVER_URL"):
        key = f"http.{env['GITHUB_SERVER_URL'].rstrip('/')}/.extraheader"
        credentials = base64.b64encode(f"x-access-token:{token}".encode()).decode()
        # The empty value drops the header that the checkout may have left: GitHub refuses two.
        config += [(key, ""), (key, f"AUTHORIZATION: basic {credentials}")]
    return variables | encode_config(env, config)


def fetch_history(repo: Repository, request: PullRequest) -> Ends:
    """Fetch refs and objects. The work tree, and so the pull request's code, is never touched."""
    if repo.git.maybe("check-ref-format", f"refs/heads/{request.base_branch}") is None:
        raise CairnError(f"{request.base_branch!r} is not a branch's name; the event is damaged")
    tracking = f"refs/remotes/{REMOTE}/"
    pull_ref = f"refs/pull/{request.number}/head"
    # Once it is closed, it matters which other branches have its commits.
    branches = "*" if request.closed else request.base_branch
    # A pattern that matches nothing is no error.
    refspecs = [f"+refs/heads/{branches}:{tracking}{branches}", f"+{pull_ref}*:{pull_ref}*"]
    options = ["--unshallow"] if repo.shallowness else []
    _fetch(repo, *options, REMOTE, *refspecs)
    target = repo.resolve(tracking + request.base_branch)
    if request.head and _fetch_commit(repo, request.head):
        return Ends(target, request.head)
    return Ends(target, repo.resolve(pull_ref))


def _fetch_commit(repo: Repository, commit: str) -> bool:
    """Return whether the commit is here now. A later push may have moved every ref off it."""
    if not history.filter_present(repo.git, [commit]):
        with suppress(GitError):
            _fetch(repo, REMOTE, commit)
    return bool(history.filter_present(repo.git, [commit]))


def _fetch(repo: Repository, *arguments: str) -> None:
    options = ("--quiet", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head")
    repo.git.online().run("fetch", *options, *arguments, timeout=_MAX_FETCH_SECONDS)
