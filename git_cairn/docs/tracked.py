"""Which versions of the tracked docs a view has. Every `recall` asks, so a known answer costs no process.

Their sections are rows of the index alone, never of a ledger: git has the files already.
"""

from __future__ import annotations

import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from itertools import islice
from typing import NamedTuple

from git_cairn import when
from git_cairn.docs import files
from git_cairn.errors import Rejected
from git_cairn.git import objects
from git_cairn.records.entry import Entry
from git_cairn.records.format import VERSION, RawRecord, derive_id, encode_record
from git_cairn.store import entries
from git_cairn.store.entries import Filters
from git_cairn.store.index import catch_up, database
from git_cairn.store.index.database import IN_JSON_ARRAY, to_json_array
from git_cairn.store.index.intake import Intake
from git_cairn.store.store import Store
from git_cairn.store.view import View
from git_cairn.text import decode, one_line, pluralize

SOURCE = "tracked:"
RECENT = "tracked.recent"
"""In the index's `meta`: the latest views, each as what was asked and the versions that answered it."""

_KEPT_VIEWS, _MAX_TAG_LENGTH = 8, 100
_TABLES = (
    "CREATE TABLE IF NOT EXISTS tracked_blobs (blob TEXT PRIMARY KEY, status TEXT) WITHOUT ROWID",
    "CREATE TABLE IF NOT EXISTS tracked_versions (version TEXT PRIMARY KEY, records TEXT) WITHOUT ROWID",
)


def folders(store: Store) -> list[Entry]:
    """The files and folders that `doc add` has named, newest first."""
    return list(entries.iter_newest(store, View(), Filters(["folder"])))


def load_versions(store: Store, view: View) -> frozenset[str]:
    """For `Filters.tracked`. It indexes what is new, unless the store is in a hurry."""
    if not (view.commit and (named := folders(store))):
        return frozenset()
    asked = " ".join([view.commit, *(folder.row.name[:16] for folder in named)])
    if (
        known := json.loads(database.get_meta(store.db, RECENT) or "{}").get(asked)
    ) is None and not store.index.nonblocking:
        known = level(store, view.commit, named, asked)
    return frozenset((known or "").split())


class _File(NamedTuple):
    path: str
    blob: str
    scope: str
    type: str | None
    tags: list[str]
    superseded: bool


def doc_id(path: str) -> str:
    """It stays the same as the file changes, and in every clone."""
    return derive_id("tracked", path)


def level(store: Store, commit: str, named: Sequence[Entry], asked: str) -> str:
    """Returns the versions that this commit has, with spaces between."""
    from git_cairn.docs import adr

    db = store.db
    # Anybody who can push can name a path, so it is only ever looked up in a commit's tree.
    folders = {
        folder.body["path"]: folder for folder in reversed(named) if _is_inside(folder.body["path"])
    }
    blobs = files.at(store.repo.git, commit, folders) if folders else {}
    if len(blobs) > files.MAX_FILES:
        store.warnings.append(
            f"only the first {files.MAX_FILES:,} tracked docs are indexed; name smaller folders"
        )
        blobs = dict(islice(blobs.items(), files.MAX_FILES))
    with store.index.lock(), database.transaction(db):
        for table in _TABLES:
            db.execute(table)
        stated = _statuses(store, blobs)
        statuses = {
            path: adr.Status(*one) for path, blob in blobs.items() if (one := stated.get(blob))
        }
        retired, wanted = adr.superseded(statuses), {}
        for path in statuses:
            folder = next(folders[holder] for holder in files.holders(path) if holder in folders)
            tags = [tag[:_MAX_TAG_LENGTH] for tag in folder.tags]
            file = _File(
                path, blobs[path], folder.scope, folder.body.get("type"), tags, path in retired
            )
            wanted[derive_id(ascii(file))] = file
        recent = list(json.loads(database.get_meta(db, RECENT) or "{}").items())[1 - _KEPT_VIEWS :]
        versions = " ".join(wanted)
        _replace(
            store,
            commit,
            wanted,
            {*wanted, *(one for _, theirs in recent for one in theirs.split())},
        )
        # A partial clone may fetch the files that it lacks, so that answer is worked out again.
        key = asked if stated.keys() >= set(blobs.values()) else f"{asked} in part"
        database.put_meta(db, RECENT, json.dumps({**dict(recent), key: versions}))
    return versions


