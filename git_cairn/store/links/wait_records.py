"""Records that wait for the commit which they explain, and attaching records to a commit."""

from __future__ import annotations

import os
import sqlite3
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from typing import NamedTuple

from git_cairn.git import history, patches, reflog, worktree
from git_cairn.git.process import Git
from git_cairn.git.repository import Repository
from git_cairn.records.format import JsonObject, RawRecord, encode_record, make_record
from git_cairn.records.placement import Wait
from git_cairn.records.revision import SHARED
from git_cairn.records.stamp import Stamp
from git_cairn.store.index import lookups, sources
from git_cairn.store.index.index import Index
from git_cairn.store.ledger.locations import MEMORIES, OWN, Ledger
from git_cairn.store.links import graph, plumbing

MAX_COMMITS_PASSED = 3
"""A record goes to this many-th commit on its branch, even if none has touched its paths."""
MAX_PATHS = 2000
PRIVATE = Ledger("private", OWN + MEMORIES)
_MAX_NAMES_IN_RECORD = 5000


class WaitTerms(NamedTuple):
    """What a new `wait` record says: see notes_schema/wait.schema.json."""

    worktree: str
    branch: str | None
    head: str | None
    paths: list[str]
    untracked: list[str]
    reflog: str
    undone: str | None = None


class ActiveWait(NamedTuple):
    seq: int
    record: Wait

    @property
    def branch(self) -> str | None:
        return self.record.branch

    @property
    def paths(self) -> list[str]:
        return [*self.record.paths, *self.record.untracked]

    @property
    def evidence_paths(self) -> list[str]:
        """Those that show whether the changes are still there.

        A stray untracked file would say so for ever.
        """
        return self.record.paths or self.record.untracked


class NewCommit(NamedTuple):
    """A commit made in the work tree since the wait began."""

    commit: str
    branch: str | None
    on_its_branch: bool
    paths: Sequence[str] = ()


def list_active(db: sqlite3.Connection) -> list[ActiveWait]:
    return [ActiveWait(row.seq, row.record_as(Wait)) for row in lookups.load_active_waits(db)]


def filter_visible(repo: Repository, waits: Iterable[ActiveWait]) -> frozenset[int]:
    """Return the waits on this branch, and those whose changes this work tree carried along."""
    visible = set()
    on_other_branches = []
    for wait in waits:
        is_this_work_tree = wait.record.worktree == repo.worktree
        is_same_head = is_this_work_tree and wait.record.head == repo.head
        if wait.branch == repo.branch and (repo.branch or is_same_head):
            visible.add(wait.seq)
        elif is_this_work_tree and wait.paths and repo.root:
            on_other_branches.append(wait)
    if on_other_branches:
        dirty = _list_dirty(repo.git)
        for wait in on_other_branches:
            if worktree.paths_overlap(wait.evidence_paths, dirty):
                visible.add(wait.seq)
    return frozenset(visible)


def choose_commit(
    paths: Sequence[str], commits: Sequence[NewCommit], were_discarded: Callable[[], bool]
) -> NewCommit | None:
    """Return the commit to which a waiting record belongs, if that has been made yet."""
    passed = []
    for commit in commits:
        if worktree.paths_overlap(paths, commit.paths):
            return commit
        if commit.on_its_branch:
            passed.append(commit)
            if not paths or len(passed) == MAX_COMMITS_PASSED:
                return commit
    if passed and were_discarded():
        return passed[-1]
    return None


def settle(index: Index, repo: Repository, waits: Sequence[ActiveWait]) -> bool:
    """Give waiting records their commits. Returns whether any got one, or followed its branch."""
    settled = False
    for name in {wait.record.worktree for wait in waits}:
        in_work_tree = [wait for wait in waits if wait.record.worktree == name]
        git = repo.git if name == repo.worktree else repo.worktree_git(name)
        steps = []
        if git:
            steps = reflog.read_back_to(git, [wait.record.reflog for wait in in_work_tree])
        for wait in in_work_tree:
            if not steps:
                settled |= _settle_wait(index, repo, wait, _list_commits_on_branch(repo, wait), [])
                continue
            since = _list_steps_since(wait.record, steps)
            if _may_have_ended(wait.record, since):
                visited = {step.new for step in steps[: len(steps) - len(since)]}
                commits = _list_new_commits(repo, wait, since, visited)
                settled |= _settle_wait(index, repo, wait, commits, since)
    return settled


