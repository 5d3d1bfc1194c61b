"""The version of a memory together with its code, and the guard that its writes go through."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from git_cairn.errors import VersionConflict, WrongUsage
from git_cairn.memories.selection import with_drift
from git_cairn.records.entry import Entry
from git_cairn.records.format import derive_id
from git_cairn.store import entries, versions
from git_cairn.store.store import Store
from git_cairn.store.view import View

_CODE_SEPARATOR = "."


def compute_version(store: Store, view: View, entry: Entry) -> str:
    """Return the version of a checked memory that is shown beside its code.

    It changes with that code too, and with the verdict, which may rest on code elsewhere.
    """
    if not (entry.drift and store.in_repository):
        return entry.version
    from git_cairn.code.drift import check
    from git_cairn.code.drift.excerpts import read_excerpt

    files = check.open_files(store, view)
    parts = [entry.verdict or "", entry.reason or ""]
    for stored, anchor in zip(entry.revision.anchors, entry.anchors, strict=True):
        parts.append(anchor.spec)
        if stored.directory:
            parts.append(ascii(sorted(files.list_blobs(anchor.path).items())))
        else:
            parts.append(read_excerpt(files, anchor, None).text)
    return entry.version + _CODE_SEPARATOR + derive_id(*parts)


@contextmanager
def expect_versions(
    store: Store,
    typed_ids: Sequence[str],
    shown: Sequence[str],
    *,
    vouches_for_code: bool = False,
) -> Iterator[None]:
    """Refuse the write inside unless each memory still has the version that was shown.

    With no versions, nothing is checked. The code counts only for a write that vouches for it.
    """
    if shown and len(shown) != len(typed_ids):
        raise WrongUsage("give one version for each ID, or none")
    with versions.hold_still(store, bool(shown)):
        for typed_id, version in zip(typed_ids, shown, strict=False):
            entry = entries.find(store, typed_id, anywhere=True)
            of_entry, _, of_code = version.partition(_CODE_SEPARATOR)
            versions.check_entry(store, entry, of_entry)
            if of_code and vouches_for_code:
                _check_code(store, entry, version)
        yield


def _check_code(store: Store, entry: Entry, version: str) -> None:
    from git_cairn.code.drift import stale

    [checked] = with_drift(store, store.view, [entry])
    if compute_version(store, store.view, checked) == version:
        return
    [explained] = stale.explain(store, store.view, [checked])
    notes = [f"its verdict now: {checked.verdict}"]
    if checked.reason:
        notes.append(checked.reason)
    diff = []
    for change in explained.changes:
        diff += [f"… {change.anchor.spec}, since it was anchored", *change.diff]
    message = f"the code of {entry.id} has changed since it was shown, so nothing was written"
    raise VersionConflict(message, notes, diff)
