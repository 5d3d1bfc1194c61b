"""Reminds of the branch's open handoff, and of memories that arrived or went stale with the switch."""

import os
import sys

from git_cairn.setup import githooks
from git_cairn.store.store import Store
from git_cairn.sync import reminders

_FROM_THE_FRAMEWORK = ("PRE_COMMIT_FROM_REF", "PRE_COMMIT_TO_REF", "PRE_COMMIT_CHECKOUT_TYPE")


def run(args: list[str]) -> None:
    old, _, of_a_branch = (
        (args + [""] * 3)[:3]
        if args
        else (os.environ.get(name, "") for name in _FROM_THE_FRAMEWORK)
    )
    if of_a_branch != "1":
        return
    with Store.open(nonblocking=True, settle=False) as store:
        if not old.strip("0"):
            githooks.extend_to_new_work_tree(store.repo)
        githooks.restore(store.repo)
        # A rebase and a bisection detach HEAD, and there the reminders are silent.
        if store.repo.branch:
            store.settle_waits_and_follow_rewrites()
        if said := reminders.describe_news(store, old, "this checkout"):
            print(said, file=sys.stderr)
