"""Starts the publisher. The push may yet be rejected, so the publisher waits for it and then asks the remote."""

import os
import re

from git_cairn import system
from git_cairn.git.repository import survey
from git_cairn.sync import background


def run(args: list[str]) -> None:
    repo = survey().repository
    if not (repo and background.is_wanted(repo)):
        return
    target, remote = (
        (args or [os.environ.get("PRE_COMMIT_REMOTE_NAME", "")])[0],
        repo.settings.remote,
    )
    urls = repo.settings.config.get(f"remote.{remote}.url", [])
    pid, words = next(
        ((pid, argv) for pid, argv in system.iter_ancestors() if _is_a_push(argv)), (0, [])
    )
    dry_run = any(re.fullmatch(r"--dr[-\w]*|-[qvfud46]*n[qvfud46]*", word) for word in words)
    if urls and target in (remote, *urls) and not dry_run:
        background.start(repo, "publish", str(pid))


def _is_a_push(argv: list[str]) -> bool:
    return (
        bool(argv) and os.path.basename(argv[0]) in ("git", "git-push") and "cairn" not in argv[1:2]
    )
