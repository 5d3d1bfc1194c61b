"""One server for the repositories that `repo add` has listed: `recall` spans them, and other tools take `repo`."""

import os
from collections.abc import Sequence
from typing import Literal

from git_cairn.mcp import results, tools
from git_cairn.mcp.tool import Ready, Tool
from git_cairn.recall import cross_repo
from git_cairn.recall.query import DEFAULT_LIMIT, KINDS, Query
from git_cairn.repos import registry, transfer
from git_cairn.store.entries import Filters
from git_cairn.store.store import Store

_MAX_RESULTS = 50


def repositories() -> dict[str, str]:
    """Those under the folder that the editor opened or, if there are none, all."""
    below = [repo for repo in registry.find_under(os.getcwd()) if repo.path != os.getcwd()]
    return {repo.name: repo.path for repo in below or registry.list_repos() if repo.present}


def recall(
    store: Store,
    query: str = "",
    repo: str = "",
    limit: int = DEFAULT_LIMIT,
    kind: Literal["all", "memories", "handoffs", "sessions", "docs"] = "all",
    type: str = "",
    tags: Sequence[str] = (),
    path: str = "",
    scope: str = "",
    since: str = "",
    exact: bool = False,
    all_branches: bool = False,
) -> Ready:
    """Search the memories, handoffs, conversations and docs of every repository, or of one repo, by a few specific
    words; with no query, the newest. Pass a result's repo to the other tools. exact matches a literal string."""
    served = repositories()
    if repo == "." or not served:
        return tools.recall(
            store, query, limit, kind, type, tags, path, scope, since, exact, all_branches
        )
    kinds = tuple(one for name, one in KINDS.items() if kind in ("all", name))
    lists = {
        key: [value]
        for key, value in (("types", type.lower()), ("paths", path), ("scopes", scope))
        if value
    }
    asked = Query(
        query, min(limit, _MAX_RESULTS), Filters(kinds), match="exact" if exact else "words"
    )
    names = [repo] if repo else [] if store.in_repository else list(served)
    found = cross_repo.recall(
        store, names, asked, {**lists, "tags": tags, "since": since}, all_branches
    )
    parts = (
        f"{results.line(f'repo: {one.repo}' if one.repo else 'personal')}\n{results.entry(one.entry)}"
        for one in found
    )
    return (
        results.enclosed(parts)
        if found
        else results.line(f"no match in {', '.join(names or served)}")
    )


def repo_move(store: Store, id: str, to: str) -> Ready:
    """Move a memory from its repo to the repository named by to."""
    moved = transfer.move(store, id, to)
    dropped = (
        f"; no longer anchored to {', '.join(moved.dropped_anchors)}"
        if moved.dropped_anchors
        else ""
    )
    return results.line(f"moved {moved.entry.id} to {moved.repo}{dropped}")


TOOLS = [Tool(recall), Tool(repo_move, writes=True)]
