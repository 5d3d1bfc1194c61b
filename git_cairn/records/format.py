"""A record's bytes, name and path. All three are frozen: see docs/format.md."""

import json
import os
from typing import Any, NamedTuple

from git_cairn import when

VERSION = 1
MAX_BYTES = 1 << 20
MAX_NESTING = 64
SHARD_DEPTH = 3

JsonObject = dict[str, Any]


class Malformed(ValueError):
    """Bytes that are not the record they claim to be."""


class RawRecord(NamedTuple):
    """A record as ledgers hold it. `kinds.parse_record` gives its fields a type."""

    name: str
    data: bytes
    fields: JsonObject

    @property
    def kind(self) -> str:
        return str(self.fields["kind"])


def canonical(fields: JsonObject) -> bytes:
    """Return the one spelling of these fields that a record may have."""
    return _ENCODER.encode(fields).encode()


def name_of(data: bytes) -> str:
    from hashlib import sha256

    return sha256(data).hexdigest()


def path_of(name: str) -> str:
    return "/".join([*name[:SHARD_DEPTH], f"{name}.json"])


def new_id() -> str:
    return os.urandom(6).hex()


def derive_id(*parts: str) -> str:
    """Return an ID on which every clone agrees."""
    return name_of("\0".join(parts).encode(errors="replace"))[:12]


def make_record(kind: str, author: str, fields: JsonObject) -> RawRecord:
    """Return a new record, without the fields that are None. They may give `time` and `author`."""
    defaults = {"author": author, "time": when.now()}
    fixed = {"v": VERSION, "kind": kind, "nonce": os.urandom(8).hex()}
    merged = defaults | fields | fixed
    return encode_record({key: value for key, value in merged.items() if value is not None})


def encode_record(fields: JsonObject) -> RawRecord:
    data = _encode_within_limits(fields)
    return RawRecord(name_of(data), data, fields)


def _encode_within_limits(fields: JsonObject) -> bytes:
    try:
        data = canonical(fields)
    except UnicodeEncodeError:
        raise Malformed("it holds text that is not valid Unicode") from None
    except (ValueError, RecursionError) as error:
        raise Malformed(f"it is not plain JSON ({error})") from None
    if len(data) > MAX_BYTES:
        raise Malformed(f"it is larger than {MAX_BYTES:,} bytes")
    return data


def parse(name: str, data: bytes) -> RawRecord:
    """Return the record of this name. One of a later version need only be named by its hash."""
    if name_of(data) != name:
        raise Malformed("its name is not the hash of its bytes")
    fields = load(data)
    if fields["v"] == VERSION and _encode_within_limits(fields) != data:
        raise Malformed("its bytes are not canonical")
    return RawRecord(name, data, fields)


def load(data: bytes) -> JsonObject:
    """Return the fields of what is at least a JSON object with a version and a kind."""
    try:
        fields: JsonObject = _DECODER.decode(data.decode())
    except (ValueError, RecursionError):
        raise Malformed("it is not JSON in UTF-8") from None
    has_version = isinstance(fields, dict) and type(fields.get("v")) is int
    if not (has_version and isinstance(fields.get("kind"), str)):
        raise Malformed("it has no version or no kind")
    if data.count(b"[") + data.count(b"{") > MAX_NESTING:
        _check_nesting(fields)
    return fields


def _check_nesting(fields: JsonObject) -> None:
    """Refuse depth that one reader would take and another, with less stack left, would die of."""
    level: list[Any] = [fields]
    for _ in range(MAX_NESTING):
        values: list[Any] = []
        for container in level:
            values += container.values() if isinstance(container, dict) else container
        level = [value for value in values if isinstance(value, dict | list)]
        if not level:
            return
    raise Malformed(f"it is nested more than {MAX_NESTING} deep")


def _refuse_constant(name: str) -> None:
    raise ValueError(f"{name} is not JSON")


_DECODER = json.JSONDecoder(parse_constant=_refuse_constant)
_ENCODER = json.JSONEncoder(
    ensure_ascii=False, sort_keys=True, separators=(",", ":"), allow_nan=False
)
