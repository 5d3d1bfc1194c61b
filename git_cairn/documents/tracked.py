"""Which versions of the tracked docs a view has. Every `recall` asks, so a known answer costs no process.

Their sections are rows of the index alone, never of a ledger: git has the files already.
"""

from __future__ import annotations

import json

from git_cairn.index import database
from git_cairn.records.entry import Entry
from git_cairn.store import entries
from git_cairn.store.filters import Filters
from git_cairn.store.store import Store
from git_cairn.store.view import View

SOURCE = "tracked:"
RECENT = "tracked.recent"
"""In the index's `meta`: the latest views, each as what was asked and the versions that answered it."""


def folders(store: Store) -> list[Entry]:
    """The files and folders that `doc add` has named, newest first."""
    return list(entries.newest(store, View(), Filters(["folder"])))


def versions(store: Store, view: View) -> frozenset[str]:
    """For `Filters.tracked`. It indexes what is new, unless the store is in a hurry."""
    if not (view.commit and (named := folders(store))):
        return frozenset()
    asked = " ".join([view.commit, *(folder.row.name[:16] for folder in named)])
    if (known := json.loads(database.get(store.db, RECENT) or "{}").get(asked)) is None and not store.index.hurry:
        from git_cairn.documents.indexing import level

        known = level(store, view.commit, named, asked)
    return frozenset((known or "").split())
