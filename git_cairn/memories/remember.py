"""Writing a new memory."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from git_cairn.llm.switches import is_on
from git_cairn.memories.draft import Draft, apply_draft, choose_place
from git_cairn.memories.selection import with_drift
from git_cairn.records import changes
from git_cairn.records.anchor import StoredAnchor
from git_cairn.records.entry import Entry
from git_cairn.records.format import JsonObject, new_id
from git_cairn.records.revision import PERSONAL, Content
from git_cairn.search.duplicates import find_near_duplicates
from git_cairn.search.warmup import warm
from git_cairn.store import entries, placement
from git_cairn.store.entries import Filters
from git_cairn.store.queries import memories as queries
from git_cairn.store.store import Store
from git_cairn.store.view import View


class Written(NamedTuple):
    entry: Entry
    added: bool = True
    """False if the very same memory was there already."""
    guessed_anchors: bool = False
    similar: Sequence[Entry] = ()

    def as_json(self) -> JsonObject:
        similar = [{"id": other.id, "text": other.text} for other in self.similar]
        return {**self.entry.as_json(), "added": self.added, "similar": similar}


def remember(store: Store, draft: Draft, memory_id: str | None = None) -> Written:
    """Check a draft, anchor it to its code, and store it unless it is there already."""
    store.check_may_write()
    content = apply_draft(store, draft)
    if leaves_code_unsaid(draft):
        content = infer_code(store, draft, content)
    else:
        content = content._replace(anchors=take_anchors(store, draft, content))
    place = choose_place(store, draft, content)
    view = _choose_view(store, draft)

    identical = _find_identical(store, view, draft, content)
    if identical:
        return Written(with_drift(store, view, [identical])[0], added=False)

    if any(is_on(store, use) for use in ("classify", "relate", "conflicts")):
        from git_cairn.llm.labels import add_labels

        content = add_labels(store, view, content, typed=draft.type is not None)
    similar = find_near_duplicates(store, view, content.text)

    change = changes.first_revision("memory", memory_id or new_id(), content)
    placement.write(store, [change], place)

    guessed = leaves_code_unsaid(draft) and bool(content.anchors or content.applies_to)
    return Written(load_written(store, draft, change.id), guessed_anchors=guessed, similar=similar)


def leaves_code_unsaid(draft: Draft) -> bool:
    return draft.on is None and draft.about is None


def take_anchors(store: Store, draft: Draft, content: Content) -> tuple[StoredAnchor, ...]:
    """Return anchors on the code that `--on` names."""
    if not (draft.on and store.in_repository) or content.scope == PERSONAL:
        return ()
    from git_cairn.code.anchors.anchorer import Anchorer

    anchorer = Anchorer(store, resolve_commit(store, draft))
    return tuple(dict.fromkeys(anchorer.take(spec) for spec in draft.on if spec))


def infer_code(store: Store, draft: Draft, content: Content) -> Content:
    """Return the content anchored to the symbols that its text names, and about the files."""
    if not store.in_repository or content.scope == PERSONAL:
        return content
    from git_cairn.code.anchors.anchorer import Anchorer

    anchors, paths = Anchorer(store, resolve_commit(store, draft)).infer_places(content.text)
    return content._replace(anchors=tuple(anchors), applies_to=tuple(paths))


def resolve_commit(store: Store, draft: Draft) -> str | None:
    """Return the commit that the draft names, if it names one."""
    if not draft.commit:
        return None
    return store.repo.resolve(draft.commit)


def load_written(store: Store, draft: Draft, memory_id: str) -> Entry:
    """Return a memory that was just written. It is indexed now, to spare the next hook that."""
    return store.retry_if_damaged(lambda: _index_and_load(store, draft, memory_id))


def _index_and_load(store: Store, draft: Draft, memory_id: str) -> Entry:
    warm(store)
    view = _choose_view(store, draft)
    entry = entries.load_by_id(store, view, memory_id)
    if entry is None:
        entry = entries.find(store, memory_id, anywhere=True)
    return with_drift(store, view, [entry])[0]


def make_comparison_key(content: Content) -> tuple[object, ...]:
    """Return a value that is equal for two memories that say the same about the same code.

    An import derives IDs from the `repr` of this, so its form must not change.
    """
    places = sorted(_name_place(anchor) for anchor in content.anchors)
    relations = sorted(f"{relation.relation}:{relation.id}" for relation in content.relates)
    return (
        content.text,
        content.type,
        content.scope,
        content.source or None,
        content.pinned or None,
        content.expires is not None,
        tuple(sorted(content.tags)),
        tuple(places),
        tuple(relations),
        *sorted(content.applies_to),
    )


def _name_place(anchor: StoredAnchor) -> str:
    if anchor.lines and not anchor.symbol:
        return f"{anchor.path} {list(anchor.lines)}"
    return f"{anchor.path} {anchor.symbol}"


def _choose_view(store: Store, draft: Draft) -> View:
    if draft.commit:
        return store.view_at(draft.commit)
    return store.view


def _find_identical(store: Store, view: View, draft: Draft, content: Content) -> Entry | None:
    """Return a memory that says the same, as widely and for as long."""
    wanted = make_comparison_key(_drop_inferred(store, draft, content))
    seqs = [row.seq for row in queries.load_by_text(store, content.text)]
    for _, entry in entries.iter_current(store, view, seqs, Filters(scopes=[content.scope])):
        if draft.everywhere and entry.row.commit is not None:
            continue
        if (entry.revision.expires or "")[:10] != (content.expires or "")[:10]:
            continue
        if make_comparison_key(_drop_inferred(store, draft, entry.content)) == wanted:
            return entry
    return None


def _drop_inferred(store: Store, draft: Draft, content: Content) -> Content:
    """Leave out guessed anchors and a language model's labels, which make it no other memory."""
    if leaves_code_unsaid(draft):
        content = content._replace(anchors=(), applies_to=())
    if is_on(store, "classify") and not draft.type:
        content = content._replace(type=None)
    if is_on(store, "classify") and not draft.tags:
        content = content._replace(tags=())
    if (is_on(store, "relate") or is_on(store, "conflicts")) and not draft.relates:
        content = content._replace(relates=())
    return content
