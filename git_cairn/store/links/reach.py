"""Which of the commits that records name a history contains, itself or through links.

Only the exceptions are kept. They are moved from one history to the next by the difference between
the two.
"""

import json
import sqlite3
from collections.abc import Collection, Mapping
from functools import cached_property
from typing import NamedTuple

from git_cairn.git.process import GitError
from git_cairn.git.repository import Repository
from git_cairn.store.index import database
from git_cairn.store.index.index import Index
from git_cairn.store.links import tables


class Marks(NamedTuple):
    """How much the index held when a reach was worked out."""

    commits: int = 0
    links: str = ""
    diffs: int = 0
    shallow: str = ""


class Reach:
    """What the history of some tips lacks. The sets are kept as text until they are needed."""

    def __init__(
        self,
        tips: Collection[str],
        marks: Marks,
        hidden: str = "",
        unreached: str = "",
        reflog: str = "",
    ) -> None:
        self.tips = list(tips)
        self.marks = marks
        self.reflog = reflog
        """The point of HEAD's reflog up to which rewrites have been followed."""
        self._hidden = hidden
        self._unreached = unreached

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
        tables.save_view(db, worktree, state, self._hidden, self._unreached)


class Step(NamedTuple):
    """A reach, and what changed on the way to it from an earlier one."""

    reach: Reach
    arrived: Collection[str] = ()
    """Commits that records name, and that the history has gained."""
    entered: Mapping[str, int] = {}
    """All the commits that the history has gained, with their times."""
    unchecked: Collection[str] = ()
    """Hidden commits whose copies may lie anywhere in the history."""


def load_saved(db: sqlite3.Connection, worktree: str) -> Reach:
    """Return the reach that was last saved for a work tree, or an empty one."""
    saved = tables.load_view(db, worktree)
    if saved is None:
        return Reach((), Marks())
    state, hidden, unreached = saved
    tips, marks, reflog = database.load_json(state)
    return Reach(tips, Marks(*marks), hidden, unreached, reflog)


def advance_and_link_copies(
    index: Index, repo: Repository, start: Reach, tips: Collection[str], branch: str | None
) -> Reach:
    """Return the reach of `tips`, and record as links the copies that it comes across."""
    step = advance(index.db, repo, start, tips, branch)
    if step.arrived:
        from git_cairn.store.index import stale_notes

        stale_notes.mark_arrived(index.db, step.arrived)
    if tips and (step.unchecked or step.entered) and step.reach.hidden:
        from git_cairn.store.links import copies

        hidden = set(step.reach.hidden)
        if copies.link_copies(index, repo, tips, hidden, step.unchecked, step.entered):
            return advance_and_link_copies(index, repo, step.reach, tips, branch)
    return step.reach


def advance(
    db: sqlite3.Connection,
    repo: Repository,
    start: Reach,
    tips: Collection[str],
    branch: str | None,
) -> Step:
    """Work out the reach of `tips` from an earlier one, by the links that are known."""
    marks = _read_marks(db, repo, branch)
    if start.marks == marks and start.tips == list(tips):
        return Step(start)
    from git_cairn.git import history

    move = history.Move(set(), {})
    from_scratch = Reach(tips, Marks(), reflog=start.reflog)
    if not (start.tips and start.marks.commits) or start.marks.shallow != marks.shallow:
        start = from_scratch
    elif start.tips != list(tips):
        try:
            move = history.compare_histories(repo.git, start.tips, tips)
        except GitError:  # what HEAD was has been collected as garbage
            start = from_scratch

    newly_named = tables.list_commits_between(db, start.marks.commits, marks.commits)
    unreached = set(start.unreached.difference(move.entered))
    unreached |= tables.filter_named(db, move.left)
    unreached |= _filter_unreached(repo, newly_named.difference(tips, move.entered), tips)
    hidden = _filter_hidden(db, repo, unreached, branch)

    # A commit that has just left can have been copied only into those that entered, unless a merge
    # left with it.
    unchecked = hidden - start.hidden if move.left_a_merge else hidden & newly_named
    if marks.diffs != start.marks.diffs:
        unchecked |= hidden & tables.list_covered_after(db, start.marks.diffs)
    reach = Reach(tips, marks, " ".join(hidden), " ".join(unreached), start.reflog)
    arrived = (start.unreached | newly_named) - unreached
    return Step(reach, arrived, move.entered, unchecked)


def _read_marks(db: sqlite3.Connection, repo: Repository, branch: str | None) -> Marks:
    shallow = repo.shallowness
    if shallow:
        shallow = f"{shallow} {branch}"
    return Marks(
        commits=tables.get_latest_commit_seq(db),
        links=database.get_meta(db, "links") or "",
        diffs=int(database.get_meta(db, "diffs") or 0),
        shallow=shallow,
    )


def _filter_unreached(repo: Repository, commits: set[str], tips: Collection[str]) -> set[str]:
    from git_cairn.git import history

    if not commits:
        return set()
    present = history.filter_present(repo.git, commits)
    outside = present.intersection(history.list_between(repo.git, present, tips))
    return (commits - present) | outside


def _filter_hidden(
    db: sqlite3.Connection, repo: Repository, unreached: set[str], branch: str | None
) -> set[str]:
    """Return those of the unreached commits whose work no link carries into the history."""
    if not unreached:
        return set()
    from git_cairn.store.links import graph

    links = tables.list_links(db)
    seen = {new for _, new in links if new not in unreached}
    if repo.shallowness:
        seen |= _filter_trusted(db, repo, unreached, branch)
    return unreached - graph.find_carried(seen, links)


def _filter_trusted(
    db: sqlite3.Connection, repo: Repository, unreached: set[str], branch: str | None
) -> set[str]:
    """Return the commits that a shallow clone takes for ancestors, since the records say so."""
    from git_cairn.git import history

    vouched = unreached & tables.list_vouched(db, branch, repo.default_branch)
    present = history.filter_present(repo.git, vouched)
    return (vouched - present) | _filter_cut_off(repo, present)


def _filter_cut_off(repo: Repository, commits: set[str]) -> set[str]:
    """Return those that a later `fetch --depth` left behind: here, but joined to no branch."""
    from git_cairn.git import history

    if not commits:
        return set()
    branch_tips = repo.refs("refs/heads", "refs/remotes").values()
    options = ("--parents", "--topo-order", "--reverse")
    adrift: set[str] = set()
    for commit, *parents in history.walk(repo.git, commits, branch_tips, *options):
        if adrift.issuperset(parents):
            adrift.add(commit)
    return commits & adrift
