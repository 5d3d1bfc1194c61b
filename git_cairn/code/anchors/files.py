"""The code that anchors are checked against: a commit, what is staged, or the work tree.

A blob is git's ID for a file's bytes. Where there is no file, it is empty.
"""

from __future__ import annotations

import os
import stat
import sys
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from git_cairn import system
from git_cairn.code.anchors.paths import is_trackable, is_under, make_relative
from git_cairn.git.repository import Repository
from git_cairn.records.anchor import StoredAnchor

if TYPE_CHECKING:
    from git_cairn.code.anchors.source import Source

MAX_BYTES = 100 << 20
UNREAD = b"\0"
"""Stands for the content of a file that is larger than that."""
_MAX_PATHSPECS = 200
_SMALL_BYTES = 500_000
_OWN_FOLDER = ".cairn"
_GREP = [
    "grep",
    "-z",
    "-I",
    "-w",
    "-F",
    "--no-color",
    "--no-line-number",
    "--no-column",
    "--no-recurse-submodules",
]


class Baseline(NamedTuple):
    """The commit on which some files rest, and the paths in which they differ from it."""

    commit: str | None
    dirty: list[str]


class Files:
    """The files of a commit or, with no commit, those that are staged."""

    def __init__(self, repo: Repository, commit: str | None) -> None:
        self.repo = repo
        self.git = repo.git
        self.commit = commit
        self._blobs: dict[str, str] = {}
        self._looked_up: set[str] = set()

    def add_blobs(self, blobs: dict[str, str]) -> None:
        """Take these blobs from a diff, which saves asking git."""
        self._blobs |= blobs
        self._looked_up.update(blobs)

    def prefetch(self, paths: Collection[str]) -> None:
        """Look up these files and directories with one process."""
        if "." in self._looked_up:
            return
        wanted = [path for path in paths if path not in self._looked_up and is_trackable(path)]
        if len(wanted) > _MAX_PATHSPECS:
            wanted = ["."]
        if wanted:
            self._blobs |= self._look_up(wanted)
            self._looked_up.update(wanted)

    def get_blob(self, path: str) -> str:
        self.prefetch([path])
        return self._blobs.get(path, "")

    def list_blobs(self, directory: str) -> dict[str, str]:
        """Return the blob of each file under a directory, by its path from the root."""
        self.prefetch([directory])
        blobs = self._blobs.items()
        return {path: blob for path, blob in blobs if blob and is_under(path, directory)}

    def list_paths(self) -> Collection[str]:
        return self.list_blobs(".")

    def list_directory(self, directory: str) -> dict[str, str]:
        """Return the blob of each file under a directory, by its path from there, in order."""
        blobs = self.list_blobs(directory)
        return {make_relative(path, directory): blobs[path] for path in sorted(blobs)}

    def hash_directory(self, directory: str) -> str:
        """Return a hash of its files' names and bytes, or "" if it has no file."""
        blobs = self.list_directory(directory)
        return hash_mapping(blobs) if blobs else ""

    def get_version(self, anchor: StoredAnchor, path: str) -> str:
        """Return the hash of the file at a path or, for an anchor to one, of the directory."""
        return self.hash_directory(path) if anchor.directory else self.get_blob(path)

    def read_sources(self, paths: Collection[str]) -> Iterator[Source]:
        """Yield the files one at a time, but not those that are absent or not yet fetched."""
        self.prefetch(paths)
        return read_blobs(self.repo, [(path, self.get_blob(path)) for path in paths])

    def read_source(self, path: str) -> Source | None:
        return next(self.read_sources([path]), None)

    def list_changed_since(self, commit: str) -> list[str] | None:
        """Return the paths that differ from a commit, or None if this clone lacks it."""
        options = ("-z", "--name-only", "--no-renames")
        if self.commit:
            listing = self.git.maybe("diff-tree", *options, "-r", commit, self.commit, "--")
        else:
            listing = self.git.maybe("diff-index", *options, "--cached", commit, "--")
        return None if listing is None else listing.split("\0")[:-1]

    @cached_property
    def baseline(self) -> Baseline:
        if self.commit or not self.repo.head:
            return Baseline(self.commit, [])
        return Baseline(self.repo.head, self.list_changed_since(self.repo.head) or [])

    @cached_property
    def stamp(self) -> str:
        """A text that changes whenever any file does."""
        if self.commit:
            return self.commit
        return hash_strings(f"{path} {blob}" for path, blob in self.list_blobs(".").items())

    def grep_words(
        self, words: Iterable[str], extensions: Iterable[str]
    ) -> list[tuple[str, bytes]]:
        """Return each line that has one of these words, with its path."""
        patterns = "".join(f"{word}\n" for word in words if word and word.isprintable())
        if not patterns:
            return []
        pathspecs = [f":(icase)*{extension}" for extension in extensions]
        command = [*_GREP, "-f", "-", self._grep_target, "--", *pathspecs]
        matches = []
        for output_line in self.git.call(*command, input=patterns).stdout.split(b"\n"):
            name, _, row = output_line.partition(b"\0")
            if row:
                path = name.decode(errors="replace").removeprefix(f"{self.commit}:")
                matches.append((path, row))
        return matches

    @property
    def _grep_target(self) -> str:
        return self.commit or "--cached"

    def _look_up(self, paths: list[str]) -> dict[str, str]:
        if self.commit:
            command = ["ls-tree", "-r", "-z", self.commit]
            blob_column = 2
        else:
            command = ["ls-files", "-s", "-z"]
            blob_column = 1
        blobs = {}
        for row in self.git.fields("--literal-pathspecs", *command, "--", *paths):
            columns, _, path = row.partition("\t")
            if not path.startswith(f"{_OWN_FOLDER}/"):
                blobs[path] = columns.split(" ")[blob_column]
        return blobs


