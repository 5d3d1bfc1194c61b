"""An anchor as a record holds it (notes_schema/anchor.schema.json), and what a check finds of it."""

from typing import NamedTuple

from git_cairn.records.anchor import Lines, StoredAnchor
from git_cairn.records.entry import STALE, Anchor


class Finding(NamedTuple):
    state: str
    path: str
    symbol: str | None = None
    lines: Lines | None = None
    note: str = ""
    """Why the code was compared as text, if it was."""

    @classmethod
    def in_place(cls, anchor: StoredAnchor, state: str, note: str = "") -> "Finding":
        """Return the finding for code that is still where the anchor says."""
        return cls(state, anchor.path, anchor.symbol, anchor.lines, note)

    @property
    def stale(self) -> bool:
        return self.state in STALE

    @property
    def shown(self) -> Anchor:
        return Anchor(self.path, self.symbol, self.lines, self.state)


def is_inside(path: str) -> bool:
    """Whether git could track a file of this name."""
    parts = path.lower().split("/")
    return path == "." or not ("\0" in path or {"", ".", "..", ".git"}.intersection(parts))
