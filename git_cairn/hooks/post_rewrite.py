"""Links the commits that an amend or a rebase replaced to those that replaced them."""

import os
import re
import sys
from contextlib import suppress

from git_cairn.store.links import rewrites
from git_cairn.store.store import Store
from git_cairn.sync import pulls

# What git gives this hook on stdin, which a hook manager may keep for itself.
_LISTS = ("rebase-merge/rewritten-list", "rebase-apply/rewritten")


def run(args: list[str]) -> None:
    command = (args or [os.environ.get("PRE_COMMIT_REWRITE_COMMAND", "")])[0]
    report = b"" if sys.stdin.isatty() else sys.stdin.buffer.read()
    with Store.open(nonblocking=True, settle=False) as store:
        repo = store.repo
        for name in _LISTS if command == "rebase" and not report else ():
            with suppress(OSError), open(os.path.join(repo.git_dir, name), "rb") as file:
                report = file.read()
        pairs = re.findall(
            r"(?m)^([0-9a-f]{40,64}) ([0-9a-f]{40,64})", report.decode(errors="replace")
        )
        rewrites.link_reported(store.index, repo, command, pairs)
        store.changed()
        if command == "rebase" or repo.branch:
            store.settle_waits_and_follow_rewrites()
        if command == "rebase":
            pulls.follow(store)
