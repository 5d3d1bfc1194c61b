"""An anchor as a record holds it: see notes_schema/anchor.schema.json."""

import json
from typing import Any, NamedTuple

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
    unknown: str | None = None
    """Fields that this version does not know, as JSON, so that an anchor can still be hashed."""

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
        unknown = {key: value for key, value in stored.items() if key not in _KNOWN}
        if unknown:
            fields["unknown"] = json.dumps(unknown, sort_keys=True)
        return cls(str(stored.get("path", "")), **fields)

    def as_json(self) -> dict[str, Any]:
        fields = {key: value for key, value in self._asdict().items() if value and key in _KNOWN}
        if self.lines:
            fields["lines"] = list(self.lines)
        if self.unknown:
            fields.update(json.loads(self.unknown))
        return fields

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


_SCALARS = [
    (key, empty) for key, empty in StoredAnchor._field_defaults.items() if empty is not None
]
_KNOWN = frozenset(StoredAnchor._fields) - {"unknown"}