def attach(
    index: Index, names: Sequence[str], stamp: Stamp, branch: str | None, *, derived: bool = False
) -> None:
    """Give records a commit.

    Those of the shared scope become shareable: they and their `attach` go to the clone's ledger.
    A memory that has left that scope in the meantime stays in the private store.
    """
    from git_cairn.records.screening import screen_fields
    from git_cairn.records.secrets import Rules

    rows = lookups.load_by_names(index.db, names)
    rules = Rules.read(index.settings.all)
    fields = screen_fields(rules, {"commit": stamp.as_json(), "branch": branch})
    withdrawn = sources.filter_withdrawn(index.db, names)
    private_names = {row.name for row in rows if row.record.scope != SHARED} | withdrawn
    index.add(
        PRIVATE, _make_placings(index, "attach", list(private_names), fields), derived=derived
    )

    shared = {row.name: row.record for row in rows if row.name not in private_names}
    in_ledger = lookups.filter_shareable(index.db, shared)
    freed = [encode_record(shared[name].fields) for name in shared if name not in in_ledger]
    placings = _make_placings(index, "attach", list(shared), fields)
    index.add(graph.LEDGER, freed + placings, derived=derived)


def make_wait_records(index: Index, names: Sequence[str], terms: WaitTerms) -> list[RawRecord]:
    """Return the records that make these records wait."""
    terms = terms._replace(paths=terms.paths[:MAX_PATHS], untracked=terms.untracked[:MAX_PATHS])
    return _make_placings(index, "wait", names, terms._asdict())


def hold_back(index: Index, names: Sequence[str], terms: WaitTerms) -> None:
    """Make records that are stored already wait, or wait on new terms."""
    index.add(PRIVATE, make_wait_records(index, names, terms), derived=True)


def _make_placings(
    index: Index, kind: str, names: Sequence[str], fields: JsonObject
) -> list[RawRecord]:
    placings = []
    for start in range(0, len(names), _MAX_NAMES_IN_RECORD):
        batch = sorted(names[start : start + _MAX_NAMES_IN_RECORD])
        earlier = lookups.list_placing_names(index.db, batch)
        batch_fields = {**fields, "records": batch, "supersedes": earlier}
        placings.append(make_record(kind, index.settings.author, batch_fields))
    return placings


def _may_have_ended(wait: Wait, since: list[reflog.Step]) -> bool:
    if any(step.made_a_commit or step.may_hide_commits or step.renamed for step in since):
        return True
    # Any move of the branch may have brought back the commit that a reset undid.
    return bool(wait.undone) and any(step.old != step.new and not step.switched for step in since)


def _settle_wait(
    index: Index,
    repo: Repository,
    wait: ActiveWait,
    commits: list[NewCommit],
    since: list[reflog.Step],
) -> bool:
    from git_cairn.store.links import commit_stamps

    record = wait.record
    branch = _follow_renames(wait.branch, since)
    commits = _add_paths(repo.git, commits)
    chosen = choose_commit(wait.paths, commits, lambda: _were_discarded(repo, wait))
    has_the_changes = chosen is not None and worktree.paths_overlap(wait.paths, chosen.paths)
    if record.undone and not has_the_changes and _is_on_a_branch(repo, record.undone):
        chosen = NewCommit(record.undone, branch, on_its_branch=True)
    if chosen is None and branch == wait.branch:
        return False

    with index.cache_lock():
        index.catch_up()
        names = lookups.list_waiting_names(index.db, wait.seq)
        if chosen is None:
            hold_back(index, names, _read_terms(record)._replace(branch=branch))
            return True
        stamp = commit_stamps.make_stamp(index, repo.git, chosen.commit)
        attach(index, names, stamp, chosen.branch, derived=True)
        if record.undone and has_the_changes:
            graph.add(index, {(stamp, "reflog"): [record.undone]})
    return True


def _read_terms(wait: Wait) -> WaitTerms:
    return WaitTerms(
        wait.worktree, wait.branch, wait.head, wait.paths, wait.untracked, wait.reflog, wait.undone
    )


