"""Reminds of what a pull brought, and fetches in the background if it left the ledgers out."""

import os
import sys

from git_cairn.hooks.post_commit import SQUASHED_FLAG
from git_cairn.setup import lefthook
from git_cairn.setup.hook_upkeep import tend_hooks
from git_cairn.store.store import Store
from git_cairn.sync import pulls, reminders


def run(args: list[str]) -> None:
    args = args or [os.environ.get("PRE_COMMIT_IS_SQUASH_MERGE", "")]
    is_squash = args[0] == "1"
    with Store.open(nonblocking=True, settle=False) as store:
        lefthook.restore_lines(store.repo)
        if is_squash:
            open(os.path.join(store.home, SQUASHED_FLAG), "wb").close()
            return
        try:
            store.settle_waits_and_follow_rewrites()
            news = reminders.describe_news(store, "ORIG_HEAD", reminders.MERGE)
            if news:
                print(news, file=sys.stderr)
        finally:
            pulls.follow_pull(store)
        tend_hooks(store)
