"""Lists what each commit did to some files."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from git_cairn.code.anchors.files import read_blobs
from git_cairn.git.process import Git, join_lines
from git_cairn.git.repository import Repository

MAX_COMMITS = 5000
MAX_HELD_BYTES = 32 << 20
_MAX_ARGUMENTS = 200
_DIFF_TREE = [
    "diff-tree",
    "--stdin",
    "-r",
    "-z",
    "-c",
    "--raw",
    "--root",
    "--no-renames",
    "--no-abbrev",
]


class FileEdit(NamedTuple):
    """What one commit did to one file. A blob is empty where there was no file."""

    age: int
    """It sorts the newest commit first."""
    commit: str
    path: str
    old_blobs: list[str]
    """One for each parent."""
    new_blob: str


def list_edits(
    git: Git, tip: str, paths: Collection[str], bases: Collection[str | None]
) -> Iterator[FileEdit]:
    """Yield the edits to these files, newest first, back to where all the bases meet."""
    printable_paths = sorted(filter(str.isprintable, paths))
    if not printable_paths:
        return
    excluded = [f"^{commit}" for commit in _find_common_ancestors(git, bases)]
    walk = ("--literal-pathspecs", "rev-list", "--date-order", f"-n{MAX_COMMITS}", "--stdin")
    commits = git.maybe(*walk, input=join_lines([tip, *excluded, "--", *printable_paths]))
    if not commits:
        return
    pathspecs = printable_paths if len(printable_paths) <= _MAX_ARGUMENTS else []
    listing = git.maybe("--literal-pathspecs", *_DIFF_TREE, "--", *pathspecs, input=commits + "\n")

    # A commit's ID is followed by two fields for each file: its modes and blobs, then its path.
    fields = enumerate((listing or "").split("\0"))
    commit = ""
    for age, field in fields:
        if not field.startswith(":"):
            commit = field.strip()
            continue
        _, path = next(fields)
        if path in paths:
            *old_blobs, new_blob = _parse_blobs(field)
            yield FileEdit(age, commit, path, old_blobs, new_blob)


def read_versions(repo: Repository, path: str, edits: Iterable[FileEdit]) -> dict[str, bytes]:
    """Return the text of a file before and after these edits, by blob, as far as there is room."""
    blobs = dict.fromkeys(blob for edit in edits for blob in (edit.new_blob, *edit.old_blobs))
    texts = {"": b""}
    held_bytes = 0
    for source in read_blobs(repo, [(path, blob) for blob in blobs]):
        held_bytes += len(source.text)
        if held_bytes > MAX_HELD_BYTES:
            break
        texts[source.blob] = source.text
    return texts


def _find_common_ancestors(git: Git, bases: Collection[str | None]) -> list[str]:
    if not bases or None in bases or len(bases) > _MAX_ARGUMENTS:
        return []
    return (git.maybe("merge-base", "--octopus", *sorted(filter(None, bases))) or "").split()


def _parse_blobs(field: str) -> Iterator[str]:
    for word in field.split(" "):
        if len(word) >= 40:
            yield word if word.strip("0") else ""
