"""Hiding memories, and bringing them back."""

from __future__ import annotations

from collections.abc import Sequence

from git_cairn.errors import make_rejection
from git_cairn.records.entry import Entry, list_lineage
from git_cairn.records.format import JsonObject
from git_cairn.store import entries, placement, rows
from git_cairn.store.store import Store
from git_cairn.store.validation import MAX_SOURCE


def forget(
    store: Store, typed_ids: Sequence[str], *, everywhere: bool = False, why: str | None = None
) -> list[Entry]:
    """From this commit on or, for what was never true, `everywhere`. If any ID fails to match, nothing is written."""
    if why and len(why) > MAX_SOURCE:
        raise make_rejection("size", f"a reason has at most {MAX_SOURCE:,} characters")
    if secrets := store.secrets.find(why or ""):
        raise make_rejection(
            "secret", f"the reason looks like a secret ({secrets[0].kind}); remove it"
        )
    found = _found(store, typed_ids, anywhere=everywhere)
    store.warnings.extend(
        f"{entry.id} was forgotten already" for entry in found if entry.forgotten and not everywhere
    )
    items: list[tuple[str, JsonObject]] = []
    for entry in found:
        seen = [
            row
            for row in rows.load_history(store.db, entry.id)
            if everywhere or store.view.sees(row.commit, row.wait)
        ]
        if everywhere or not entry.forgotten:
            # An entry that changed scope has revisions on several shelves, and each one's readers must hear.
            for scope in sorted({row.body["scope"] for row in seen}):
                earlier = list_lineage([row for row in seen if row.body["scope"] == scope])
                items.append(
                    (
                        "forget",
                        {"id": entry.id, "scope": scope, "supersedes": earlier, "why": why or None},
                    )
                )
    placement.write(
        store, items, placement.EVERYWHERE if everywhere else placement.place_here(store)
    )
    return [entry._replace(forgotten=True) for entry in found]


def unforget(store: Store, typed_ids: Sequence[str]) -> list[Entry]:
    """Undoes each forgetting as widely as it was done."""
    found = _found(store, typed_ids, anywhere=False)
    store.warnings.extend(f"{entry.id} was not forgotten" for entry in found if not entry.forgotten)
    here, items = placement.place_here(store), []
    for entry in found:
        for row in rows.load_history(store.db, entry.id) if entry.forgotten else ():
            if (
                row.kind == "forget"
                and row.body["scope"] == entry.scope
                and store.view.sees(row.commit, row.wait)
            ):
                fields = {"id": entry.id, "scope": entry.scope, "supersedes": [row.name]}
                items.append(
                    ("unforget", fields, placement.EVERYWHERE if row.commit is None else here)
                )
    placement.write_each(store, items)
    return [entry._replace(forgotten=False) for entry in found]


def _found(store: Store, typed_ids: Sequence[str], *, anywhere: bool) -> list[Entry]:
    store.check_may_write()
    found = (entries.find(store, typed, anywhere=anywhere) for typed in typed_ids)
    return list({entry.id: entry for entry in found}.values())
