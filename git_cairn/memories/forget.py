"""Hiding memories, and bringing them back."""

from __future__ import annotations

from collections.abc import Sequence

from git_cairn.errors import make_rejection
from git_cairn.memories.versions import expect_versions
from git_cairn.records import changes
from git_cairn.records.changes import Change
from git_cairn.records.entry import Entry
from git_cairn.store import entries, placement, privacy, removal
from git_cairn.store.placement import PlacedChange
from git_cairn.store.queries import records
from git_cairn.store.store import Store
from git_cairn.store.validation import MAX_SOURCE


def forget(
    store: Store,
    typed_ids: Sequence[str],
    *,
    everywhere: bool = False,
    why: str | None = None,
    versions: Sequence[str] = (),
) -> list[Entry]:
    """Hide memories from this commit on or, for what was never true, `everywhere`.

    If any ID matches nothing, nothing is written.
    """
    if why:
        _check_reason(store, why)
    store.check_may_write()
    with expect_versions(store, typed_ids, versions):
        memories = _find_memories(store, typed_ids, anywhere=everywhere)
        return _write_forgets(store, memories, everywhere, why)


def _write_forgets(
    store: Store, memories: list[Entry], everywhere: bool, why: str | None
) -> list[Entry]:
    forgets: list[Change] = []
    for entry in memories:
        if everywhere:
            rows = records.load_history(store, entry.id)
        elif entry.forgotten:
            store.warnings.append(f"{entry.id} was forgotten already")
            continue
        else:
            rows = removal.list_visible_rows(store, entry.id)
        for change in removal.forget_in_each_scope(rows, why or None):
            # The readers of a scope that the memory has left learn that it is gone, but not why.
            if privacy.may_copy(entry.scope, change.fields["scope"]):
                forgets.append(change)
            else:
                forgets.append(change.with_fields(why=None))
    place = placement.EVERYWHERE if everywhere else placement.place_here(store)
    placement.write(store, forgets, place)
    return [entry._replace(forgotten=True) for entry in memories]


def unforget(
    store: Store, typed_ids: Sequence[str], *, versions: Sequence[str] = ()
) -> list[Entry]:
    """Bring memories back, undoing each forgetting as widely as it was done."""
    store.check_may_write()
    with expect_versions(store, typed_ids, versions):
        return _write_unforgets(store, _find_memories(store, typed_ids, anywhere=False))


def _write_unforgets(store: Store, memories: list[Entry]) -> list[Entry]:
    here = placement.place_here(store)
    planned = []
    for entry in memories:
        if not entry.forgotten:
            store.warnings.append(f"{entry.id} was not forgotten")
            continue
        for row in removal.list_visible_rows(store, entry.id):
            if row.kind == "forget" and row.record.scope == entry.scope:
                change = changes.unforget(entry.id, entry.scope, [row.name])
                place = placement.EVERYWHERE if row.commit is None else here
                planned.append(PlacedChange(change, place))
    placement.write_each(store, planned)
    return [entry._replace(forgotten=False) for entry in memories]


def _check_reason(store: Store, why: str) -> None:
    if len(why) > MAX_SOURCE:
        raise make_rejection("size", f"a reason has at most {MAX_SOURCE:,} characters")
    secrets = store.secrets.find(why)
    if secrets:
        raise make_rejection(
            "secret", f"the reason looks like a secret ({secrets[0].kind}); remove it"
        )


def _find_memories(store: Store, typed_ids: Sequence[str], *, anywhere: bool) -> list[Entry]:
    memories = [entries.find(store, typed_id, anywhere=anywhere) for typed_id in typed_ids]
    return list({entry.id: entry for entry in memories}.values())
