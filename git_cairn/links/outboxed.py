"""An outbox is part of its branch's diff, so no diff that it records can match the squash. Its files show the way."""

from __future__ import annotations

import os
import sqlite3
from collections.abc import Collection

from git_cairn.git.process import Git, lines
from git_cairn.index.database import AMONG, listed
from git_cairn.ledger.files import OUTBOX

_OUTBOXED = f"""
    SELECT r.name, r.commit_id FROM records r JOIN held USING (seq) JOIN sources s USING (source)
    WHERE r.commit_id {AMONG} AND s.name LIKE 'outbox:%'"""


def carriers(db: sqlite3.Connection, git: Git, tips: Collection[str], hidden: set[str], since: int) -> dict[str, str]:
    """For each hidden commit with a record in the outbox, the commit of this history that brought that file."""
    commits: dict[str, str] = dict(db.execute(_OUTBOXED, [listed(hidden)]))
    if not commits:
        return {}
    added = git.text("rev-list", f"--max-age={max(0, since)}", "--stdin", "--", OUTBOX, input=lines(tips))
    options = ("--stdin", "--root", "-r", "--name-only", "--no-renames", "--diff-filter=A")
    found, carrier = {}, ""
    for line in git.text("diff-tree", *options, "--", OUTBOX, input=f"{added}\n").split("\n"):
        if "/" not in line:
            carrier = line
        elif commit := commits.get(os.path.basename(line).removesuffix(".json")):
            found[commit] = carrier
    return found
