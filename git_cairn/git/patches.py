"""What commits changed. All of it comes from `diff-tree`, on which the user's diff settings have no effect."""

from __future__ import annotations

import re
import subprocess
from collections.abc import Collection
from typing import NamedTuple
from zlib import crc32

from git_cairn.git.process import Git, join_lines
from git_cairn.records.stamp import Stamp

# The options of the patch-id are part of the stored format.
PATCH = ("-p", "-U0", "--full-index", "--no-renames", "--no-ext-diff", "--no-textconv")
_DIFF_TREE = ("-c", "core.quotePath=true", "-c", "diff.suppressBlankEmpty=false", "diff-tree")
_QUOTED = r"(?m)^\(cherry picked from commit ([0-9a-f]{40,64})\)$"
_SQUASHED = r"(?m)^commit ([0-9a-f]{40,64})\nAuthor: "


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
        """Whether at least half of this change is part of the other."""
        mine = {line for line in self.lines if line[0] == "+"} or self.lines
        return bool(self.paths & other.paths) and 2 * len(mine & other.lines) >= len(mine)


def summarize_commits(git: Git, commits: Collection[str]) -> dict[str, Summary]:
    if not commits:
        return {}
    # No path is empty, so an empty field marks the start of a commit.
    layout = "--format=%x00%H%x00%P%x00%an <%ae>%x00%at %ct%x00%s%x00%B"
    options = (
        "--stdin",
        "--always",
        "--root",
        "-r",
        "-z",
        "--name-only",
        "--no-renames",
        "--encoding=UTF-8",
        layout,
    )
    fields = git.fields("diff-tree", *options, input=join_lines(commits))
    found, position = {}, 0
    while position < len(fields):
        _, commit, parents, author, times, subject, message = fields[position : position + 7]
        end = position = position + 7
        while end < len(fields) and fields[end].strip("\n"):
            end += 1
        paths = [path.lstrip("\n") for path in fields[position:end]]
        position = end
        mask = sum({1 << crc32(path.encode()) % 64 for path in paths})
        time, committed = (int(part) % 2**53 if part.isdigit() else 0 for part in times.split(" "))
        parent = parents.partition(" ")[0] or None
        stamp = Stamp(commit, author, time, committed, subject[:200], f"{mask:016x}", parent)
        quoted = re.findall(
            _SQUASHED if "Squashed commit of the following:" in message else _QUOTED, message
        )
        found[commit] = Summary(stamp, paths, quoted)
    return found


def compute_patch_ids(git: Git, commits: Collection[str]) -> tuple[dict[str, str], bool]:
    """The patch-id of each commit that has one, and whether git had every blob that it needed.

    `"HEAD BASE"` in place of a commit gives, under HEAD, the patch-id of all that lies between the two.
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
    complete = writer.returncode == 0
    return {commit: patch for patch, commit in (pairs if complete else pairs[:-1])}, complete


def describe_change(git: Git, old: str, new: str | None) -> Change:
    """From one commit to another, or to the work tree."""
    command = ("diff-tree", "-r", old, new) if new else ("diff-index", old)
    paths = git.fields(command[0], "-z", "--name-only", "--no-renames", *command[1:], "--")
    patch = git.maybe(command[0], *PATCH, *command[1:], "--") or ""
    changed = (
        line
        for line in patch.split("\n")
        if line[:1] in "+-" and not line.startswith(("+++ ", "--- "))
    )
    return Change(set(paths), {line[0] + line[1:].strip() for line in changed if line[1:].strip()})
