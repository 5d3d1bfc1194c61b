"""Ending handoffs: by removing them, or by saving the next one of their task."""

from __future__ import annotations

from collections.abc import Sequence

from git_cairn.handoffs import lookup
from git_cairn.handoffs.handoff import Handoff
from git_cairn.records.entry import Row
from git_cairn.records.format import JsonObject
from git_cairn.records.kinds import parse_record
from git_cairn.records.revision import SHARED
from git_cairn.store import placement
from git_cairn.store.ledger.locations import HANDOFFS
from git_cairn.store.store import Store

Item = tuple[str, JsonObject, placement.Place]


def find_matching(store: Store, typed: Sequence[str]) -> list[Handoff]:
    """A task names all that are current for it; an ID, only that one. Raises NoMatch if any name fails."""
    found: list[Handoff] = []
    for name in typed:
        of_task = lookup.of_task(store, name)
        found += [of_task[0], *of_task[0].rivals] if of_task else [lookup.choose(store, name)]
    return list({handoff.id: handoff for handoff in found}.values())


def remove(store: Store, handoffs: Sequence[Handoff]) -> list[Handoff]:
    items = [
        ending(handoff.id, handoff.entry.row.name, handoff.entry.scope, {}) for handoff in handoffs
    ]
    records = placement.write_each(store, items, HANDOFFS)
    endings = (Row(0, record.name, None, None, parse_record(record.body)) for record in records)
    return [
        handoff._replace(ending=row, rivals=())
        for handoff, row in zip(handoffs, endings, strict=True)
    ]


def replacements(store: Store, successor: JsonObject) -> list[Item]:
    """What ends the earlier handoffs of the successor's key.

    A private save hides the shared ones from this clone only, so a later shared save ends them again, for the team.
    """
    query = (
        f"SELECT r.id, r.name, r.scope FROM records r WHERE r.kind = 'handoff' AND {lookup.KEY} = ? AND NOT EXISTS ("
        f" SELECT 1 FROM records f WHERE f.id = r.id AND +f.kind = 'forget' AND (f.scope = r.scope OR ? != '{SHARED}'))"
    )
    fields = {"replaced_by": successor["id"], "time": successor["time"]}
    return [
        ending(old, name, scope if successor["scope"] == SHARED else successor["scope"], fields)
        for old, name, scope in store.db.execute(query, [successor["key"], successor["scope"]])
    ]


def ending(handoff_id: str, name: str, scope: str, fields: JsonObject) -> Item:
    return (
        "forget",
        {**fields, "id": handoff_id, "scope": scope, "supersedes": [name]},
        placement.EVERYWHERE,
    )
