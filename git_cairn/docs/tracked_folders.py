"""Naming tracked files and folders as docs.

Only the name is a record: every clone indexes its own checkout.
"""

from __future__ import annotations

import posixpath
import re
from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

from git_cairn import caches, when
from git_cairn.docs import files, library, mirrors, tracked
from git_cairn.docs.doc import Added
from git_cairn.errors import CairnError, Rejected, make_rejection
from git_cairn.markdown.sections import normalize_type
from git_cairn.records import changes
from git_cairn.records.entry import list_lineage
from git_cairn.records.format import derive_id
from git_cairn.records.revision import PERSONAL, Content
from git_cairn.store import placement, removal, scopes, validation
from git_cairn.store.placement import EVERYWHERE, PlacedChange
from git_cairn.store.store import Store
from git_cairn.text import one_line, pluralize

_DOC_FOLDER = (
    r"(?i)\.?(?:docs?|documentation|adrs?|(?:architecture[-_])?decisions|decision[-_]records"
    r"|rfcs|runbooks)"
)
_FOREIGN_FOLDER = r"node_modules|vendor|third[-_]party|tests?|testdata|fixtures"
_MAX_OFFERED_DEPTH = 3
_MAX_PATH_LENGTH = 1000


class Offer(NamedTuple):
    path: str
    files: int


class _Labels(NamedTuple):
    """What was given for a folder. What is empty stays as it was."""

    type: str | None
    tags: tuple[str, ...]
    scope: str | None


def suggest_folders(store: Store) -> list[Offer]:
    """Return the folders at HEAD that look like docs or ADRs, and are not indexed yet."""
    repo = store.repo
    if not (repo.root and repo.head):
        return []
    indexed = tracked.list_paths(store)
    counts: Counter[str] = Counter()
    indexed.update(doc.source for doc in library.list_docs(store, store.view) if doc.record.tracked)
    for path in files.list_blobs(repo.git, repo.head, ["."]):
        folder = _find_doc_folder(path)
        if folder and not files.is_under(path, indexed):
            counts[folder] += 1
    return [Offer(folder, count) for folder, count in sorted(counts.items())]


def holds_docs(store: Store, path: str) -> bool:
    """Say whether git tracks this file, or a doc in this folder. One that is only staged counts."""
    repo = store.repo
    if repo.root:
        for line in repo.git.fields("--literal-pathspecs", "ls-files", "-z", "--stage", "--", path):
            name = line.partition("\t")[2]
            if line.startswith(files.REGULAR_FILE_MODE) and (name == path or files.is_doc(name)):
                return True
    return bool(repo.head and files.list_blobs(repo.git, repo.head, [path]))


def track(
    store: Store,
    paths: Sequence[str],
    *,
    type: str | None = None,
    tags: Sequence[str] = (),
    scope: str | None = None,
) -> Added:
    """Index these files and folders from now on. `paths` are from the root."""
    store.check_may_write()
    labels = _validate_labels(store, type, tags, scope)
    paths = list(dict.fromkeys(_validate_path(store, path) for path in paths))
    # The ID of a tracked doc's first section changes with each version of the doc.
    added_before = tracked.list_paths(store)
    before = library.list_docs(store, store.view)
    heads_before = {d.id: d.head.id for d in before if files.is_under(d.source, added_before)}
    planned = [change for path in paths for change in _plan_folder(store, path, labels)]
    placement.write_each(store, planned)
    _remove_mirrors_under(store, paths)

    docs = library.list_docs(store, store.view)
    docs = [doc for doc in docs if doc.origin == "tracked" and files.is_under(doc.source, paths)]
    caches.warm(store)
    covered = {ancestor for doc in docs for ancestor in files.iter_ancestors(doc.source)}
    _warn_of_uncommitted(store, [path for path in paths if path in covered])
    why_skipped = "it has no readable doc at HEAD yet; commit it"
    return Added(
        docs,
        added=sum(doc.id not in heads_before for doc in docs),
        updated=sum(heads_before.get(doc.id, doc.head.id) != doc.head.id for doc in docs),
        skipped=[f"{path}: {why_skipped}" for path in paths if path not in covered],
    )


def _find_doc_folder(path: str) -> str | None:
    """Return the outermost folder above a file that is named as folders of docs are."""
    names = path.split("/")[:-1]
    for depth, name in enumerate(names[:_MAX_OFFERED_DEPTH], 1):
        if re.fullmatch(_FOREIGN_FOLDER, name):
            return None
        if re.fullmatch(_DOC_FOLDER, name):
            return "/".join(names[:depth])
    return None


def _validate_labels(
    store: Store, type: str | None, tags: Sequence[str], scope: str | None
) -> _Labels:
    content = validation.normalize_content(Content("-", tags=tuple(tags)))
    problems = validation.find_problems(content) or validation.find_secrets(store, content)
    if problems:
        raise Rejected(problems)
    if scope:
        scope = scopes.resolve(store, scope)
    if store.repo and scope == PERSONAL:
        message = "a tracked doc belongs to this repository, so it cannot be personal"
        raise make_rejection("scope", message)
    return _Labels(normalize_type(type), content.tags, scope)


def _validate_path(store: Store, typed: str) -> str:
    path = posixpath.normpath(typed)
    is_outside = posixpath.isabs(path) or path.split("/")[0] == ".."
    if not typed or is_outside or "\0" in path or len(path) > _MAX_PATH_LENGTH:
        raise make_rejection("path", f"{one_line(typed, 80)!r} is not a path inside the repository")
    if not holds_docs(store, path.encode(errors="replace").decode()):
        suffixes = ", ".join(files.SUFFIXES)
        raise CairnError(
            f"git tracks no doc at {one_line(path, 80)} ({suffixes}); `git add` it first"
        )
    return path


def _plan_folder(store: Store, path: str, labels: _Labels) -> list[PlacedChange]:
    """Return the changes that name a path, with these labels."""
    old = next(iter(tracked.find_folders(store, path)), None)
    content = old.content if old else Content(other={"path": path})
    content = content._replace(
        type=labels.type or content.type,
        tags=labels.tags or content.tags,
        scope=labels.scope or content.scope,
    )
    if old and old.content == content:
        return []
    folder_id = derive_id("folder", content.scope, path)
    created = old.created if old else when.now()
    lineage = list_lineage(removal.list_visible_rows(store, folder_id))
    change = changes.make_revision("folder", folder_id, content, created, lineage)
    planned = [PlacedChange(change, EVERYWHERE)]
    if old and old.id != folder_id:
        planned += removal.plan_forgetting(store, [old], EVERYWHERE)
    return planned


def _remove_mirrors_under(store: Store, paths: Collection[str]) -> None:
    """Remove the mirrors of docs that were added before they were committed."""
    if not store.repo.root:
        return
    prefix = f"{store.repo.root}/"
    for mirror in mirrors.list_mirrors(store):
        if mirror.path.startswith(prefix) and files.is_under(
            mirror.path.removeprefix(prefix), paths
        ):
            library.remove_mirror(store, mirror)


def _warn_of_uncommitted(store: Store, paths: Sequence[str]) -> None:
    repo = store.repo
    if not (paths and repo.root and repo.head):
        return
    options = ("-z", "--cached", "--others", "--exclude-standard")
    present = repo.git.fields("--literal-pathspecs", "ls-files", *options, "--", *paths)
    committed = files.list_blobs(repo.git, repo.head, paths)
    new = sorted({path for path in present if files.is_doc(path) and path not in committed})
    if new:
        names = one_line(", ".join(new), 200)
        count = pluralize(len(new), "doc")
        store.warnings.append(f"{count} will be searched once committed: {names}")
