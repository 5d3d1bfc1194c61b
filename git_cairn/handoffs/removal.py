"""Ending handoffs: by removing them, or by saving the next one of their task."""

from __future__ import annotations

from collections.abc import Sequence

from git_cairn.handoffs import lookup
from git_cairn.handoffs.handoff import Handoff
from git_cairn.records import changes
from git_cairn.records.changes import Change
from git_cairn.records.handoff import NewHandoff
from git_cairn.records.record import Forget
from git_cairn.records.revision import SHARED
from git_cairn.store import placement
from git_cairn.store.ledger.locations import HANDOFFS
from git_cairn.store.queries import handoffs as queries
from git_cairn.store.store import Store


def find_matching(store: Store, typed: Sequence[str]) -> list[Handoff]:
    """Return the handoffs with these tasks or IDs. Raises NoMatch if any name fails.

    A task names all that are current for it, and an ID only that one.
    """
    matches: list[Handoff] = []
    for name in typed:
        of_task = lookup.find_by_task(store, name)
        if of_task:
            matches += [of_task, *of_task.rivals]
        else:
            matches.append(lookup.choose(store, name))
    return list({handoff.id: handoff for handoff in matches}.values())


def remove(store: Store, handoffs: Sequence[Handoff]) -> list[Handoff]:
    """End these handoffs on every branch, and return them as they now stand."""
    endings = [
        changes.forget(handoff.id, handoff.entry.scope, [handoff.entry.row.name])
        for handoff in handoffs
    ]
    written = placement.write(store, endings, placement.EVERYWHERE, HANDOFFS)
    return [
        handoff._replace(ending=Forget(record.fields), rivals=())
        for handoff, record in zip(handoffs, written, strict=True)
    ]


def plan_replacement(store: Store, key: str, successor: NewHandoff, time: str) -> list[Change]:
    """Return the changes that end the earlier handoffs of a key.

    They carry the `time` of the successor's record, by which publishing matches the two.
    """
    endings = []
    for old in queries.list_replaceable(store, key, successor.scope):
        scope = old.scope if successor.scope == SHARED else successor.scope
        ending = changes.forget(old.id, scope, [old.name], replaced_by=successor.id)
        endings.append(Change(ending.kind, {**ending.fields, "time": time}))
    return endings
