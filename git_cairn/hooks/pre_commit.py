"""Names the memories that this commit makes stale. With `--strict` or cairn.drift.block, it stops the commit."""

from __future__ import annotations

import os
import sys
from contextlib import nullcontext

from git_cairn import system
from git_cairn.code.anchors.files import hash_strings
from git_cairn.code.drift import stale
from git_cairn.git.repository import survey
from git_cairn.store.index import database
from git_cairn.store.store import Store

BLOCKING_SECONDS = 60
_STOPPED = "cairn: the commit is stopped until then; `git commit --no-verify` lets it through"
_TOLD = "drift.told"


def run(args: list[str]) -> int:
    surroundings = survey()
    if not (surroundings.repository and surroundings.repository.root):
        return 0
    blocks = "--strict" in args or surroundings.settings.switch("drift.block")
    # Whoever asks for blocking would rather wait than have a commit slip through.
    with (
        system.deadline(BLOCKING_SECONDS) if blocks else nullcontext(),
        Store(surroundings, nonblocking=not blocks) as store,
    ):
        # Nothing is staged by the time that this is read if the commit is made, or if it was `commit -a` or
        # `commit PATH`, which stage in a lock file of their own.
        stays = blocks and not os.environ.get("GIT_INDEX_FILE", "").endswith(".lock")
        notice = stale.format_notice(
            stale.list_staged(store), "this commit", "git cairn drift" + " --staged" * stays
        )
        if not notice or (_was_told(store, notice) and not blocks):
            return 0
    print(notice, *[_STOPPED] * blocks, sep="\n", file=sys.stderr)
    return int(blocks)


def _was_told(store: Store, notice: str) -> bool:
    """The pre-commit framework runs the hook that it found installed, which may be this one, and then its own."""
    told = database.get_meta(store.db, _TOLD)
    by_framework = "PRE_COMMIT" in os.environ
    saying = f"{store.repo.head} {hash_strings([notice])}"
    if "PRE_COMMIT_RUNNING_LEGACY" in os.environ or told:
        database.put_meta(store.db, _TOLD, None if by_framework else saying)
    return by_framework and told == saying
