"""Accepting and rejecting what is in the inbox."""

from collections.abc import Sequence
from typing import Final

from git_cairn.errors import WrongUsage
from git_cairn.inbox.items import InboxItem
from git_cairn.memories import approval, coverage
from git_cairn.memories.draft import Draft, apply_draft
from git_cairn.memories.remember import remember
from git_cairn.memories.revise import revise
from git_cairn.records.entry import Entry
from git_cairn.records.proposal import Proposal
from git_cairn.store.store import Store

PRIVATE: Final = "private"


def accept(
    store: Store, items: Sequence[InboxItem], edits: Draft | None = None, *, as_new: bool = False
) -> list[Entry]:
    """Make a memory of each proposal, and approve each teammate's memory. Return the memories.

    `edits` override what the proposals say. With `as_new`, one that would revise a memory becomes
    a memory of its own. Every proposal is checked, for secrets too, before any is written.
    """
    store.check_may_write()
    edits = edits or Draft()
    if edits.text is not None and len(items) != 1:
        raise WrongUsage("new text is for one proposal at a time; give one ID")
    teammates = [item.memory for item in items if item.is_teammates and item.memory]
    if teammates and edits._replace(redact=False) != Draft():
        raise WrongUsage("a teammate's memory is accepted as it is; `git cairn revise` changes it")
    proposed = [item for item in items if not item.is_teammates]
    if as_new:
        proposed = [InboxItem(item.proposal._replace(revises=None)) for item in proposed]
    drafts = [_make_draft(store, item.proposal, edits) for item in proposed]
    for draft in drafts:
        apply_draft(store, draft)

    if teammates:
        approval.approve(store, teammates)
    memories = list(teammates)
    for item, draft in zip(proposed, drafts, strict=True):
        if item.proposal.revises:
            written = revise(store, item.proposal.revises, draft)
        else:
            written = remember(store, draft, memory_id=item.id)
        _settle(store, [item], "accepted")
        memories.append(written.entry)
    return memories


def reject(store: Store, items: Sequence[InboxItem]) -> None:
    """Take these out of the inbox for good. A teammate's memory still waits for other people."""
    _settle(store, items, "rejected")


def _make_draft(store: Store, proposal: Proposal, edits: Draft) -> Draft:
    draft = Draft(text=proposal.text)
    # A revision keeps its memory's type, source and paths.
    if not proposal.revises:
        evidence = proposal.evidence[0]
        source = evidence.session or evidence.place
        draft = draft._replace(type=proposal.type, source=source)
        draft = draft._replace(about=coverage.spell_usable(store, proposal.paths) or None)
    given = {name: value for name, value in edits._asdict().items() if value not in (None, False)}
    return draft._replace(**given)


def _settle(store: Store, items: Sequence[InboxItem], outcome: str) -> None:
    if items:
        keys = [item.key for item in items]
        store.add([store.record("triage", scope=PRIVATE, keys=keys, outcome=outcome)], PRIVATE)
