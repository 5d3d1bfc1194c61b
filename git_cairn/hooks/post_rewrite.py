"""Links the commits that an amend or a rebase replaced to those that replaced them."""

import os
import re
import sys
from contextlib import suppress

from git_cairn.store.links import rewrites
from git_cairn.store.store import Store
from git_cairn.sync import pulls

# What git gives this hook on stdin, which a hook manager may keep for itself.
_REBASE_LISTS = ("rebase-merge/rewritten-list", "rebase-apply/rewritten")
_PAIR = r"(?m)^([0-9a-f]{40,64}) ([0-9a-f]{40,64})"


def run(args: list[str]) -> None:
    command = args[0] if args else os.environ.get("PRE_COMMIT_REWRITE_COMMAND", "")
    is_rebase = command == "rebase"
    report = b"" if sys.stdin.isatty() else sys.stdin.buffer.read()
    with Store.open(nonblocking=True, settle=False) as store:
        repo = store.repo
        if is_rebase and not report:
            report = _read_rebase_list(repo.git_dir)
        pairs = re.findall(_PAIR, report.decode(errors="replace"))
        rewrites.link_reported(store.index, repo, command, pairs)
        store.changed()
        if is_rebase or repo.branch:
            store.settle_waits_and_follow_rewrites()
        if is_rebase:
            pulls.follow_pull(store)


def _read_rebase_list(git_dir: str) -> bytes:
    for name in _REBASE_LISTS:
        with suppress(OSError), open(os.path.join(git_dir, name), "rb") as file:
            return file.read()
    return b""
