"""The memories that are about a change's code and are still true, the closest to the change first."""

from __future__ import annotations

import re
import subprocess
from collections.abc import Collection

from git_cairn.code.drift import stale
from git_cairn.git.process import Git
from git_cairn.git.worktree import OWN_FOLDER
from git_cairn.records.entry import Anchor, Entry
from git_cairn.store.store import Store
from git_cairn.store.view import View

Hunks = dict[str, list[tuple[int, int]]]

_WEIGHTY = ("rule", "decision", "design")
_HUNK = re.compile(rb"@@ -\S+ \+(\d+)(?:,(\d+))? @@")
_MAX_PATHSPECS = 1000


def still_valid(store: Store, view: View, base: str, head: str) -> list[Entry]:
    git = store.repo.git
    changed = git.fields("diff-tree", "-r", "-z", "--name-only", "--no-renames", base, head, "--")
    paths = {path for path in changed if not path.startswith(f"{OWN_FOLDER}/")}
    found = [entry for entry in stale.list_at_paths(store, view, paths) if not entry.stale]
    hunks = _hunks(
        git, base, head, {one.path for entry in found for one in entry.anchors if one.lines} & paths
    )
    # The root holds every change, so a memory about it says nothing of this one.
    folders = {path[:end] for path in paths for end, letter in enumerate(path) if letter == "/"}
    ranked = []
    for entry in found:
        near = [
            _distance(one, paths, hunks)
            for one in entry.anchors
            if one.path in paths or one.path in folders
        ]
        if near:
            tier, distance = min(near)
            ranked.append(
                ((tier, not entry.body.get("pinned"), entry.type not in _WEIGHTY, distance), entry)
            )
    return [entry for _, entry in sorted(ranked, key=lambda pair: pair[0])]


def _distance(anchor: Anchor, paths: Collection[str], hunks: Hunks) -> tuple[int, int]:
    """Lines that the change rewrote or moved; a whole file; lines beside it; the rest of its files; their folders."""
    if anchor.path not in paths:
        return 4, -anchor.path.count("/")
    if not anchor.lines:
        return 1, 0
    first, last = anchor.lines
    gap = min(
        (max(start - last, first - end, 0) for start, end in hunks.get(anchor.path, ())),
        default=10**6,
    )
    return 0 if gap == 0 else 2 if gap <= 20 else 3, gap


def _hunks(git: Git, base: str, head: str, paths: set[str]) -> Hunks:
    """The changed lines of each file as it is now. The diff may be large, so it is read as it comes."""
    found: Hunks = {}
    if not paths:
        return found
    # With other signs for added and removed lines, none of them can pass for a header.
    options = (
        "-p",
        "-U0",
        "--no-renames",
        "--no-prefix",
        "--output-indicator-new=>",
        "--output-indicator-old=<",
    )
    wanted = sorted(paths) if len(paths) <= _MAX_PATHSPECS else []
    command = (
        "--literal-pathspecs",
        "-c",
        "core.quotePath=false",
        "diff-tree",
        *options,
        base,
        head,
        "--",
        *wanted,
    )
    with git.start(*command, stderr=subprocess.DEVNULL) as diff:
        path = ""
        for line in diff.stdout or ():
            if line.startswith(b"+++ "):
                path = line[4:].rstrip(b"\t\n").decode(errors="replace")
            elif path in paths and (hunk := _HUNK.match(line)):
                start = int(hunk[1])
                found.setdefault(path, []).append((start, start + max(int(hunk[2] or 1) - 1, 0)))
    return found
