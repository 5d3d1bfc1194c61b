"""A team's say: a rule or a pinned memory may need a second person before others' agents get it.

Authorship is only a claim, so this guards against mistakes and not against somebody who lies.
"""

from collections.abc import Sequence

from git_cairn.errors import CairnError
from git_cairn.records.entry import Entry
from git_cairn.records.format import derive_id
from git_cairn.records.proposal import Approval
from git_cairn.records.revision import SHARED
from git_cairn.store.queries import records
from git_cairn.store.store import Store

SETTING = "inject.requireReview"


def is_required(store: Store) -> bool:
    return store.settings.switch(SETTING)


def select_unapproved(store: Store, memories: Sequence[Entry]) -> list[Entry]:
    """Return the rules and pinned memories that nobody but their writer has accepted."""
    if not is_required(store):
        return []
    reviewed = [memory for memory in memories if _needs_review(memory)]
    approvers: dict[tuple[str | None, str], set[str]] = {}
    for row in records.load_about(store, [memory.id for memory in reviewed]):
        if isinstance(row.record, Approval) and row.record.agent is None:
            key = (row.record.about, row.record.wording)
            approvers.setdefault(key, set()).add(row.record.author_email.casefold())
    unapproved = []
    for memory in reviewed:
        people = approvers.get((memory.id, hash_wording(memory)), set())
        if not people - {_get_writer_email(memory)}:
            unapproved.append(memory)
    return unapproved


def select_waiting_for_user(store: Store, memories: Sequence[Entry]) -> list[Entry]:
    """Return the unapproved memories that somebody else wrote. A writer's own agents get theirs."""
    user = store.settings.email.casefold()
    unapproved = select_unapproved(store, memories)
    return [memory for memory in unapproved if _get_writer_email(memory) != user]


def approve(store: Store, memories: Sequence[Entry]) -> None:
    """Record, for the whole team, that the user accepts these memories as they now read."""
    if store.agent:
        raise CairnError(
            "only a person can accept a teammate's rule; ask the user to run `git cairn inbox`"
        )
    approvals = [
        store.record("approval", about=memory.id, scope=SHARED, wording=hash_wording(memory))
        for memory in memories
    ]
    store.add(approvals, "shared")


def hash_wording(memory: Entry) -> str:
    """Return a hash of what was accepted.

    New tags or anchors need no new approval; new text does.
    """
    return derive_id(memory.id, memory.text, memory.type, str(memory.revision.pinned))


def _needs_review(memory: Entry) -> bool:
    is_told_to_all = memory.type == "rule" or memory.revision.pinned
    return memory.kind == "memory" and memory.scope == SHARED and is_told_to_all


def _get_writer_email(memory: Entry) -> str:
    return memory.revision.author_email.casefold()
