"""Finds the files that hold the constants and helpers on which a memory relies.

No language's imports are resolved. A file can see those in its own folder, and those whose name it
has as a word, as an import, an include or a class name does. No parser is needed for any of it.
"""

from __future__ import annotations

import posixpath
import re
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property, lru_cache

from git_cairn.code.anchors import tables
from git_cairn.code.anchors.files import Files, WorkTree
from git_cairn.code.anchors.paths import is_trackable
from git_cairn.code.anchors.source import MAX_PARSED_BYTES, Source
from git_cairn.code.anchors.tables import Blobs
from git_cairn.code.drift import check
from git_cairn.code.drift.originals import Originals
from git_cairn.code.syntax.languages import list_related_extensions
from git_cairn.code.verdict.claims import Claims
from git_cairn.code.verdict.reach import Code, list_distant_names, list_nearby_names
from git_cairn.git import objects
from git_cairn.git.process import GitError
from git_cairn.records.anchor import StoredAnchor
from git_cairn.records.entry import Entry
from git_cairn.store.store import Store

MAX_VISIBLE_FILES = 150
MAX_NEIGHBOURS = 12
_MAX_HELD_BYTES = 16 << 20
_MAX_LINE = 400
# These files, and all of Go's, are imported by the name of their folder.
_PACKAGE_FILES = ("__init__", "index", "mod", "lib")
_WORD = re.compile(rb"\w+")
# The start of a line that may define something: all before its value or its parameters.
_HEAD = re.compile(
    rb"^[ \t]*+(?!(?:return|if|elif|else|for|while|raise|throw|import|from)\b|//|# |\*)"
    rb"(?:(?:func |pub|@\w+)\([^()\n]*+\) )?([^=(\n\"']{1,200}+)(=(?!=)|\(|)",
    re.MULTILINE,
)
# These open a definition that has neither a value nor parameters on its line.
_KEYWORDS = {b"def", b"function", b"define", b"var", b"val", b"let", b"const"}


class Neighbourhood:
    """Looks for definitions among one version of the files."""

    def __init__(self, files: Files) -> None:
        self._files = files
        self._sources: dict[str, Source | None] = {}
        self._words: dict[str, set[bytes]] = {}
        self._defined: dict[str, Collection[bytes]] = {}
        self._held_bytes = 0
        self._list_visible = lru_cache(64)(self._find_visible)

    def find_files(self, source: Source, names: Collection[str]) -> list[Source]:
        """Return the files that this one can see, of those that seem to define one of the names."""
        words = {name.encode() for name in names}
        defining = []
        for other in self._read_sources(self._list_visible(source)):
            shared_words = words & self._words[other.path]
            if shared_words and not shared_words.isdisjoint(self._list_defined(other)):
                defining.append(other)
        return defining[:MAX_NEIGHBOURS]

    def _list_defined(self, source: Source) -> Collection[bytes]:
        if source.path not in self._defined:
            self._defined[source.path] = _find_definitions(source)
        return self._defined[source.path]

    def _find_visible(self, source: Source) -> list[str]:
        paths = []
        for word in sorted(set(_WORD.findall(source.text)) & self._paths_by_word.keys()):
            paths += self._paths_by_word[word]
        paths += self._paths_by_folder.get(posixpath.dirname(source.path), ())
        extensions = tuple(list_related_extensions(source.path))
        related = [path for path in dict.fromkeys(paths) if path.lower().endswith(extensions)]
        related.sort(key=lambda path: -len(posixpath.commonpath([path, source.path])))
        return [path for path in related if path != source.path][:MAX_VISIBLE_FILES]

    def _read_sources(self, paths: list[str]) -> list[Source]:
        if self._held_bytes > _MAX_HELD_BYTES:
            self._sources.clear()
            self._words.clear()
            self._defined.clear()
            self._held_bytes = 0
        unread = [path for path in paths if path not in self._sources]
        self._sources |= dict.fromkeys(unread)
        for source in self._files.read_sources(unread) if unread else ():
            if len(source.text) <= MAX_PARSED_BYTES:
                self._sources[source.path] = source
                self._words[source.path] = set(_WORD.findall(source.text))
                self._held_bytes += len(source.text)
        return list(filter(None, map(self._sources.get, paths)))

    @cached_property
    def _paths(self) -> Collection[str]:
        try:
            return [path for path in self._files.list_paths() if path.isprintable()]
        except GitError:
            return []  # a partial clone may lack the trees of an old commit

    @cached_property
    def _paths_by_folder(self) -> dict[str, list[str]]:
        paths_by_folder: dict[str, list[str]] = {}
        for path in self._paths:
            paths_by_folder.setdefault(path.rpartition("/")[0], []).append(path)
        return paths_by_folder

    @cached_property
    def _paths_by_word(self) -> dict[bytes, list[str]]:
        """The files, by the last word of the name by which each is imported."""
        paths_by_word: dict[bytes, list[str]] = {}
        for path in self._paths:
            folder, _, file_name = path.rpartition("/")
            name = file_name.partition(".")[0]
            if name in _PACKAGE_FILES or file_name.endswith(".go"):
                name = folder.rpartition("/")[2]
            word = name.rpartition("-")[2].encode(errors="replace")
            paths_by_word.setdefault(word, []).append(path)
        return paths_by_word


