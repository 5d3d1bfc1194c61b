"""Listing, finding and removing docs of any origin."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable, Sequence

from git_cairn.docs import discovery, files, mirrors, page_text, tracked
from git_cairn.docs.doc import Doc, assemble_docs
from git_cairn.docs.project_files import classify_path
from git_cairn.errors import CairnError, NoMatch, Rejected
from git_cairn.markdown.sections import normalize_type
from git_cairn.store import entries, removal
from git_cairn.store.entries import Filters
from git_cairn.store.queries import docs as queries
from git_cairn.store.store import Store
from git_cairn.store.view import View
from git_cairn.text import one_line

_MAX_CHOICES = 10


def list_docs(store: Store, view: View, *, types: Sequence[str] = ()) -> list[Doc]:
    wanted = {normalize_type(typed) for typed in types}
    docs = assemble_docs(entries.iter_newest(store, view, _build_filters(store, view)))
    return [doc for doc in docs if not wanted or doc.type in wanted]


def load_by_ids(store: Store, view: View, ids: Collection[str]) -> list[Doc]:
    # The filters come first, since making them indexes any tracked docs that are new.
    filters = _build_filters(store, view)
    return _load_docs(store, view, filters, queries.list_part_seqs(store, ids))


def list_mirrored(store: Store, mirror: mirrors.Mirror) -> list[Doc]:
    return _load_docs(
        store, store.view, Filters(["doc"]), queries.list_mirrored_seqs(store, mirror.key)
    )


def map_digests_to_ids(store: Store, scope: str) -> dict[str, str]:
    """Return the ID of each stored doc of a scope, by the digest of its text."""
    seqs = queries.list_first_section_seqs(store, scope)
    docs = _load_docs(store, store.view, Filters(["doc"]), seqs)
    return {doc.record.digest or "": doc.id for doc in docs}


def list_namesakes(store: Store, doc: Doc) -> list[Doc]:
    """Return the other stored docs of its scope that have its title."""
    seqs = queries.list_first_section_seqs(store, doc.head.scope)
    others = _load_docs(store, store.view, Filters(["doc"]), seqs)
    return [other for other in others if other.title == doc.title and other.id != doc.id]


def find(store: Store, view: View, typed: str) -> Doc:
    """Return the doc that has this ID, path or URL, or a section with this ID."""
    typed = typed.encode(errors="replace").decode().strip()
    tracked.load_versions(store, view)
    source = page_text.normalize_url(typed) if "://" in typed else _resolve_path(store, typed)
    ids = queries.find_doc_ids_by_source(store, [typed, source or typed])
    if len(typed) >= entries.MIN_PREFIX:
        ids |= queries.find_doc_ids_by_prefix(store, typed.lower())
    docs = load_by_ids(store, view, ids)
    name = one_line(typed, 80)
    if not docs:
        raise NoMatch(f"no doc has the ID or path {name}; `git cairn doc list` shows what there is")
    if len(docs) > 1:
        choices = "".join(f"\n  {doc.id}  {one_line(doc.title, 70)}" for doc in docs[:_MAX_CHOICES])
        raise NoMatch(f"{name} could be more than one doc; give its ID:{choices}")
    return docs[0]


def remove(store: Store, typed: str) -> list[Doc]:
    """Forget a stored doc, or stop indexing a tracked file or folder. It never touches a file."""
    store.check_may_write()
    path = _resolve_path(store, typed)
    if path and (tracked.find_folders(store, path) or _holds_project_files(store, path)):
        return _untrack(store, path)
    mirror = None if "\0" in typed else mirrors.find_mirror(store, os.path.realpath(typed))
    if mirror:
        return remove_mirror(store, mirror)

    doc = find(store, store.view, typed)
    if not doc.record.tracked:
        removal.hide(store, [*doc.sections, *doc.leftovers])
        return [doc]
    ancestors = files.iter_ancestors(doc.source)
    named = next((above for above in ancestors if tracked.find_folders(store, above)), doc.source)
    if named != doc.source:
        raise CairnError(
            f"{doc.source} is indexed as part of {named};"
            f" `git cairn doc rm {named}` removes all of that"
        )
    return _untrack(store, named)


def remove_mirror(store: Store, mirror: mirrors.Mirror) -> list[Doc]:
    docs = list_mirrored(store, mirror)
    removal.hide(store, [section for doc in docs for section in doc.sections])
    mirrors.drop_mirror(store, mirror)
    return docs


def _holds_project_files(store: Store, path: str) -> bool:
    """Return whether `init` found docs at or under a path that no added folder covers."""
    if files.is_under(path, tracked.list_paths(store)):
        return False
    found = (doc.source for doc in list_docs(store, store.view) if doc.record.tracked)
    return any(files.is_under(source, [path]) and classify_path(source) for source in found)


def _untrack(store: Store, path: str) -> list[Doc]:
    """Stop indexing a file or folder, and return the docs that no other folder covers."""
    before = list_docs(store, store.view)
    folders = tracked.find_folders(store, path)
    if folders:
        removal.hide(store, folders)
    discovery.exclude(store, path)
    remaining = {doc.id for doc in list_docs(store, store.view)}
    return [doc for doc in before if doc.id not in remaining]


def _build_filters(store: Store, view: View) -> Filters:
    return Filters(["doc"], tracked=tracked.load_versions(store, view))


def _load_docs(store: Store, view: View, filters: Filters, seqs: Iterable[int]) -> list[Doc]:
    return assemble_docs(entry for _, entry in entries.iter_current(store, view, seqs, filters))


def _resolve_path(store: Store, typed: str) -> str | None:
    """Return a typed path from the repository's root, or None if it is not inside one."""
    if not (store.in_repository and typed):
        return None
    try:
        return store.repo.path_from_root(typed)
    except (Rejected, ValueError):
        return None
