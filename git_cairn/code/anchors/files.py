"""The code that anchors are checked against: a commit, what is staged, or the work tree."""

from __future__ import annotations

import os
import stat
import sys
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

from git_cairn.code.anchors.anchor import is_inside
from git_cairn.git.repository import Repository
from git_cairn.records.anchor import StoredAnchor

if TYPE_CHECKING:
    from git_cairn.code.anchors.source import Source


MAX_BYTES = 100 << 20
_MAX_PATHSPECS = 200
_SMALL_BYTES = 500_000
UNREAD = b"\0"


class Files:
    """The files of a commit; with none, those that are staged. A blob is git's id for a file's bytes, or empty."""

    def __init__(self, repo: Repository, commit: str | None) -> None:
        self.repo, self.git, self.commit = repo, repo.git, commit
        self._blobs: dict[str, str] = {}
        self._listed: set[str] = set()

    def know(self, blobs: dict[str, str]) -> None:
        """Take these blobs from a diff, and save asking git."""
        self._blobs |= blobs
        self._listed.update(blobs)

    def prefetch(self, paths: Collection[str]) -> None:
        """Look up these files and directories with one process."""
        wanted = [] if "." in self._listed else [path for path in paths if path not in self._listed]
        if wanted:
            wanted = ["."] if len(wanted) > _MAX_PATHSPECS else wanted
            self._blobs |= self._list(wanted)
            self._listed.update(wanted)

    def blob(self, path: str) -> str:
        self.prefetch([path])
        return self._blobs.get(path, "")

    def under(self, directory: str) -> dict[str, str]:
        """The blob of each file, by its path from the root."""
        self.prefetch([directory])
        prefix = "" if directory == "." else directory + "/"
        return {
            path: blob
            for path, blob in self._blobs.items()
            if blob and f"{path}/".startswith(prefix)
        }

    def sources(self, paths: Collection[str]) -> Iterator[Source]:
        """One at a time, without those that are absent, or that a partial clone has not fetched."""
        self.prefetch(paths)
        return read_blobs(self.repo, [(path, self.blob(path)) for path in paths])

    def source(self, path: str) -> Source | None:
        return next(self.sources([path]), None)

    def changed_since(self, commit: str) -> list[str] | None:
        """None if this clone lacks that commit."""
        command = (
            ("diff-tree", "-r", commit, self.commit)
            if self.commit
            else ("diff-index", "--cached", commit)
        )
        listing = self.git.maybe(
            command[0], "-z", "--name-only", "--no-renames", *command[1:], "--"
        )
        return None if listing is None else listing.split("\0")[:-1]

    @cached_property
    def footing(self) -> tuple[str | None, list[str]]:
        """A commit, and the paths that differ from it."""
        if self.commit or not self.repo.head:
            return self.commit, []
        return self.repo.head, self.changed_since(self.repo.head) or []

    @cached_property
    def stamp(self) -> str:
        """Changes whenever any file does."""
        return self.commit or hash_strings(
            f"{path} {blob}" for path, blob in self.under(".").items()
        )

    def mentioning(
        self, words: Iterable[str], extensions: Iterable[str]
    ) -> list[tuple[str, bytes]]:
        """Each line that has one of these words, with its path."""
        options = (
            "-z",
            "-I",
            "-w",
            "-F",
            "--no-color",
            "--no-line-number",
            "--no-column",
            "--no-recurse-submodules",
        )
        patterns = "".join(f"{word}\n" for word in words if word and word.isprintable())
        if not patterns:
            return []
        pathspecs = [f":(icase)*{extension}" for extension in extensions]
        found = self.git.call(
            "grep", *options, "-f", "-", *self._where(), "--", *pathspecs, input=patterns
        ).stdout
        rows = (row.partition(b"\0") for row in found.split(b"\n"))
        return [
            (path.decode(errors="replace").removeprefix(f"{self.commit}:"), row)
            for path, _, row in rows
            if row
        ]

    def _where(self) -> list[str]:
        return [self.commit or "--cached"]

    def _list(self, paths: list[str]) -> dict[str, str]:
        command = ("ls-tree", "-r", "-z", self.commit) if self.commit else ("ls-files", "-s", "-z")
        rows = (
            row.partition("\t")
            for row in self.git.fields("--literal-pathspecs", *command, "--", *paths)
        )
        column = 2 if self.commit else 1
        return {
            path: about.split(" ")[column]
            for about, _, path in rows
            if not path.startswith(".cairn/")
        }


