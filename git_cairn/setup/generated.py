"""Lefthook writes its hooks anew whenever its config changes, and keeps no place for anybody else's."""

import os

from git_cairn.git.repository import Repository


def restore(repo: Repository) -> None:
    """From any hook that is left, put cairn's line back into those that lefthook wrote."""
    if all(os.path.exists(os.path.join(repo.common_dir, path)) for path in ("info/lefthook.checksum", "cairn/hooks")):
        from git_cairn.setup import githooks

        githooks.restore_in_lefthooks(repo)
