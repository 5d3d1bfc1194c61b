"""Saying what has reached the default branch, for the shallow clones that cannot work it out."""

from __future__ import annotations

from git_cairn.git import history
from git_cairn.records.format import make_record
from git_cairn.store.links import commit_stamps, graph
from git_cairn.store.links.branch_diffs import MAX_COMMITS
from git_cairn.store.queries import sync as queries
from git_cairn.store.store import Store

_MAX_COMMITS_A_RECORD = 10_000


def record_landings(store: Store, tip: str) -> None:
    """Record the commits that `tip`, the remote's default branch, has gained.

    Looking at it also finds the squashes in it.
    """
    unreached = store.view_of([tip]).reach.unreached
    unlanded = queries.list_unlanded_commits(store, store.repo.default_branch)
    reached = [commit for commit in unlanded if commit not in unreached]
    landed = sorted(queries.filter_carrying_shareable(store, reached))
    records = []
    for start in range(0, len(landed), _MAX_COMMITS_A_RECORD):
        batch = landed[start : start + _MAX_COMMITS_A_RECORD]
        records.append(make_record("landing", store.settings.author, {"landed": batch}))
    store.index.add(graph.LEDGER, records)


def link_merged_commits(store: Store, head: str, merge_commit: str) -> int:
    """Link the commits of a merged pull request to its merge, and return how many links are new.

    All of them are linked, since their memories may be published only later. One that is already
    seen there, as after a plain merge or through a closer link, is left alone.
    """
    repo = store.repo
    merge_commit = repo.resolve(merge_commit)
    commits = history.list_between(repo.git, [repo.resolve(head)], [merge_commit])[:MAX_COMMITS]
    named = queries.filter_named_commits(store, commits)
    seen = named - store.view_of([merge_commit]).reach.hidden
    originals = [commit for commit in commits if commit not in seen]
    stamp = commit_stamps.make_stamp(store.index, repo.git, merge_commit)
    added = graph.add(store.index, {(stamp, "merge"): originals})
    store.changed()
    return added
