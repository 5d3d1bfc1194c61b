"""The memories that are about a change's code and are still true, the closest first."""

from __future__ import annotations

import re
import subprocess
from collections.abc import Collection
from enum import IntEnum, auto

from git_cairn.code.drift import stale, verdicts
from git_cairn.git.process import Git
from git_cairn.git.worktree import OWN_FOLDER
from git_cairn.memories.coverage import list_applying_to
from git_cairn.records.entry import Anchor, Entry
from git_cairn.store.store import Store
from git_cairn.store.view import View

Hunks = dict[str, list[tuple[int, int]]]

_WEIGHTY = ("rule", "decision", "design")
_HUNK = re.compile(rb"@@ -\S+ \+(\d+)(?:,(\d+))? @@")
_MAX_PATHSPECS = 1000
_MAX_NEARBY_LINES = 20
# With other signs for added and removed lines, none of them can pass for a header.
_DIFF = (
    "--literal-pathspecs",
    "-c",
    "core.quotePath=false",
    "diff-tree",
    "-p",
    "-U0",
    "--no-renames",
    "--no-prefix",
    "--output-indicator-new=>",
    "--output-indicator-old=<",
)


class _Closeness(IntEnum):
    """What an anchor is on, from the closest to the change."""

    CHANGED_LINES = auto()
    WHOLE_FILE = auto()
    NEARBY_LINES = auto()
    OTHER_LINES = auto()
    FOLDER = auto()


def list_still_valid(store: Store, view: View, base: str, head: str) -> list[Entry]:
    git = store.repo.git
    changed = git.fields("diff-tree", "-r", "-z", "--name-only", "--no-renames", base, head, "--")
    paths = {path for path in changed if not path.startswith(f"{OWN_FOLDER}/")}
    valid = [entry for entry in stale.list_at_paths(store, view, paths) if not entry.alarming]
    with_lines = {anchor.path for entry in valid for anchor in entry.anchors if anchor.lines}
    hunks = _read_hunks(git, base, head, with_lines & paths)
    # The root holds every change, so a memory about it says nothing of this one.
    folders = {path[:end] for path in paths for end, letter in enumerate(path) if letter == "/"}
    ranked = []
    for entry in valid:
        distances = [
            _measure_distance(anchor, paths, hunks)
            for anchor in entry.anchors
            if anchor.path in paths or anchor.path in folders
        ]
        if distances:
            closeness, distance = min(distances)
            rank = (closeness, not entry.revision.pinned, entry.type not in _WEIGHTY, distance)
            ranked.append((rank, entry))
    listed = {entry.id for _, entry in ranked}
    applying = verdicts.check_entries(store, view, list_applying_to(store, view, paths))
    for entry in applying:
        if entry.id not in listed and not entry.alarming and entry.applies_to != (".",):
            is_on_file = not paths.isdisjoint(entry.applies_to)
            closeness = _Closeness.WHOLE_FILE if is_on_file else _Closeness.FOLDER
            rank = (closeness, not entry.revision.pinned, entry.type not in _WEIGHTY, 0)
            ranked.append((rank, entry))
    return [entry for _, entry in sorted(ranked, key=lambda pair: pair[0])]


def _measure_distance(
    anchor: Anchor, paths: Collection[str], hunks: Hunks
) -> tuple[_Closeness, int]:
    """Return how close an anchor is to the change, and a number that orders its equals."""
    if anchor.path not in paths:
        return _Closeness.FOLDER, -anchor.path.count("/")
    if not anchor.lines:
        return _Closeness.WHOLE_FILE, 0
    first, last = anchor.lines
    gaps = [max(start - last, first - end, 0) for start, end in hunks.get(anchor.path, ())]
    gap = min(gaps, default=10**6)
    if gap == 0:
        return _Closeness.CHANGED_LINES, gap
    if gap <= _MAX_NEARBY_LINES:
        return _Closeness.NEARBY_LINES, gap
    return _Closeness.OTHER_LINES, gap


def _read_hunks(git: Git, base: str, head: str, paths: set[str]) -> Hunks:
    """Return the changed lines of each file as it is now."""
    hunks: Hunks = {}
    if not paths:
        return hunks
    pathspecs = sorted(paths) if len(paths) <= _MAX_PATHSPECS else []
    # The diff may be large, so it is read as it comes.
    with git.start(*_DIFF, base, head, "--", *pathspecs, stderr=subprocess.DEVNULL) as diff:
        path = ""
        for line in diff.stdout or ():
            if line.startswith(b"+++ "):
                path = line[4:].rstrip(b"\t\n").decode(errors="replace")
            header = _HUNK.match(line)
            if header and path in paths:
                start = int(header[1])
                length = max(int(header[2] or 1), 1)
                hunks.setdefault(path, []).append((start, start + length - 1))
    return hunks
