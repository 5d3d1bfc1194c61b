"""Gives waiting records their commit, and links a copied or squashed commit to its originals."""

import os
from contextlib import suppress

from git_cairn.setup import generated
from git_cairn.store.store import Store

SQUASHED_FLAG = "squashed"
"""A file in `home` by which `post-merge` tells this hook's shim that the next commit is a squash."""


def run(args: list[str]) -> None:
    with Store.open(hurry=True) as store:
        with suppress(OSError):
            os.unlink(os.path.join(store.home, SQUASHED_FLAG))
        generated.restore(store.repo)
        _ = store.view
