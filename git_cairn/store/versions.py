"""Refusing a write when what its writer saw has changed since.

A version is an opaque string that comes with whatever is shown. A write may carry it back.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from git_cairn.errors import VersionConflict
from git_cairn.records.entry import VERSION_LENGTH, Entry, Row
from git_cairn.records.revision import Revision
from git_cairn.store.queries import records
from git_cairn.store.store import Store


@contextmanager
def hold_still(store: Store, is_needed: bool) -> Iterator[None]:
    """Keep other writers out between the check of a version and the write that it allows."""
    if not is_needed:
        yield
        return
    with store.index.lock():
        # Somebody may have written since the view was made.
        store.changed()
        yield


def check_entry(store: Store, entry: Entry, version: str) -> None:
    """Raise VersionConflict, with the difference, unless the entry has this version."""
    if version == entry.version:
        return
    from git_cairn.records.differences import describe_label_changes, diff_texts

    shown = find_revision(store, entry.id, version)
    if shown is None:
        raise VersionConflict(f"{entry.id} has no version {version[:40]!r}; read it again")
    before = shown.record_as(Revision).content
    if entry.forgotten:
        notes = ["it is forgotten now"]
    elif entry.rivals:
        notes = ["it has revisions that conflict now"]
    elif shown.name == entry.row.name:
        notes = ["it was brought back, or its conflict was settled"]
    else:
        notes = [f"its latest revision is by {entry.writer}"]
    notes += describe_label_changes(before, entry.content)
    message = f"{entry.id} has changed since it was shown, so nothing was written"
    raise VersionConflict(message, notes, diff_texts(before.text, entry.text))


def find_revision(store: Store, entry_id: str, version: str) -> Row | None:
    """Return the revision that an entry displayed when it had this version."""
    for row in records.load_history(store, entry_id):
        if (
            isinstance(row.record, Revision)
            and row.name[:VERSION_LENGTH] == version[:VERSION_LENGTH]
        ):
            return row
    return None
