"""A view: which records one revision of the code, or the work tree, can see."""

import sqlite3
from collections.abc import Iterable
from typing import Any, NamedTuple

from git_cairn.records.entry import UNPLACED, Row
from git_cairn.store.links.reach import Marks, Reach

NO_HISTORY = Reach((), Marks())


class View(NamedTuple):
    reach: Reach = NO_HISTORY
    waits: frozenset[int] | None = frozenset()
    """The waits whose records it sees; None for all."""
    commit: str | None = None
    """The revision whose code its anchors are checked against."""
    is_work_tree: bool = False
    """If so, uncommitted changes count too."""
    branch: str | None = None
    fallback_views: tuple[Any, ...] = ()
    """For all branches at once: views in which an entry may live on that some branch forgot."""

    def sees(self, commit: str | None, wait: int | None) -> bool:
        """Return whether it sees a record with this place."""
        if wait is not None:
            return self.waits is None or wait in self.waits
        return commit is None or (commit != UNPLACED and commit not in self.reach.hidden)

    def filter_rows(self, rows: Iterable[Row]) -> list[Row]:
        """Return the rows that this view sees."""
        return [row for row in rows if self.sees(row.commit, row.wait)]

    def home_of(self, db: sqlite3.Connection, commit: str) -> str:
        """Return the commit of this history that has that commit's work."""
        if commit not in self.reach.unreached:
            return commit
        from git_cairn.store.links import graph

        for copy in graph.list_copies(db, [commit]):
            if copy not in self.reach.unreached:
                return copy
        return commit
