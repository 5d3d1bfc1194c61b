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
    """Return every work tree that git knows of, the main one first. A bare repository is none."""
    trees = []
    listing = os.fsdecode(git.run("worktree", "list", "--porcelain"))
    for block in listing.strip("\n").split("\n\n"):
        lines = [line.partition(" ") for line in block.split("\n")]
        fields = {key: value for key, _, value in lines}
        if "worktree" not in fields or "bare" in fields:
            continue
        branch = fields.get("branch", "").removeprefix("refs/heads/") or None
        head = fields["HEAD"] if fields.get("HEAD", "").strip("0") else None
        trees.append(WorkTree(os.path.realpath(fields["worktree"]), branch, head))
    return trees


def list_roots(git: Git) -> list[str]:
    """Return the roots of the work trees that still exist."""
    folders = [tree.folder for tree in list_work_trees(git)]
    return [folder for folder in folders if os.path.exists(os.path.join(folder, ".git"))]
