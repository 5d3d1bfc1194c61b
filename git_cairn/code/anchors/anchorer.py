"""Takes the anchors of a new memory: those that were asked for, or those that its text names."""

from __future__ import annotations

from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

from git_cairn.code.anchors.mentions import find_mentions, is_name
from git_cairn.errors import Rejected

if TYPE_CHECKING:
    from git_cairn.code.anchors.files import Files
    from git_cairn.code.anchors.source import Source
    from git_cairn.code.anchors.specs import Spec
    from git_cairn.records.anchor import Lines, StoredAnchor
    from git_cairn.store.store import Store

# A syntax tree takes some thirty times the memory of its text.
_MAX_CACHED_BYTES = 8 << 20
# Past this many files, listing the whole index once is cheaper than asking git about each.
_MAX_SINGLE_LOOKUPS = 3


class Anchorer:
    """Takes anchors from the work tree, or from a commit if one is given or there is no tree."""

    def __init__(self, store: Store, commit: str | None = None) -> None:
        self._store = store
        self._commit = commit
        self._anchors: dict[str, StoredAnchor] = {}
        self._sources: dict[str, Source] = {}
        self._cached_bytes = 0
        self._blobs_seen: set[str] = set()

    @cached_property
    def files(self) -> Files:
        from git_cairn.code.anchors.files import Files, WorkTree

        repo = self._store.repo
        if repo.root and not self._commit:
            return WorkTree(repo)
        return Files(repo, repo.resolve(self._commit or "HEAD"))

    def take(self, typed: str) -> StoredAnchor:
        """Return the stored form of an anchor as it was typed. Raises Rejected."""
        if typed not in self._anchors:
            self._anchors[typed] = self.take_spec(self.read_spec(typed))
        return self._anchors[typed]

    def read_spec(self, typed: str) -> Spec:
        """Parse a typed place, which may be a symbol with no path. Raises Rejected."""
        from git_cairn.code.anchors import specs

        try:
            return specs.read(typed, self.files)
        except specs.Absent as absent:
            if not is_name(typed.strip().removesuffix("()")):
                raise
            from git_cairn.code.anchors import inference

            spec = inference.find_symbol(typed, self.files, self.read_source)
            if spec is None:
                message = f"{absent.problems[0].message} (nor is there a symbol of that name)"
                raise specs.Absent(absent.path, message) from None
            return spec

    def infer_places(self, text: str) -> tuple[list[StoredAnchor], list[str]]:
        """Return anchors on the code that a text names beyond doubt, and the paths that it names.

        A file or folder that is only mentioned gets no anchor, since most changes to it are beside
        the memory's point.
        """
        store = self._store
        mentions = find_mentions(text)
        if not (mentions.paths or mentions.symbols or "." in mentions.unspaced):
            return [], []
        if not store.in_repository or not (store.repo.root or store.repo.head):
            return [], []
        from git_cairn.code.anchors import inference

        by_place = {}
        paths = []
        for spec in inference.infer_specs(mentions, self.files, self.read_source):
            if not (spec.symbol or spec.lines):
                paths.append(spec.path)
                continue
            with suppress(Rejected):
                anchor = self.take_spec(spec)
                by_place[anchor.path, anchor.lines] = anchor
        return list(by_place.values()), paths

    def take_spec(self, spec: Spec, *, widen: bool = True) -> StoredAnchor:
        """Anchor a place. With `widen`, a single line stands for the innermost symbol there."""
        from git_cairn.code.anchors import directories

        if spec.directory:
            anchor = directories.build_anchor(self._store, self.files, spec.path)
            self._warn_once(directories.write_note(anchor))
        else:
            source = self.read_source(spec.path)
            anchor = _build_anchor_in_file(spec, source, widen)
            if not anchor.symbol or anchor.is_text or source.is_broken(anchor.symbol):
                self._warn_once(source.note)
            self._keep_if_uncommitted(source)
        return anchor._replace(commit=self.files.commit or self._store.repo.head or "")

    def read_source(self, path: str) -> Source:
        """Return a file, which is parsed once however many anchors it has. Raises Rejected."""
        from git_cairn.code.anchors.files import MAX_BYTES, UNREAD
        from git_cairn.code.anchors.specs import make_refusal

        if path in self._sources:
            return self._sources[path]
        source = self.files.read_source(path)
        if source is None:
            advice = "if this is a partial clone, check it out first"
            raise make_refusal(f"{path} cannot be read here; {advice}")
        if source.text is UNREAD:
            advice = "anchor to the code that uses it"
            raise make_refusal(f"{path} is larger than {MAX_BYTES >> 20} MB; {advice}")
        self._cached_bytes += len(source.text)
        while self._sources and self._cached_bytes > _MAX_CACHED_BYTES:
            oldest = self._sources.pop(next(iter(self._sources)))
            self._cached_bytes -= len(oldest.text)
        self._sources[path] = source
        return source

    def _warn_once(self, note: str) -> None:
        if note and note not in self._store.warnings:
            self._store.warnings.append(note)

    def _keep_if_uncommitted(self, source: Source) -> None:
        """Save a version that git does not have, or nothing could say later how it has changed."""
        from git_cairn.code.anchors import tables
        from git_cairn.code.anchors.files import WorkTree
        from git_cairn.code.anchors.source import MAX_PARSED_BYTES
        from git_cairn.git import objects

        files = self.files
        if not isinstance(files, WorkTree) or source.is_binary or source.blob in self._blobs_seen:
            return
        self._blobs_seen.add(source.blob)
        if len(self._blobs_seen) > _MAX_SINGLE_LOOKUPS:
            is_in_git = files.get_indexed_blob(source.path) == source.blob
        else:
            is_in_git = bool(objects.describe(files.git, [source.blob]))
        if not is_in_git and len(source.text) <= MAX_PARSED_BYTES:
            tables.keep_file(self._store, source.blob, source.text)


def _build_anchor_in_file(spec: Spec, source: Source, widen: bool) -> StoredAnchor:
    from git_cairn.code.anchors import builder, specs

    symbol, lines = specs.locate_in_source(spec, source, widen=widen)
    if symbol:
        if not source.find_lines(symbol):
            return builder.build_symbol_anchor(source, symbol, lines)
        return builder.build_symbol_anchor(source, symbol, _find_conflicted_lines(source, symbol))
    if lines is None:
        return builder.build_file_anchor(source)
    anchor = builder.build_lines_anchor(source, lines)
    if anchor is None:
        advice = "give lines with some text"
        raise specs.make_refusal(f"there is nothing on those lines of {spec.path}; {advice}")
    return anchor


def _find_conflicted_lines(source: Source, symbol: str) -> Lines | None:
    """Return all the lines of a symbol that has a merge conflict in it, or None if it has none.

    The parser may end a definition at a conflict marker, and see no error in the stump.
    """
    from git_cairn.code.anchors import text_fallback

    parsed = source.find_lines(symbol)
    if parsed is None or not source.has_conflict_markers or source.parses_cleanly:
        return None
    for first, last in text_fallback.find_blocks(source.rows, symbol.rpartition(".")[2]):
        if parsed[0] <= first <= parsed[1] and b"\n<<<<<<< " in source.read_lines((first, last)):
            return parsed[0], max(last, parsed[1])
    return None
