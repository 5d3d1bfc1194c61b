"""Writing a memory's next revision."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from git_cairn import when
from git_cairn.errors import CairnError
from git_cairn.memories.draft import Draft, apply_draft, choose_place
from git_cairn.memories.remember import (
    Written,
    infer_code,
    leaves_code_unsaid,
    load_written,
    resolve_commit,
    take_anchors,
)
from git_cairn.memories.selection import with_drift
from git_cairn.memories.versions import expect_versions
from git_cairn.records import changes
from git_cairn.records.anchor import StoredAnchor
from git_cairn.records.entry import Anchor, Entry, list_lineage
from git_cairn.records.patterns import covers
from git_cairn.records.revision import PERSONAL, SHARED, Confirmation, Content, Revision
from git_cairn.store import entries, placement, removal
from git_cairn.store.store import Store


def revise(store: Store, typed_id: str, draft: Draft, *, versions: Sequence[str] = ()) -> Written:
    """Change a memory, and keep whatever the draft does not give."""
    store.check_may_write()
    with expect_versions(store, [typed_id], versions, vouches_for_code=draft.text is not None):
        return _revise_memory(store, typed_id, draft)


def _revise_memory(store: Store, typed_id: str, draft: Draft) -> Written:
    entry = find_live_memory(store, typed_id)
    content = apply_draft(store, draft, entry.content)
    content = content._replace(anchors=_choose_anchors(store, entry, draft, content))
    content = _reconcile_places(store, entry, draft, content)
    is_tied = bool(content.anchors or content.applies_to)
    guesses = content.text != entry.text and leaves_code_unsaid(draft) and not is_tied
    if guesses:
        content = infer_code(store, draft, content)
    if content == entry.content and not (entry.rivals or draft.commit or draft.everywhere):
        return Written(with_drift(store, store.view, [entry])[0], added=False)
    supersede(store, entry, content, draft)
    guessed = guesses and bool(content.anchors or content.applies_to)
    return Written(load_written(store, draft, entry.id), guessed_anchors=guessed)


def find_live_memory(store: Store, typed_id: str) -> Entry:
    """Return the memory with this ID, which must be visible here and not forgotten."""
    entry = entries.find(store, typed_id)
    if entry.forgotten:
        raise CairnError(
            f"{entry.id} is forgotten; bring it back with `git cairn unforget {entry.id}`"
        )
    return entry


def find_live_memories(store: Store, typed_ids: Iterable[str]) -> list[Entry]:
    """Return the memories with these IDs, each once."""
    memories = [find_live_memory(store, typed_id) for typed_id in typed_ids]
    return list({entry.id: entry for entry in memories}.values())


def supersede(store: Store, entry: Entry, content: Content, draft: Draft | None = None) -> None:
    """Write checked content as the revision after all that the work tree sees of the entry."""
    earlier = removal.list_visible_rows(store, entry.id)
    revision = changes.next_revision(entry.revision, content, list_lineage(earlier))
    # Once revised, a scope's copy of a memory is a memory in its own right.
    planned = [revision.with_fields(copy_of=None)]
    if content.scope != entry.scope:
        # Those who read only the old scope will never see the revision.
        left_behind = [row for row in earlier if row.record.scope == entry.scope]
        planned += removal.forget_in_each_scope(left_behind, "moved to another scope")
    placement.write(store, planned, _place_revision(store, entry, content, draft or Draft()))
    if entry.scope == SHARED and content.scope != SHARED:
        from git_cairn.store.withdrawal import withdraw_memory

        withdraw_memory(store, entry.id)


def restate(
    store: Store,
    entry: Entry,
    content: Content,
    origin: Revision,
    confirmation: Confirmation | None,
) -> None:
    """Write a revision that says what `origin` said, and is still credited to its writer."""
    lineage = list_lineage(removal.list_visible_rows(store, entry.id))
    change = changes.next_revision(entry.revision, content, lineage).with_writer_of(origin)
    if confirmation:
        change = change.with_fields(**confirmation.as_fields(when.now()))
    placement.write(store, [change], _place_revision(store, entry, content, Draft()))


def _place_revision(store: Store, entry: Entry, content: Content, draft: Draft) -> placement.Place:
    if entry.row.commit is None and entry.scope != PERSONAL and not draft.commit:
        return placement.EVERYWHERE
    return choose_place(store, draft, content)


def _choose_anchors(
    store: Store, entry: Entry, draft: Draft, content: Content
) -> tuple[StoredAnchor, ...]:
    """Return the revision's anchors. New text is taken to describe the code as it is now."""
    if content.scope == PERSONAL:
        for anchor in entry.anchors:
            why = "since a personal memory belongs to no repository"
            store.warnings.append(f"{entry.id} is no longer anchored to {anchor.spec}, {why}")
        return ()
    if content.text == entry.text:
        return _change_anchors(store, entry, draft, content)
    if draft.on is not None:
        return take_anchors(store, draft, content)
    if content.anchors:
        from git_cairn.code.drift.renewal import renew_anchors

        return tuple(renew_anchors(store, entry, resolve_commit(store, draft)))
    return ()


def _reconcile_places(store: Store, entry: Entry, draft: Draft, content: Content) -> Content:
    """Let `--about` take the place of an anchor on the same code, and `--on` that of a path."""
    if content.scope == PERSONAL:
        return content._replace(applies_to=())
    if draft.on and draft.about is None:
        anchored = {anchor.path for anchor in content.anchors}
        kept = [pattern for pattern in content.applies_to if pattern not in anchored]
        return content._replace(applies_to=tuple(kept))
    if draft.on is not None or not draft.about:
        return content
    anchors = []
    for anchor in content.anchors:
        is_whole = not (anchor.symbol or anchor.lines)
        is_covered = any(covers(pattern, anchor.path) for pattern in content.applies_to)
        if anchor.path in content.applies_to or (is_whole and is_covered):
            spec = Anchor(anchor.path, anchor.symbol, anchor.lines).spec
            store.warnings.append(f"{entry.id} is no longer checked against {spec}")
        else:
            anchors.append(anchor)
    return content._replace(anchors=tuple(anchors))


def _change_anchors(
    store: Store, entry: Entry, draft: Draft, content: Content
) -> tuple[StoredAnchor, ...]:
    """Return the anchors of a revision whose text is the same.

    One that stays is not taken again, since that would vouch for code which may have changed.
    """
    if draft.on is None:
        return content.anchors
    [checked] = with_drift(store, store.view, [entry])
    staying = {}
    for stored, then, now in zip(content.anchors, entry.anchors, checked.anchors, strict=True):
        staying[then.spec] = staying[now.spec] = stored
    anchors = []
    for spec in filter(None, draft.on):
        if spec in staying and store.repo.path_from_root(".") == ".":
            # It is matched as it was typed, since its code may be gone.
            anchors.append(staying[spec])
            continue
        for taken in take_anchors(store, draft._replace(on=[spec]), content):
            place = Anchor(taken.path, taken.symbol, taken.lines)
            anchors.append(staying.get(place.spec, taken))
    return tuple(dict.fromkeys(anchors))
