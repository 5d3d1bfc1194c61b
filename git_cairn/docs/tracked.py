"""Which versions of the tracked docs a view has.

Every `recall` asks, so a known answer costs no process. The sections of tracked docs are rows of
the index alone, never of a ledger: git has the files already.
"""

from __future__ import annotations

from git_cairn.docs import discovery, tracked_tables
from git_cairn.records.doc import DocFolder
from git_cairn.records.entry import Entry
from git_cairn.store import entries
from git_cairn.store.entries import Filters
from git_cairn.store.store import Store
from git_cairn.store.view import View


def list_folders(store: Store) -> list[Entry]:
    """Return the files and folders that `doc add` has named, newest first."""
    return list(entries.iter_newest(store, View(), Filters(["folder"])))


def list_paths(store: Store) -> set[str]:
    return {folder.row.record_as(DocFolder).path for folder in list_folders(store)}


def find_folders(store: Store, path: str | None) -> list[Entry]:
    """Return the entries that name exactly this path: one for each scope that it was added to."""
    folders = list_folders(store)
    return [folder for folder in folders if folder.row.record_as(DocFolder).path == path]


def load_versions(store: Store, view: View) -> frozenset[str]:
    """Return the value of `Filters.tracked`, after indexing what is new.

    A hook gets IndexOutOfDate if many docs are new.
    """
    if not view.commit:
        return frozenset()
    folders = list_folders(store)
    excluded = discovery.read_exclusions(store)
    if not folders and excluded is None:
        return frozenset()
    view_key = " ".join([view.commit, *(folder.row.name[:16] for folder in folders)])
    if excluded is not None:
        view_key += f" and project files but {excluded!a}"
    known = tracked_tables.load_recent_views(store).get(view_key)
    if known is not None:
        return frozenset(known.split())
    from git_cairn.docs import tracked_indexer

    records = [folder.row.record_as(DocFolder) for folder in folders]
    return frozenset(tracked_indexer.index_commit(store, view.commit, records, view_key))
