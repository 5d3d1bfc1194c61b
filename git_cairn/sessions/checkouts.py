"""The repository's work trees, and where each stood at a given time.

Most agents record no branch, and none records HEAD.
"""

from __future__ import annotations

import os
import re
from bisect import bisect_left, bisect_right
from datetime import datetime
from typing import TYPE_CHECKING, NamedTuple

from git_cairn.git.process import Git, clean_environment
from git_cairn.git.repository import Repository
from git_cairn.git.worktree_list import list_work_trees
from git_cairn.store.store import Store
from git_cairn.transcripts.project import Project

if TYPE_CHECKING:
    from git_cairn.git.reflog import Step

_MAX_REFLOG_STEPS = 5000
_NOT_A_BRANCH = r"[0-9a-f]{7,64}|HEAD.*|.*[~^:@].*"


def list_checkouts(repo: Repository) -> dict[str, str | None]:
    """Return the root of each work tree, with the branch that it is on."""
    branches: dict[str, str | None] = {}
    if repo.root is None or os.path.isdir(os.path.join(repo.common_dir, "worktrees")):
        branches = {tree.folder: tree.branch for tree in list_work_trees(repo.git)}
    if repo.root:
        branches[repo.root] = repo.branch
    return branches


def make_project(store: Store, *, everything: bool = False) -> Project:
    """Return the project that the store's work trees make up."""
    if not store.in_repository:
        return Project(everything=everything)
    return Project(list_checkouts(store.repo), everything=everything)


class _Reflog(NamedTuple):
    steps: list[Step]
    switches: list[int]
    """The indexes of the steps that switched branch."""

    def count_steps_until(self, time: str) -> int:
        seconds = datetime.fromisoformat(time).timestamp()
        return bisect_right(self.steps, seconds, key=lambda step: step.time)


class CheckoutHistory:
    """What the reflogs remember of each work tree."""

    def __init__(self, repo: Repository) -> None:
        self._repo = repo
        self._branches = list_checkouts(repo)
        self._reflogs: dict[str, _Reflog] = {}

    def find_branch(self, root: str, time: str) -> str | None:
        """Return the branch that a work tree was on at that time."""
        reflog = self._read_reflog(root)
        step_count = reflog.count_steps_until(time)
        if not step_count:
            return None
        switch_count = bisect_left(reflog.switches, step_count)
        if switch_count == len(reflog.switches):
            return self._branches.get(root)
        next_switch = reflog.steps[reflog.switches[switch_count]].switched
        if not next_switch or re.fullmatch(_NOT_A_BRANCH, next_switch[0]):
            return None
        return next_switch[0]

    def find_head(self, root: str, time: str, branch: str | None) -> str | None:
        """Return the commit that a work tree was at, if it was on `branch` at that time.

        A commit from which the branch was only cut does not count, since it would place the
        session on the branch's parent too.
        """
        reflog = self._read_reflog(root)
        step_count = reflog.count_steps_until(time)
        if not step_count or self.find_branch(root, time) != branch:
            return None
        step = reflog.steps[step_count - 1]
        if branch in (None, self._repo.default_branch) or step.made_a_commit:
            return step.new
        return None

    def _read_reflog(self, root: str) -> _Reflog:
        if root not in self._reflogs:
            from git_cairn.git import reflog

            steps = []
            if root in self._branches and os.path.isdir(root):
                steps = reflog.read(Git(root, clean_environment()), depth=_MAX_REFLOG_STEPS)
            switches = [index for index, step in enumerate(steps) if step.switched]
            self._reflogs[root] = _Reflog(steps, switches)
        return self._reflogs[root]
