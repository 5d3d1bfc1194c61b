"""Takes a memory's anchors again, from its code as it is now."""

from __future__ import annotations

from git_cairn.code.anchors.anchorer import Anchorer
from git_cairn.code.anchors.specs import Spec
from git_cairn.code.drift import check
from git_cairn.errors import Rejected
from git_cairn.records.anchor import StoredAnchor
from git_cairn.records.entry import Anchor, Entry
from git_cairn.store.store import Store
from git_cairn.text import one_line


def renew_anchors(store: Store, entry: Entry, commit: str | None = None) -> list[StoredAnchor]:
    """Return its anchors taken again. Those whose code is gone are dropped, with a warning."""
    anchors, dropped = retake_anchors(store, entry, Anchorer(store, commit), even_fresh=True)
    for spec in dropped:
        store.warnings.append(f"{entry.id} is no longer anchored to {spec}, which is gone")
    return anchors


def retake_anchors(
    store: Store, entry: Entry, anchorer: Anchorer, *, even_fresh: bool = False
) -> tuple[list[StoredAnchor], list[str]]:
    """Return its anchors taken again, and the places of those whose code is gone.

    An anchor also fixes the version of the constants and helpers that its code uses. With
    `even_fresh`, one whose own code is the same is taken again for their sake.
    """
    (checked,) = check.check_against(store, anchorer.files, [entry])
    anchors = {}
    dropped = []
    for stored, current in zip(entry.revision.anchors, checked.anchors, strict=True):
        anchor: StoredAnchor | None = stored
        if current.state and (even_fresh or current.state != "fresh"):
            anchor = _retake_anchor(stored, current, anchorer)
        if anchor:
            anchors[current.spec] = anchor
        else:
            dropped.append(one_line(current.spec))
    return list(anchors.values()), dropped


def _retake_anchor(
    stored: StoredAnchor, current: Anchor, anchorer: Anchorer
) -> StoredAnchor | None:
    if current.state == "gone":
        return None
    spec = Spec(current.path, current.symbol, current.lines, stored.directory)
    try:
        return anchorer.take_spec(spec, widen=False)
    except Rejected:
        return stored if current.state == "fresh" else None
