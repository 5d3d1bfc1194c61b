"""Memories that apply to some files, and are shown with them but never checked against them."""

from __future__ import annotations

import os.path
from collections.abc import Collection, Sequence
from contextlib import suppress

from git_cairn import system
from git_cairn.errors import Rejected, make_rejection
from git_cairn.records import patterns
from git_cairn.records.entry import Entry
from git_cairn.store import entries
from git_cairn.store.entries import Filters
from git_cairn.store.queries.records import list_ids_applying_near
from git_cairn.store.store import Store
from git_cairn.store.view import View
from git_cairn.text import one_line


def parse_patterns(store: Store, typed: Sequence[str], rev: str | None = None) -> tuple[str, ...]:
    """Return the stored form of what `--about` was given. Raises Rejected."""
    from git_cairn.code.anchors import typed_patterns
    from git_cairn.code.anchors.anchorer import Anchorer
    from git_cairn.store.validation import MAX_ANCHORS

    if not any(typed):
        return ()
    files = Anchorer(store, rev).files
    parsed: dict[str, None] = {}
    for text in filter(None, typed):
        parsed |= dict.fromkeys(typed_patterns.read(text, files))
        if len(parsed) > MAX_ANCHORS:
            advice = "give their folder, or a glob in quotes"
            raise make_rejection("about", f"a memory has at most {MAX_ANCHORS} paths; {advice}")
    for pattern in parsed:
        if not typed_patterns.matches_any(pattern, files):
            store.warnings.append(f"no file matches {one_line(pattern)} yet")
    return tuple(parsed)


def spell_usable(store: Store, stored: Sequence[str]) -> list[str]:
    """Return patterns from the root as `--about` takes them, without those that it would refuse."""
    from git_cairn.code.anchors import typed_patterns
    from git_cairn.code.anchors.anchorer import Anchorer

    usable = []
    anchorer = Anchorer(store)
    for pattern in stored:
        typed = os.path.join(store.repo.root or store.repo.cwd, pattern)
        with suppress(Rejected):
            typed_patterns.read(typed, anchorer.files)
            usable.append(typed)
    return usable


def list_applying_to(store: Store, view: View, paths: Collection[str]) -> list[Entry]:
    """Return the live memories that apply to these files, or to some file in these folders.

    The most narrowly placed come first, and then the newest.
    """
    nearby = entries.load_by_ids(store, view, list_ids_applying_near(store, paths)).values()
    live = [entry for entry in nearby if entry.applies_to and Filters().admits(entry)]
    if not all(patterns.overlap(entry.applies_to, paths) for entry in live):
        # Only its files can tell whether `**/*.sql` applies to a folder.
        paths = [*paths, *_list_files_in_folders(store, paths)]
    applying = [entry for entry in live if patterns.overlap(entry.applies_to, paths)]
    return sorted(applying, key=lambda entry: (_measure_depth(entry), entry.updated), reverse=True)


def _list_files_in_folders(store: Store, paths: Collection[str]) -> list[str]:
    root = store.repo.root
    folders = [path for path in paths if root and os.path.isdir(system.locate_git_path(root, path))]
    if not folders:
        return []
    options = ("-z", "--cached", "--others", "--exclude-standard")
    return store.repo.git.fields("--literal-pathspecs", "ls-files", *options, "--", *folders)


def _measure_depth(entry: Entry) -> int:
    bases = [patterns.find_base(pattern) for pattern in entry.applies_to]
    return max((base.count("/") + 1 for base in bases if base != "."), default=0)
