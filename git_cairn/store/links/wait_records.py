"""Records that wait for the commit which they explain, and attaching records to a commit."""

from __future__ import annotations

import json
import os
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from git_cairn.git import history, patches, reflog, worktree
from git_cairn.git.process import Git
from git_cairn.git.repository import Repository
from git_cairn.records.format import JsonObject, RawRecord, make_record
from git_cairn.records.revision import SHARED
from git_cairn.records.stamp import Stamp
from git_cairn.store.index.database import IN_JSON_ARRAY, IS_SHAREABLE, to_json_array
from git_cairn.store.index.index import Index
from git_cairn.store.ledger.locations import MEMORIES, OWN, Ledger
from git_cairn.store.links import graph

PATIENCE_COMMITS = 3

PRIVATE = Ledger("private", OWN + MEMORIES)
MAX_PATHS = 2000
_NAMES_A_RECORD = 5000


class Wait(NamedTuple):
    seq: int
    body: JsonObject

    @property
    def branch(self) -> str | None:
        return self.body.get("branch")

    @property
    def paths(self) -> list[str]:
        return [*self.body["paths"], *self.body["untracked"]]

    @property
    def telling_paths(self) -> list[str]:
        """Those that show whether the changes are still there. A stray untracked file would say so for ever."""
        return list(self.body["paths"] or self.body["untracked"])

    def names(self, db: sqlite3.Connection) -> list[str]:
        return [
            name for (name,) in db.execute("SELECT name FROM records WHERE wait = ?", [self.seq])
        ]


class Made(NamedTuple):
    """A commit made in the work tree since the wait began."""

    commit: str
    branch: str | None
    on_its_branch: bool
    paths: Sequence[str] = ()


def list_active(db: sqlite3.Connection) -> list[Wait]:
    query = "SELECT seq, body FROM records WHERE seq IN (SELECT wait FROM records WHERE wait IS NOT NULL)"
    return [Wait(seq, json.loads(body)) for seq, body in db.execute(query)]


def visible(repo: Repository, waits: Iterable[Wait]) -> frozenset[int]:
    """Those on this branch, and those whose changes this work tree has carried along."""
    seen, elsewhere = set(), []
    for wait in waits:
        mine = wait.body["worktree"] == repo.worktree
        if wait.branch == repo.branch and (
            repo.branch or (mine and wait.body.get("head") == repo.head)
        ):
            seen.add(wait.seq)
        elif mine and wait.paths and repo.root:
            elsewhere.append(wait)
    dirty = _dirty(repo.git) if elsewhere else []
    return frozenset(
        seen.union(
            wait.seq for wait in elsewhere if worktree.paths_overlap(wait.telling_paths, dirty)
        )
    )


def home(paths: Sequence[str], made: Sequence[Made], discarded: Callable[[], bool]) -> Made | None:
    """The commit to which a waiting record belongs, if that has been made yet."""
    passed = []
    for one in made:
        if worktree.paths_overlap(paths, one.paths) if paths else one.on_its_branch:
            return one
        passed += [one] if one.on_its_branch else []
        if len(passed) == PATIENCE_COMMITS:
            return one
    return passed[-1] if passed and discarded() else None


def settle(index: Index, repo: Repository, waits: Sequence[Wait]) -> bool:
    """Returns whether any record got its commit, or followed its branch to a new name."""
    settled = False
    for name in {wait.body["worktree"] for wait in waits}:
        here = [wait for wait in waits if wait.body["worktree"] == name]
        git = repo.git if name == repo.worktree else repo.worktree_git(name)
        steps = reflog.read_back_to(git, [wait.body["reflog"] for wait in here]) if git else []
        for wait in here:
            since = _since(wait, steps)
            may_be_back = "undone" in wait.body and any(
                step.old != step.new and not step.switched for step in since
            )
            if (
                not steps
                or may_be_back
                or any(step.made_a_commit or step.renamed for step in since)
            ):
                settled |= _settle_one(index, repo, wait, since if steps else None)
    return settled


def _settle_one(
    index: Index, repo: Repository, wait: Wait, since: list[reflog.Step] | None
) -> bool:
    from git_cairn.store.links import commit_stamps, graph

    def discarded() -> bool:
        # While its hooks run, the pre-commit framework takes unstaged changes out of the work tree.
        if wait.body["worktree"] != repo.worktree or not repo.root or "PRE_COMMIT" in os.environ:
            return False
        return not worktree.paths_overlap(
            wait.telling_paths, [*_dirty(repo.git), *worktree.list_stashed(repo.git)]
        )

    branch = wait.branch
    for old, new in filter(None, (step.renamed for step in since or ())):
        branch = new if old == branch else branch
    made = list(_made_on_branch(repo, wait) if since is None else _made(wait, since))
    found = home(wait.paths, _with_paths(repo.git, made), discarded)
    if not (found and worktree.paths_overlap(wait.paths, found.paths)) and _is_back(repo, wait):
        found = Made(wait.body["undone"], branch, True)
    if found is None and branch == wait.branch:
        return False
    with index.lock():
        index.catch_up()
        if found is None:
            make_wait(index, wait.names(index.db), {**wait.body, "branch": branch})
            return True
        stamp = commit_stamps.make_stamp(index, repo.git, found.commit)
        attach(index, wait.names(index.db), stamp, found.branch, derived=True)
        if "undone" in wait.body and worktree.paths_overlap(wait.paths, found.paths):
            graph.add(index, {(stamp, "reflog"): [wait.body["undone"]]})
    return True


