"""A directory's content is the names of its files and the fingerprint of each."""

from __future__ import annotations

import sqlite3
import zlib
from collections.abc import Iterable

from git_cairn.code.anchors import sketch, tables
from git_cairn.code.anchors.anchor import Finding
from git_cairn.code.anchors.files import Files, hash_strings, relative, version
from git_cairn.code.anchors.sketch import Sketch
from git_cairn.code.anchors.source import VERSION
from git_cairn.records.anchor import StoredAnchor

# Above this many files, parsing them all would take seconds.
MAX_PARSED_FILES = 300
_MAX_CANDIDATES = 50


def directory_anchor(db: sqlite3.Connection, files: Files, path: str) -> StoredAnchor:
    anchor = StoredAnchor(path, directory=True)
    return anchor._replace(
        text=version(files, anchor, path),
        fingerprint=_fingerprint(db, files, path),
        sketch=str(Sketch.of(_names(files, path))),
    )


def note(anchor: StoredAnchor) -> str:
    too_many = (
        f"{anchor.path} has over {MAX_PARSED_FILES} files, so they are compared byte for byte"
    )
    return too_many if anchor.scheme.endswith(":listing") else ""


def is_same(db: sqlite3.Connection, files: Files, anchor: StoredAnchor, path: str) -> bool:
    if version(files, anchor, path) == anchor.text:
        return True
    return (
        str(Sketch.of(_names(files, path))) == anchor.sketch
        and _fingerprint(db, files, path) == anchor.fingerprint
    )


def follow(
    db: sqlite3.Connection, files: Files, anchor: StoredAnchor, changed: Iterable[str]
) -> Finding | None:
    """The directory, among those that hold these paths, that has most nearly the same names in it."""
    holders = {path[:end] for path in changed for end, letter in enumerate(path) if letter == "/"}
    names, leaf = Sketch.read(anchor.sketch), anchor.path.rpartition("/")[2]
    nearest = sorted(holders, key=lambda path: (not path.endswith(leaf), path.count("/"), path))[
        :_MAX_CANDIDATES
    ]
    files.prefetch(nearest)
    alike = sorted(
        (
            (names.likeness(sketch.marks(_names(files, path), names.level)), path)
            for path in nearest
        ),
        reverse=True,
    )
    for likeness, path in alike:
        if likeness == 100 and is_same(db, files, anchor, path):
            return Finding("moved", path)
    # One file of a common name, such as `__init__.py`, says nothing.
    return (
        Finding("changed", alike[0][1])
        if alike and alike[0][0] >= 70 and len(names.marks) > 1
        else None
    )


def differences(
    db: sqlite3.Connection, before: Files, was: str, after: Files, now: str
) -> list[tuple[str, str]]:
    """Each file that went, came or changed, as `-`, `+` or `~` and its path."""
    old, new = relative(before.under(was), was), relative(after.under(now), now)
    edited = [name for name in old if name in new and old[name] != new[name]]
    if len(old) <= MAX_PARSED_FILES:
        then, since = (
            _digests(db, files, {_join(path, name): blobs[name] for name in edited})
            for files, path, blobs in ((before, was, old), (after, now, new))
        )
        edited = [name for name in edited if then[_join(was, name)] != since[_join(now, name)]]
    return [
        *(("-", _join(was, name)) for name in old if name not in new),
        *(("+", _join(now, name)) for name in new if name not in old),
        *(("~", _join(now, name)) for name in edited),
    ]


def _join(directory: str, name: str) -> str:
    return name if directory == "." else f"{directory}/{name}"


def _names(files: Files, path: str) -> list[int]:
    return [zlib.crc32(name.encode(errors="replace")) for name in relative(files.under(path), path)]


def _fingerprint(db: sqlite3.Connection, files: Files, path: str) -> str:
    blobs = files.under(path)
    if len(blobs) > MAX_PARSED_FILES:
        return f"{VERSION}:listing:{version(files, StoredAnchor(path, directory=True), path)}"
    inside = relative(_digests(db, files, blobs), path)
    return f"{VERSION}:directory:{hash_strings(part for pair in inside.items() for part in pair)}"


def _digests(db: sqlite3.Connection, files: Files, blobs: dict[str, str]) -> dict[str, str]:
    tables.create(db)
    digests = {name: tables.recalled(db, name, blob) for name, blob in blobs.items()}
    missing = [name for name, digest in digests.items() if not digest]
    taken = {
        source.path: source.fingerprint.rpartition(":")[2] for source in files.sources(missing)
    }
    tables.save(db, ((name, blobs[name], digest) for name, digest in taken.items()))
    return {name: digest or taken.get(name, blobs[name]) for name, digest in digests.items()}
