"""Writing the records of entries: which commit each belongs to, and which store it goes in."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable
from typing import NamedTuple

from git_cairn.errors import make_rejection
from git_cairn.git import history, reflog, worktree
from git_cairn.git.repository import Repository
from git_cairn.records.changes import Change
from git_cairn.records.format import JsonObject, RawRecord, derive_id
from git_cairn.records.revision import PERSONAL, SHARED
from git_cairn.records.stamp import Stamp
from git_cairn.store.ledger.locations import MEMORIES, Location, locate_scope
from git_cairn.store.links import commit_stamps, wait_records
from git_cairn.store.links.wait_records import WaitTerms
from git_cairn.store.queries.records import is_purged
from git_cairn.store.store import Store


class Place(NamedTuple):
    """Where a record belongs: on a commit, waiting for one or, with neither, everywhere."""

    stamp: Stamp | None = None
    branch: str | None = None
    wait: WaitTerms | None = None

    def fields(self) -> JsonObject:
        """Return the fields by which a record says that it belongs here."""
        if self.stamp:
            return {"commit": self.stamp.as_json(), "branch": self.branch}
        if self.wait:
            return {"branch": self.branch}
        return {"everywhere": True}


EVERYWHERE = Place()


class PlacedChange(NamedTuple):
    change: Change
    place: Place


def write(
    store: Store, changes: Iterable[Change], place: Place, ledger: str = MEMORIES
) -> list[RawRecord]:
    """Write changes that all belong in one place, and return their records."""
    return write_each(store, [PlacedChange(change, place) for change in changes], ledger)


def write_each(
    store: Store, planned: Iterable[PlacedChange], ledger: str = MEMORIES
) -> list[RawRecord]:
    """Write changes, each in its own place, and return their records.

    The personal scope is always everywhere. A record that waits for a commit stays in the private
    store until then, and only the memories ledger can wait.
    """
    records = []
    by_location: dict[Location, list[RawRecord]] = {"private": [], "personal": [], "shared": []}
    waiting_names = []
    wait = None
    for change, place in planned:
        if change.scope == PERSONAL:
            place = EVERYWHERE
        record = _make_record(store, change, place, ledger)
        records.append(record)
        if place.wait:
            wait = place.wait
            waiting_names.append(record.name)
            by_location["private"].append(record)
        else:
            by_location[locate_scope(change.scope)].append(record)
    if wait:
        by_location["private"] += wait_records.make_wait_records(store.index, waiting_names, wait)
    with store.index.lock():
        for location, batch in by_location.items():
            if batch:
                store.add(batch, location, ledger)
    return records


def place_here(store: Store, anchored: Collection[str] = ()) -> Place:
    """Return the place for what is written now, about code in the `anchored` paths.

    That is HEAD, if the work tree is clean and HEAD is this branch's own commit. Otherwise it is
    the commit that is still to come.
    """
    if not (store.in_repository and store.repo.root):
        return place_at_head(store)
    repo = store.repo
    changed = worktree.list_changed(repo.git)
    untracked = None
    if anchored:
        untracked = worktree.list_untracked(repo.git)
        changed += [path for path in untracked if worktree.paths_overlap([path], anchored)]
    if repo.head and not changed and _is_head_its_own(repo, repo.head):
        return place_at_head(store)
    if untracked is None:
        untracked = worktree.list_untracked(repo.git)
    wait = WaitTerms(
        worktree=repo.worktree,
        branch=repo.branch,
        head=repo.head,
        paths=changed,
        untracked=sorted(set(untracked) - set(changed)),
        reflog=reflog.make_mark(reflog.read_back_to(repo.git, [])),
    )
    return Place(None, repo.branch, wait)


def place_at_head(store: Store) -> Place:
    """Return the place for what never waits: HEAD or, where there is no commit, everywhere."""
    if not (store.in_repository and store.repo.head):
        return EVERYWHERE
    repo = store.repo
    return Place(commit_stamps.make_stamp(store.index, repo.git, store.repo.head), repo.branch)


def place_at(store: Store, rev: str) -> Place:
    """Return the place on the commit that `rev` names."""
    repo = store.repo
    commit = repo.resolve(rev)
    stamp = commit_stamps.make_stamp(store.index, repo.git, commit)
    if repo.head and (commit == repo.head or history.is_ancestor(repo.git, commit, repo.head)):
        return Place(stamp, repo.branch)
    return Place(stamp, repo.branch_named_by(rev))


def _make_record(store: Store, change: Change, place: Place, ledger: str) -> RawRecord:
    if is_purged(store, change.id):
        raise make_rejection("purged", f"{change.id} was purged, and its ID cannot be used again")
    fields = {**change.fields, **place.fields()}
    is_shared_memory = change.scope == SHARED and ledger == MEMORIES
    is_everywhere = not (place.stamp or place.wait)
    if is_everywhere and is_shared_memory and store.in_repository and store.repo.branch:
        # The branch's review finds the record by this. The name would leave ahead of the branch.
        fields["branch_hash"] = derive_id(store.repo.branch)
    return store.record(change.kind, **fields)


def _is_head_its_own(repo: Repository, head: str) -> bool:
    """Return False if a record on HEAD would show on the branch that this one was cut from."""
    if repo.branch is None or repo.branch == repo.default_branch:
        return True
    if any(history.is_ancestor(repo.git, head, tip) for tip in repo.default_tips):
        return False
    own_ref = f"refs/heads/{repo.branch}"
    steps = reflog.read(repo.git, own_ref)
    if not steps or any(step.new != head for step in steps):
        return True
    creation = re.fullmatch(r"branch: (?:Created from|Reset to) (.+)", steps[0].message)
    if creation is None:
        return True
    start = creation[1]
    if start in ("HEAD", "@"):
        holders = repo.git.text(
            "for-each-ref", "--format=%(refname)", "--contains", head, "refs/heads"
        )
        return holders == own_ref
    parent_branch = re.fullmatch(r"refs/(?:heads|remotes/[^/]+)/(.+)", repo.expand_ref(start))
    return parent_branch is None or parent_branch[1] == repo.branch
