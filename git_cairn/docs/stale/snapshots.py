"""The files of a commit, of the index or of the work tree, and the names that their code has."""

import os
import posixpath
import re
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property

from git_cairn import system
from git_cairn.docs import files, project_files
from git_cairn.docs.stale.mentions import is_code_shaped
from git_cairn.git import objects
from git_cairn.git.repository import Repository

MAX_FILE_BYTES = 2 << 20
_ON_DISK = "disk:"
# A table for `bytes.translate` that makes a space of every byte which cannot be in a name.
_WORD_BYTES = re.sub(rb"[^\w\x80-\xff]", b" ", bytes(range(256)))
_COMMENT_LINE = rb"(?m)^[ \t]*(?:#(?![ \t]*define)|//|/\*|\* ).*"
_DEFINITION = (
    r"\b(?:def|class|func|fn|function|fun|type|struct|enum|trait|interface|const|define|module)"
    r"[ \t]+(?:\([^()\n]*\) )?{0}\b|^{0}[ \t]*[:=]|^\w[\w \t*]*[ *]{0}\("
)


class Snapshot:
    def __init__(self, blobs: dict[str, str]) -> None:
        self.blobs = blobs
        """For each path, its blob or, for a file that git has not stored, a key of its own."""

    @cached_property
    def _by_last_part(self) -> dict[str, set[str]]:
        paths: dict[str, set[str]] = {}
        for path in self.blobs:
            while path and path not in paths.setdefault(posixpath.basename(path), set()):
                paths[posixpath.basename(path)].add(path)
                path = posixpath.dirname(path)
        return paths

    @cached_property
    def module_names(self) -> set[str]:
        return {name.partition(".")[0] for name in self._by_last_part}

    @cached_property
    def code(self) -> dict[str, str]:
        """The blobs of the files that are not prose."""
        return {path: blob for path, blob in self.blobs.items() if not is_prose(path)}

    def resolve_path(self, name: str, document: str) -> str | None:
        """Return the file or folder that a document means: from the root, from its own folder, or
        by the end of its path."""
        from_root = posixpath.normpath(name).lstrip("/")
        from_document = posixpath.normpath(posixpath.join(posixpath.dirname(document), name))
        same_name = self._by_last_part.get(posixpath.basename(from_root), set())
        for path in (from_document, from_root):
            if path in same_name:
                return path
        return min((path for path in same_name if path.endswith(f"/{from_root}")), default=None)


def snapshot_commit(repo: Repository, commit: str) -> Snapshot:
    entries = repo.git.fields("ls-tree", "-r", "-z", "--full-tree", commit)
    return Snapshot(dict(_parse_entries(entries, id_column=2)))


def snapshot_index(repo: Repository) -> Snapshot:
    return Snapshot(dict(_parse_entries(repo.git.fields("ls-files", "-s", "-z"), id_column=1)))


def snapshot_work_tree(repo: Repository) -> Snapshot:
    assert repo.root
    blobs = snapshot_index(repo).blobs
    for path in repo.git.fields("ls-files", "-z", "--modified", "--others", "--exclude-standard"):
        if os.path.lexists(system.locate_git_path(repo.root, path)):
            blobs[path.rstrip("/")] = _ON_DISK + path
        else:
            blobs.pop(path, None)
    return Snapshot(blobs)


def _parse_entries(entries: Iterable[str], id_column: int) -> Iterator[tuple[str, str]]:
    for entry in entries:
        facts, _, path = entry.partition("\t")
        # A link or a submodule is a path with no text of its own.
        blob = facts.split(" ")[id_column] if facts.startswith("100") else ""
        yield path, blob


def is_prose(path: str) -> bool:
    if path.startswith(("doc/", "docs/")):
        return True
    if path.endswith(".txt"):
        return not path.endswith("CMakeLists.txt") and "requirements" not in path
    return files.is_doc(path) or project_files.is_instruction_file(path)


def read_blobs(repo: Repository, blobs: Collection[str]) -> Iterator[tuple[str, bytes]]:
    """Yield the content of each blob that the clone has. One that is too large reads as empty."""
    infos = objects.describe(repo.git, [b for b in blobs if b and not b.startswith(_ON_DISK)])
    small = []
    for info in infos.values():
        if info.size <= MAX_FILE_BYTES:
            small.append(info)
        else:
            yield info.id, b""
    yield from zip((info.id for info in small), objects.read(repo.git, small), strict=True)
    for blob in blobs:
        if blob.startswith(_ON_DISK):
            yield blob, _read_file(os.path.join(repo.root or "", blob.removeprefix(_ON_DISK)))


def _read_file(path: str) -> bytes:
    is_readable = os.path.isfile(path) and not os.path.islink(path) and os.access(path, os.R_OK)
    if not is_readable or os.path.getsize(path) > MAX_FILE_BYTES:
        return b""
    with open(path, "rb") as file:
        return file.read()


class WordFinder:
    """Finds which blobs have some words outside their comments. It reads each blob once."""

    def __init__(self, repo: Repository, words: Iterable[str]) -> None:
        self._repo = repo
        self._wanted = {word.encode() for word in words}
        self._found: dict[str, set[str]] = {"": set()}

    def find_words(self, blobs: Iterable[str]) -> set[str]:
        wanted_blobs = set(blobs)
        if not self._wanted:
            return set()
        for blob, data in read_blobs(self._repo, wanted_blobs - self._found.keys()):
            self._found[blob] = find_code_words(data, self._wanted)
        return set().union(*(self._found.get(blob, ()) for blob in wanted_blobs))

    def has_read(self, blobs: Iterable[str]) -> bool:
        """Return False if a partial clone lacks one of the blobs."""
        return self._found.keys() >= set(blobs)

    def has_symbol(self, blobs: Collection[str], word: str) -> bool:
        """Return whether some blobs have the word as a name of their code."""
        if word not in self.find_words(blobs):
            return False
        if is_code_shaped(word):
            return True
        # A plain word may be in a string or a script by chance, so it must be defined there.
        holders = [blob for blob in blobs if word in self._found.get(blob, ())]
        definition = re.compile(_DEFINITION.format(word).encode(), re.MULTILINE)
        return any(definition.search(data) for _, data in read_blobs(self._repo, holders))


def find_code_words(code: bytes, wanted: set[bytes]) -> set[str]:
    """Return those of the words that the code has outside its comment lines."""
    if b"\0" in code or wanted.isdisjoint(code.translate(_WORD_BYTES).split()):
        return set()
    words = re.sub(_COMMENT_LINE, b"", code).translate(_WORD_BYTES).split()
    return {word.decode() for word in wanted.intersection(words)}
