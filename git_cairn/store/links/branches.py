"""Recording each branch's whole diff, which is all that a squash-merge keeps of it."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Collection, Iterator
from typing import NamedTuple

from git_cairn.git import history, patches, reflog
from git_cairn.git.repository import Repository
from git_cairn.records.format import Record, make
from git_cairn.store.index.database import AMONG, listed
from git_cairn.store.index.index import Index
from git_cairn.store.links import graph

MAX_COMMITS = 10_000
_STACKED_BASES = 3

Graph = dict[str, list[str]]


class WholeDiff(NamedTuple):
    base: str
    patch: str
    covers: list[str]
    authored: int


def covering(db: sqlite3.Connection, commits: Collection[str]) -> list[WholeDiff]:
    query = f"SELECT body FROM records WHERE seq IN (SELECT seq FROM edges WHERE role = 'covers' AND key {AMONG})"
    bodies = (json.loads(body) for (body,) in db.execute(query, [listed(commits)]))
    return [WholeDiff._make(body[field] for field in WholeDiff._fields) for body in bodies]


def record(index: Index, repo: Repository, otherwise: Collection[str] = ()) -> int:
    """For every branch, here or on a remote, that carries records and has moved. Returns how many are new.

    Branches are measured against the default branch or, if there is none, against `otherwise`.
    """
    trunk = repo.default_tips[:1] or list(otherwise)[:1]
    tips = _tips(repo) if trunk else []
    unmerged = {
        commit: parents
        for commit, *parents in history.walk(repo.git, {tip for _, tip in tips}, trunk, "--parents", "--topo-order")
    }
    wanted = graph.named(index.db, unmerged)
    if not wanted:
        return 0
    earlier = index.db.execute(
        f"SELECT value, key FROM edges WHERE role = 'head' AND key {AMONG}", [listed(unmerged)]
    ).fetchall()
    done, carrying = {tip for _, tip in earlier}, set(wanted)
    for commit in reversed(unmerged):
        if not carrying.isdisjoint(unmerged[commit]):
            carrying.add(commit)
    records: list[Record] = []
    for name, tip in tips:
        if tip in carrying and tip not in done and name != repo.default_branch:
            done.add(tip)
            others = {other for other_name, other in (*tips, *earlier) if other_name != name}
            records += _summaries(index, repo, name, tip, _spans(repo, unmerged, tip, trunk[0], others))
    index.add(graph.LEDGER, records, derived=True)
    return len(records)


def _tips(repo: Repository) -> list[tuple[str, str]]:
    """Each branch's name, without its remote's, and commit. The reflog remembers those that were deleted."""
    tips = [
        (ref.split("/", 3 if ref.startswith("refs/remotes/") else 2)[-1], commit)
        for ref, commit in repo.refs("refs/heads", "refs/remotes").items()
        if not ref.endswith("/HEAD")
    ]
    left = {names[0]: step.old for step in reflog.read(repo.git) if (names := step.switched) and step.old}
    living = {name for name, _ in tips}
    return tips + [(name, commit) for name, commit in left.items() if name not in living and name != commit]


def _spans(repo: Repository, unmerged: Graph, tip: str, trunk: str, others: set[str]) -> Iterator[tuple[str, set[str]]]:
    """Each base against which the branch might be merged, and the commits since."""
    own = history.ancestors_among(unmerged, tip)
    if not 1 < len(own) <= MAX_COMMITS:
        return
    if base := repo.git.maybe("merge-base", trunk, tip):
        yield base, own
    order = {commit: position for position, commit in enumerate(unmerged) if commit in own}
    forks = {
        min(shared, key=order.__getitem__)
        for other in others
        if (shared := own & history.ancestors_among(unmerged, other))
    }
    for fork in sorted(forks - {tip}, key=order.__getitem__)[:_STACKED_BASES]:
        if len(since := own - history.ancestors_among(unmerged, fork)) > 1:
            yield fork, since


def _summaries(
    index: Index, repo: Repository, name: str, tip: str, spans: Iterator[tuple[str, set[str]]]
) -> Iterator[Record]:
    for base, covers in spans:
        if patch := patches.patch_ids(repo.git, [f"{tip} {base}"])[0].get(tip):
            authored = patches.summaries(repo.git, [tip])[tip].stamp.time
            fields = WholeDiff(base, patch, sorted(covers), authored)._asdict()
            yield make("branch", index.settings.author, {**fields, "branch": name, "head": tip})
