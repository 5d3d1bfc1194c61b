"""An anchor as a record holds it: see notes_schema/anchor.schema.json."""

import json
from typing import Any, NamedTuple

Lines = tuple[int, int]
"""The first and the last line of some code, counted from 1."""

_HEX = frozenset("0123456789abcdef")


class StoredAnchor(NamedTuple):
    """Ties a memory to a directory, a file, a symbol or some lines.

    It holds hashes of the code and never the code, which may be a secret or not yet published.
    """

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
    meaning: str = ""
    """In a file of data or prose: a hash that reformatting does not change."""
    unknown: str | None = None
    """Fields that this version does not know, as JSON, so that an anchor can still be hashed."""

    @classmethod
    def read(cls, stored: dict[str, Any]) -> "StoredAnchor":
        """Parse an anchor. Whoever can push can write one, so a malformed field is left out."""
        fields = {}
        for name, field_type in _SCALAR_TYPES:
            if type(stored.get(name)) is field_type:
                fields[name] = stored[name]
        for name in ("blob", "commit"):
            if name in fields and not _is_object_id(fields[name]):
                del fields[name]
        if isinstance(stored.get("symbol"), str) and stored["symbol"]:
            fields["symbol"] = stored["symbol"]
        if isinstance(stored.get("key"), str) and fields.get("meaning"):
            fields["symbol"] = stored["key"]
        match stored.get("lines"):
            case [int(first), int(last)] if 0 < first <= last:
                fields["lines"] = (first, last)
        unknown = {name: value for name, value in stored.items() if name not in _KNOWN}
        if unknown:
            fields["unknown"] = json.dumps(unknown, sort_keys=True)
        return cls(str(stored.get("path", "")), **fields)

    def as_json(self) -> dict[str, Any]:
        fields = {name: value for name, value in self._asdict().items() if value and name in _KNOWN}
        if self.lines:
            fields["lines"] = list(self.lines)
        if self.is_key:
            # To a release that knows no keys it is then an anchor to lines, and not a lost symbol.
            fields["key"] = fields.pop("symbol")
        if self.unknown:
            fields.update(json.loads(self.unknown))
        return fields

    @property
    def key(self) -> str:
        """A text that is equal for anchors which fare alike in any one file."""
        hashes = f"{self.fingerprint} {self.text} {self.blob[:16]}"
        return f"{hashes} {self.lines} {self.symbol} {self.path}"

    @property
    def leaf(self) -> str:
        """The last part of its symbol's name."""
        return (self.symbol or "").rpartition(".")[2]

    @property
    def scheme(self) -> str:
        """The part of its fingerprint that says how the code was read."""
        return self.fingerprint.rpartition(":")[0]

    @property
    def digest(self) -> str:
        return self.fingerprint.rpartition(":")[2]

    @property
    def is_key(self) -> bool:
        """Whether its symbol is a key of a file of data, or a heading."""
        return bool(self.symbol and self.meaning)

    @property
    def is_text(self) -> bool:
        """Whether its code was read as lines of text, with no parser."""
        return self.scheme.endswith(":text")


_SCALAR_TYPES = [
    (name, type(default))
    for name, default in StoredAnchor._field_defaults.items()
    if default is not None
]
_KNOWN = frozenset(StoredAnchor._fields) - {"unknown"} | {"key"}


def _is_object_id(text: str) -> bool:
    return len(text) in (40, 64) and _HEX.issuperset(text)