class WorkTree(Files):
    """The files on disk, uncommitted and untracked ones too. One is read without starting git."""

    def __init__(self, repo: Repository) -> None:
        super().__init__(repo, None)
        self._root = os.path.realpath(repo.root or repo.cwd)
        self._is_sparse = repo.settings.git_value("core.sparsecheckout") not in (None, "false")
        self._skipped: set[str] = set()

    def prefetch(self, paths: Collection[str]) -> None:
        """Do nothing, since nothing is gained here by looking ahead."""

    def get_blob(self, path: str) -> str:
        if path not in self._blobs:
            content = self._read_file(path)
            if content is None:
                self._blobs[path] = self._get_skipped_blob(path)
            else:
                self._blobs[path] = self._hash_content(content)
        return self._blobs[path]

    def list_blobs(self, directory: str) -> dict[str, str]:
        blobs = {
            path: indexed_blob or self.get_blob(path)
            for path, indexed_blob in self._listing.items()
            if is_under(path, directory)
        }
        return {path: blob for path, blob in blobs.items() if blob}

    def list_paths(self) -> Collection[str]:
        return self._listing

    def get_indexed_blob(self, path: str) -> str:
        """Return the blob of a file that git's index holds just as it is, and otherwise ""."""
        return self._listing.get(path, "")

    def read_sources(self, paths: Collection[str]) -> Iterator[Source]:
        from git_cairn.code.anchors.source import Source

        for path in paths:
            content = self._read_file(path)
            if content is not None:
                self._blobs[path] = self._hash_content(content)
                yield Source(path, content, self._blobs[path])
            elif self._get_skipped_blob(path):
                yield from read_blobs(self.repo, [(path, self._get_skipped_blob(path))])

    def list_changed_since(self, commit: str) -> list[str] | None:
        staged = super().list_changed_since(commit)
        if staged is None:
            return None
        return list(dict.fromkeys([*self._list_unstaged(), *staged]))

    @cached_property
    def stamp(self) -> str:
        unstaged = [f"{path} {self._read_status(path)}" for path in self._list_unstaged()]
        return hash_strings([*unstaged, *self._listing, *self._listing.values()])

    def resolve_symlinks(self, path: str) -> str | None:
        """Return where a path leads, or None if that is outside the repository or in `.git`."""
        target = os.path.realpath(system.locate_git_path(self._root, path))
        if not system.is_inside(target, self._root):
            return None
        real_path = system.make_git_path(target, self._root)
        return real_path if is_trackable(real_path) else None

    @property
    def _grep_target(self) -> str:
        return "--untracked"

    @cached_property
    def _listing(self) -> dict[str, str]:
        """Every file that is not ignored, with its blob if the index holds it just as it is."""
        listing = {}
        for row in self.git.fields("ls-files", "-z", "-t", "-s", "-m", "-o", "--exclude-standard"):
            tag = row[0]
            if tag == "?":
                columns, path = "", row[2:]
            else:
                columns, _, path = row.partition("\t")
            if path.partition("/")[0] == _OWN_FOLDER:
                continue
            listing[path] = columns.split(" ")[2] if tag in "HS" else ""
            if tag == "S":
                self._skipped.add(path)
        return listing

    def _list_unstaged(self) -> list[str]:
        return [path for path, blob in self._listing.items() if not blob]

    def _get_skipped_blob(self, path: str) -> str:
        """Return the blob of a file that a sparse checkout leaves out. Such a file is not gone."""
        if not self._is_sparse:
            return ""
        blob = self.get_indexed_blob(path)
        return blob if path in self._skipped else ""

    def _read_file(self, path: str) -> bytes | None:
        try:
            full_path = system.locate_git_path(self._root, self.resolve_symlinks(path) or "")
            status = os.stat(full_path)
            if not stat.S_ISREG(status.st_mode):
                return None
            with open(full_path, "rb") as file:
                return file.read() if status.st_size <= MAX_BYTES else UNREAD
        except (OSError, ValueError):
            return None

    def _read_status(self, path: str) -> tuple[int, ...]:
        try:
            status = os.lstat(system.locate_git_path(self._root, path))
        except OSError:
            return ()
        return status.st_mtime_ns, status.st_ctime_ns, status.st_size

    def _hash_content(self, content: bytes) -> str:
        algorithm = self.repo.settings.git_value("extensions.objectformat") or "sha1"
        data = b"blob %d\0" % len(content) + content
        # hashlib loads OpenSSL, which costs a hook more than hashing a small file with CPython's
        # own code does.
        if algorithm == "sha1" and len(content) < _SMALL_BYTES and "hashlib" not in sys.modules:
            with suppress(ImportError):
                return str(__import__("_sha1").sha1(data).hexdigest())
        import hashlib

        return hashlib.new(algorithm, data).hexdigest()


