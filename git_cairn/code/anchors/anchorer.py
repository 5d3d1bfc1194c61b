"""Takes the anchors of a new memory: those that were asked for, or those that its text names."""

from __future__ import annotations

from contextlib import suppress
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

from git_cairn.code.anchors import mentions
from git_cairn.errors import Rejected

if TYPE_CHECKING:
    from git_cairn.code.anchors.files import Files
    from git_cairn.code.anchors.source import Source
    from git_cairn.code.anchors.specs import Spec
    from git_cairn.records.anchor import StoredAnchor
    from git_cairn.store.store import Store

_CACHED_BYTES = 8 << 20
_FEW_LOOKUPS = 3


class Anchorer:
    """From the work tree or, if `commit` is given or the repository is bare, from a commit."""

    def __init__(self, store: Store, commit: str | None = None) -> None:
        self._store, self._commit = store, commit
        self._sources: dict[str, Source] = {}
        self._looked_up: set[str] = set()
        self.take = lru_cache(None)(self._take)
        """The stored form of an anchor as it was typed. Raises Rejected."""

    @cached_property
    def files(self) -> Files:
        from git_cairn.code.anchors.files import Files, WorkTree

        repo = self._store.repo
        return (
            WorkTree(repo)
            if repo.root and not self._commit
            else Files(repo, repo.resolve(self._commit or "HEAD"))
        )

    def infer_anchors(self, text: str) -> list[StoredAnchor]:
        """Anchors on the paths and the unambiguous symbols that this text names."""
        named = mentions.find(text)
        if not (
            any(named)
            and self._store.in_repository
            and (self._store.repo.root or self._store.repo.head)
        ):
            return []
        from git_cairn.code.anchors import inference

        taken = []
        for spec in inference.specs_for(named, self.files, self.read_source):
            with suppress(Rejected):
                taken.append(self.take_spec(spec))
        return list({(anchor.path, anchor.lines): anchor for anchor in taken}.values())

    def take_spec(self, spec: Spec, *, widen: bool = True) -> StoredAnchor:
        """Unless told not to `widen`, a single line stands for the innermost symbol there."""
        from git_cairn.code.anchors import directories

        if spec.directory:
            anchor = directories.directory_anchor(self._store.db, self.files, spec.path)
            note = directories.note(anchor)
        else:
            source = self.read_source(spec.path)
            anchor = _in_file(spec, source, widen)
            parsed = anchor.symbol and not (
                anchor.scheme.endswith(":text") or source.is_broken(anchor.symbol)
            )
            note = "" if parsed else source.note
            self._keep(source)
        if note and note not in self._store.warnings:
            self._store.warnings.append(note)
        return anchor._replace(commit=self.files.commit or self._store.repo.head or "")

    def read_source(self, path: str) -> Source:
        from git_cairn.code.anchors.files import MAX_BYTES, UNREAD
        from git_cairn.code.anchors.specs import refusal

        if path not in self._sources:
            source = self.files.source(path)
            if source is None:
                raise refusal(
                    f"{path} cannot be read here; if this is a partial clone, check it out first"
                )
            if source.text is UNREAD:
                raise refusal(
                    f"{path} is larger than {MAX_BYTES >> 20} MB; anchor to the code that uses it"
                )
            self._sources[path] = source
            # A syntax tree takes some thirty times the memory of its text.
            if len(self._sources) % 16 == 0 or len(source.text) > _CACHED_BYTES // 64:
                while (
                    len(self._sources) > 1
                    and sum(len(kept.text) for kept in self._sources.values()) > _CACHED_BYTES
                ):
                    del self._sources[next(iter(self._sources))]
        return self._sources[path]

    def _take(self, typed: str) -> StoredAnchor:
        from git_cairn.code.anchors import specs

        return self.take_spec(specs.read(typed, self.files))

    def _keep(self, source: Source) -> None:
        from git_cairn.code.anchors import tables
        from git_cairn.code.anchors.files import WorkTree
        from git_cairn.code.anchors.source import MAX_PARSED_BYTES
        from git_cairn.git import objects

        if not isinstance(self.files, WorkTree) or source.blob in self._looked_up or source.binary:
            return
        self._looked_up.add(source.blob)
        if len(self._looked_up) > _FEW_LOOKUPS:
            known = self.files.listing.get(source.path) == source.blob
        else:
            known = bool(objects.describe(self.files.git, [source.blob]))
        if not known and len(source.text) <= MAX_PARSED_BYTES:
            tables.keep(self._store.db, source.blob, source.text)


def _in_file(spec: Spec, source: Source, widen: bool) -> StoredAnchor:
    from git_cairn.code.anchors import builder, specs, text_fallback

    symbol, lines = specs.locate_in_source(spec, source, widen=widen)
    if symbol and lines and source.conflicted and not source.sound:
        # The parser may end a definition at a conflict marker, and see no error in the stump.
        for first, last in text_fallback.blocks(source.rows, symbol.rpartition(".")[2]):
            if lines[0] <= first <= lines[1] and b"\n<<<<<<< " in source.excerpt((first, last)):
                return builder.symbol_anchor(source, symbol, (lines[0], max(last, lines[1])))
    if symbol:
        return builder.symbol_anchor(source, symbol, None if source.lines_of(symbol) else lines)
    anchor = builder.lines_anchor(source, lines) if lines else builder.file_anchor(source)
    if anchor is None:
        raise specs.refusal(
            f"there is nothing on those lines of {spec.path}; give lines with some text"
        )
    return anchor
