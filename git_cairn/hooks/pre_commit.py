"""Names the memories that this commit makes stale. With `--strict` or cairn.drift.block, it stops the commit."""

from __future__ import annotations

import os
import sys

from git_cairn.drift.files import hash_of
from git_cairn.git.repository import survey
from git_cairn.index import database
from git_cairn.memories import stale
from git_cairn.store.store import Store

_TOLD = "drift.told"


def run(args: list[str]) -> int:
    surroundings = survey()
    if not (surroundings.repository and surroundings.repository.root):
        return 0
    blocks = "--strict" in args or surroundings.settings.switch("drift.block")
    # Whoever asks for blocking would rather wait than have a commit slip through.
    with Store(surroundings, hurry=not blocks) as store:
        found = stale.staged(store)
        notice = stale.notice(found, "this commit", "git cairn drift --staged")
        if notice and not (_was_told(store, notice) and not blocks):
            print(notice, file=sys.stderr)
    if found and blocks:
        print(
            "cairn: the commit is stopped until those are settled; `git commit --no-verify` lets it through",
            file=sys.stderr,
        )
    return int(bool(found) and blocks)


def _was_told(store: Store, notice: str) -> bool:
    """The pre-commit framework runs the hook that it found installed, which may be this one, and then its own."""
    told = database.get(store.db, _TOLD)
    by_framework = "PRE_COMMIT" in os.environ
    saying = f"{store.repo.head} {hash_of([notice])}"
    if "PRE_COMMIT_RUNNING_LEGACY" in os.environ or told:
        database.put(store.db, _TOLD, None if by_framework else saying)
    return by_framework and told == saying