class TreeDiff(NamedTuple):
    before: Files
    after: Files
    paths: list[str]
    """Those that differ."""


def diff_trees(repo: Repository, old: str | None, new: str | None) -> TreeDiff:
    """Compare two commits, or a commit and what is staged. One process gives the blobs too."""
    before = Files(repo, old)
    after = Files(repo, new)
    if old is None:
        return TreeDiff(before, after, list(after.list_paths()))
    options = ("-z", "--raw", "--no-abbrev", "--no-renames")
    if new:
        fields = repo.git.fields("diff-tree", *options, "-r", old, new, "--")
    else:
        staged = ("--cached", "--ita-invisible-in-index")
        fields = repo.git.fields("diff-index", *options, *staged, old, "--")
    paths = []
    for columns, path in zip(fields[::2], fields[1::2], strict=True):
        _, _, old_blob, new_blob, status = columns.split(" ")
        if status == "U" or path.startswith(f"{_OWN_FOLDER}/"):
            continue
        paths.append(path)
        # A path with no blob is left to be looked up, since it may be a directory.
        if old_blob.strip("0"):
            before.add_blobs({path: old_blob})
        if new_blob.strip("0"):
            after.add_blobs({path: new_blob})
    return TreeDiff(before, after, paths)


def read_blobs(repo: Repository, files: Collection[tuple[str, str]]) -> Iterator[Source]:
    """Yield the file for each pair of a path and a blob, if this clone has the blob."""
    from git_cairn.code.anchors.source import Source
    from git_cairn.git import objects

    infos = objects.describe(repo.git, (blob for _, blob in files if blob))
    present = [
        (path, infos[blob]) for path, blob in files if blob in infos and infos[blob].type == "blob"
    ]
    contents = objects.read(repo.git, [info for _, info in present if info.size <= MAX_BYTES])
    for path, info in present:
        content = next(contents) if info.size <= MAX_BYTES else UNREAD
        yield Source(path, content, info.id)


def hash_strings(parts: Iterable[str]) -> str:
    from hashlib import sha256

    return sha256("\0".join(parts).encode(errors="replace")).hexdigest()[:16]


def hash_mapping(mapping: dict[str, str]) -> str:
    return hash_strings(part for pair in mapping.items() for part in pair)
