"""Saying what has reached the default branch, for the shallow clones that cannot work it out."""

from __future__ import annotations

from git_cairn.git import history
from git_cairn.records.format import make_record
from git_cairn.store.index.database import IS_SHAREABLE
from git_cairn.store.links import commit_stamps, graph
from git_cairn.store.links.copies import MAX_COMMITS
from git_cairn.store.store import Store
from git_cairn.sync import backlog

_COMMITS_A_RECORD = 10_000
# What was written on the default branch is taken on trust already.
_UNLANDED = """
    SELECT id FROM commits c
    WHERE NOT EXISTS (SELECT 1 FROM written WHERE branch = ? AND commit_id = c.id)
    AND NOT EXISTS (SELECT 1 FROM edges WHERE role = 'landed' AND key = c.id)"""


def record(store: Store, tip: str) -> None:
    """`tip` is the default branch as the remote has it. Looking at it also finds the squashes in it."""
    db, unreached = store.db, store.view_of([tip]).reach.unreached
    reached = (
        commit
        for (commit,) in db.execute(_UNLANDED, [store.repo.default_branch])
        if commit not in unreached
    )
    landed = sorted(backlog.carrying(db, list(reached), IS_SHAREABLE))
    records = [
        make_record(
            "landing", store.settings.author, {"landed": landed[start : start + _COMMITS_A_RECORD]}
        )
        for start in range(0, len(landed), _COMMITS_A_RECORD)
    ]
    store.index.add(graph.LEDGER, records)


def link_merged_commits(store: Store, head: str, merge_commit: str, base: str | None = None) -> int:
    """Link the commits of a merged pull request to the commit that merged it. Returns how many links are new.

    All of them are linked, since their memories may be published only later. One that is already seen there, as after
    a plain merge or through a closer link, is left alone.
    """
    repo = store.repo
    head, merge_commit = repo.resolve(head), repo.resolve(merge_commit)
    commits = history.list_between(
        repo.git, [head], [merge_commit, *([repo.resolve(base)] if base else [])]
    )[:MAX_COMMITS]
    seen = graph.filter_named(store.db, commits) - store.view_of([merge_commit]).reach.hidden
    olds = [commit for commit in commits if commit not in seen]
    added = graph.add(
        store.index,
        {(commit_stamps.make_stamp(store.index, repo.git, merge_commit), "merge"): olds},
    )
    store.changed()
    return added
