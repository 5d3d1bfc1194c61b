"""An anchor as a record holds it (notes_schema/anchor.schema.json), and what a check finds of it."""

from typing import Any, NamedTuple

from git_cairn.records.entry import STALE, Anchor

Lines = tuple[int, int]
_HEX = frozenset("0123456789abcdef")


class StoredAnchor(NamedTuple):
    """It holds hashes of the code and never the code, which may be a secret or not yet published."""

    path: str
    symbol: str | None = None
    lines: Lines | None = None
    directory: bool = False
    blob: str = ""
    commit: str = ""
    text: str = ""
    fingerprint: str = ""
    sketch: str = ""
    before: str = ""
    after: str = ""
    length: int = 0
    checksum: int = 0
    copies: int = 0

    @classmethod
    def read(cls, stored: dict[str, Any]) -> "StoredAnchor":
        """Whoever can push can write an anchor, so a field of the wrong form counts as absent."""
        fields = {
            key: stored[key] for key, empty in _SCALARS if type(stored.get(key)) is type(empty)
        }
        for key in ("blob", "commit"):
            if len(name := fields.get(key, "")) not in (40, 64) or not _HEX.issuperset(name):
                fields.pop(key, None)
        if isinstance(symbol := stored.get("symbol"), str) and symbol:
            fields["symbol"] = symbol
        match stored.get("lines"):
            case [int(first), int(last)] if 0 < first <= last:
                fields["lines"] = (first, last)
        return cls(str(stored.get("path", "")), **fields)

    def as_json(self) -> dict[str, Any]:
        return {
            key: list(value) if key == "lines" else value
            for key, value in self._asdict().items()
            if value
        }

    @property
    def key(self) -> str:
        """Equal for anchors that fare alike in any one file."""
        return f"{self.fingerprint} {self.text} {self.blob[:16]} {self.lines} {self.symbol} {self.path}"

    @property
    def leaf(self) -> str:
        """The last part of its symbol's name."""
        return (self.symbol or "").rpartition(".")[2]

    @property
    def scheme(self) -> str:
        return self.fingerprint.rpartition(":")[0]

    @property
    def digest(self) -> str:
        return self.fingerprint.rpartition(":")[2]

    def found(self, state: str, note: str = "") -> "Finding":
        """In this state, just where it was."""
        return Finding(state, self.path, self.symbol, self.lines, note)


_SCALARS = [
    (key, empty) for key, empty in StoredAnchor._field_defaults.items() if empty is not None
]


class Finding(NamedTuple):
    state: str
    path: str
    symbol: str | None = None
    lines: Lines | None = None
    note: str = ""
    """Why the code was compared as text, if it was."""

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
