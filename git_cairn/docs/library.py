"""Listing, finding and removing docs of any origin."""

from __future__ import annotations

import os
from collections.abc import Collection, Sequence
from contextlib import suppress

from git_cairn.docs import files, mirrors, tracked
from git_cairn.docs.doc import Doc, assembled
from git_cairn.errors import CairnError, NoMatch, Rejected
from git_cairn.markdown.sections import normalize_type
from git_cairn.store import entries, removal
from git_cairn.store.entries import Filters
from git_cairn.store.index.database import IN_JSON_ARRAY, to_json_array
from git_cairn.store.store import Store
from git_cairn.store.view import View
from git_cairn.text import one_line


def list_docs(store: Store, view: View, *, types: Sequence[str] = ()) -> list[Doc]:
    wanted = {normalize_type(typed) for typed in types}
    return [doc for doc in matching(store, view) if not wanted or doc.type in wanted]


def matching(
    store: Store, view: View, where: str = "1", values: Sequence[object] = ()
) -> list[Doc]:
    """`where` is SQL about the sections, as `records r`."""
    filters = Filters(["doc"], tracked=tracked.load_versions(store, view))
    return assembled(entries.iter_newest(store, view, filters, where, values))


def by_ids(store: Store, view: View, ids: Collection[str]) -> list[Doc]:
    return matching(store, view, f"coalesce(r.about, r.id) {IN_JSON_ARRAY}", [to_json_array(ids)])


def find(store: Store, view: View, typed: str) -> Doc:
    """By its ID, by that of one of its sections, or by its path or URL."""
    typed = typed.encode(errors="replace").decode().strip()
    tracked.load_versions(store, view)
    query = (
        "SELECT DISTINCT coalesce(about, id) FROM records WHERE kind = 'doc' AND (json_extract(body, '$.source')"
        " IN (?1, ?2) OR (length(?1) >= ?3 AND lower(?1) IN (substr(id, 1, length(?1)), substr(about, 1, length(?1)))))"
    )
    source = typed.partition("#")[0] if "://" in typed else _from_root(store, typed)
    ids = [one for (one,) in store.db.execute(query, [typed, source, entries.MIN_PREFIX])]
    found = by_ids(store, view, ids)
    if len(found) > 1:
        choices = "".join(f"\n  {doc.id}  {one_line(doc.title, 70)}" for doc in found[:10])
        raise NoMatch(f"{one_line(typed, 80)} could be more than one doc; give its ID:{choices}")
    if not found:
        raise NoMatch(
            f"no doc has the ID or path {one_line(typed, 80)}; `git cairn doc list` shows what there is"
        )
    return found[0]


def remove(store: Store, typed: str) -> list[Doc]:
    """Forgets a stored doc, or stops indexing a tracked file or folder. It never touches a file."""
    store.check_may_write()
    path, folders = _from_root(store, typed), tracked.folders(store)
    if not any(folder.body["path"] == path for folder in folders):
        if "\0" not in typed and (mirror := mirrors.of(store, os.path.realpath(typed))):
            return unmirror(store, mirror)
        doc = find(store, store.view, typed)
        if "tracked" not in doc.head.body:
            removal.hide(store, doc.sections)
            return [doc]
        path = doc.source
    if not (named := [folder for folder in folders if folder.body["path"] == path]):
        holder = next(
            one for one in files.holders(path or "") if any(f.body["path"] == one for f in folders)
        )
        raise CairnError(
            f"{path} is indexed as part of {holder}; `git cairn doc rm {holder}` removes all of that"
        )
    before = list_docs(store, store.view)
    removal.hide(store, named)
    left = {doc.id for doc in list_docs(store, store.view)}
    return [doc for doc in before if doc.id not in left]


def mirrored(store: Store, mirror: mirrors.Mirror) -> list[Doc]:
    return matching(store, store.view, "json_extract(r.body, '$.mirror') = ?", [mirror.key])


def unmirror(store: Store, mirror: mirrors.Mirror) -> list[Doc]:
    docs = mirrored(store, mirror)
    removal.hide(store, [section for doc in docs for section in doc.sections])
    mirrors.drop(store, mirror)
    return docs


def _from_root(store: Store, typed: str) -> str | None:
    with suppress(Rejected, ValueError):
        return store.repo.path_from_root(typed) if store.in_repository and typed else None
    return None
