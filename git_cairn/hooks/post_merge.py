"""Reminds of what a pull brought, and fetches in the background if the pull left the ledgers out."""

import os
import sys

from git_cairn.hooks.post_commit import SQUASHED_FLAG
from git_cairn.setup import githooks
from git_cairn.store.store import Store
from git_cairn.sync import pulls, reminders


def run(args: list[str]) -> None:
    squashed = (args or [os.environ.get("PRE_COMMIT_IS_SQUASH_MERGE", "")])[0] == "1"
    with Store.open(nonblocking=True, settle=False) as store:
        githooks.restore(store.repo)
        if squashed:
            with open(os.path.join(store.home, SQUASHED_FLAG), "wb"):
                return
        try:
            store.settle_waits_and_follow_rewrites()
            if said := reminders.describe_news(store, "ORIG_HEAD", reminders.MERGE):
                print(said, file=sys.stderr)
        finally:
            pulls.follow(store)
