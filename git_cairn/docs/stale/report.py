"""Stale lines for `drift --docs`, the pre-commit hook and the review of a branch."""

from __future__ import annotations

from collections.abc import Sequence

from git_cairn.docs import files, library, tracked
from git_cairn.docs.stale import finder, snapshots
from git_cairn.docs.stale.finder import Document, StaleLine
from git_cairn.store.store import Store
from git_cairn.text import one_line


def build_report(
    store: Store,
    revisions: str | None = None,
    *,
    staged: bool = False,
    at: str | None = None,
    paths: Sequence[str] = (),
) -> list[StaleLine]:
    """Return the lines that are stale in the work tree or at a revision, or those that the staged
    change or a range made so. `paths` are as typed, and choose among the docs."""
    if staged:
        lines = list_staged(store)
    elif revisions:
        lines = list_between(store, *store.repo.range(revisions))
    else:
        lines = list_all(store, at)
    wanted = {store.repo.path_from_root(path) for path in paths}
    return [line for line in lines if not wanted or files.is_under(line.path, wanted)]


def list_all(store: Store, at: str | None = None, *, with_added: bool = True) -> list[StaleLine]:
    repo = store.repo
    head = repo.resolve(at) if at else repo.head
    if not head:
        return []
    if at or not repo.root:
        now = snapshots.snapshot_commit(repo, head)
    else:
        now = snapshots.snapshot_work_tree(repo)
    added = tracked.list_paths(store) if with_added else set()
    documents = finder.read_documents(repo, now, added)
    _warn_of_unreadable(store, documents)
    if with_added and not at:
        documents += _read_stored_docs(store, head)
    if not documents:
        return []
    return _redact_lines(store, finder.find_stale_lines(repo, documents, now, head))


def list_staged(store: Store) -> list[StaleLine]:
    repo = store.repo
    new = snapshots.snapshot_index(repo)
    documents = finder.read_documents(repo, new, tracked.list_paths(store))
    if not (documents and repo.head):
        return []
    old = snapshots.snapshot_commit(repo, repo.head)
    return _redact_lines(store, finder.find_lines_made_stale(repo, documents, old, new))


def list_between(store: Store, base: str, head: str) -> list[StaleLine]:
    repo = store.repo
    new = snapshots.snapshot_commit(repo, head)
    documents = finder.read_documents(repo, new, tracked.list_paths(store))
    if not documents:
        return []
    old = snapshots.snapshot_commit(repo, base)
    lines = _redact_lines(store, finder.find_lines_made_stale(repo, documents, old, new))
    return finder.date_lines(repo, lines, base, head)


def _redact_lines(store: Store, lines: Sequence[StaleLine]) -> list[StaleLine]:
    """Return the lines without likely secrets. One whose name is itself a secret is left out."""
    redacted = []
    for line in lines:
        text = store.secrets.redact(line.text)
        if text == line.text or line.name in text:
            redacted.append(line._replace(text=text))
    return redacted


def _warn_of_unreadable(store: Store, documents: Sequence[Document]) -> None:
    """Warn of each doc in which no name can be found, as in one that was saved as UTF-16."""
    for document in documents:
        if "\0" in document.text:
            path = one_line(document.path, 200)
            store.warnings.append(f"{path} was not checked, since it is not UTF-8 text")


def _read_stored_docs(store: Store, head: str) -> list[Document]:
    """Return the docs that are no files of the repository, each with the commit of its day."""
    documents = []
    for doc in library.list_docs(store, store.view):
        if doc.origin != "tracked":
            written_at = store.repo.git.maybe("rev-list", "-1", f"--before={doc.updated}", head)
            if written_at:
                documents.append(Document(doc.source or doc.id, doc.text, written_at))
    return documents
