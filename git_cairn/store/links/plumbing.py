"""Following tools that make commits by plumbing and run no hook, such as jj and Graphite.

Their steps in the reflog say only that HEAD moved. Whether that was a commit, a rewrite or a switch
has to be told from the commits themselves.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from datetime import datetime

from git_cairn.git import history, objects, patches
from git_cairn.git.process import Git
from git_cairn.git.reflog import Step
from git_cairn.git.repository import Repository
from git_cairn.records.placement import Wait

MAX_COMMITS = 50
"""Of those that one step brings or leaves, only the newest are looked at."""
_CHANGE_ID_HEADER = re.compile(rb"(?m)^(?:gitbutler-)?change-id (\S+)$")
_CHANGE_ID_TRAILER = re.compile(rb"(?m)^Change-Id: (I[0-9a-f]{40})$")


def list_made_since(
    repo: Repository, wait: Wait, step: Step, visited: Collection[str]
) -> list[str]:
    """Return the commits of this step that were made here after a wait began, oldest first.

    `visited` are the commits that HEAD had been at by then.
    """
    git = repo.git
    began = int(datetime.fromisoformat(wait.time).timestamp())
    excluded = [f"^{step.old}"] if step.old else []
    options = ("--no-show-signature", "--first-parent", "--reverse", f"-n{MAX_COMMITS}")
    listing = git.maybe(
        "log", *options, "--format=%H%x00%P%x00%ct%x00%ce", step.new, *excluded, "--"
    )
    fresh = []
    by_others = set()
    for line in (listing or "").splitlines():
        commit, parents, committed, committer = line.split("\0")
        # Jj commits the work tree at each of its commands, which may have come before the record.
        is_late = int(committed or 0) >= began or parents == wait.head
        if is_late and commit not in visited:
            fresh.append(commit)
            if committer != wait.author_email:
                by_others.add(commit)
    if not fresh:
        return []
    # A tool may have an address of its own for the user, but a teammate's commit was fetched.
    unpushed = history.list_between(git, by_others, repo.refs("refs/remotes").values())
    fetched = by_others.difference(unpushed)
    return _drop_rebased(git, [commit for commit in fresh if commit not in fetched], step)


def list_left(git: Git, steps: Sequence[Step], position: int) -> list[str]:
    """Return the commits that such tools had left behind by the end of a step."""
    tips = {step.old for step in steps[: position + 1] if step.by_plumbing and step.old}
    return _list_newest(git, history.filter_present(git, tips), [steps[position].new])


def list_entered(git: Git, steps: Sequence[Step], position: int) -> list[str]:
    """Return the commits that a step brought, and that HEAD had never had."""
    visited = history.filter_present(git, [step.new for step in steps[:position]])
    return _list_newest(git, history.filter_present(git, [steps[position].new]), visited)


def read_change_ids(git: Git, commits: Collection[objects.Info]) -> dict[str, str]:
    """Return the ID that stays with a commit through rewrites, for those that have one.

    Jj and GitButler write it as a header, and Gerrit as a trailer.
    """
    change_ids = {}
    for info, data in zip(commits, objects.read(git, list(commits)), strict=True):
        headers, _, message = data.partition(b"\n\n")
        match = _CHANGE_ID_HEADER.search(headers) or _CHANGE_ID_TRAILER.search(message)
        if match:
            change_ids[info.id] = match[1].decode(errors="replace")
    return change_ids


def _list_newest(git: Git, tips: Collection[str], excluded: Collection[str]) -> list[str]:
    if not history.filter_present(git, excluded):
        return []
    return [words[0] for words in history.walk(git, tips, excluded, f"-n{MAX_COMMITS}")]


def _drop_rebased(git: Git, commits: list[str], step: Step) -> list[str]:
    """Leave out the commits that only repeat one that the step left."""
    left = _list_newest(git, history.filter_present(git, [step.old or step.new]), [step.new])
    if not (left and commits):
        return commits
    patch_ids, _ = patches.compute_patch_ids(git, [*left, *commits])
    repeated = {patch_ids[commit] for commit in left if commit in patch_ids}
    return [commit for commit in commits if patch_ids.get(commit) not in repeated]