def _follow_renames(branch: str | None, steps: list[reflog.Step]) -> str | None:
    for step in steps:
        if step.renamed and step.renamed[0] == branch:
            branch = step.renamed[1]
    return branch


def _were_discarded(repo: Repository, wait: ActiveWait) -> bool:
    """Return whether the changes that a record waits for are in neither work tree nor stash."""
    # While its hooks run, the pre-commit framework takes unstaged changes out of the work tree.
    if wait.record.worktree != repo.worktree or not repo.root or "PRE_COMMIT" in os.environ:
        return False
    uncommitted = [*_list_dirty(repo.git), *worktree.list_stashed(repo.git)]
    return not worktree.paths_overlap(wait.evidence_paths, uncommitted)


def _is_on_a_branch(repo: Repository, commit: str) -> bool:
    """An undone commit is on one again after `reset ORIG_HEAD` or a pull."""
    if not history.filter_present(repo.git, [commit]):
        return False
    return not history.list_between(repo.git, [commit], repo.refs("refs/heads").values())


def _list_steps_since(wait: Wait, steps: list[reflog.Step]) -> list[reflog.Step]:
    start = reflog.find_mark(steps, wait.reflog)
    began = datetime.fromisoformat(wait.time).timestamp()
    if start is None:
        return [step for step in steps if step.time > began]
    if wait.head:
        return steps[start:]
    # An unborn branch shows no reflog, though the work tree may have one.
    for position in reversed(range(len(steps))):
        if steps[position].action == "commit (initial)":
            return steps[position:]
    return [step for step in steps if step.by_plumbing and step.time >= int(began)]


def _list_new_commits(
    repo: Repository, wait: ActiveWait, steps: list[reflog.Step], visited: set[str]
) -> list[NewCommit]:
    commits = []
    its_branch = wait.branch
    current_branch = wait.branch
    for step in steps:
        if step.switched:
            current_branch = step.switched[1]
        elif step.renamed and step.renamed[0] == current_branch:
            if its_branch == current_branch:
                its_branch = step.renamed[1]
            current_branch = step.renamed[1]
        elif step.made_a_commit:
            commits.append(NewCommit(step.new, current_branch, current_branch == its_branch))
        elif step.may_hide_commits:
            for commit in plumbing.list_made_since(repo, wait.record, step, visited):
                # Jj detaches HEAD, and the reflog does not say so.
                branch = current_branch if _has_commit(repo, current_branch, commit) else None
                commits.append(NewCommit(commit, branch, bool(branch) and branch == its_branch))
        visited = visited | {step.new}
    return commits


def _has_commit(repo: Repository, branch: str | None, commit: str) -> bool:
    return bool(branch) and history.is_ancestor(repo.git, commit, f"refs/heads/{branch}")


def _list_commits_on_branch(repo: Repository, wait: ActiveWait) -> list[NewCommit]:
    """Return the writer's own commits on the branch, which stand in where there is no reflog."""
    if not wait.branch:
        return []
    committer = f"--committer=<{wait.record.author_email}>"
    options = ("--reverse", "--first-parent", "--fixed-strings", committer)
    revisions = [f"refs/heads/{wait.branch}"]
    if wait.record.head:
        revisions.append(f"^{wait.record.head}")
    listing = repo.git.maybe("rev-list", *options, *revisions, "--") or ""
    return [NewCommit(commit, wait.branch, on_its_branch=True) for commit in listing.split()]


def _add_paths(git: Git, commits: list[NewCommit]) -> list[NewCommit]:
    """Return those of the commits that are still here, with the paths that they changed."""
    present = history.filter_present(git, [new.commit for new in commits])
    summaries = patches.summarize_commits(git, present)
    with_paths = []
    for new in commits:
        if new.commit not in summaries:
            continue
        stamp, paths, _ = summaries[new.commit]
        # A merge lists no paths of its own.
        if not paths and stamp.parent:
            paths = list(patches.describe_change(git, stamp.parent, new.commit).paths)
        with_paths.append(new._replace(paths=paths))
    return with_paths


def _list_dirty(git: Git) -> list[str]:
    return [*worktree.list_changed(git), *worktree.list_untracked(git)]
