"""Which of the commits that records name a history contains, itself or through links.

Only the exceptions are kept, and they are moved from one history to the next by the difference between the two.
"""

import json
import sqlite3
from collections.abc import Collection
from functools import cached_property
from typing import NamedTuple

from git_cairn.git.repository import Repository
from git_cairn.store.index import database
from git_cairn.store.index.database import IN_JSON_ARRAY, to_json_array
from git_cairn.store.index.index import Index
from git_cairn.store.links import graph


class Marks(NamedTuple):
    """How much the index held when a reach was worked out."""

    commits: int = 0
    links: str = ""
    diffs: int = 0
    shallow: str = ""


class Reach:
    def __init__(
        self,
        tips: Collection[str],
        marks: Marks,
        hidden: str = "",
        unreached: str = "",
        reflog: str = "",
    ) -> None:
        self.tips, self.marks, self.reflog = list(tips), marks, reflog
        self._hidden, self._unreached = hidden, unreached

    @cached_property
    def hidden(self) -> frozenset[str]:
        """Commits whose work this history does not have."""
        return frozenset(self._hidden.split())

    @cached_property
    def unreached(self) -> frozenset[str]:
        """Commits that are not ancestors, whether or not a link carries their work here."""
        return frozenset(self._unreached.split())

    def save(self, db: sqlite3.Connection, worktree: str) -> None:
        state = json.dumps([self.tips, self.marks, self.reflog])
        db.execute(
            "INSERT OR REPLACE INTO views VALUES (?, ?, ?, ?)",
            [worktree, state, self._hidden, self._unreached],
        )


def saved(db: sqlite3.Connection, worktree: str) -> Reach:
    row = db.execute(
        "SELECT state, hidden, unreached FROM views WHERE worktree = ?", [worktree]
    ).fetchone()
    if row is None:
        return Reach((), Marks())
    tips, marks, reflog = json.loads(row[0])
    return Reach(tips, Marks(*marks), row[1], row[2], reflog)


def marks_now(db: sqlite3.Connection, repo: Repository, branch: str | None) -> Marks:
    commits, diffs = db.execute(
        "SELECT (SELECT max(seq) FROM commits), (SELECT value FROM meta WHERE key = 'diffs')"
    ).fetchone()
    shallow = repo.shallowness
    return Marks(
        commits or 0,
        database.get_meta(db, "links") or "",
        int(diffs or 0),
        shallow and f"{shallow} {branch}",
    )


def advance(
    index: Index, repo: Repository, start: Reach, tips: Collection[str], branch: str | None
) -> Reach:
    """The reach of `tips`. Any copies that it comes across are recorded as links."""
    db, git = index.db, repo.git
    marks = marks_now(db, repo, branch)
    if start.marks == marks and start.tips == list(tips):
        return start
    from git_cairn.git import history
    from git_cairn.git.process import GitError

    move = history.Move(set(), {})
    if not (start.tips and start.marks.commits) or start.marks.shallow != marks.shallow:
        start = Reach(tips, Marks(), reflog=start.reflog)
    elif start.tips != list(tips):
        try:
            move = history.compare_histories(git, start.tips, tips)
        except GitError:  # what HEAD was has been collected as garbage
            start = Reach(tips, Marks(), reflog=start.reflog)
    query = "SELECT id FROM commits WHERE seq > ? AND seq <= ?"
    new = {commit for (commit,) in db.execute(query, [start.marks.commits, marks.commits])}
    unreached = set(start.unreached.difference(move.entered)) | graph.filter_named(db, move.left)
    if unknown := new.difference(tips, move.entered):
        here = history.filter_present(git, unknown)
        unreached |= (unknown - here) | here.intersection(history.list_between(git, here, tips))
    hidden = _hidden(index, repo, unreached, branch if marks.shallow else None)
    if arrived := [commit for commit in (*start.unreached, *new) if commit not in unreached]:
        db.execute(
            f"UPDATE stale_notes SET absent = 0 WHERE absent = 1 AND commit_id {IN_JSON_ARRAY}",
            [to_json_array(arrived)],
        )
    reach = Reach(tips, marks, " ".join(hidden), " ".join(unreached), start.reflog)
    # A commit that has just left can have been copied only into those that entered, unless a merge left with it.
    unchecked = hidden - start.hidden if move.left_a_merge else hidden & new
    if marks.diffs != start.marks.diffs:
        query = "SELECT key FROM edges WHERE seq > ? AND +role = 'covers'"
        unchecked |= hidden.intersection(
            commit for (commit,) in db.execute(query, [start.marks.diffs])
        )
    if tips and hidden and (unchecked or move.entered):
        from git_cairn.store.links import copies

        if copies.link_copies(index, repo, tips, hidden, unchecked, move.entered):
            return advance(index, repo, reach, tips, branch)
    return reach


def _hidden(index: Index, repo: Repository, unreached: set[str], branch: str | None) -> set[str]:
    if not unreached:
        return set()
    links = graph.list_links(index.db)
    seen = {new for _, new in links if new not in unreached}
    if repo.shallowness:
        seen |= _taken_on_trust(index, repo, unreached, branch)
    return unreached - graph.carried(seen, links)


def _taken_on_trust(
    index: Index, repo: Repository, unreached: set[str], branch: str | None
) -> set[str]:
    """A shallow clone cannot compute the ancestry of what it lacks, so it goes by what the records say."""
    from git_cairn.git import history

    query = "SELECT key FROM edges WHERE role = 'landed' UNION SELECT commit_id FROM written WHERE branch IN (?, ?)"
    vouched = unreached.intersection(
        commit for (commit,) in index.db.execute(query, [branch, repo.default_branch])
    )
    here = history.filter_present(repo.git, vouched)
    return (vouched - here) | _cut_off(repo, here)


def _cut_off(repo: Repository, commits: set[str]) -> set[str]:
    """Those that a later `fetch --depth` has left behind: still here, but joined to no branch."""
    from git_cairn.git import history

    branches = repo.refs("refs/heads", "refs/remotes").values() if commits else ()
    adrift: set[str] = set()
    for commit, *parents in history.walk(
        repo.git, commits, branches, "--parents", "--topo-order", "--reverse"
    ):
        if adrift.issuperset(parents):
            adrift.add(commit)
    return commits & adrift
