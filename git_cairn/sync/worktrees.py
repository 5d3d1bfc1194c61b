"""A clone's work trees."""

import os

from git_cairn.git.process import Git


def roots(git: Git) -> list[str]:
    """Of those that still exist."""
    listing = [item.split("\n") for item in git.text("worktree", "list", "--porcelain").split("\n\n")]
    found = (item[0].removeprefix("worktree ") for item in listing if "bare" not in item)
    return [os.path.realpath(root) for root in found if os.path.exists(os.path.join(root, ".git"))]
