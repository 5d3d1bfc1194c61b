"""Which commit a new record belongs to, and writing it there."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable
from typing import NamedTuple

from git_cairn.errors import make_rejection
from git_cairn.git import history, reflog, worktree
from git_cairn.git.repository import Repository
from git_cairn.records.format import JsonObject, RawRecord, derive_id
from git_cairn.records.revision import PERSONAL, SHARED
from git_cairn.records.stamp import Stamp
from git_cairn.store.index.intake import is_purged
from git_cairn.store.ledger.locations import MEMORIES, Shelf
from git_cairn.store.links import commit_stamps, wait_records
from git_cairn.store.store import Store


class Place(NamedTuple):
    """A commit; or what to wait for; or, with neither, everywhere."""

    stamp: Stamp | None = None
    branch: str | None = None
    wait: JsonObject | None = None

    def fields(self) -> JsonObject:
        if self.stamp:
            return {"commit": self.stamp.as_json(), "branch": self.branch}
        return {"branch": self.branch} if self.wait else {"everywhere": True}


EVERYWHERE = Place()


def place_at(store: Store, rev: str) -> Place:
    repo = store.repo
    commit = repo.resolve(rev)
    ours = repo.head is not None and (
        commit == repo.head or history.is_ancestor(repo.git, commit, repo.head)
    )
    return Place(
        commit_stamps.make_stamp(store.index, repo.git, commit),
        repo.branch if ours else repo.branch_named_by(rev),
    )


def place_at_head(store: Store) -> Place:
    """For what never waits. Where there is no commit, it is everywhere."""
    if not (store.in_repository and store.repo.head):
        return EVERYWHERE
    return Place(
        commit_stamps.make_stamp(store.index, store.repo.git, store.repo.head), store.repo.branch
    )


def place_here(store: Store, anchored: Collection[str] = ()) -> Place:
    """HEAD if the work tree is clean and HEAD is this branch's own; otherwise the commit that is still to come."""
    if not (store.in_repository and store.repo.root):
        return place_at_head(store)
    repo = store.repo
    changed = worktree.list_changed(repo.git)
    untracked = worktree.list_untracked(repo.git) if anchored else None
    changed += [path for path in untracked or () if worktree.paths_overlap([path], anchored)]
    if repo.head and not changed and _head_is_its_own(repo, repo.head):
        return place_at_head(store)
    others = set(worktree.list_untracked(repo.git) if untracked is None else untracked).difference(
        changed
    )
    wait = {
        "worktree": repo.worktree,
        "branch": repo.branch,
        "head": repo.head,
        "paths": changed[: wait_records.MAX_PATHS],
        "untracked": sorted(others)[: wait_records.MAX_PATHS],
        "reflog": reflog.make_mark(reflog.read_back_to(repo.git, [])),
    }
    return Place(None, repo.branch, wait)


def shelf_of(scope: str) -> Shelf:
    return "shared" if scope == SHARED else "personal" if scope == PERSONAL else "private"


def write(
    store: Store, items: Iterable[tuple[str, JsonObject]], place: Place, ledger: str = MEMORIES
) -> list[RawRecord]:
    """Write records of entries to their scopes' shelves. Each is a kind, and fields with id, scope and supersedes.

    The personal scope is always everywhere. Only the memories ledger can wait.
    """
    return write_each(store, ((kind, fields, place) for kind, fields in items), ledger)


def write_each(
    store: Store, items: Iterable[tuple[str, JsonObject, Place]], ledger: str = MEMORIES
) -> list[RawRecord]:
    records: list[RawRecord] = []
    shelves: dict[Shelf, list[RawRecord]] = {"private": [], "personal": [], "shared": []}
    waiting: list[str] = []
    wait = None
    for kind, fields, given in items:
        if is_purged(store.db, fields["id"]):
            raise make_rejection(
                "purged", f"{fields['id']} was purged, and its ID cannot be used again"
            )
        place = EVERYWHERE if fields["scope"] == PERSONAL else given
        placed = place.fields()
        if (
            "everywhere" in placed
            and (fields["scope"], ledger) == (SHARED, MEMORIES)
            and store.in_repository
        ):
            # So that the branch's review can show it. The name itself would leave ahead of the branch.
            placed["branch_hash"] = store.repo.branch and derive_id(store.repo.branch)
        records.append(record := store.record(kind, **{**fields, **placed}))
        shelves["private" if place.wait else shelf_of(fields["scope"])].append(record)
        if place.wait:
            wait = place.wait
            waiting.append(record.name)
    shelves["private"] += wait_records.placings(store.index, "wait", waiting, wait or {})
    with store.index.lock():
        for shelf, shelved in shelves.items():
            if shelved:
                store.add(shelved, shelf, ledger)
    return records


def _head_is_its_own(repo: Repository, head: str) -> bool:
    """If not, a record on HEAD would show on the branch that this one was cut from."""
    if repo.branch is None or repo.branch == repo.default_branch:
        return True
    if any(history.is_ancestor(repo.git, head, tip) for tip in repo.default_tips):
        return False
    steps = reflog.read(repo.git, f"refs/heads/{repo.branch}")
    start = (
        re.fullmatch(r"branch: (?:Created from|Reset to) (.+)", steps[0].message) if steps else None
    )
    if start is None or any(step.new != head for step in steps):
        return True
    if start[1] in ("HEAD", "@"):
        holders = repo.git.text(
            "for-each-ref", "--format=%(refname)", "--contains", head, "refs/heads"
        ).split("\n")
        return holders == [f"refs/heads/{repo.branch}"]
    parent = (
        repo.git.maybe(
            "rev-parse", "-q", "--verify", "--symbolic-full-name", "--end-of-options", start[1]
        )
        or ""
    )
    name = re.fullmatch(r"refs/(?:heads|remotes/[^/]+)/(.+)", parent)
    return name is None or name[1] == repo.branch
