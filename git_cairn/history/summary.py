"""What the index holds, for `init`, `status` and whoever learns from it."""

import sqlite3
from typing import NamedTuple

from git_cairn.git.repository import Repository
from git_cairn.history import access, dead_ends
from git_cairn.history.commit import GIVES_REASON, MECHANICAL, MERGE, Commit
from git_cairn.history.index import History, is_enabled
from git_cairn.records.format import JsonObject
from git_cairn.text import pluralize


class HistorySummary(NamedTuple):
    commits: int
    indexed: int
    with_reasons: int
    dead_ends: int
    is_cut: bool
    """Whether older commits are left out, at `cairn.history.maxCommits`."""
    is_shallow: bool
    is_listed: bool
    """False while even the number of commits is not known."""

    @property
    def is_complete(self) -> bool:
        return self.is_listed and self.indexed >= self.commits

    @property
    def line(self) -> str:
        if not (self.is_complete or self.indexed):
            return "being indexed in the background"
        commits = pluralize(self.commits, "commit")
        if not self.is_complete:
            commits = f"the newest {self.indexed:,} of {commits} so far"
        elif self.is_cut:
            commits = f"the newest {commits} (cairn.history.maxCommits)"
        elif self.is_shallow:
            commits = f"the {commits} of this shallow clone"
        tried = pluralize(self.dead_ends, "dead end")
        line = f"{commits}: {self.with_reasons:,} with a reason, and {tried}"
        return line if self.is_complete else f"{line}; the rest are being indexed in the background"

    def as_json(self) -> JsonObject:
        return {
            "commits": self.commits,
            "indexed": self.indexed,
            "complete": self.is_complete,
            "with_reasons": self.with_reasons,
            "dead_ends": self.dead_ends,
            "cut": self.is_cut,
            "shallow": self.is_shallow,
        }


def load_summary(repo: Repository) -> HistorySummary | None:
    """Return None where there is no commit yet, or where the history is switched off."""
    if not (repo.head and is_enabled(repo)):
        return None
    try:
        return access.consult_history(repo, summarize_history, access.HOOK_SECONDS)
    except (sqlite3.OperationalError, OSError):
        # A full disk or a busy index must not cost the rest of `status`.
        return None


def summarize_history(history: History) -> HistorySummary:
    total = history.view.size
    with_reasons = history.db.find_by_traits(GIVES_REASON, MECHANICAL)
    return HistorySummary(
        commits=total,
        indexed=max(0, total - history.db.count_unread()),
        with_reasons=len(history.select_reached(with_reasons)),
        dead_ends=len({dead_end.revert.id for dead_end in dead_ends.list_dead_ends(history)}),
        is_cut=history.view.is_cut,
        is_shallow=bool(history.repo.shallowness),
        is_listed=bool(history.view.head),
    )


def list_long_messages(history: History, min_length: int, limit: int) -> list[Commit]:
    """Return the newest commits that give a reason in a body of at least so many characters."""
    reasoned = set(history.db.find_by_traits(GIVES_REASON, MECHANICAL | MERGE))
    long_enough = history.select_reached(history.db.find_long_messages(min_length))
    standing = [n for n in long_enough if n in reasoned and n not in history.undone]
    return history.read_commits(standing[:limit])
