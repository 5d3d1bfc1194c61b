"""The reflog, which alone tells a commit made here from one that was pulled."""

from __future__ import annotations

import re
from collections.abc import Collection
from typing import NamedTuple
from zlib import crc32

from git_cairn.git.process import Git

DEPTH = 500
_SHALLOW_DEPTH = 16
_MARK_STEPS = 4
# How the steps of git's own commands begin.
_COMMANDS = (
    "am",
    "Branch",
    "branch",
    "checkout",
    "cherry-pick",
    "clone",
    "commit",
    "fetch",
    "initial",
    "merge",
    "pull",
    "rebase",
    "reset",
    "revert",
)


class Step(NamedTuple):
    old: str | None
    new: str
    time: int
    message: str

    @property
    def action(self) -> str:
        """Such as `commit (amend)`, `checkout` or `pull --rebase (pick)`."""
        return self.message.partition(": ")[0]

    @property
    def made_a_commit(self) -> bool:
        if self.action in ("cherry-pick", "revert", "am"):
            return not self.message.endswith(": fast-forward")
        return self.action.partition(" ")[0] == "commit" or self.rebase_stage == "continue"

    @property
    def rebase_stage(self) -> str | None:
        """Such as `start`, `pick`, `fixup` or `finish`."""
        if not self.message.startswith(("rebase", "pull")):
            return None
        stage = re.match(r".*? \((\w+)\): ", self.message)
        return stage[1] if stage else None

    @property
    def by_plumbing(self) -> bool:
        """Whether another tool moved HEAD, with `update-ref` or a library, and so ran no hook."""
        is_gits_own = self.action.partition(" ")[0] in _COMMANDS or self.action.endswith(")")
        return self.old != self.new and not is_gits_own

    @property
    def may_hide_commits(self) -> bool:
        """Whether it may be how a tool put commits of its own making in place."""
        return self.by_plumbing or (self.action == "reset" and self.old != self.new)

    @property
    def rewrites(self) -> bool:
        """Whether it may have left commits behind whose work goes on."""
        undid = self.action in ("commit (amend)", "reset") and self.old not in (None, self.new)
        return undid or self.rebase_stage == "finish" or self.by_plumbing

    @property
    def switched(self) -> tuple[str, str] | None:
        """From which branch or commit to which."""
        names = re.fullmatch(r"checkout: moving from (\S+) to (\S+)", self.message)
        return (names[1], names[2]) if names else None

    @property
    def renamed(self) -> tuple[str, str] | None:
        names = re.fullmatch(r"Branch: renamed refs/heads/(\S+) to refs/heads/(\S+)", self.message)
        return (names[1], names[2]) if names else None


def read(git: Git, ref: str = "HEAD", depth: int = DEPTH) -> list[Step]:
    """Return the latest steps, oldest first."""
    options = ("-g", f"-n{depth}", "--no-show-signature", "--date=unix", "--format=%H %gd %gs")
    listing = git.maybe("log", *options, ref, "--") or ""
    steps = []
    previous = None
    for line in filter(None, reversed(listing.split("\n"))):
        commit, selector, message = line.split(" ", 2)
        time = int(selector.rpartition("{")[2].removesuffix("}"))
        steps.append(Step(previous, commit, time, message))
        previous = commit
    return steps


def read_back_to(git: Git, marks: Collection[str]) -> list[Step]:
    """Return enough of HEAD's steps to hold these marks. They are mostly among the last few."""
    steps = read(git, depth=_SHALLOW_DEPTH)
    if len(steps) < _SHALLOW_DEPTH:
        return steps
    positions = [find_mark(steps, mark) or 0 for mark in marks]
    if any(position < _MARK_STEPS for position in positions):
        return read(git)
    return steps


def make_mark(steps: list[Step]) -> str:
    """Return a name for the point after the last step.

    Steps have no IDs and their times can repeat, so it hashes a few.
    """
    last_steps = "\n".join(
        f"{step.new} {step.time} {step.message}" for step in steps[-_MARK_STEPS:]
    )
    return f"{crc32(last_steps.encode()):08x}"


def find_mark(steps: list[Step], mark: str) -> int | None:
    """Return how many steps lie before the mark, or None if it has expired."""
    for end in range(len(steps), -1, -1):
        if make_mark(steps[max(0, end - _MARK_STEPS) : end]) == mark:
            return end
    return None
