"""Listing a clone's work trees."""

import os
from typing import NamedTuple

from git_cairn.git.process import Git


class WorkTree(NamedTuple):
    folder: str
    """With links resolved. The folder may have been deleted since."""
    branch: str | None
    head: str | None
    """None on a branch that has no commit yet."""


def list_work_trees(git: Git) -> list[WorkTree]:
    """Returns every work tree that git knows of, the main one first. A bare repository is not one."""
    found = []
    listing = os.fsdecode(git.run("worktree", "list", "--porcelain"))
    for block in listing.strip("\n").split("\n\n"):
        fields = {
            key: value for key, _, value in (line.partition(" ") for line in block.split("\n"))
        }
        if "worktree" not in fields or "bare" in fields:
            continue
        branch = fields.get("branch", "").removeprefix("refs/heads/")
        head = fields.get("HEAD", "")
        found.append(
            WorkTree(
                os.path.realpath(fields["worktree"]),
                branch or None,
                head if head.strip("0") else None,
            )
        )
    return found


def list_roots(git: Git) -> list[str]:
    """Returns the roots of the work trees that still exist."""
    return [
        tree.folder
        for tree in list_work_trees(git)
        if os.path.exists(os.path.join(tree.folder, ".git"))
    ]
