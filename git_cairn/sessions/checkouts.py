"""The repository's work trees, and where each stood at a given time. Most agents record no branch, and none a HEAD."""

from __future__ import annotations

import os
import re
from bisect import bisect_left, bisect_right
from datetime import datetime
from typing import TYPE_CHECKING

from git_cairn.git.process import Git, clean_environment
from git_cairn.git.repository import Repository
from git_cairn.git.worktree_list import list_work_trees

if TYPE_CHECKING:
    from git_cairn.git.reflog import Step

_DEPTH = 5000
_NO_BRANCH = r"[0-9a-f]{7,64}|HEAD.*|.*[~^:@].*"


def work_trees(repo: Repository) -> dict[str, str | None]:
    """Each one's root, and the branch that it is on."""
    found: dict[str, str | None] = {}
    if os.path.isdir(os.path.join(repo.common_dir, "worktrees")) or repo.root is None:
        found = {tree.folder: tree.branch for tree in list_work_trees(repo.git)}
    return found | ({repo.root: repo.branch} if repo.root else {})


class Past:
    """What the reflogs remember."""

    def __init__(self, repo: Repository) -> None:
        self._repo = repo
        self._branches = work_trees(repo)
        self._logs: dict[str, tuple[list[Step], list[int]]] = {}

    def branch_at(self, root: str, time: str) -> str | None:
        steps, switches, count = self._until(root, time)
        if not count:
            return None
        if (passed := bisect_left(switches, count)) == len(switches):
            return self._branches.get(root)
        name = (steps[switches[passed]].switched or ("HEAD",))[0]
        return None if re.fullmatch(_NO_BRANCH, name) else name

    def head_at(self, root: str, time: str, branch: str | None) -> str | None:
        """None for a commit from which `branch` was only cut, since that would place the session on its parent too."""
        steps, _, count = self._until(root, time)
        if not count or self.branch_at(root, time) != branch:
            return None
        is_own = branch in (None, self._repo.default_branch) or steps[count - 1].made_a_commit
        return steps[count - 1].new if is_own else None

    def _until(self, root: str, time: str) -> tuple[list[Step], list[int], int]:
        """A work tree's steps, the places of those that switched branch, and how many had been taken by then."""
        if root not in self._logs:
            from git_cairn.git import reflog

            exists = root in self._branches and os.path.isdir(root)
            steps = reflog.read(Git(root, clean_environment()), depth=_DEPTH) if exists else []
            self._logs[root] = steps, [at for at, step in enumerate(steps) if step.switched]
        steps, switches = self._logs[root]
        return (
            steps,
            switches,
            bisect_right(
                steps, datetime.fromisoformat(time).timestamp(), key=lambda step: step.time
            ),
        )
