"""What a record says of its commit, by which a clone that never had it can find its copies."""

from typing import NamedTuple

from git_cairn.records.format import JsonObject


class Stamp(NamedTuple):
    id: str
    author: str
    time: int
    committed: int
    subject: str
    touched: str
    """The changed paths, as a 64-bit mask in hex. It tells apart namesakes made in one second."""
    parent: str | None = None
    patch: str | None = None

    @property
    def identity(self) -> tuple[str, int, str]:
        """What a rebase, an amend and a cherry-pick keep."""
        return self.author, self.time, self.subject

    def as_json(self) -> JsonObject:
        return {key: value for key, value in self._asdict().items() if value is not None}

    def overlaps(self, other: "Stamp") -> bool:
        """Return whether the two commits may have changed a path in common."""
        mine = int(self.touched, 16)
        theirs = int(other.touched, 16)
        return bool(mine & theirs) or mine == theirs


def parse_stamp(fields: JsonObject) -> Stamp:
    return Stamp._make(fields.get(field) for field in Stamp._fields)
