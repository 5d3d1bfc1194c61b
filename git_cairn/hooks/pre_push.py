"""Starts the publisher. The push may yet be rejected, so that waits and then asks the remote."""

import os
import re
import sys
from contextlib import suppress

from git_cairn import system
from git_cairn.errors import CairnError
from git_cairn.git.repository import Repository, survey
from git_cairn.store.store import Store
from git_cairn.sync import background, state

_DRY_RUN = r"--dr[-\w]*|-[qvfud46]*n[qvfud46]*"
# `--mirror`, and the refspecs whose destination is every ref or one of cairn's.
_OVERWRITING = r"--mi?r?r?o?r?|\+?(.*:)?refs/(\*|cairn.*)"
_FETCH_SECONDS = 60


def run(args: list[str]) -> None:
    repo = survey().repository
    if not repo:
        return
    target = args[0] if args else os.environ.get("PRE_COMMIT_REMOTE_NAME", "")
    remote = _find_remote(repo, target)
    pid, words = _find_push()
    if remote is None or any(re.fullmatch(_DRY_RUN, word) for word in words):
        return
    try:
        if _overwrites_ledgers(repo, remote, words):
            _fetch_ledgers(remote)
        if not state.has_only_its_refspec(repo.settings):
            from git_cairn.setup import gitconfig

            gitconfig.follow_remotes(repo)
    finally:
        if remote == repo.settings.remote and background.is_wanted(repo):
            background.start(repo, "publish", str(pid))


def _find_remote(repo: Repository, target: str) -> str | None:
    """Return the remote that has this name or URL; the usual one, if several have."""
    config = repo.settings.config
    usual = repo.settings.remote
    if target in config.get(f"remote.{usual}.url", ()):
        return usual
    if f"remote.{target}.url" in config:
        return target
    for key, urls in config.items():
        section, _, name = key.rpartition(".")
        if section.startswith("remote.") and name in ("url", "pushurl") and target in urls:
            return section.removeprefix("remote.")
    return None


def _find_push() -> tuple[int, list[str]]:
    """Return the id and the arguments of the git that runs this hook; 0 if it is not found."""
    for pid, argv in system.iter_ancestors():
        if argv and os.path.basename(argv[0]) in ("git", "git-push") and argv[1:2] != ["cairn"]:
            return pid, argv
    return 0, []


def _overwrites_ledgers(repo: Repository, remote: str, words: list[str]) -> bool:
    """Whether the push puts this clone's own ledgers in the place of the remote's.

    Git lists the refs on stdin, but a hook that was there before cairn's keeps that for itself.
    """
    settings = repo.settings
    is_mirror = settings.git_value(f"remote.{remote}.mirror") not in (None, "false")
    refspecs = settings.config.get(f"remote.{remote}.push", [])
    if is_mirror or any(re.fullmatch(_OVERWRITING, word) for word in (*words, *refspecs)):
        return True
    return not sys.stdin.isatty() and b" refs/cairn/" in sys.stdin.buffer.read()


def _fetch_ledgers(remote: str) -> None:
    from git_cairn.sync import exchange

    with system.deadline(_FETCH_SECONDS), suppress(CairnError), Store.open() as store:
        exchange.fetch_before_overwrite(store, remote)
