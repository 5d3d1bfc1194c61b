"""Gives waiting records their commit, and links a copied or squashed commit to its originals."""

import os
from contextlib import suppress

from git_cairn.setup import githooks
from git_cairn.store.store import Store

SQUASHED_FLAG = "squashed"
"""A file in `home` that says that the next commit is a squash. The `pre-commit` shim puts git's message in it."""


def run(args: list[str]) -> None:
    with Store.open(nonblocking=True, settle=False) as store:
        with (
            suppress(FileNotFoundError),
            open(os.path.join(store.home, SQUASHED_FLAG), "rb") as file,
        ):
            os.unlink(file.name)
            from git_cairn.store.links import rewrites

            rewrites.link_squashed(store.index, store.repo, file.read().decode(errors="replace"))
        githooks.restore(store.repo)
        store.settle_waits_and_follow_rewrites()
