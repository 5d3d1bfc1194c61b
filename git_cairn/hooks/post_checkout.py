"""Reminds of the branch's open handoff, and of memories that arrived or went stale."""

import os
import sys

from git_cairn.setup import lefthook
from git_cairn.store.store import Store
from git_cairn.sync import reminders

_FROM_THE_FRAMEWORK = ("PRE_COMMIT_FROM_REF", "PRE_COMMIT_TO_REF", "PRE_COMMIT_CHECKOUT_TYPE")


def run(args: list[str]) -> None:
    args = args or [os.environ.get(name, "") for name in _FROM_THE_FRAMEWORK]
    is_of_a_branch = args[2:3] == ["1"]
    if not is_of_a_branch:
        return
    old = args[0]
    with Store.open(nonblocking=True, settle=False) as store:
        is_new_work_tree = not old.strip("0")
        if is_new_work_tree:
            from git_cairn.sessions import work_tree_log
            from git_cairn.setup import githooks

            if store.repo.root:
                work_tree_log.note_roots(store.repo.common_dir, [store.repo.root])
            githooks.extend_to_new_work_tree(store.repo)
        lefthook.restore_lines(store.repo)
        # A rebase and a bisection detach HEAD, and there the reminders are silent.
        if store.repo.branch:
            store.settle_waits_and_follow_rewrites()
        news = reminders.describe_news(store, old, "this checkout")
        if news:
            print(news, file=sys.stderr)
