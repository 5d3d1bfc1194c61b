"""A person's word on memories that are alike or disagree: which to keep, or that all stay."""

from __future__ import annotations

from collections.abc import Sequence

from git_cairn.consolidation import merges
from git_cairn.consolidation.proposal import Proposal
from git_cairn.errors import WrongUsage
from git_cairn.memories import selection
from git_cairn.memories.remember import Written
from git_cairn.memories.revise import find_live_memories, find_live_memory, supersede
from git_cairn.memories.versions import expect_versions
from git_cairn.records.entry import Entry
from git_cairn.records.revision import DISTINCT_FROM
from git_cairn.search.warmup import warm
from git_cairn.store import entries, privacy
from git_cairn.store.store import Store


def propose_keeping(store: Store, typed_ids: Sequence[str], typed_kept: str) -> Proposal:
    """Propose that one memory stays, in its own words, and takes the place of the others."""
    memories = selection.with_drift(store, store.view, find_live_memories(store, typed_ids))
    kept_id = find_live_memory(store, typed_kept).id
    chosen = [entry for entry in memories if entry.id == kept_id]
    others = [entry for entry in memories if entry.id != kept_id]
    if not (chosen and others):
        raise WrongUsage("give two or more IDs, among them that of the memory to keep")
    [kept] = chosen
    if any(merges.is_contradiction(kept, other) for other in others):
        # What supported the loser does not support the winner, so this is no merge.
        return Proposal("retire", "conflict", f"{kept.id} was kept instead", others)
    if any(other.scope != kept.scope for other in others):
        raise WrongUsage("these are in different scopes, so they cannot be merged; forget one")
    content = merges.pool_labels([kept, *others], kept.content)
    return Proposal("merge", "duplicate", "it was chosen", [kept, *others], content, kept.id)


def dismiss(
    store: Store, typed_ids: Sequence[str], *, versions: Sequence[str] = ()
) -> list[Written]:
    """Say that these memories are all to stay, so that they are never proposed together again.

    The mark is part of a memory, so it reaches the team. Returns the memories that were marked.
    """
    store.check_may_write()
    with expect_versions(store, typed_ids, versions):
        memories = find_live_memories(store, typed_ids)
        if len(memories) < 2:
            raise WrongUsage("give the IDs of two or more memories")
        marks = _choose_marks(memories)
        for entry in memories:
            if entry.id in marks:
                other = {**entry.content.other, DISTINCT_FROM: marks[entry.id]}
                supersede(store, entry, entry.content._replace(other=other))
    warm(store)
    return [Written(entry) for entry in entries.load_by_ids(store, store.view, marks).values()]


def _choose_marks(memories: list[Entry]) -> dict[str, list[str]]:
    """Return the new marks by the memory that holds them. A shared one names no private one."""
    marks: dict[str, list[str]] = {}
    for index, entry in enumerate(memories):
        for other in memories[index + 1 :]:
            if merges.is_dismissed(entry, other):
                continue
            holder, named = entry, other
            if not privacy.may_copy(other.scope, entry.scope):
                holder, named = other, entry
            marks.setdefault(holder.id, holder.content.distinct_from).append(named.id)
    return marks
