"""Starts the publisher. The push may yet be rejected, so that waits and then asks the remote."""

import os
import re

from git_cairn import system
from git_cairn.git.repository import survey
from git_cairn.sync import background

_DRY_RUN = r"--dr[-\w]*|-[qvfud46]*n[qvfud46]*"


def run(args: list[str]) -> None:
    repo = survey().repository
    if not (repo and background.is_wanted(repo)):
        return
    target = args[0] if args else os.environ.get("PRE_COMMIT_REMOTE_NAME", "")
    remote = repo.settings.remote
    urls = repo.settings.config.get(f"remote.{remote}.url", [])
    pid, words = _find_push()
    is_dry_run = any(re.fullmatch(_DRY_RUN, word) for word in words)
    if urls and target in (remote, *urls) and not is_dry_run:
        background.start(repo, "publish", str(pid))


def _find_push() -> tuple[int, list[str]]:
    """Return the id and the arguments of the git that runs this hook; 0 if it is not found."""
    for pid, argv in system.iter_ancestors():
        if argv and os.path.basename(argv[0]) in ("git", "git-push") and argv[1:2] != ["cairn"]:
            return pid, argv
    return 0, []
