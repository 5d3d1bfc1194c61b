"""All that is known of one commit, on any branch: its message, files, memories and sessions."""

from __future__ import annotations

import re
from typing import NamedTuple

from git_cairn.code.drift.commits import Commit, describe_commits
from git_cairn.errors import NoMatch
from git_cairn.git import objects
from git_cairn.history import access, search
from git_cairn.history.index import History, is_enabled
from git_cairn.history.search import Hit
from git_cairn.memories.selection import with_drift
from git_cairn.records.entry import Entry
from git_cairn.sessions import trail
from git_cairn.sessions.session import Session
from git_cairn.store import entries
from git_cairn.store.queries.search import list_memory_ids_of_commit
from git_cairn.store.store import Store
from git_cairn.text import one_line


class CommitPage(NamedTuple):
    id: str
    commit: Commit | None
    """None if this clone lacks it, as after a squash or in a shallow clone."""
    paths: list[str]
    memories: list[Entry]
    sessions: list[Session]
    hit: Hit | None
    """What the index of this branch's history knows of it, such as its revert."""


def load_commit_page(store: Store, typed: str) -> CommitPage:
    """Return what is known of the commit whose hash starts so. Raises NoMatch."""
    typed = typed.strip().lower()
    if not re.fullmatch(r"[0-9a-f]{7,64}", typed):
        raise NoMatch(f"{one_line(typed, 80)!r} is no commit's hash; give 7 or more of its digits")
    info = objects.describe(store.repo.git, [typed]).get(typed)
    is_here = info is not None and info.type == "commit"
    commit_id = info.id if info else typed
    page = CommitPage(
        commit_id,
        None,
        [],
        _list_memories(store, commit_id),
        trail.find_by_commits(store, [commit_id]),
        None,
    )
    if not is_here:
        if not (page.memories or page.sessions):
            raise NoMatch(f"this clone has no commit {typed}; `git fetch` may bring it")
        return page
    commit = describe_commits(store, [commit_id])[commit_id]
    paths = _list_paths(store, commit_id)
    return page._replace(commit=commit, paths=paths, hit=_find_hit(store, commit_id))


def _list_memories(store: Store, commit_id: str) -> list[Entry]:
    ids = list_memory_ids_of_commit(store, commit_id)
    anywhere = entries.load_by_ids(store, store.view_everything(), ids)
    here = with_drift(store, store.view, entries.load_by_ids(store, store.view, ids).values())
    return list((anywhere | {entry.id: entry for entry in here}).values())


def _list_paths(store: Store, commit_id: str) -> list[str]:
    options = ("-r", "-z", "--root", "--no-commit-id", "--name-only", "--no-renames")
    listing = store.repo.git.maybe("diff-tree", *options, "--diff-merges=first-parent", commit_id)
    return [path for path in (listing or "").split("\0") if path]


def _find_hit(store: Store, commit_id: str) -> Hit | None:
    def look_up(history: History) -> Hit | None:
        commit = history.find_commit(commit_id)
        return search.make_hits(history, [(commit, 1.0)])[0] if commit else None

    return access.consult_history(store.repo, look_up) if is_enabled(store.repo) else None
