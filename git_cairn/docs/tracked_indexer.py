"""Putting the tracked docs of a commit into the index."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from itertools import islice
from typing import NamedTuple

from git_cairn import when
from git_cairn.docs import adr, discovery, files, project_files, tracked_tables
from git_cairn.errors import IndexOutOfDate, Rejected
from git_cairn.git import objects
from git_cairn.markdown import sections
from git_cairn.records import changes
from git_cairn.records.doc import DocFolder, SectionFields
from git_cairn.records.format import VERSION, RawRecord, derive_id, encode_record
from git_cairn.records.revision import SHARED, Content
from git_cairn.store.store import Store
from git_cairn.store.validation import MAX_LABEL
from git_cairn.text import decode, one_line, pluralize

_MAX_EARLIER_VIEWS = 7
_MAX_FILES_IN_HOOK = 10


class _File(NamedTuple):
    """One version of a tracked doc.

    The IDs of its sections are derived from its `repr`, and memories may relate to those. So
    neither its name nor its fields can change.
    """

    path: str
    blob: str
    scope: str
    type: str | None
    tags: list[str]
    superseded: bool

    @property
    def version(self) -> str:
        return derive_id(ascii(self))


def index_commit(
    store: Store, commit: str, folders: Sequence[DocFolder], view_key: str
) -> list[str]:
    """Index a commit's project files, and its docs in these folders, which are newest first.

    Return their versions.
    """
    # Anybody who can push can name a path, so it is only ever looked up in a commit's tree.
    folders_by_path = {
        folder.path: folder for folder in reversed(folders) if _is_inside(folder.path)
    }
    blobs = _list_blobs(store, commit, [*folders_by_path, *_list_project_files(store, commit)])
    with tracked_tables.open_tables(store):
        statuses = _read_statuses(store, blobs)
        wanted = {file.version: file for file in _list_files(blobs, statuses, folders_by_path)}

        recent = dict(list(tracked_tables.load_recent_views(store).items())[-_MAX_EARLIER_VIEWS:])
        still_used = set(wanted).union(*(versions.split() for versions in recent.values()))
        indexed = tracked_tables.list_versions(store)
        new_files = [file for version, file in wanted.items() if version not in indexed]
        added = _iter_versions(store, commit, new_files)
        tracked_tables.replace_versions(store, indexed - still_used, added)

        if not statuses.keys() >= set(blobs.values()):
            # A partial clone may fetch the files that it lacks, so this is worked out again.
            view_key += " in part"
        tracked_tables.save_recent_views(store, {**recent, view_key: " ".join(wanted)})
    return list(wanted)


def _is_inside(path: str) -> bool:
    return path == "." or ("\0" not in path and {"", ".", ".."}.isdisjoint(path.split("/")))


def _list_project_files(store: Store, commit: str) -> list[str]:
    excluded = discovery.read_exclusions(store)
    if excluded is None:
        return []
    found = project_files.find_project_files(store.repo.git, commit)
    return [file.path for file in found if not files.is_under(file.path, excluded)]


def _list_blobs(store: Store, commit: str, paths: Collection[str]) -> dict[str, str]:
    blobs = files.list_blobs(store.repo.git, commit, paths) if paths else {}
    if len(blobs) > files.MAX_FILES:
        store.warnings.append(
            f"only the first {files.MAX_FILES:,} tracked docs are indexed; name smaller folders"
        )
    return dict(islice(blobs.items(), files.MAX_FILES))


def _read_statuses(store: Store, blobs: Mapping[str, str]) -> dict[str, adr.Status | None]:
    """Return the status of each blob that this clone has. One that is no readable doc has None."""
    statuses = tracked_tables.load_statuses(store, blobs.values())
    unread = set(blobs.values()) - statuses.keys()
    if store.index.nonblocking and len(unread) > _MAX_FILES_IN_HOOK:
        raise IndexOutOfDate
    unreadable = set()
    for blob, text in _read_texts(store, unread):
        statuses[blob] = None
        if text is None:
            unreadable.add(blob)
        elif text.strip():
            statuses[blob] = adr.read_status(text)
        tracked_tables.save_status(store, blob, statuses[blob])
    paths = [one_line(path, 80) for path, blob in blobs.items() if blob in unreadable]
    if paths:
        why = f"over {files.MAX_BYTES >> 20} MB or not UTF-8 text"
        names = ", ".join(paths[:5])
        store.warnings.append(f"left out {pluralize(len(paths), 'doc')}, {why}: {names}")
    return statuses


def _read_texts(store: Store, blobs: Collection[str]) -> Iterator[tuple[str, str | None]]:
    """Yield each blob with its text, or with None if it is too large or is not text."""
    small = []
    for info in objects.describe(store.repo.git, blobs).values():
        if info.size > files.MAX_BYTES:
            yield info.id, None
        else:
            small.append(info)
    for info, data in zip(small, objects.read(store.repo.git, small), strict=True):
        yield info.id, _decode_text(data)


def _decode_text(data: bytes) -> str | None:
    if b"\0" in data:
        return None
    try:
        return decode(data)
    except Rejected:
        return None


def _list_files(
    blobs: Mapping[str, str],
    statuses: Mapping[str, adr.Status | None],
    folders: Mapping[str, DocFolder],
) -> list[_File]:
    """Return the readable docs, each with the labels of the nearest folder that was named."""
    readable = {}
    for path, blob in blobs.items():
        status = statuses.get(blob)
        if status is not None:
            readable[path] = status
    superseded = adr.find_superseded(readable)
    listed = []
    for path in readable:
        named = [folders[above] for above in files.iter_ancestors(path) if above in folders]
        if not named:
            listed.append(_File(path, blobs[path], SHARED, None, [], path in superseded))
            continue
        folder = named[0]
        tags = [tag[:MAX_LABEL] for tag in folder.tags]
        listed.append(_File(path, blobs[path], folder.scope, folder.type, tags, path in superseded))
    return listed


def _iter_versions(
    store: Store, commit: str, new_files: Sequence[_File]
) -> Iterator[tuple[str, list[RawRecord]]]:
    """Yield each file's version with the records of its sections."""
    if not new_files:
        return
    files_by_blob: dict[str, list[_File]] = {}
    for file in new_files:
        files_by_blob.setdefault(file.blob, []).append(file)
    paths = [file.path for file in new_files]
    last_changes = files.find_last_changes(store.repo.git, commit, paths)
    for blob, text in _read_texts(store, files_by_blob):
        redacted = store.secrets.redact_in_place(text or "")
        for file in files_by_blob[blob]:
            yield file.version, _make_records(file, redacted, last_changes[file.path])


def _make_records(file: _File, text: str, last_change: files.LastChange) -> list[RawRecord]:
    time = when.format_stored(datetime.fromtimestamp(last_change.seconds, UTC))
    header = {"v": VERSION, "kind": "doc", "nonce": "", "author": last_change.author, "time": time}
    # The doc's ID stays the same as the file changes, and in every clone.
    doc_id = derive_id("tracked", file.path)
    version = file.version
    records = []
    for part, section in enumerate(sections.split(text, file.path)):
        fields = SectionFields(
            part, section.line, "tracked", doc_id, tracked=version, superseded=file.superseded
        )
        content = Content(
            text=section.text,
            scope=file.scope,
            type=file.type,
            title=section.title,
            tags=tuple(file.tags),
            source=file.path,
            other=fields.as_json(),
        )
        change = changes.make_revision("doc", derive_id(version, str(part)), content, time, [])
        records.append(encode_record({**header, **change.fields, "everywhere": True}))
    return records
