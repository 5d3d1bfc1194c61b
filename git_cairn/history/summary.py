"""What the index holds, for `init`, `status` and whoever learns from it."""

from typing import NamedTuple

from git_cairn.history import dead_ends
from git_cairn.history.commit import GIVES_REASON, MECHANICAL, MERGE, Commit
from git_cairn.history.index import History


class HistorySummary(NamedTuple):
    commits: int
    indexed: int
    with_reasons: int
    dead_ends: int
    is_cut: bool
    """Whether older commits are left out, at `cairn.history.maxCommits`."""
    is_shallow: bool

    @property
    def is_complete(self) -> bool:
        return self.indexed >= self.commits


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
    )


def list_long_messages(history: History, min_length: int, limit: int) -> list[Commit]:
    """Return the newest commits that give a reason in a body of at least so many characters."""
    reasoned = set(history.db.find_by_traits(GIVES_REASON, MECHANICAL | MERGE))
    long_enough = history.select_reached(history.db.find_long_messages(min_length))
    standing = [n for n in long_enough if n in reasoned and n not in history.undone]
    return history.read_commits(standing[:limit])
