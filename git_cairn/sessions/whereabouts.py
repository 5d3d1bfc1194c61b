"""The repository's work trees, and where each stood at a given time. Most agents record no branch, and none a HEAD."""

from __future__ import annotations

import os
import re
from datetime import datetime
from typing import TYPE_CHECKING

from git_cairn.git.process import Git, clean_environment
from git_cairn.git.repository import Repository

if TYPE_CHECKING:
    from git_cairn.git.reflog import Step

_DEPTH = 5000
_NO_BRANCH = r"[0-9a-f]{7,64}|HEAD.*|.*[~^:@].*"


def work_trees(repo: Repository) -> dict[str, str | None]:
    """Each one's root, and the branch that it is on."""
    found: dict[str, str | None] = {}
    if os.path.isdir(os.path.join(repo.common_dir, "worktrees")) or repo.root is None:
        for block in os.fsdecode(repo.git.run("worktree", "list", "--porcelain")).strip("\n").split("\n\n"):
            fields = dict(line.partition(" ")[::2] for line in block.split("\n"))
            if "worktree" in fields and "bare" not in fields:
                found[os.path.realpath(fields["worktree"])] = (
                    fields.get("branch", "").removeprefix("refs/heads/") or None
                )
    return found | ({repo.root: repo.branch} if repo.root else {})


class Past:
    """What the reflogs remember."""

    def __init__(self, repo: Repository) -> None:
        self._repo = repo
        self._branches = work_trees(repo)
        self._steps: dict[str, list[Step]] = {}

    def branch_at(self, root: str, time: str) -> str | None:
        before, after = self._around(root, time)
        if not before:
            return None
        earlier = (step.switched[1] for step in reversed(before) if step.switched)
        later = (step.switched[0] for step in after if step.switched)
        if not any(step.switched for step in after):
            return self._branches.get(root)
        name = next(earlier, None) or next(later)
        return None if re.fullmatch(_NO_BRANCH, name) else name

    def head_at(self, root: str, time: str, branch: str | None) -> str | None:
        """None for a commit from which `branch` was only cut, since that would place the session on its parent too."""
        before, _ = self._around(root, time)
        if not before or self.branch_at(root, time) != branch:
            return None
        is_own = branch in (None, self._repo.default_branch) or before[-1].made_a_commit
        return before[-1].new if is_own else None

    def _around(self, root: str, time: str) -> tuple[list[Step], list[Step]]:
        from git_cairn.git import reflog

        if root not in self._steps:
            exists = root in self._branches and os.path.isdir(root)
            self._steps[root] = reflog.read(Git(root, clean_environment()), depth=_DEPTH) if exists else []
        steps, moment = self._steps[root], datetime.fromisoformat(time).timestamp()
        split = next((at for at in range(len(steps), 0, -1) if steps[at - 1].time <= moment), 0)
        return steps[:split], steps[split:]
