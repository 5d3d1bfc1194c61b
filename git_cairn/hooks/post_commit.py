"""Gives waiting records their commit, and links a copied or squashed commit to its originals."""

import os

from git_cairn.setup import lefthook
from git_cairn.setup.hook_upkeep import tend_hooks
from git_cairn.store.store import Store

SQUASHED_FLAG = "squashed"
"""A file in `home` while the next commit is a squash. `pre-commit` puts git's message in it."""


def run(args: list[str]) -> None:
    with Store.open(nonblocking=True, settle=False) as store:
        message = _take_squash_message(store)
        if message:
            from git_cairn.store.links import rewrites

            rewrites.link_squashed(store.index, store.repo, message)
        lefthook.restore_lines(store.repo)
        store.settle_waits_and_follow_rewrites()
        tend_hooks(store)


def _take_squash_message(store: Store) -> str:
    path = os.path.join(store.home, SQUASHED_FLAG)
    try:
        with open(path, "rb") as file:
            message = file.read().decode(errors="replace")
        os.unlink(path)
    except FileNotFoundError:
        return ""
    return message
