"""Copying the docs of a folder that git does not track here, and following it when asked to."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace

from git_cairn.docs import adr, files, library, mirrors, page_text, writer
from git_cairn.docs.doc import Added
from git_cairn.docs.mirrors import Mirror
from git_cairn.errors import CairnError, Problem, Rejected, make_rejection
from git_cairn.markdown.sections import normalize_type
from git_cairn.records.format import derive_id
from git_cairn.records.revision import PERSONAL
from git_cairn.store import placement, scopes
from git_cairn.store.index.intake import is_purged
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
    """A file or a folder. What was chosen when it was first added holds until it is given again."""
    store.check_may_write()
    path = os.path.realpath(typed)
    if not (os.path.isdir(path) or os.path.isfile(path)):
        raise CairnError(
            f"there is no file or folder {typed}; give a path, an http(s) URL, or - for stdin"
        )
    old = mirrors.of(store, path) or Mirror(path, SCOPE if store.in_repository else PERSONAL)
    chosen = Mirror(
        path,
        scopes.resolve(store, scope) if scope else old.scope,
        normalize_type(type) or old.type,
        list(tags) or old.tags,
        (title or old.title) if os.path.isfile(path) else None,
        redact or old.redact,
    )
    added = _follow(store, chosen)
    if not (added.docs or added.skipped or added.removed):
        raise CairnError(
            f"there is no doc in {typed}; a doc's name ends in {', '.join(files.SUFFIXES)}"
        )
    mirrors.keep(store, chosen)
    return added


def refresh(store: Store) -> Added:
    """Every mirror. One whose folder is missing keeps its docs: a disk may only be unmounted."""
    store.check_may_write()
    total = Added()
    for one in mirrors.listing(store):
        if not os.path.exists(one.path):
            total += Added(
                skipped=[
                    f"{one.path}: it is missing; `git cairn doc rm` with that path forgets its docs"
                ]
            )
        elif one.scope not in scopes.list_names(store):
            mirrors.drop(store, one)
        else:
            total += _follow(store, one)
    return total


def _follow(store: Store, one: Mirror) -> Added:
    texts, skipped = _read(store, one)
    retired = adr.superseded({text.source or "": adr.status(text.text) for text in texts})
    old, present = library.mirrored(store, one), {text.id for text in texts}
    gone = [doc for doc in old if doc.id not in present and doc.source not in skipped]
    leaving, known = {doc.id for doc in gone} | present, {doc.id for doc in old}
    twins = {
        digest: twin
        for digest, twin in writer.twins(store, one.scope).items()
        if twin not in leaving
    }
    twins |= {text.digest: text.id for text in texts if text.id in known}
    kept = []
    for text in texts:
        if is_purged(store.db, text.id):
            skipped[text.source or ""] = "it was purged"
        elif (twin := twins.setdefault(text.digest, text.id)) == text.id or text.id in known:
            kept.append(replace(text, superseded=text.source in retired))
        else:
            skipped[text.source or ""] = f"it has the same text as {twin}"
    if kept and store.in_repository:
        scopes.ensure(store, one.scope)
    added = writer.write(store, kept, placement.EVERYWHERE, gone)
    return replace(added, skipped=[f"{name}: {why}" for name, why in skipped.items()])


def _read(store: Store, one: Mirror) -> tuple[list[writer.Text], dict[str, str]]:
    """In a folder, a file that cannot be read is passed over; a secret in any file refuses them all."""
    texts, skipped, problems = [], {}, list[Problem]()
    for path in [one.path] if os.path.isfile(one.path) else sorted(_walk(one.path)):
        name = os.path.relpath(path, os.path.dirname(one.path)).encode(errors="replace").decode()
        try:
            page, doc_id = _page(path), derive_id(one.key, one.scope, name)
            labels = (one.title or page.title, one.type, one.tags or (), name)
            text = writer.Text(doc_id, page.text, "mirror", one.scope, *labels, mirror=one.key)
            texts.append(writer.checked(store, text, one.redact))
        except Rejected as error:
            if path == one.path or error.problems[0].rule in ("secret", "tags"):
                problems += (
                    problem._replace(message=f"{name}: {problem.message}")
                    for problem in error.problems
                )
            elif error.problems[0].rule != "empty":
                skipped[name] = error.problems[0].message
        except PermissionError:
            skipped[name] = "permission denied"
    if problems:
        raise Rejected(problems)
    return texts, skipped


def _page(path: str) -> page_text.Page:
    with open(path, "rb") as file:
        data = file.read(page_text.MAX_BYTES + 1)
    if path.lower().endswith((".html", ".htm")):
        return page_text.main_text(data)
    if len(data) > files.MAX_BYTES:
        raise make_rejection("size", f"it is larger than {files.MAX_BYTES >> 20} MB; split it")
    return page_text.Page(decode(data), None)


def _walk(folder: str) -> Iterator[str]:
    """Not into hidden folders, nor along links, which may lead anywhere."""
    count = 0

    def refuse(error: OSError) -> None:
        raise error

    for parent, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = [
            name for name in folders if not name.startswith(".") and name != "node_modules"
        ]
        for path in (
            os.path.join(parent, name)
            for name in names
            if files.is_doc(name) and not name.startswith(".")
        ):
            if os.path.isfile(path) and not os.path.islink(path):
                if (count := count + 1) > files.MAX_FILES:
                    raise make_rejection(
                        "size",
                        f"{folder} holds more than {files.MAX_FILES:,} docs; add smaller folders",
                    )
                yield path
