"""Saying that a memory is still true."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from git_cairn.code.anchors.anchorer import Anchorer
from git_cairn.code.drift.renewal import retake_anchors
from git_cairn.errors import CairnError, make_rejection
from git_cairn.memories.draft import Draft, apply_draft
from git_cairn.memories.remember import Written, take_anchors
from git_cairn.memories.revise import find_live_memories, restate
from git_cairn.memories.selection import with_drift
from git_cairn.memories.versions import expect_versions
from git_cairn.records.anchor import StoredAnchor
from git_cairn.records.entry import Entry
from git_cairn.records.revision import Confirmation, Content, Revision
from git_cairn.search.warmup import warm
from git_cairn.store import entries
from git_cairn.store.store import Store


def confirm(
    store: Store,
    typed_ids: Sequence[str],
    on: Sequence[str] | None = None,
    *,
    versions: Sequence[str] = (),
) -> list[Written]:
    """Anchor each memory to its code as it is now, or to `on`.

    If any of them cannot be confirmed, nothing is written.
    """
    store.check_may_write()
    with expect_versions(store, typed_ids, versions, vouches_for_code=True):
        return _confirm_memories(store, typed_ids, on)


def _confirm_memories(
    store: Store, typed_ids: Sequence[str], on: Sequence[str] | None
) -> list[Written]:
    memories = with_drift(store, store.view, find_live_memories(store, typed_ids))
    anchorer = Anchorer(store)
    warnings: list[str] = []
    due: dict[str, Content] = {}
    for entry in memories:
        _check_no_disagreement(entry)
        anchors = _choose_anchors(store, entry, on, anchorer, warnings)
        content = entry.content._replace(anchors=anchors)
        # See cairn.inject.requireConfirm.
        person_vouches = not (entry.is_vouched or store.agent)
        if person_vouches or entry.alarming or entry.rivals or content != entry.content:
            due[entry.id] = content

    for entry in memories:
        if entry.id in due:
            restate(store, entry, due[entry.id], entry.revision, _make_confirmation(store, entry))
    store.warnings.extend(warnings)
    return store.retry_if_damaged(lambda: _load_confirmed(store, memories, due))


def _make_confirmation(store: Store, entry: Entry) -> Confirmation:
    earlier = entry.revision.confirmation
    origin = earlier.of if earlier else entry.row.name
    vouched = not store.agent or bool(earlier and earlier.vouched)
    return Confirmation(origin, store.settings.author, store.agent, store.session, vouched)


def _load_confirmed(store: Store, memories: list[Entry], due: Collection[str]) -> list[Written]:
    warm(store)
    confirmed = entries.load_by_ids(store, store.view, due)
    current = [confirmed.get(entry.id, entry) for entry in memories]
    return [
        Written(entry, added=entry.id in due) for entry in with_drift(store, store.view, current)
    ]


def _check_no_disagreement(entry: Entry) -> None:
    if any(rival.record_as(Revision).text != entry.text for rival in entry.rivals):
        raise CairnError(
            f"{entry.id} has revisions that disagree;"
            f" see `git cairn show {entry.id}`, then revise it"
        )


def _choose_anchors(
    store: Store, entry: Entry, on: Sequence[str] | None, anchorer: Anchorer, warnings: list[str]
) -> tuple[StoredAnchor, ...]:
    if on is not None:
        draft = Draft(on=on)
        return take_anchors(store, draft, apply_draft(store, draft, entry.content))
    if not (entry.anchors and store.in_repository):
        return entry.revision.anchors
    anchors, gone = retake_anchors(store, entry, anchorer, even_fresh=entry.alarming)
    if not anchors:
        raise make_rejection(
            "anchor",
            f"the code of {entry.id} is gone ({', '.join(gone[:3])});"
            " say where it is true now with --on ANCHOR,"
            f" untie it with --on '', or run `git cairn forget {entry.id}`",
        )
    warnings += [f"{entry.id} is no longer anchored to {spec}, which is gone" for spec in gone]
    return tuple(anchors)
