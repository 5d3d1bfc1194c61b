"""Stamps of commits that are here. Each commit's diff is read once."""

from __future__ import annotations

import json
from collections.abc import Collection
from typing import NamedTuple

from git_cairn.git import patches
from git_cairn.git.process import Git
from git_cairn.records.secrets import Rules
from git_cairn.records.stamp import Stamp, parse_stamp
from git_cairn.store.index import database
from git_cairn.store.index.database import IN_JSON_ARRAY, to_json_array
from git_cairn.store.index.index import Index

_BATCH = 2000


class Examined(NamedTuple):
    stamp: Stamp
    quoted: list[str]


def make_stamp(index: Index, git: Git, commit: str) -> Stamp:
    return examine(index, git, [commit])[commit].stamp


def examine(index: Index, git: Git, commits: Collection[str]) -> dict[str, Examined]:
    rows = index.db.execute(
        f"SELECT id, stamp, quoted FROM examined WHERE id {IN_JSON_ARRAY}", [to_json_array(commits)]
    )
    found = {
        commit: Examined(parse_stamp(json.loads(body)), quoted.split())
        for commit, body, quoted in rows
    }
    missing = [commit for commit in commits if commit not in found]
    for start in range(0, len(missing), _BATCH):
        found |= _read(index, git, missing[start : start + _BATCH])
    return found


def _read(index: Index, git: Git, commits: list[str]) -> dict[str, Examined]:
    summaries = patches.summarize_commits(git, commits)
    ids, complete = patches.compute_patch_ids(
        git, [commit for commit, summary in summaries.items() if summary.paths]
    )
    found = {
        # A stamp can be published after its commit was reworded to take a secret out of the subject.
        commit: Examined(
            bare._replace(patch=ids.get(commit), subject=Rules().redact(bare.subject)), quoted
        )
        for commit, (bare, _, quoted) in summaries.items()
    }
    # What a partial clone lacks, or a shallow one takes for a root, may be there the next time.
    lasting = [
        (commit, one)
        for commit, one in found.items()
        if one.stamp.parent and (complete or one.stamp.patch)
    ]
    with database.transaction(index.db):
        rows = [
            (commit, json.dumps(one.stamp.as_json()), " ".join(one.quoted))
            for commit, one in lasting
        ]
        index.db.executemany("INSERT OR REPLACE INTO examined VALUES (?, ?, ?)", rows)
    return found
