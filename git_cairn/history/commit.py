"""What the index knows of a commit."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from git_cairn import when

SHORT_HASH = 9

# A commit's traits are bits of one number.
EXPLAINS = 1
"""Its message says enough to be worth a line."""
GIVES_REASON = 2
"""A sentence of its message says why."""
FIX = 4
MECHANICAL = 8
"""A reformat, a move, a mass change or a bot's work. Blame looks through it."""
MERGE = 16


class Commit(NamedTuple):
    number: int
    """Its place in the index. A commit has a higher number than its ancestors."""
    id: str
    time: int
    author: str
    subject: str
    body: str
    reason: str
    """The sentence of the body that best says why, if there is one."""
    traits: int
    file_count: int
    line_count: int

    @property
    def short_id(self) -> str:
        return self.id[:SHORT_HASH]

    @property
    def author_name(self) -> str:
        return self.author.partition(" <")[0]

    @property
    def created(self) -> str:
        """When it was written, as a stored time."""
        return when.format_stored(datetime.fromtimestamp(self.time, UTC))

    @property
    def message(self) -> str:
        return f"{self.subject}\n\n{self.body}".strip()


def get_id(commit: Commit | None) -> str | None:
    return commit.id if commit else None


class Hunk(NamedTuple):
    removed: Sequence[int]
    added: Sequence[int]
    before: int
    after: int


class Change(NamedTuple):
    """What one commit did to one file. Each line is kept as its hash: see `lines.py`."""

    number: int
    traits: int
    removed: Sequence[int]
    added: Sequence[int]
    hunks: Sequence[int]
    """Four numbers for each hunk: lines removed, lines added, the line before, the line after."""
    renamed_from: int | None
    """The number of the file's earlier path."""
    moved_from: int | None
    """The number of another path, from which this commit moved lines here."""

    def split_hunks(self) -> Iterator[Hunk]:
        old_start = new_start = 0
        for start in range(0, len(self.hunks), 4):
            old_count, new_count, before, after = self.hunks[start : start + 4]
            removed = self.removed[old_start : old_start + old_count]
            added = self.added[new_start : new_start + new_count]
            yield Hunk(removed, added, before, after)
            old_start += old_count
            new_start += new_count


class DeadEnd(NamedTuple):
    """A change that was made and taken back, and has not landed again."""

    revert: Commit
    attempt: Commit | None
    """None if the clone lacks the commit that the revert names."""
    is_partial: bool

    @property
    def subject(self) -> str:
        """What was tried."""
        return (self.attempt or self.revert).subject

    @property
    def reason(self) -> str:
        """Why it was taken back, in the revert's words. Empty if it does not say."""
        revert = self.revert
        if not self.attempt or self.attempt.subject in revert.subject:
            return revert.reason
        # A subject of its own may hold the reason, or be needed to understand it.
        if not revert.reason:
            return revert.subject
        return f"{revert.subject.rstrip('.')}.\n{revert.reason}"
