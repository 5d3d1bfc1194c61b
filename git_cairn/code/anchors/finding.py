"""What a check finds of an anchor."""

from typing import NamedTuple

from git_cairn.records.anchor import Lines, StoredAnchor
from git_cairn.records.entry import STALE, Anchor


class Finding(NamedTuple):
    """The state of anchored code, and where it is now."""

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

    def as_anchor(self) -> Anchor:
        return Anchor(self.path, self.symbol, self.lines, self.state)


class Evidence(NamedTuple):
    """Some code that left a file or came into it, by which the commit that did so can be found."""

    path: str
    phrase: str
    statement: str
    """The whole statement that has the phrase."""
    added: bool = False
