"""Chooses the files that are worth searching for code that has left its place."""

from __future__ import annotations

import os.path
import re
from collections.abc import Collection, Iterable, Mapping
from functools import cache

from git_cairn.code.anchors.files import Files
from git_cairn.code.anchors.tables import Result
from git_cairn.code.syntax.languages import list_related_extensions
from git_cairn.records.anchor import StoredAnchor

# When more files than this have changed, the only ones read are those that name the symbol, or
# that changed along with its file.
FEW_FILES = 40
MAX_FILES = 400
_LOG = [
    "log",
    "-n5",
    "--full-diff",
    "--no-renames",
    "--name-only",
    "-z",
    "--format=",
    "--no-show-signature",
]


class Destinations:
    """`lost` has the last result of each anchor, and `bases` a commit from when it was taken."""

    def __init__(
        self,
        files: Files,
        lost: Mapping[StoredAnchor, Result | None],
        bases: Mapping[StoredAnchor, str | None],
    ) -> None:
        self._files = files
        self._last_results = lost
        self._list_changed_since = cache(files.list_changed_since)
        self._list_companions = cache(self._list_changed_along_with)
        self._changed = {
            anchor: self._list_changed(bases[anchor], last) for anchor, last in lost.items()
        }

    def list_for_directory(self, anchor: StoredAnchor) -> list[str]:
        changed = self._changed[anchor]
        return self._list_companions(anchor.path) if changed is None else changed

    def map_files_to_anchors(self) -> dict[str, list[StoredAnchor]]:
        """Return, for each file that is worth reading, the anchors that might be in it."""
        anchors_by_path: dict[str, list[StoredAnchor]] = {}
        for anchor, candidates in self._list_candidates().items():
            paths = {*candidates[:MAX_FILES], *self._list_identical_files(anchor)}
            last = self._last_results[anchor]
            if last:
                paths.add(last.finding.path)
            for path in paths - {anchor.path}:
                anchors_by_path.setdefault(path, []).append(anchor)
        return anchors_by_path

    def _list_changed(self, base: str | None, last: Result | None) -> list[str] | None:
        """Return the files in which the code could have turned up, or None if that is any.

        After a search that failed, those are only the files that have changed since.
        """
        if last and last.commit:
            changed = self._list_changed_since(last.commit)
            if changed is not None:
                return [*changed, *last.dirty]
        return self._list_changed_since(base) if base else None

    def _list_candidates(self) -> dict[StoredAnchor, list[str]]:
        candidates = {}
        crowded = {}
        for anchor, changed in self._changed.items():
            if anchor.directory:
                continue
            related = _filter_related(anchor, changed or ())
            if changed is None or len(related) > FEW_FILES:
                crowded[anchor] = related
            else:
                candidates[anchor] = related
        files_by_word = self._find_files_naming(crowded)
        for anchor, related in crowded.items():
            candidates[anchor] = self._narrow_paths(anchor, related, files_by_word)
        return candidates

    def _narrow_paths(
        self, anchor: StoredAnchor, changed: list[str], files_by_word: dict[str, list[str]]
    ) -> list[str]:
        """Return the likeliest of many changed files or, if none are known, of all files."""
        file_name = os.path.basename(anchor.path)
        likely = [path for path in changed if os.path.basename(path) == file_name]
        likely += files_by_word.get(anchor.leaf, ())
        likely += self._list_companions(anchor.path)
        likely += self._files.baseline.dirty
        allowed = set(changed or likely)
        return _filter_related(anchor, [path for path in likely if path in allowed])

    def _list_identical_files(self, anchor: StoredAnchor) -> list[str]:
        """Follow the very same file whatever it is called now, as from Makefile to rules.mk."""
        changed = self._changed[anchor] or []
        if anchor.symbol or not anchor.blob or len(changed) > MAX_FILES:
            return []
        if self._files.get_blob(anchor.path):
            return []
        self._files.prefetch(changed)
        return [path for path in changed if self._files.get_blob(path) == anchor.blob]

    def _find_files_naming(self, anchors: Collection[StoredAnchor]) -> dict[str, list[str]]:
        """Return, for the last part of each symbol's name, the files that have that word."""
        words = {anchor.leaf for anchor in anchors}
        extensions = set().union(*(list_related_extensions(anchor.path) for anchor in anchors))
        paths_by_word: dict[str, dict[str, None]] = {}
        for path, row in self._files.grep_words(words, extensions):
            for word in words.intersection(re.findall(r"\w+", row.decode(errors="replace"))):
                paths_by_word.setdefault(word, {})[path] = None
        return {word: list(paths) for word, paths in paths_by_word.items()}

    def _list_changed_along_with(self, path: str) -> list[str]:
        """Return what is uncommitted, and all that the latest commits to this path touched."""
        commit, dirty = self._files.baseline
        if commit is None:
            return dirty
        # It fails in a treeless clone, which cannot tell what a past commit changed.
        listing = self._files.git.maybe("--literal-pathspecs", *_LOG, commit, "--", path) or ""
        return dirty + listing.split("\0")[:-1]


def _filter_related(anchor: StoredAnchor, paths: Iterable[str]) -> list[str]:
    """Keep the files of the anchor's language, and those that have its name but for the end.

    A whole file may change its extension as it moves.
    """
    extensions = list_related_extensions(anchor.path)
    old_stem = os.path.splitext(os.path.basename(anchor.path))[0]
    related = []
    for path in dict.fromkeys(paths):
        stem, extension = os.path.splitext(os.path.basename(path))
        if extension.lower() in extensions or stem == old_stem:
            related.append(path)
    return related
