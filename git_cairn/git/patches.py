"""What commits changed. It comes from `diff-tree`, which ignores the user's diff settings."""

from __future__ import annotations

import re
import subprocess
from collections.abc import Collection
from typing import NamedTuple
from zlib import crc32

from git_cairn.git.process import Git, GitError, join_lines
from git_cairn.records.stamp import Stamp

# The options of the patch-id are part of the stored format.
PATCH = ("-p", "-U0", "--full-index", "--no-renames", "--no-ext-diff", "--no-textconv")
_DIFF_TREE = ("-c", "core.quotePath=true", "-c", "diff.suppressBlankEmpty=false", "diff-tree")
_QUOTED = r"(?m)^\(cherry picked from commit ([0-9a-f]{40,64})\)$"
_SQUASHED = r"(?m)^commit ([0-9a-f]{40,64})\nAuthor: "
# No path is empty, so an empty field marks the start of a commit.
_LAYOUT = ("--encoding=UTF-8", "--format=%x00%H%x00%P%x00%an <%ae>%x00%at %ct%x00%s%x00%B")
_HEADER_FIELDS = 7
_MAX_SINGLE_TRIES = 20
ANY_PATH = "f" * 16
"""The mask of a commit whose paths are not known."""


class Summary(NamedTuple):
    stamp: Stamp
    """Without a patch-id."""
    paths: list[str]
    quoted: list[str]
    """The commits of which git's own wording in the message says that this is a copy."""


class Change(NamedTuple):
    paths: set[str]
    lines: set[str]
    """The added and removed lines that are not blank, each with its sign."""

    def survives_in(self, other: Change) -> bool:
        """Return whether at least half of this change is part of the other."""
        added = {line for line in self.lines if line.startswith("+")}
        lines = added or self.lines
        return bool(self.paths & other.paths) and 2 * len(lines & other.lines) >= len(lines)


def summarize_commits(git: Git, commits: Collection[str]) -> dict[str, Summary]:
    """Return the stamp and the changed paths of each commit.

    Where a treeless clone lacks a commit's trees, it has no paths and may have touched any.
    """
    if not commits:
        return {}
    options = ("--stdin", "--always", "--root", "-r", "-z", "--name-only", "--no-renames")
    try:
        return _parse_summaries(
            git.fields("diff-tree", *options, *_LAYOUT, input=join_lines(commits))
        )
    except GitError:
        headers = _summarize_headers(git, commits)
    if not 1 < len(commits) <= _MAX_SINGLE_TRIES:
        return headers
    summaries: dict[str, Summary] = {}
    for commit in commits:
        summaries |= summarize_commits(git, [commit])
    return summaries


def _summarize_headers(git: Git, commits: Collection[str]) -> dict[str, Summary]:
    options = ("--stdin", "--no-walk", "-z", "--no-show-signature", "--no-notes")
    summaries = _parse_summaries(git.fields("log", *options, *_LAYOUT, input=join_lines(commits)))
    return {
        commit: summary._replace(stamp=summary.stamp._replace(touched=ANY_PATH))
        for commit, summary in summaries.items()
    }


def _parse_summaries(fields: list[str]) -> dict[str, Summary]:
    summaries = {}
    start = 0
    while start < len(fields):
        paths_start = start + _HEADER_FIELDS
        end = paths_start
        while end < len(fields) and fields[end].strip("\n"):
            end += 1
        paths = [path.lstrip("\n") for path in fields[paths_start:end]]
        summary = _parse_summary(fields[start:paths_start], paths)
        summaries[summary.stamp.id] = summary
        start = end
    return summaries


def _parse_summary(header: list[str], paths: list[str]) -> Summary:
    _, commit, parents, author, times, subject, message = header
    authored, committed = times.split(" ")
    mask = 0
    for path in paths:
        mask |= 1 << (crc32(path.encode()) % 64)
    stamp = Stamp(
        id=commit,
        author=author,
        time=_parse_time(authored),
        committed=_parse_time(committed),
        subject=subject[:200],
        touched=f"{mask:016x}",
        parent=parents.partition(" ")[0] or None,
    )
    pattern = _SQUASHED if "Squashed commit of the following:" in message else _QUOTED
    return Summary(stamp, paths, re.findall(pattern, message))


def _parse_time(seconds: str) -> int:
    """A commit may have no time, or one too large for a record."""
    return int(seconds) % 2**53 if seconds.isdigit() else 0


def compute_patch_ids(git: Git, commits: Collection[str]) -> tuple[dict[str, str], bool]:
    """Return the patch-id of each commit that has one, and whether git had every blob it needed.

    `"HEAD BASE"` in place of a commit gives, under HEAD, the patch-id of all between the two.
    """
    if not commits:
        return {}, True
    reader = git.start("patch-id", "--stable", stdin=subprocess.PIPE)
    writer = git.start(*_DIFF_TREE, "--stdin", *PATCH, stdin=subprocess.PIPE, stdout=reader.stdin)
    with reader, writer:
        from threading import Thread

        assert reader.stdin and reader.stdout
        reader.stdin.close()
        feeder = Thread(target=writer.communicate, args=[join_lines(commits).encode()], daemon=True)
        feeder.start()
        pairs = [line.split() for line in reader.stdout.read().decode().splitlines()]
        feeder.join()
    is_complete = writer.returncode == 0
    if not is_complete:
        # The last diff was cut short.
        pairs = pairs[:-1]
    return {commit: patch for patch, commit in pairs}, is_complete


def describe_change(git: Git, old: str, new: str | None) -> Change:
    """Return the change from one commit to another, or to the work tree."""
    if new:
        command, arguments = "diff-tree", ["-r", old, new, "--"]
    else:
        command, arguments = "diff-index", [old, "--"]
    # A treeless clone may lack the trees, and then nothing is known to have changed.
    listing = git.maybe(command, "-z", "--name-only", "--no-renames", *arguments) or ""
    paths = listing.split("\0")[:-1]
    patch = git.maybe(command, *PATCH, *arguments) or ""
    lines = set()
    for line in patch.split("\n"):
        is_changed = line.startswith(("+", "-")) and not line.startswith(("+++ ", "--- "))
        if is_changed and line[1:].strip():
            lines.add(line[0] + line[1:].strip())
    return Change(set(paths), lines)
