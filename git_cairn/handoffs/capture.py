"""What git can say of the work in hand: names and counts, never a diff or a file's content."""

from __future__ import annotations

from typing import Any

from git_cairn.git.repository import Repository
from git_cairn.git.worktree import OWN_FOLDER
from git_cairn.handoffs.places import Places
from git_cairn.records.format import JsonObject
from git_cairn.store.store import Store
from git_cairn.text import one_line

MAX_PATHS, MAX_TREES, MAX_STASHES, RECENT_COMMITS = 200, 20, 10, 5


def capture(store: Store, *, gh: bool = True) -> JsonObject:
    repo, places = store.repo, Places(store)
    changes, others = (
        uncommitted(repo),
        [tree for tree in places.trees if tree.folder != places.root],
    )
    stashes = (
        repo.git.maybe("log", "-g", "--no-show-signature", "--format=%gs", "refs/stash", "--") or ""
    ).splitlines()
    state = {
        "branch": repo.branch,
        "head": repo.head,
        "worktree": places.name(places.root),
        **_upstream(repo),
        "unpushed": unpushed(repo),
        "stashes": stashes[:MAX_STASHES],
        "stash_count": len(stashes),
        "uncommitted": [
            {"path": path, "status": changes[path]} for path in list(changes)[:MAX_PATHS]
        ],
        "uncommitted_count": len(changes),
        "commits": _recent(repo),
        "worktrees": [
            {"path": places.name(tree.folder), "branch": tree.branch, "head": tree.head}
            for tree in others[:MAX_TREES]
        ],
        "pull_requests": None,
    }
    if gh:
        from git_cairn.handoffs.pull_requests import open_pull_requests

        state["pull_requests"] = open_pull_requests(store)
    return dict(_cleaned(state, store, places))


def uncommitted(repo: Repository) -> dict[str, str]:
    """Each path with git's two-letter status. Git lists the tracked ones first."""
    options = (
        "--porcelain",
        "-z",
        "--no-renames",
        "--untracked-files=all",
        "--ignore-submodules=dirty",
    )
    listed = repo.git.fields("status", *options) if repo.root else []
    return {
        line[3:].rstrip("/"): line[:2]
        for line in listed
        if not line.startswith(f"{OWN_FOLDER}/", 3)
    }


def unpushed(repo: Repository) -> int:
    """How many of HEAD's commits no remote is known to have."""
    return (
        int(repo.git.text("rev-list", "--count", repo.head, "--not", "--remotes", "--"))
        if repo.head
        else 0
    )


def _upstream(repo: Repository) -> JsonObject:
    name = (
        repo.git.maybe("rev-parse", "--abbrev-ref", "@{upstream}")
        if repo.branch and repo.head
        else None
    )
    counts = (
        repo.git.maybe("rev-list", "--left-right", "--count", "HEAD...@{upstream}", "--")
        if name
        else None
    )
    ahead, behind = map(int, counts.split()) if counts else (None, None)
    return {"upstream": name, "ahead": ahead, "behind": behind}


def _recent(repo: Repository) -> list[JsonObject]:
    options = (
        f"-n{RECENT_COMMITS}",
        "-z",
        "--no-show-signature",
        "--encoding=UTF-8",
        "--format=%H %s",
    )
    listed = repo.git.fields("log", *options, repo.head, "--") if repo.head else []
    return [
        {"id": commit, "subject": subject}
        for commit, _, subject in (line.partition(" ") for line in listed)
    ]


def _cleaned(value: Any, store: Store, places: Places, field: str = "") -> Any:
    """The writer cannot edit what is attached, so a secret in it is redacted rather than refused."""
    if isinstance(value, dict):
        return {key: _cleaned(item, store, places, key) for key, item in value.items()}
    if isinstance(value, list):
        return [_cleaned(item, store, places, field) for item in value]
    if field in ("subject", "title", "stashes"):
        return one_line(store.secrets.redact(places.relative(value[:2000])), 200)
    return store.secrets.redact(value)[:1000] if field == "path" else value
