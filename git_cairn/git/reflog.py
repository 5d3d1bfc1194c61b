"""The reflog, which alone tells a commit made here from one that was pulled."""

from __future__ import annotations

import re
from collections.abc import Collection
from typing import NamedTuple
from zlib import crc32

from git_cairn.git.process import Git

DEPTH = 500
_FEW, _WINDOW = 16, 4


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
        copied = self.action in ("cherry-pick", "revert", "am") and not self.message.endswith(
            ": fast-forward"
        )
        return (
            copied or self.action.partition(" ")[0] == "commit" or self.rebase_stage == "continue"
        )

    @property
    def rebase_stage(self) -> str | None:
        """Such as `start`, `pick`, `fixup` or `finish`."""
        if not self.message.startswith(("rebase", "pull")):
            return None
        stage = re.match(r".*? \((\w+)\): ", self.message)
        return stage[1] if stage else None

    @property
    def rewrites(self) -> bool:
        """Whether it may have left commits behind whose work goes on."""
        undid = self.action in ("commit (amend)", "reset") and self.old not in (None, self.new)
        return undid or self.rebase_stage == "finish"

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
    """The latest steps, oldest first."""
    options = ("-g", f"-n{depth}", "--no-show-signature", "--date=unix", "--format=%H %gd %gs")
    steps: list[Step] = []
    for line in reversed((git.maybe("log", *options, ref, "--") or "").split("\n")):
        if line:
            commit, selector, message = line.split(" ", 2)
            steps.append(
                Step(
                    steps[-1].new if steps else None,
                    commit,
                    int(selector.rpartition("{")[2][:-1]),
                    message,
                )
            )
    return steps


def read_back_to(git: Git, marks: Collection[str]) -> list[Step]:
    """Enough of HEAD's steps to hold these marks. They are nearly always among the last few."""
    steps = read(git, depth=_FEW)
    if len(steps) == _FEW and any((find_mark(steps, marked) or 0) < _WINDOW for marked in marks):
        return read(git)
    return steps


def make_mark(steps: list[Step]) -> str:
    """Names the point after the last step. Steps have no ids and their times can repeat, so it hashes a few."""
    window = "\n".join(f"{step.new} {step.time} {step.message}" for step in steps[-_WINDOW:])
    return f"{crc32(window.encode()):08x}"


def find_mark(steps: list[Step], marked: str) -> int | None:
    """How many steps lie before the mark; None if it has expired."""
    ends = range(len(steps), -1, -1)
    return next(
        (end for end in ends if make_mark(steps[max(0, end - _WINDOW) : end]) == marked), None
    )
