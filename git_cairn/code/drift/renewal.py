"""Takes a memory's anchors again, from its code as it is now."""

from __future__ import annotations

from contextlib import suppress

from git_cairn.code.anchors.anchorer import Anchorer
from git_cairn.code.anchors.specs import Spec
from git_cairn.code.drift import check
from git_cairn.errors import Rejected
from git_cairn.records.anchor import StoredAnchor
from git_cairn.records.entry import Entry
from git_cairn.store.store import Store
from git_cairn.text import one_line


def renew_anchors(store: Store, entry: Entry, commit: str | None = None) -> list[StoredAnchor]:
    """Those whose code is gone are dropped, with a warning."""
    anchors, dropped = retake_anchors(store, entry, Anchorer(store, commit))
    store.warnings.extend(
        f"{entry.id} is no longer anchored to {spec}, which is gone" for spec in dropped
    )
    return anchors


def retake_anchors(
    store: Store, entry: Entry, anchorer: Anchorer
) -> tuple[list[StoredAnchor], list[str]]:
    """The anchors, of which a fresh one is left as it is, and the places of those that are gone."""
    anchors: dict[str, StoredAnchor] = {}
    dropped = []
    for stored, now in zip(
        entry.revision.anchors,
        check.check_in(store, anchorer.files, [entry])[0].anchors,
        strict=True,
    ):
        anchor = stored if now.state in ("fresh", None) else None
        if now.state in ("moved", "changed"):
            spec = Spec(now.path, now.symbol, now.lines, stored.directory)
            with suppress(Rejected):
                anchor = anchorer.take_spec(spec, widen=False)
        if anchor:
            anchors[now.spec] = anchor
        else:
            dropped.append(one_line(now.spec))
    return list(anchors.values()), dropped