def _is_back(repo: Repository, wait: Wait) -> bool:
    """Whether the commit that a reset undid is on a branch again, as after `reset ORIG_HEAD` or a pull."""
    undone = (
        history.filter_present(repo.git, [wait.body["undone"]]) if "undone" in wait.body else ()
    )
    return bool(undone) and not history.list_between(
        repo.git, undone, repo.refs("refs/heads").values()
    )


def _since(wait: Wait, steps: list[reflog.Step]) -> list[reflog.Step]:
    start = reflog.find_mark(steps, wait.body["reflog"])
    if start is None:
        from datetime import datetime

        began = datetime.fromisoformat(wait.body["time"]).timestamp()
        return [step for step in steps if step.time > began]
    if (
        "head" not in wait.body
    ):  # an unborn branch shows no reflog, though the work tree may have one
        roots = [n for n, step in enumerate(steps) if step.action == "commit (initial)"]
        start = roots[-1] if roots else len(steps)
    return steps[start:]


def _made(wait: Wait, steps: list[reflog.Step]) -> Iterator[Made]:
    its_branch = current = wait.branch
    for step in steps:
        if step.switched:
            current = step.switched[1]
        elif step.renamed and step.renamed[0] == current:
            its_branch, current = (
                step.renamed[1] if its_branch == current else its_branch,
                step.renamed[1],
            )
        elif step.made_a_commit:
            yield Made(step.new, current, current == its_branch)


def _made_on_branch(repo: Repository, wait: Wait) -> Iterator[Made]:
    """With no reflog (the work tree is gone, or keeps none), the writer's own commits on the branch stand in."""
    if wait.branch:
        mail = wait.body["author"].rpartition("<")[2].rstrip(">")
        options = ("--reverse", "--first-parent", "--fixed-strings", f"--committer=<{mail}>")
        since = [f"^{wait.body['head']}"] if "head" in wait.body else []
        for commit in (
            repo.git.maybe("rev-list", *options, f"refs/heads/{wait.branch}", *since, "--") or ""
        ).split():
            yield Made(commit, wait.branch, True)


def _with_paths(git: Git, made: list[Made]) -> list[Made]:
    summaries = patches.summarize_commits(
        git, history.filter_present(git, (one.commit for one in made))
    )
    found = []
    for one in made:
        if summary := summaries.get(one.commit):
            # A merge lists no paths of its own.
            paths = summary.paths or (
                summary.stamp.parent
                and patches.describe_change(git, summary.stamp.parent, one.commit).paths
            )
            found.append(one._replace(paths=list(paths or ())))
    return found


def _dirty(git: Git) -> list[str]:
    return [*worktree.list_changed(git), *worktree.list_untracked(git)]


def attach(
    index: Index, names: Sequence[str], stamp: Stamp, branch: str | None, *, derived: bool = False
) -> None:
    """Those of the shared scope become shareable with this: they and their `attach` go to the clone's own ledger."""
    rows = index.db.execute(
        f"SELECT name, scope, body FROM records WHERE name {IN_JSON_ARRAY}", [to_json_array(names)]
    ).fetchall()
    fields = {"commit": stamp.as_json(), "branch": branch}
    private = [name for name, scope, _ in rows if scope != SHARED]
    index.add(PRIVATE, list(placings(index, "attach", private, fields)), derived=derived)
    shared = [name for name, scope, _ in rows if scope == SHARED]
    query = f"SELECT name FROM records r WHERE name {IN_JSON_ARRAY} AND {IS_SHAREABLE}"
    already = {name for (name,) in index.db.execute(query, [to_json_array(shared)])}
    freed = [
        RawRecord(name, body.encode(), json.loads(body))
        for name, scope, body in rows
        if scope == SHARED and name not in already
    ]
    index.add(graph.LEDGER, [*freed, *placings(index, "attach", shared, fields)], derived=derived)


def make_wait(index: Index, names: Sequence[str], fields: JsonObject) -> None:
    fields = {key: value for key, value in fields.items() if key != "time"}
    index.add(PRIVATE, list(placings(index, "wait", names, fields)), derived=True)


def placings(
    index: Index, kind: str, names: Sequence[str], fields: JsonObject
) -> Iterator[RawRecord]:
    for start in range(0, len(names), _NAMES_A_RECORD):
        some = sorted(names[start : start + _NAMES_A_RECORD])
        yield make_record(
            kind,
            index.settings.author,
            {**fields, "records": some, "supersedes": _placed_by(index.db, some)},
        )


def _placed_by(db: sqlite3.Connection, names: Sequence[str]) -> list[str]:
    query = f"SELECT DISTINCT name FROM edges JOIN records USING (seq) WHERE role = 'places' AND key {IN_JSON_ARRAY} ORDER BY 1"
    return [name for (name,) in db.execute(query, [to_json_array(names)])]
