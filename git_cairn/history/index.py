"""The index of the history, as one work tree sees it."""

import os
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple
from zlib import crc32

from git_cairn.git.blame import read_ignored_commits
from git_cairn.git.repository import Repository
from git_cairn.history.commit import EXPLAINS, MECHANICAL, Change, Commit, DeadEnd
from git_cairn.history.database import VERSION, Database, Pair, View

DEFAULT_MAX_COMMITS = 100_000
# Of a file that was changed more often than this, blame sees the newest changes only.
MAX_FILE_CHANGES = 3_000
EMPTY_VIEW = View(head="", is_cut=False, members=b"")


def locate_folder(repo: Repository) -> str:
    return os.path.join(repo.common_dir, "cairn", "index", f"history-v{VERSION}")


def is_enabled(repo: Repository) -> bool:
    return repo.settings.switch("history.enabled", True)


def get_commit_limit(repo: Repository) -> int:
    return max(1, repo.settings.number("history.maxCommits", DEFAULT_MAX_COMMITS))


def describe_basis(repo: Repository) -> str:
    """Return what the index rests on besides the commits. When that changes, it starts over."""
    secret_rules = ascii([repo.settings.all("secret.pattern"), repo.settings.all("secret.allow")])
    return f"{repo.shallowness} {get_commit_limit(repo)} {crc32(secret_rules.encode())}"


class Tip(NamedTuple):
    """The commit whose history is asked about, and the name under which its view is kept."""

    commit: str
    name: str


def choose_tip(repo: Repository, commit: str | None) -> Tip:
    if commit and commit != repo.head:
        # No work tree can have this name.
        return Tip(commit, "/other")
    return Tip(repo.head or "", repo.worktree)


class History:
    """The commits that HEAD reaches. `access.py` makes one."""

    def __init__(self, repo: Repository, db: Database, view: View) -> None:
        self.repo = repo
        self.db = db
        self.view = view
        self._changes: dict[tuple[int, int], list[Change]] = {}

    def select_reached(self, numbers: Iterable[int]) -> list[int]:
        members = self.view.members
        end = len(members)
        return [number for number in numbers if number < end and members[number]]

    def read_commits(self, numbers: Iterable[int]) -> list[Commit]:
        """Return the commits in the order given, without those that are not read yet."""
        wanted = list(numbers)
        commits = self.db.read_commits(wanted)
        return [commits[number] for number in wanted if number in commits]

    def find_commit(self, prefix: str) -> Commit | None:
        """Return the one commit whose hash starts so."""
        commits = self.read_commits(self.select_reached(self.db.find_by_prefix(prefix.lower())))
        return commits[0] if len(commits) == 1 else None

    def list_changes(self, path: str) -> list[Change]:
        """Return the changes to a file under this name and its earlier ones, newest first."""
        file = self.db.find_file(path)
        return self.list_changes_before(file, len(self.view.members)) if file else []

    def list_changes_before(self, file: int, before: int) -> list[Change]:
        if (file, before) not in self._changes:
            self._changes[file, before] = self._follow_renames(file, before)
        return self._changes[file, before]

    def _follow_renames(self, file: int | None, before: int) -> list[Change]:
        changes: list[Change] = []
        members = self.view.members
        while file and len(changes) < MAX_FILE_CHANGES:
            stored = self.db.read_changes(file, before, MAX_FILE_CHANGES - len(changes))
            file = None
            for change in stored:
                if members[change.number]:
                    changes.append(change)
                    if change.renamed_from:
                        file, before = change.renamed_from, change.number
                        break
        return changes

    def load_dead_ends(self, pairs: Sequence[Pair]) -> list[DeadEnd]:
        """Return the pairs in full and in order, without those that only undo mechanical work."""
        commits = self.db.read_commits(n for pair in pairs for n in (pair.revert, pair.attempt))
        dead_ends = []
        for pair in pairs:
            revert, attempt = commits[pair.revert], commits.get(pair.attempt)
            is_mechanical = (attempt or revert).traits & MECHANICAL
            if revert.reason or not is_mechanical:
                dead_ends.append(DeadEnd(revert, attempt, bool(pair.is_partial)))
        return dead_ends

    def is_mechanical(self, number: int, traits: int) -> bool:
        return bool(traits & MECHANICAL) or number in self.ignored

    def is_worth_telling(self, number: int, traits: int) -> bool:
        """Return whether a commit can be offered as the explanation of today's code."""
        if not traits & EXPLAINS or self.is_mechanical(number, traits):
            return False
        return number not in self.undone

    @cached_property
    def ignored(self) -> set[int]:
        """The commits that the project tells `git blame` to look through."""
        commits = read_ignored_commits(self.repo)
        return set(self.db.find_numbers(commits)) if commits else set()

    @cached_property
    def pairs(self) -> list[Pair]:
        """Each revert that HEAD reaches, with what it undid, oldest first."""
        return [pair for pair in self.db.read_pairs() if self.view.has(pair.revert)]

    @cached_property
    def dead_pairs(self) -> list[Pair]:
        """The pairs whose change has not landed again, oldest first."""
        landed = {revert for revert, number in self.db.read_relandings() if self.view.has(number)}
        removals: set[int] = set()
        for pair in self.pairs:
            # To revert a revert is to land the change again. To revert that is a dead end anew.
            if pair.attempt in removals:
                landed.update((pair.attempt, pair.revert))
            else:
                removals.add(pair.revert)
        return [pair for pair in self.pairs if pair.revert not in landed]

    @cached_property
    def undone(self) -> set[int]:
        """The commits that were reverted whole, and have not landed again."""
        return {pair.attempt for pair in self.dead_pairs if not pair.is_partial}
