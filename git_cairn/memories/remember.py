"""Writing a new memory."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from git_cairn import when
from git_cairn.llm.switches import is_on
from git_cairn.memories import draft as drafts
from git_cairn.memories.draft import Draft
from git_cairn.memories.selection import with_drift
from git_cairn.records.entry import Entry
from git_cairn.records.format import JsonObject, new_id
from git_cairn.records.revision import PERSONAL
from git_cairn.search.duplicates import find_near_duplicates
from git_cairn.search.warmup import warm
from git_cairn.store import entries, placement, validation
from git_cairn.store.entries import Filters
from git_cairn.store.index.intake import hash_text
from git_cairn.store.store import Store
from git_cairn.store.view import View


class Written(NamedTuple):
    entry: Entry
    added: bool = True
    """False if it was there already, just so."""
    guessed_anchors: bool = False
    similar: Sequence[Entry] = ()

    def as_json(self) -> JsonObject:
        similar = [{"id": other.id, "text": other.text} for other in self.similar]
        return {**self.entry.as_json(), "added": self.added, "similar": similar}


def remember(store: Store, draft: Draft) -> Written:
    store.check_may_write()
    content = drafts.apply_draft(store, draft, {})
    anchors = anchors_for(store, draft, content)
    content |= {"anchors": anchors} if anchors else {}
    place = drafts.choose_place(store, draft, content)
    view = store.view_at(draft.commit) if draft.commit else store.view
    if same := _same(store, view, draft, content):
        return Written(with_drift(store, view, [same])[0], added=False)
    if any(is_on(store, use) for use in ("classify", "relate", "conflicts")):
        from git_cairn.llm.labels import suggest_labels

        content |= suggest_labels(store, view, content, typed=draft.type is not None)
    similar = find_near_duplicates(store, view, content["text"])
    now, memory_id = when.now(), new_id()
    placement.write(
        store,
        [("memory", {**content, "id": memory_id, "created": now, "time": now, "supersedes": []})],
        place,
    )
    return Written(
        load_written(store, draft, memory_id), True, bool(anchors) and draft.on is None, similar
    )


def anchors_for(store: Store, draft: Draft, content: JsonObject) -> list[JsonObject]:
    """Those that the draft names or, if it names none, the code that its text does."""
    if not store.in_repository or content["scope"] == PERSONAL:
        return []
    from git_cairn.code.anchors.anchorer import Anchorer

    anchorer = Anchorer(store, store.repo.resolve(draft.commit) if draft.commit else None)
    if draft.on is None:
        inferred = anchorer.infer_anchors(content["text"])[: validation.MAX_ANCHORS]
        return [anchor.as_json() for anchor in inferred]
    return [anchorer.take(spec).as_json() for spec in dict.fromkeys(draft.on) if spec]


def load_written(store: Store, draft: Draft, memory_id: str) -> Entry:
    """It also indexes the memory, which would otherwise fall to the next hook."""
    warm(store)
    view = store.view_at(draft.commit) if draft.commit else store.view
    entry = entries.load_by_id(store, view, memory_id) or entries.find(
        store, memory_id, anywhere=True
    )
    return with_drift(store, view, [entry])[0]


def gist(content: JsonObject) -> tuple[object, ...]:
    """Equal for two memories that say the very same, about the same code."""
    places = sorted(
        f"{one['path']} {one.get('symbol') or one.get('lines')}"
        for one in content.get("anchors", ())
    )
    labels = (content.get(field) for field in ("text", "type", "scope", "source", "pinned"))
    relations = sorted(f"{one['relation']}:{one['id']}" for one in content.get("relates", ()))
    return (
        *labels,
        "expires" in content,
        *map(tuple, (sorted(content.get("tags", ())), places, relations)),
    )


def _same(store: Store, view: View, draft: Draft, content: JsonObject) -> Entry | None:
    wanted = Filters(scopes=[content["scope"]])
    seqs = [
        seq
        for (seq,) in store.db.execute(
            "SELECT seq FROM records WHERE digest = ?", [hash_text(content["text"])]
        )
    ]
    # Guessed anchors differ as the code does, which makes it no other memory.
    ignored: JsonObject = {"anchors": ()} if draft.on is None else {}
    # Nor does what a language model added.
    if is_on(store, "classify"):
        ignored |= {field: () for field in ("type", "tags") if not getattr(draft, field)}
    if is_on(store, "relate") or is_on(store, "conflicts"):
        ignored |= {} if draft.relates else {"relates": ()}
    for _, entry in entries.iter_current(store, view, seqs, wanted):
        as_wide = entry.row.commit is None or not draft.everywhere
        as_long = entry.body.get("expires", "")[:10] == content.get("expires", "")[:10]
        if as_wide and as_long and gist(entry.body | ignored) == gist(content | ignored):
            return entry
    return None
