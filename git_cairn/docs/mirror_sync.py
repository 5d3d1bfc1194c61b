"""Copying the docs of a folder that git does not track here, and following it when asked to."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import replace

from git_cairn import system
from git_cairn.docs import adr, files, library, mirrors, page_text, writer
from git_cairn.docs.doc import Added
from git_cairn.docs.mirrors import Mirror
from git_cairn.docs.writer import DocDraft
from git_cairn.errors import CairnError, Problem, Rejected, make_rejection
from git_cairn.markdown.sections import normalize_type
from git_cairn.records.format import derive_id
from git_cairn.records.revision import PERSONAL
from git_cairn.store import placement, scopes
from git_cairn.store.queries import records
from git_cairn.store.store import Store
from git_cairn.text import decode

SCOPE = "mirrors"
"""The private scope that they go to unless another is given."""


def mirror(
    store: Store,
    typed: str,
    *,
    title: str | None = None,
    type: str | None = None,
    tags: Sequence[str] = (),
    scope: str | None = None,
    redact: bool = False,
) -> Added:
    """Mirror a file or a folder. What was chosen when it was added holds until it is changed."""
    store.check_may_write()
    path = os.path.realpath(typed)
    if not (os.path.isdir(path) or os.path.isfile(path)):
        raise CairnError(
            f"there is no file or folder {typed}; give a path, an http(s) URL, or - for stdin"
        )
    default_scope = SCOPE if store.in_repository else PERSONAL
    old = mirrors.find_mirror(store, path) or Mirror(path, default_scope)
    chosen = old._replace(
        type=normalize_type(type) or old.type,
        tags=list(tags) or old.tags,
        title=title or old.title,
        redact=redact or old.redact,
    )
    if scope:
        chosen = chosen._replace(scope=scopes.resolve(store, scope))
    if os.path.isdir(path):
        chosen = chosen._replace(title=None)

    added = _update_docs(store, chosen)
    if not (added.docs or added.skipped or added.removed):
        raise CairnError(
            f"there is no doc in {typed}; a doc's name ends in {', '.join(files.SUFFIXES)}"
        )
    mirrors.save_mirror(store, chosen)
    return added


def refresh(store: Store) -> Added:
    """Update every mirror. One whose folder is missing keeps its docs: a disk may be unmounted."""
    store.check_may_write()
    total = Added()
    for mirror in mirrors.list_mirrors(store):
        if not os.path.exists(mirror.path):
            why = "it is missing; `git cairn doc rm` with that path forgets its docs"
            total += Added(skipped=[f"{mirror.path}: {why}"])
        elif mirror.scope not in scopes.list_names(store):
            mirrors.drop_mirror(store, mirror)
        else:
            total += _update_docs(store, mirror)
    return total


def _update_docs(store: Store, mirror: Mirror) -> Added:
    drafts, skipped = _read_drafts(store, mirror)
    superseded = adr.find_superseded(
        {draft.source: adr.read_status(draft.text) for draft in drafts}
    )
    old_docs = library.list_mirrored(store, mirror)
    old_ids = {doc.id for doc in old_docs}
    new_ids = {draft.id for draft in drafts}
    gone = [doc for doc in old_docs if doc.id not in new_ids and doc.source not in skipped]

    # A new file is a copy if another doc will have its text once this update is done.
    changing = new_ids | {doc.id for doc in gone}
    stored = library.map_digests_to_ids(store, mirror.scope)
    ids_by_digest = {digest: doc_id for digest, doc_id in stored.items() if doc_id not in changing}
    ids_by_digest |= {draft.digest: draft.id for draft in drafts if draft.id in old_ids}

    kept = []
    for draft in drafts:
        if records.is_purged(store, draft.id):
            skipped[draft.source] = "it was purged"
            continue
        twin_id = ids_by_digest.setdefault(draft.digest, draft.id)
        if twin_id == draft.id or draft.id in old_ids:
            kept.append(draft._replace(superseded=draft.source in superseded))
        else:
            skipped[draft.source] = f"it has the same text as {twin_id}"
    if kept and store.in_repository:
        scopes.ensure(store, mirror.scope)
    added = writer.write_docs(store, kept, placement.EVERYWHERE, gone)
    return replace(added, skipped=[f"{name}: {why}" for name, why in skipped.items()])


def _read_drafts(store: Store, mirror: Mirror) -> tuple[list[DocDraft], dict[str, str]]:
    """Return a draft of each file, and the reason for each that was skipped.

    In a folder, a file that cannot be read is skipped, but a secret in any file refuses them all.
    """
    is_one_file = os.path.isfile(mirror.path)
    paths = [mirror.path] if is_one_file else _list_doc_files(mirror.path)
    drafts = []
    skipped = {}
    problems: list[Problem] = []
    for path in paths:
        name = system.make_git_path(path, os.path.dirname(mirror.path))
        name = name.encode(errors="replace").decode()
        try:
            drafts.append(_read_draft(store, mirror, path, name))
        except Rejected as error:
            first = error.problems[0]
            if is_one_file or first.rule in ("secret", "tags"):
                for problem in error.problems:
                    problems.append(problem._replace(message=f"{name}: {problem.message}"))
            elif first.rule != "empty":
                skipped[name] = first.message
        except PermissionError:
            skipped[name] = "permission denied"
    if problems:
        raise Rejected(problems)
    return drafts, skipped


def _read_draft(store: Store, mirror: Mirror, path: str, name: str) -> DocDraft:
    page = read_page(path)
    draft = DocDraft(
        id=derive_id(mirror.key, mirror.scope, name),
        text=page.text,
        origin="mirror",
        scope=mirror.scope,
        title=mirror.title or page.title,
        type=mirror.type,
        tags=mirror.tags or (),
        source=name,
        mirror=mirror.key,
    )
    return writer.validate_draft(store, draft, mirror.redact)


def read_page(path: str) -> page_text.Page:
    """Return the text of a file, or its main text if it is HTML."""
    with open(path, "rb") as file:
        data = file.read(page_text.MAX_BYTES + 1)
    if path.lower().endswith((".html", ".htm")):
        return page_text.extract_page(data)
    if len(data) > files.MAX_BYTES:
        raise make_rejection("size", f"it is larger than {files.MAX_BYTES >> 20} MB; split it")
    return page_text.Page(decode(data))


def _list_doc_files(folder: str) -> list[str]:
    """Return the docs under a folder. It skips what is hidden, and links, which may go anywhere."""
    paths = []
    for parent, subfolders, names in os.walk(folder, onerror=_raise_error):
        subfolders[:] = [name for name in subfolders if not _is_ignored(name)]
        for name in names:
            path = os.path.join(parent, name)
            is_doc = files.is_doc(name) and not _is_ignored(name)
            if is_doc and os.path.isfile(path) and not os.path.islink(path):
                paths.append(path)
        if len(paths) > files.MAX_FILES:
            message = f"{folder} holds more than {files.MAX_FILES:,} docs; add smaller folders"
            raise make_rejection("size", message)
    return sorted(paths)


def _is_ignored(name: str) -> bool:
    return name.startswith(".") or name == "node_modules"


def _raise_error(error: OSError) -> None:
    raise error
