"""One server for the repositories that `repo add` has listed.

`recall` spans them, and the other tools take `repo`.
"""

import os
from collections.abc import Sequence
from typing import Literal

from git_cairn.mcp import tools
from git_cairn.mcp.results import format_block, format_entry, format_line
from git_cairn.mcp.tool import SafeText, Tool
from git_cairn.recall import cross_repo
from git_cairn.recall.query import DEFAULT_LIMIT
from git_cairn.repos import registry, transfer
from git_cairn.store.modes import READ, needs
from git_cairn.store.store import Store


def list_repositories() -> dict[str, str]:
    """Return those under the folder that the editor opened or, if there are none, all."""
    repos = [repo for repo in registry.find_under(os.getcwd()) if repo.path != os.getcwd()]
    if not repos:
        repos = registry.list_repos()
    return {repo.name: repo.path for repo in repos if repo.present}


@needs(READ)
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
) -> SafeText:
    """Search the memories, handoffs, conversations and docs of every repository, or of one repo,
    by a few specific words; with no query, the newest. Pass a result's repo to the other tools.
    exact matches a literal string."""
    served = list_repositories()
    if repo == "." or not served:
        return tools.recall(
            store, query, limit, kind, type, tags, path, scope, since, exact, all_branches
        )
    names = tools.as_list(repo)
    if not names and not store.in_repository:
        names = list(served)
    filters = {
        "types": tools.as_list(type.lower()),
        "paths": tools.as_list(path),
        "scopes": tools.as_list(scope),
        "tags": tags,
        "since": since,
    }
    request = tools.build_query(query, limit, kind, exact)
    parts = []
    for match in cross_repo.recall(store, names, request, filters, all_branches):
        origin = f"repo: {match.repo}" if match.repo else "personal"
        parts.append(f"{format_line(origin)}\n{format_entry(match.entry)}")
    return format_block(parts, if_empty=f"no match in {', '.join(names or served)}")


def repo_move(store: Store, id: str, to: str) -> SafeText:
    """Move a memory from its repo to the repository named by to."""
    moved = transfer.move(store, id, to)
    outcome = f"moved {moved.entry.id} to {moved.repo}"
    if moved.dropped_anchors:
        outcome += f"; no longer anchored to {', '.join(moved.dropped_anchors)}"
    return format_line(outcome)


TOOLS = [Tool(recall), Tool(repo_move)]
