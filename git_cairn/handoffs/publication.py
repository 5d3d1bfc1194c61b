"""Which records of the handoffs ledger may go to a remote."""

from __future__ import annotations

from collections.abc import Collection, Container

from git_cairn.store.queries import handoffs as queries
from git_cairn.store.queries.handoffs import SharedHandoff
from git_cairn.store.store import Store
from git_cairn.store.view import View


def select_publishable(
    store: Store, branches: Collection[str], view: View, published: Container[str]
) -> set[str]:
    """Return the names of the records that may go.

    The remote has these `branches`, whose tips see `view`, and holds the `published` records.
    """
    marks = queries.list_shared_marks(store)
    removed_ids = {
        mark.handoff_id for mark in marks if mark.kind == "forget" and mark.replaced_by is None
    }
    remote_branches = set(branches)
    names = set()
    key_of_going: dict[str, str] = {}
    # By key, the time of the newest handoff that goes, or that was removed and never will.
    settled_until: dict[str, str] = {}
    for handoff in queries.list_shared(store):
        if handoff.name in published or _is_due(handoff, remote_branches, view):
            names.add(handoff.name)
            key_of_going[handoff.id] = handoff.key
        if handoff.name in names or handoff.id in removed_ids:
            settled_until[handoff.key] = max(handoff.time, settled_until.get(handoff.key, ""))
    for mark in marks:
        if mark.handoff_id not in key_of_going:
            continue
        # The team keeps an old handoff until one that replaces it can go too, or has been removed.
        leaves_no_gap = mark.replaced_by is None or mark.replaced_by in key_of_going
        is_settled = settled_until[key_of_going[mark.handoff_id]] >= mark.time
        if leaves_no_gap or is_settled or mark.name in published:
            names.add(mark.name)
    return names


def _is_due(handoff: SharedHandoff, remote_branches: Container[str | None], view: View) -> bool:
    if handoff.ended:
        return False
    if handoff.push or handoff.branch in remote_branches:
        return True
    # A new branch starts on a commit that the remote has, so the commit counts only if it has
    # arrived there since the save.
    if handoff.branch is not None and not handoff.unpushed_commits:
        return False
    return handoff.commit is not None and view.sees(handoff.commit, None)
