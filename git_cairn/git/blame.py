"""Running `git blame` so that it looks through the commits that the project lists as reformats."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence

from git_cairn.git.process import join_lines
from git_cairn.git.repository import Repository

IGNORE_FILE = ".git-blame-ignore-revs"
MAX_IGNORE_FILE_BYTES = 1 << 20


def read_ignored_commits(repo: Repository) -> list[str]:
    """Return the full hashes in the project's list and in those of `blame.ignoreRevsFile`."""
    commits = []
    for name in [IGNORE_FILE, *repo.settings.config.get("blame.ignorerevsfile", [])]:
        path = os.path.join(repo.root or repo.git_dir, os.path.expanduser(name))
        if os.path.isfile(path):
            with open(path, encoding="utf-8-sig", errors="replace") as file:
                text = file.read(MAX_IGNORE_FILE_BYTES).lower()
            commits += re.findall(r"(?m)^[ \t]*([0-9a-f]{64}|[0-9a-f]{40})\b", text)
    return commits


def run_blame(repo: Repository, arguments: Sequence[str]) -> str | None:
    """Return what `git blame` prints with these arguments, or None if it fails."""
    command = ["-c", "core.quotePath=false", "blame", "--no-textconv", "--no-ignore-revs-file"]
    hash_length = len(repo.head or "")
    ignored = [commit for commit in read_ignored_commits(repo) if len(commit) == hash_length]
    if not ignored:
        return repo.git.maybe(*command, *arguments)
    import tempfile

    # Git refuses a whole list for a byte-order mark or one stray line, so it gets a clean copy.
    with tempfile.TemporaryDirectory(prefix="cairn-") as folder:
        path = os.path.join(folder, IGNORE_FILE)
        with open(path, "w", encoding="ascii") as file:
            file.write(join_lines(ignored))
        return repo.git.maybe(*command, "--ignore-revs-file", path, *arguments)