def _is_inside(path: str) -> bool:
    return path == "." or ("\0" not in path and {"", ".", ".."}.isdisjoint(path.split("/")))


def _statuses(store: Store, blobs: Mapping[str, str]) -> dict[str, tuple[bool, list[int]] | None]:
    """By blob, for those that this clone has; None for one that is no readable doc."""
    from git_cairn.docs import adr

    known = store.db.execute(
        f"SELECT * FROM tracked_blobs WHERE blob {IN_JSON_ARRAY}", [to_json_array(blobs.values())]
    )
    found = {blob: json.loads(status) for blob, status in known}
    unread = set()
    for blob, text in _texts(store, set(blobs.values()) - found.keys()):
        found[blob] = adr.status(text) if text and text.strip() else None
        store.db.execute("INSERT INTO tracked_blobs VALUES (?, ?)", [blob, json.dumps(found[blob])])
        unread |= {blob} if text is None else set()
    if paths := [one_line(path, 80) for path, blob in blobs.items() if blob in unread]:
        why = f"over {files.MAX_BYTES >> 20} MB or not UTF-8 text"
        store.warnings.append(
            f"left out {pluralize(len(paths), 'doc')}, {why}: {', '.join(paths[:5])}"
        )
    return found


def _texts(store: Store, blobs: Collection[str]) -> Iterator[tuple[str, str | None]]:
    infos = objects.describe(store.repo.git, blobs).values()
    yield from ((info.id, None) for info in infos if info.size > files.MAX_BYTES)
    small = [info for info in infos if info.size <= files.MAX_BYTES]
    for info, data in zip(small, objects.read(store.repo.git, small), strict=True):
        try:
            yield info.id, None if b"\0" in data else decode(data)
        except Rejected:
            yield info.id, None


def _replace(store: Store, commit: str, wanted: Mapping[str, _File], kept: set[str]) -> None:
    db = store.db
    intake, source = Intake(db), catch_up.ensure_source(db, SOURCE).number
    indexed = {version for (version,) in db.execute("SELECT version FROM tracked_versions")}
    for version in indexed - kept:
        [names] = db.execute(
            "SELECT records FROM tracked_versions WHERE version = ?", [version]
        ).fetchone()
        intake.release(source, names.split())
        db.execute("DELETE FROM tracked_versions WHERE version = ?", [version])
    by_blob: dict[str, list[str]] = {}
    for version in wanted.keys() - indexed:
        by_blob.setdefault(wanted[version].blob, []).append(version)
    paths = [wanted[version].path for version in wanted.keys() - indexed]
    changes = files.last_changes(store.repo.git, commit, paths) if paths else {}
    for blob, text in _texts(store, by_blob):
        for version in by_blob[blob]:
            records = list(
                _records(version, wanted[version], text or "", changes[wanted[version].path])
            )
            for record in records:
                intake.hold(source, record)
            db.execute(
                "INSERT INTO tracked_versions VALUES (?, ?)",
                [version, " ".join(one.name for one in records)],
            )
    intake.finish()


def _records(version: str, file: _File, text: str, change: files.Commit) -> Iterator[RawRecord]:
    from git_cairn.markdown import sections

    time = when.format_stored(datetime.fromtimestamp(change.seconds, UTC))
    shared = {
        "v": VERSION,
        "kind": "doc",
        "nonce": "",
        "author": change.author,
        "time": time,
        "created": time,
        "scope": file.scope,
        "supersedes": [],
        "everywhere": True,
        "about": doc_id(file.path),
        "origin": "tracked",
        "tracked": version,
        "source": file.path,
        **{key: value for key in ("type", "tags", "superseded") if (value := getattr(file, key))},
    }
    for part, section in enumerate(sections.split(text, file.path)):
        yield encode_record(
            {**shared, **section._asdict(), "id": derive_id(version, str(part)), "part": part}
        )
