"""Giving way to the user's own `git fetch`, which fails if a ref moves while it downloads."""

import time
from contextlib import suppress
from pathlib import Path

from git_cairn.git.repository import Repository

# A fetch that failed looks like one that is under way.
_PATIENCE_SECONDS = 20


def give_way(repo: Repository) -> None:
    common = Path(repo.common_dir)
    while any(
        map(_is_being_filled, (common / "FETCH_HEAD", *common.glob("worktrees/*/FETCH_HEAD")))
    ):
        time.sleep(0.05)


def _is_being_filled(fetch_head: Path) -> bool:
    """Git empties this file before it connects, and writes it as it updates the refs."""
    with suppress(OSError):
        status = fetch_head.stat()
        return not status.st_size and abs(time.time() - status.st_mtime) < _PATIENCE_SECONDS
    return False
