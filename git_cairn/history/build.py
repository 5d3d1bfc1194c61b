"""Bringing the index level with HEAD: listing the commits that it reaches, then reading them."""

import time
from collections.abc import Callable, Iterator, Mapping

from git_cairn.git.process import GitError
from git_cairn.git.repository import Repository
from git_cairn.history import log, reverts
from git_cairn.history.database import Database, View
from git_cairn.history.digest import Digest, digest_commit
from git_cairn.history.index import EMPTY_VIEW, History, Tip, describe_basis, get_commit_limit
from git_cairn.records.secrets import Rules

COMMITS_PER_PROCESS = 2_000
# Each write makes more of the history usable, and bounds what is held in memory.
COMMITS_PER_WRITE = 250
LINES_PER_WRITE = 300_000

Progress = Callable[[int, int], None]
"""Is given the number of commits read so far, and the number in all."""


def move_view(repo: Repository, db: Database, tip: Tip, until: float | None) -> View:
    """Move a view to a commit, at the cost of what differs from the commit that it was at.

    Raises TimeoutError at `until`, a monotonic time.
    """
    basis = describe_basis(repo)
    limit = get_commit_limit(repo)
    old = EMPTY_VIEW
    if db.read_basis() == basis:
        old = db.read_view(tip.name) or EMPTY_VIEW
    left: list[str] = []
    if old.head and repo.git.maybe("cat-file", "-e", old.head) is not None:
        left = _list_commits(repo, [old.head, f"^{tip.commit}"], limit, until)
    else:
        old = EMPTY_VIEW
    if len(left) == limit:
        old, left = EMPTY_VIEW, []
    excluded = [f"^{old.head}"] if old.head else []
    entered = _list_commits(repo, [tip.commit, *excluded], limit + 1, until)
    is_cut = old.is_cut or len(entered) > limit
    entered = entered[:limit]
    with db.transaction():
        if db.read_basis() != basis:
            db.start_over(basis)
        db.list_commits(entered[::-1])
        members = bytearray(old.members.ljust(db.read_last_number() + 1, b"\0"))
        for number in db.find_numbers(left):
            members[number] = 0
        for number in db.find_numbers(entered):
            members[number] = 1
        view = View(tip.commit, is_cut, bytes(members))
        db.write_view(tip.name, view)
    return view


def _list_commits(
    repo: Repository, revisions: list[str], limit: int, until: float | None
) -> list[str]:
    """Return hashes, newest first, and never a parent before its child."""
    command = ("rev-list", "--date-order", f"--max-count={limit}", *revisions, "--")
    try:
        return repo.git.run(*command, timeout=_measure_time_left(until)).decode().split()
    except GitError:
        if until is None:
            raise
        raise TimeoutError from None


def _measure_time_left(until: float | None) -> float | None:
    if until is None:
        return None
    left = until - time.monotonic()
    if left <= 0:
        raise TimeoutError
    return left


def read_unread(history: History, until: float | None, progress: Progress | None) -> None:
    """Read the listed commits, newest first. Raises TimeoutError at `until`, a monotonic time."""
    db = history.db
    while True:
        unread = db.list_unread(COMMITS_PER_PROCESS)
        if not unread:
            return
        timeout = _measure_time_left(until)
        digests: list[Digest] = []
        line_count = 0
        try:
            for digest in _digest_commits(history.repo, unread, timeout):
                digests.append(digest)
                line_count += digest.commit.line_count
                if len(digests) >= COMMITS_PER_WRITE or line_count >= LINES_PER_WRITE:
                    _write(history, digests, progress)
                    digests, line_count = [], 0
        except TimeoutError:
            _write(history, digests, progress)
            raise
        _write(history, digests, progress)
        # What is left was pruned from the repository after it was listed.
        with db.transaction():
            for commit, number in unread.items():
                db.mark_read(number, commit)


def report_progress(history: History, progress: Progress | None) -> None:
    if progress:
        total = history.view.size
        progress(max(0, total - history.db.count_unread()), total)


def _digest_commits(
    repo: Repository, numbers: Mapping[str, int], timeout: float | None
) -> Iterator[Digest]:
    secrets = Rules.read(repo.settings.all)
    entries = {entry.id: entry for entry in log.read_messages(repo.git, list(numbers))}
    for commit, files in log.read_patches(repo, list(entries), timeout):
        yield digest_commit(numbers[commit], entries.pop(commit), files, secrets)
    for commit, entry in entries.items():
        yield digest_commit(numbers[commit], entry, [], secrets)


def _write(history: History, digests: list[Digest], progress: Progress | None) -> None:
    with history.db.transaction():
        for digest in reversed(digests):
            history.db.add_commit(digest)
        reverts.link_reverts(history, [digest.commit for digest in digests])
    report_progress(history, progress)
