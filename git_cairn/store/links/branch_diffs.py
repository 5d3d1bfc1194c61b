"""Recording each branch's whole diff, which is all that a squash-merge keeps of the branch."""

from __future__ import annotations

from collections.abc import Collection, Iterator

from git_cairn.git import history, patches, reflog
from git_cairn.git.repository import Repository
from git_cairn.records.format import JsonObject, RawRecord, make_record
from git_cairn.store.index.index import Index
from git_cairn.store.links import graph, tables

MAX_COMMITS = 10_000
_MAX_STACKED_BASES = 3

Parents = dict[str, list[str]]
"""The parents of each commit. A commit comes before its parents."""


def record_branch_diffs(index: Index, repo: Repository, otherwise: Collection[str] = ()) -> int:
    """Record the diff of each branch that carries records and has moved. Returns how many.

    Branches here and on remotes are measured against the default branch or, if there is none,
    against `otherwise`.
    """
    trunks = repo.default_tips or list(otherwise)
    if not trunks:
        return 0
    trunk = trunks[0]
    branches = _list_branches(repo)
    tips = {tip for _, tip in branches}
    listing = history.walk(repo.git, tips, [trunk], "--parents", "--topo-order")
    unmerged = {commit: parents for commit, *parents in listing}
    carrying = _add_descendants(unmerged, tables.filter_named(index.db, unmerged))
    if not carrying:
        return 0

    recorded = tables.list_recorded_tips(index.db, unmerged)
    done = {tip for _, tip in recorded}
    records = []
    for name, tip in branches:
        if tip not in carrying or tip in done or name == repo.default_branch:
            continue
        done.add(tip)
        other_tips = {other for other_name, other in (*branches, *recorded) if other_name != name}
        for base, covered in _iter_spans(repo, unmerged, tip, trunk, other_tips):
            record = _make_branch_record(repo, name, tip, base, covered)
            if record:
                records.append(record)
    index.add(graph.LEDGER, records, derived=True)
    return len(records)


def _list_branches(repo: Repository) -> list[tuple[str, str]]:
    """Return each branch's name and tip. The reflog remembers those that were deleted."""
    branches = []
    for ref, tip in repo.refs("refs/heads", "refs/remotes").items():
        if not ref.endswith("/HEAD"):
            prefix_length = 3 if ref.startswith("refs/remotes/") else 2
            branches.append((ref.split("/", prefix_length)[-1], tip))
    last_tips = {}
    for step in reflog.read(repo.git):
        if step.switched and step.old:
            last_tips[step.switched[0]] = step.old
    living = {name for name, _ in branches}
    deleted = [(name, tip) for name, tip in last_tips.items() if name not in living and name != tip]
    return branches + deleted


def _add_descendants(parents: Parents, commits: set[str]) -> set[str]:
    descendants = set(commits)
    for commit in reversed(parents):
        if not descendants.isdisjoint(parents[commit]):
            descendants.add(commit)
    return descendants


def _iter_spans(
    repo: Repository, unmerged: Parents, tip: str, trunk: str, other_tips: set[str]
) -> Iterator[tuple[str, set[str]]]:
    """Yield each base against which the branch might be merged, with the commits since."""
    own = history.find_ancestors_among(unmerged, tip)
    if not 1 < len(own) <= MAX_COMMITS:
        return
    base = repo.git.maybe("merge-base", trunk, tip)
    if base:
        yield base, own
    distance = {commit: position for position, commit in enumerate(unmerged) if commit in own}
    forks = set()
    for other in other_tips:
        common = own & history.find_ancestors_among(unmerged, other)
        if common:
            forks.add(min(common, key=distance.__getitem__))
    for fork in sorted(forks - {tip}, key=distance.__getitem__)[:_MAX_STACKED_BASES]:
        since = own - history.find_ancestors_among(unmerged, fork)
        if len(since) > 1:
            yield fork, since


def _make_branch_record(
    repo: Repository, name: str, tip: str, base: str, covered: set[str]
) -> RawRecord | None:
    patch_ids, _ = patches.compute_patch_ids(repo.git, [f"{tip} {base}"])
    if tip not in patch_ids:
        return None
    from git_cairn.records.screening import screen_fields
    from git_cairn.records.secrets import Rules

    fields: JsonObject = {
        "branch": name,
        "head": tip,
        "base": base,
        "patch": patch_ids[tip],
        "covers": sorted(covered),
        "authored": patches.summarize_commits(repo.git, [tip])[tip].stamp.time,
    }
    fields = screen_fields(Rules.read(repo.settings.all), fields)
    return make_record("branch", repo.settings.author, fields)
