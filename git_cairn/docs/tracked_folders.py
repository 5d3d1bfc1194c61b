"""Naming tracked files and folders as docs. Only the name is a record: every clone indexes its own checkout."""

from __future__ import annotations

import posixpath
import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from git_cairn import caches, when
from git_cairn.docs import files, library, mirrors, tracked
from git_cairn.docs.doc import Added
from git_cairn.errors import CairnError, Rejected, make_rejection
from git_cairn.markdown.sections import normalize_type
from git_cairn.records.entry import list_lineage
from git_cairn.records.format import JsonObject, derive_id
from git_cairn.records.revision import PERSONAL, Content
from git_cairn.store import placement, removal, scopes, validation
from git_cairn.store.store import Store
from git_cairn.text import one_line, pluralize

_DOC_FOLDER = r"(?i)\.?(?:docs?|documentation|adrs?|(?:architecture[-_])?decisions|decision[-_]records|rfcs|runbooks)"
_NOT_OURS = {
    "node_modules",
    "vendor",
    "third_party",
    "third-party",
    "test",
    "tests",
    "testdata",
    "fixtures",
}
_OFFERED_DEPTH = 3


class Offer(NamedTuple):
    path: str
    files: int


def suggest_folders(store: Store) -> list[Offer]:
    """The folders at HEAD that look like docs or ADRs, and are not indexed yet."""
    repo = store.repo
    if not (repo.root and repo.head):
        return []
    named, found = {folder.body["path"] for folder in tracked.folders(store)}, Counter[str]()
    for path in files.at(repo.git, repo.head, ["."]):
        parts = path.split("/")[:-1][:_OFFERED_DEPTH]
        depth = next((n for n, part in enumerate(parts, 1) if re.fullmatch(_DOC_FOLDER, part)), 0)
        if depth and _NOT_OURS.isdisjoint(parts[:depth]) and named.isdisjoint(files.holders(path)):
            found["/".join(parts[:depth])] += 1
    return [Offer(*pair) for pair in sorted(found.items())]


def holds_docs(store: Store, path: str) -> bool:
    """Whether git tracks this file, or a doc in this folder; one that is only staged counts."""
    repo = store.repo
    staged = (
        repo.git.fields("--literal-pathspecs", "ls-files", "-z", "--stage", "--", path)
        if repo.root
        else []
    )
    names = (item.partition("\t")[2] for item in staged if item.startswith("100"))
    return any(name == path or files.is_doc(name) for name in names) or bool(
        repo.head and files.at(repo.git, repo.head, [path])
    )


def track(
    store: Store,
    paths: Sequence[str],
    *,
    type: str | None = None,
    tags: Sequence[str] = (),
    scope: str | None = None,
) -> Added:
    """`paths` are from the root."""
    store.check_may_write()
    labels = validation.normalize_content(Content("-", tags=tuple(tags)))
    if problems := validation.find_problems(labels) or validation.find_secrets(store, labels):
        raise Rejected(problems)
    given = {
        "type": normalize_type(type),
        "tags": list(labels.tags),
        "scope": scope and scopes.resolve(store, scope),
    }
    if store.repo and given["scope"] == PERSONAL:
        raise make_rejection(
            "scope", "a tracked doc belongs to this repository, so it cannot be personal"
        )
    wanted = list(dict.fromkeys(_checked(store, path) for path in paths))
    before = {doc.id: doc.head.id for doc in library.list_docs(store, store.view)}
    changes = [item for path in wanted for item in _naming(store, path, given)]
    placement.write_each(store, changes)
    for mirror in mirrors.listing(store):
        # It was added before it was committed.
        if store.repo.root and not set(wanted).isdisjoint(
            _holders_of(mirror.path, store.repo.root)
        ):
            library.unmirror(store, mirror)
    found = [doc for doc in library.list_docs(store, store.view) if doc.origin == "tracked"]
    docs = [doc for doc in found if not set(wanted).isdisjoint(files.holders(doc.source))]
    caches.warm(store)
    covered = {holder for doc in docs for holder in files.holders(doc.source)}
    skipped = [
        f"{path}: it has no readable doc at HEAD yet; commit it"
        for path in wanted
        if path not in covered
    ]
    if new := _uncommitted(store, [path for path in wanted if path in covered]):
        store.warnings.append(
            f"{pluralize(len(new), 'doc')} will be searched once committed: {one_line(', '.join(new), 200)}"
        )
    updated = sum(before.get(doc.id, doc.head.id) != doc.head.id for doc in docs)
    return Added(docs, sum(doc.id not in before for doc in docs), updated, 0, skipped)


def _uncommitted(store: Store, paths: Sequence[str]) -> list[str]:
    repo = store.repo
    if not (paths and repo.root and repo.head):
        return []
    options = ("-z", "--cached", "--others", "--exclude-standard")
    present = set(
        filter(
            files.is_doc, repo.git.fields("--literal-pathspecs", "ls-files", *options, "--", *paths)
        )
    )
    return sorted(present - files.at(repo.git, repo.head, paths).keys())


def _holders_of(absolute: str, root: str) -> list[str]:
    return (
        list(files.holders(absolute.removeprefix(f"{root}/")))
        if absolute.startswith(f"{root}/")
        else []
    )


def _checked(store: Store, typed: str) -> str:
    path = posixpath.normpath(typed)
    if (
        not typed
        or "\0" in path
        or posixpath.isabs(path)
        or path.split("/")[0] == ".."
        or len(path) > 1000
    ):
        raise make_rejection("path", f"{one_line(typed, 80)!r} is not a path inside the repository")
    if not holds_docs(store, path.encode(errors="replace").decode()):
        raise CairnError(
            f"git tracks no doc at {one_line(path, 80)} ({', '.join(files.SUFFIXES)}); `git add` it first"
        )
    return path


def _naming(store: Store, path: str, given: JsonObject) -> list[removal.Item]:
    old = next((folder for folder in tracked.folders(store) if folder.body["path"] == path), None)
    content = (
        old.row.content
        if old
        else {"text": "", "path": path, "created": when.now(), "scope": "shared"}
    )
    content |= {key: value for key, value in given.items() if value}
    content["id"] = derive_id("folder", content["scope"], path)
    if old and old.row.content == content:
        return []
    moved = removal.plan_forgetting(
        store, [old] if old and old.id != content["id"] else [], placement.EVERYWHERE
    )
    earlier = list_lineage(removal.list_visible_rows(store, content["id"]))
    return [("folder", {**content, "supersedes": earlier}, placement.EVERYWHERE), *moved]
