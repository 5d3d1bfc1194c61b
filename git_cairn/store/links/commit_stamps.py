"""Stamps of commits that are here. Each commit's diff is read once."""

from __future__ import annotations

from collections.abc import Collection

from git_cairn.git import patches
from git_cairn.git.process import Git
from git_cairn.records.stamp import Stamp
from git_cairn.store.index import database
from git_cairn.store.index.index import Index
from git_cairn.store.links import tables
from git_cairn.store.links.tables import CommitDetails

_BATCH_SIZE = 2000


def make_stamp(index: Index, git: Git, commit: str) -> Stamp:
    return examine(index, git, [commit])[commit].stamp


def examine(index: Index, git: Git, commits: Collection[str]) -> dict[str, CommitDetails]:
    """Return the details of each commit, from the cache or else from git."""
    examined = tables.load_examined(index.db, commits)
    missing = [commit for commit in commits if commit not in examined]
    for start in range(0, len(missing), _BATCH_SIZE):
        examined |= _read_commits(index, git, missing[start : start + _BATCH_SIZE])
    return examined


def _read_commits(index: Index, git: Git, commits: list[str]) -> dict[str, CommitDetails]:
    from git_cairn.records.secrets import Rules

    summaries = patches.summarize_commits(git, commits)
    with_changes = [commit for commit, summary in summaries.items() if summary.paths]
    patch_ids, had_every_blob = patches.compute_patch_ids(git, with_changes)
    rules = Rules.read(index.settings.all)
    examined = {}
    lasting = {}
    for commit, summary in summaries.items():
        # A stamp can be published after its commit was reworded to take a secret out.
        subject = rules.redact(summary.stamp.subject)
        stamp = summary.stamp._replace(patch=patch_ids.get(commit), subject=subject)
        examined[commit] = CommitDetails(stamp, summary.quoted)
        # What a partial clone lacks, or a shallow one takes for a root, may be there next time.
        is_whole = had_every_blob and stamp.touched != patches.ANY_PATH
        if stamp.parent and (is_whole or stamp.patch):
            lasting[commit] = examined[commit]
    with database.transaction(index.db):
        tables.save_examined(index.db, lasting)
    return examined
