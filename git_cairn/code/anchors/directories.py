"""Anchors to a directory, whose content is the names of its files and the fingerprint of each."""

from __future__ import annotations

import zlib
from collections.abc import Iterable
from typing import NamedTuple

from git_cairn.code.anchors import tables
from git_cairn.code.anchors.files import Files, hash_mapping
from git_cairn.code.anchors.finding import Finding
from git_cairn.code.anchors.paths import join_path, list_folders
from git_cairn.code.anchors.sketch import Sketch, make_marks
from git_cairn.code.anchors.source import VERSION
from git_cairn.records.anchor import StoredAnchor
from git_cairn.store.store import Store

# Above this many files, parsing them all would take seconds.
MAX_PARSED_FILES = 300
_MAX_CANDIDATES = 50
_MIN_LIKENESS = 70


class FileChange(NamedTuple):
    mark: str
    """`-` for a file that went, `+` for one that came, and `~` for one that was edited."""
    path: str


def build_anchor(store: Store, files: Files, path: str) -> StoredAnchor:
    return StoredAnchor(
        path,
        directory=True,
        text=files.hash_directory(path),
        fingerprint=_fingerprint_directory(store, files, path),
        sketch=_sketch_names(files, path),
    )


def write_note(anchor: StoredAnchor) -> str:
    """Return why the directory's files are not read as code, or "" if they are."""
    if not anchor.scheme.endswith(":listing"):
        return ""
    return f"{anchor.path} has over {MAX_PARSED_FILES} files, so they are compared byte for byte"


def is_unchanged(store: Store, files: Files, anchor: StoredAnchor, path: str) -> bool:
    """Whether the directory at this path holds the code that was anchored."""
    if files.hash_directory(path) == anchor.text:
        return True
    if _sketch_names(files, path) != anchor.sketch:
        return False
    return _fingerprint_directory(store, files, path) == anchor.fingerprint


def follow_move(
    store: Store, files: Files, anchor: StoredAnchor, changed_paths: Iterable[str]
) -> Finding | None:
    """Find the directory, of those that hold these paths, with most nearly the same names in it."""
    folders = {folder for path in changed_paths for folder in list_folders(path)}
    old_name = anchor.path.rpartition("/")[2]
    nearest = sorted(folders, key=lambda path: (not path.endswith(old_name), path.count("/"), path))
    candidates = nearest[:_MAX_CANDIDATES]
    files.prefetch(candidates)

    sketch = Sketch.parse(anchor.sketch)
    ranked = []
    for path in candidates:
        marks = make_marks(_hash_names(files, path), sketch.level)
        ranked.append((sketch.measure_likeness(marks), path))
    ranked.sort(reverse=True)
    for likeness, path in ranked:
        if likeness == 100 and is_unchanged(store, files, anchor, path):
            return Finding("moved", path)
    # One file of a common name, such as `__init__.py`, says nothing.
    if not ranked or len(sketch.marks) <= 1:
        return None
    likeness, path = ranked[0]
    return Finding("changed", path) if likeness >= _MIN_LIKENESS else None


def list_changes(
    store: Store, before: Files, old_path: str, after: Files, new_path: str
) -> list[FileChange]:
    """Return each file that went, came or changed between two versions of a directory."""
    old = before.list_directory(old_path)
    new = after.list_directory(new_path)
    edited = [name for name in old if name in new and old[name] != new[name]]
    if len(old) <= MAX_PARSED_FILES:
        old_digests = _digest_files(store, before, old_path, {name: old[name] for name in edited})
        new_digests = _digest_files(store, after, new_path, {name: new[name] for name in edited})
        edited = [name for name in edited if old_digests[name] != new_digests[name]]
    changes = [FileChange("-", join_path(old_path, name)) for name in old if name not in new]
    changes += [FileChange("+", join_path(new_path, name)) for name in new if name not in old]
    changes += [FileChange("~", join_path(new_path, name)) for name in edited]
    return changes


def _hash_names(files: Files, directory: str) -> list[int]:
    return [zlib.crc32(name.encode(errors="replace")) for name in files.list_directory(directory)]


def _sketch_names(files: Files, directory: str) -> str:
    return str(Sketch.from_words(_hash_names(files, directory)))


def _fingerprint_directory(store: Store, files: Files, directory: str) -> str:
    blobs = files.list_directory(directory)
    if len(blobs) > MAX_PARSED_FILES:
        return f"{VERSION}:listing:{files.hash_directory(directory)}"
    return f"{VERSION}:directory:{hash_mapping(_digest_files(store, files, directory, blobs))}"


def _digest_files(
    store: Store, files: Files, directory: str, blobs: dict[str, str]
) -> dict[str, str]:
    """Return the digest of each file's code, by its name. One that cannot be read has its blob."""
    tables.create_tables(store)
    paths = {name: join_path(directory, name) for name in blobs}
    digests = {path: tables.load_digest(store, path, blobs[name]) for name, path in paths.items()}
    missing = [path for path, digest in digests.items() if not digest]
    new_rows = []
    for source in files.read_sources(missing):
        digest = source.fingerprint.rpartition(":")[2]
        digests[source.path] = digest
        new_rows.append((source.path, source.blob, digest))
    tables.save_digests(store, new_rows)
    return {name: digests[path] or blobs[name] for name, path in paths.items()}