class WorkTree(Files):
    """Uncommitted and untracked code included. A single file is looked at without starting git."""

    def __init__(self, repo: Repository) -> None:
        super().__init__(repo, None)
        self._root = os.path.realpath(repo.root or repo.cwd)
        self._sparse = repo.settings.git_value("core.sparsecheckout") not in (None, "false")
        self._index: dict[str, str] | None = None
        self._skipped: set[str] = set()

    def prefetch(self, paths: Collection[str]) -> None:
        """Nothing is gained by looking ahead."""

    def blob(self, path: str) -> str:
        if path not in self._blobs:
            content = self._read(path)
            self._blobs[path] = self._left_out(path) if content is None else self._hash(content)
        return self._blobs[path]

    def under(self, directory: str) -> dict[str, str]:
        prefix = "" if directory == "." else directory + "/"
        found = {path: blob for path, blob in self.listing.items() if f"{path}/".startswith(prefix)}
        return {path: blob for path, known in found.items() if (blob := known or self.blob(path))}

    def sources(self, paths: Collection[str]) -> Iterator[Source]:
        from git_cairn.code.anchors.source import Source

        for path in paths:
            if (content := self._read(path)) is not None:
                self._blobs[path] = self._hash(content)
                yield Source(path, content, self._blobs[path])
            elif blob := self._left_out(path):
                yield from read_blobs(self.repo, [(path, blob)])

    def changed_since(self, commit: str) -> list[str] | None:
        staged = super().changed_since(commit)
        return None if staged is None else list(dict.fromkeys([*self._unstaged, *staged]))

    @cached_property
    def stamp(self) -> str:
        touched = (f"{path} {_status(os.path.join(self._root, path))}" for path in self._unstaged)
        return hash_strings([*touched, *self.listing, *self.listing.values()])

    @property
    def listing(self) -> dict[str, str]:
        """Every file that is not ignored, with its blob if the index has it as it is."""
        if self._index is None:
            self._index = {}
            for row in self.git.fields(
                "ls-files", "-z", "-t", "-s", "-m", "-o", "--exclude-standard"
            ):
                about, _, path = ("", "", row[2:]) if row[0] == "?" else row.partition("\t")
                if path.partition("/")[0] != ".cairn":
                    self._index[path] = about.split(" ")[2] if row[0] in "HS" else ""
                    self._skipped.update([path] * (row[0] == "S"))
        return self._index

    def real_path(self, path: str) -> str | None:
        """From the root, once symlinks are followed; None if they lead out of the repository or into `.git`."""
        real = os.path.relpath(os.path.realpath(os.path.join(self._root, path)), self._root)
        return real if is_inside(real) else None

    @property
    def _unstaged(self) -> list[str]:
        return [path for path, blob in self.listing.items() if not blob]

    def _where(self) -> list[str]:
        return ["--untracked"]

    def _left_out(self, path: str) -> str:
        """A file that a sparse checkout leaves out is not gone."""
        return self.listing[path] if self._sparse and self.listing and path in self._skipped else ""

    def _read(self, path: str) -> bytes | None:
        try:
            full = os.path.join(self._root, self.real_path(path) or "")
            if not stat.S_ISREG((status := os.stat(full)).st_mode):
                return None
            with open(full, "rb") as file:
                return file.read() if status.st_size <= MAX_BYTES else UNREAD
        except (OSError, ValueError):
            return None

    def _hash(self, content: bytes) -> str:
        algorithm = self.repo.settings.git_value("extensions.objectformat") or "sha1"
        data = b"blob %d\0" % len(content) + content
        # hashlib loads OpenSSL, which costs a hook more than hashing a small file with CPython's own code does.
        if algorithm == "sha1" and len(content) < _SMALL_BYTES and "hashlib" not in sys.modules:
            with suppress(ImportError):
                return str(__import__("_sha1").sha1(data).hexdigest())
        import hashlib

        return hashlib.new(algorithm, data).hexdigest()


def compared(repo: Repository, old: str | None, new: str | None) -> tuple[Files, Files, list[str]]:
    """Two commits, or a commit and what is staged, and the paths that differ. One process tells their blobs too."""
    before, after = Files(repo, old), Files(repo, new)
    if old is None:
        return before, after, list(after.under("."))
    command = (
        ("diff-tree", "-r", old, new)
        if new
        else ("diff-index", "--cached", "--ita-invisible-in-index", old)
    )
    fields = repo.git.fields(
        command[0], "-z", "--raw", "--no-abbrev", "--no-renames", *command[1:], "--"
    )
    pairs = zip(fields[::2], fields[1::2], strict=True)
    rows = {
        path: about.split(" ")
        for about, path in pairs
        if about[-1] != "U" and not path.startswith(".cairn/")
    }
    for files, column in ((before, 2), (after, 3)):
        # A path with no blob is left to be looked up: it may be a directory.
        files.know({path: row[column] for path, row in rows.items() if row[column].strip("0")})
    return before, after, list(rows)


def read_blobs(repo: Repository, files: Collection[tuple[str, str]]) -> Iterator[Source]:
    """Those of these paths and blobs that this clone has."""
    from git_cairn.code.anchors.source import Source
    from git_cairn.git import objects

    infos = objects.describe(repo.git, (blob for _, blob in files if blob))
    held = [
        (path, infos[blob]) for path, blob in files if blob in infos and infos[blob].type == "blob"
    ]
    contents = objects.read(repo.git, [info for _, info in held if info.size <= MAX_BYTES])
    for path, info in held:
        yield Source(path, next(contents) if info.size <= MAX_BYTES else UNREAD, info.id)


def hash_strings(parts: Iterable[str]) -> str:
    from hashlib import sha256

    return sha256("\0".join(parts).encode(errors="replace")).hexdigest()[:16]


def _status(path: str) -> tuple[int, ...]:
    try:
        status = os.lstat(path)
    except OSError:
        return ()
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size


def version(files: Files, anchor: StoredAnchor, path: str) -> str:
    """Empty if there is nothing at that path."""
    if not anchor.directory:
        return files.blob(path)
    inside = relative(files.under(path), path)
    return hash_strings(part for pair in inside.items() for part in pair) if inside else ""


def relative(blobs: dict[str, str], directory: str) -> dict[str, str]:
    return {
        path[0 if directory == "." else len(directory) + 1 :]: blobs[path] for path in sorted(blobs)
    }