def _find_definitions(source: Source) -> dict[bytes, list[int]]:
    """Return where each name seems to be defined. A false find costs only a needless parse."""
    offsets: dict[bytes, list[int]] = {}
    for match in _HEAD.finditer(source.text):
        head, ending = match.groups()
        words = _WORD.findall(head)
        if ending == b"(":
            is_call = b" " not in head.strip() and not _opens_block(source.text, match)
            if is_call and not head.isupper():
                continue
        elif not ending and _KEYWORDS.isdisjoint(words[:3]):
            continue
        for word in words:
            if word not in _KEYWORDS:
                offsets.setdefault(word, []).append(match.start())
    return offsets


def _opens_block(text: bytes, head: re.Match[bytes]) -> bool:
    """Whether a line that starts with `name(` defines it, as in JavaScript, Go, C and Bash."""
    row = text[head.start() : head.end() + _MAX_LINE].partition(b"\n")[0]
    return not row[:1].isspace() or row.rstrip().endswith((b"{", b"("))


def survey_entries(
    store: Store, files: Files, entries: Sequence[Entry]
) -> list[tuple[Entry, Blobs]]:
    """Return each memory with the files in which it relies on a definition, as they were."""
    survey = _Survey(store, files, entries)
    neighbours: dict[str, Blobs] = {entry.row.name: {} for entry in entries}
    for entry, anchor, code in survey.read_anchored_code():
        claims = Claims(entry.text, anchor.symbol)
        if survey.is_defined_beside(code, list_nearby_names(claims, code)):
            neighbours[entry.row.name][anchor.path] = code.source.blob
        names = list_distant_names(claims, code)
        if names:
            neighbours[entry.row.name] |= survey.find_old_blobs(entry, anchor, code, names)
    return [(entry, neighbours[entry.row.name]) for entry in entries]


class _Survey:
    def __init__(self, store: Store, files: Files, entries: Sequence[Entry]) -> None:
        self._store = store
        self._originals = Originals(store, check.map_memory_commits(entries))
        self._today = Neighbourhood(files)
        self._find_definitions = lru_cache(1)(_find_definitions)
        self._read_current = lru_cache(4)(files.read_source)
        self._open_commit = lru_cache(4)(lambda commit: Neighbourhood(Files(store.repo, commit)))
        self._entries_by_anchor: dict[StoredAnchor, list[Entry]] = {}
        for entry in entries:
            for anchor in check.list_anchors(entry):
                is_code = anchor.lines and anchor.fingerprint and not anchor.is_text
                if is_code and is_trackable(anchor.path):
                    self._entries_by_anchor.setdefault(anchor, []).append(entry)

    def read_anchored_code(self) -> Iterator[tuple[Entry, StoredAnchor, Code]]:
        for anchor, source, lines in self._originals.read_anchored(self._entries_by_anchor):
            for entry in self._entries_by_anchor[anchor]:
                yield entry, anchor, Code(source, anchor.symbol, lines)

    def is_defined_beside(self, code: Code, names: list[str]) -> bool:
        """Whether the rest of the code's own file seems to define one of these names."""
        definitions = self._find_definitions(code.source)
        start, end = code.source.find_offsets(code.lines)
        offsets = (offset for name in names for offset in definitions.get(name.encode(), ()))
        return any(not start <= offset < end for offset in offsets)

    def find_old_blobs(
        self, entry: Entry, anchor: StoredAnchor, code: Code, names: list[str]
    ) -> Blobs:
        source = code.source
        if entry.waiting and self._store.repo.root:
            return self._keep_work_tree_files(source, names)
        # A memory that was written on uncommitted work is about the commit that took that work in.
        had_to_wait = entry.row.record.commit is None and entry.commit is not None
        base = entry.commit if had_to_wait else self._bases[anchor]
        if base is None or base not in self._present_commits:
            return {}
        current = self._read_current(anchor.path)
        if current and source.read_lines(code.lines) in current.text:
            # Today's files serve every memory, while each old commit would have to be listed.
            paths = [other.path for other in self._today.find_files(source, names)]
            infos = objects.describe(self._store.repo.git, [f"{base}:{path}" for path in paths])
            if len(infos) == len(paths):
                return {path: infos[f"{base}:{path}"].id for path in paths}
        others = self._open_commit(base).find_files(source, names)
        return {other.path: other.blob for other in others}

    def _keep_work_tree_files(self, source: Source, names: list[str]) -> Blobs:
        """Take them as they are now, since a memory is first looked at when it is written."""
        others = self._work_tree.find_files(source, names)
        in_git = objects.describe(self._store.repo.git, [other.blob for other in others])
        for other in others:
            if other.blob not in in_git:
                tables.keep_file(self._store, other.blob, other.text)
        return {other.path: other.blob for other in others}

    @cached_property
    def _work_tree(self) -> Neighbourhood:
        return Neighbourhood(WorkTree(self._store.repo))

    @cached_property
    def _bases(self) -> dict[StoredAnchor, str | None]:
        return self._originals.find_bases(self._entries_by_anchor)

    @cached_property
    def _present_commits(self) -> set[str]:
        from git_cairn.git import history

        entries = (entry for group in self._entries_by_anchor.values() for entry in group)
        commits = {entry.commit for entry in entries} | set(self._bases.values())
        return history.filter_present(self._store.repo.git, filter(None, commits))
