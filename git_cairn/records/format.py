"""A record's bytes, name and path. All three are frozen: see docs/format.md."""

import json
import os
from typing import Any, NamedTuple

from git_cairn import when

VERSION = 1
MAX_BYTES = 1 << 20
SHARD_DEPTH = 3

JsonObject = dict[str, Any]


class Malformed(ValueError):
    """Bytes that are not the record they claim to be."""


class RawRecord(NamedTuple):
    name: str
    data: bytes
    body: JsonObject

    @property
    def kind(self) -> str:
        return str(self.body["kind"])


def canonical(body: JsonObject) -> bytes:
    return json.dumps(
        body, ensure_ascii=False, sort_keys=True, separators=(",", ":"), allow_nan=False
    ).encode()


def name_of(data: bytes) -> str:
    from hashlib import sha256

    return sha256(data).hexdigest()


def path_of(name: str) -> str:
    return "/".join([*name[:SHARD_DEPTH], f"{name}.json"])


def new_id() -> str:
    return os.urandom(6).hex()


def derive_id(*parts: str) -> str:
    """An ID on which every clone agrees."""
    return name_of("\0".join(parts).encode(errors="replace"))[:12]


def make_record(kind: str, author: str, fields: JsonObject) -> RawRecord:
    """A new record. Fields that are None are left out; `fields` may bring its own `time` and `author`."""
    body = {
        "author": author,
        "time": when.now(),
        **fields,
        "v": VERSION,
        "kind": kind,
        "nonce": os.urandom(8).hex(),
    }
    return encode_record({key: value for key, value in body.items() if value is not None})


def encode_record(body: JsonObject) -> RawRecord:
    try:
        data = canonical(body)
    except UnicodeEncodeError:
        raise Malformed("it holds text that is not valid Unicode") from None
    except (ValueError, RecursionError) as error:
        raise Malformed(f"it is not plain JSON ({error})") from None
    if len(data) > MAX_BYTES:
        raise Malformed(f"it is larger than {MAX_BYTES:,} bytes")
    return RawRecord(name_of(data), data, body)


def parse(name: str, data: bytes) -> RawRecord:
    """The record that a ledger holds under `name`. One of a newer version need only be named by its hash."""
    if name_of(data) != name:
        raise Malformed("its name is not the hash of its bytes")
    body = load(data)
    if body["v"] == VERSION and encode_record(body).data != data:
        raise Malformed("its bytes are not canonical")
    return RawRecord(name, data, body)


def load(data: bytes) -> JsonObject:
    try:
        body = json.loads(data.decode())
    except (ValueError, RecursionError):
        raise Malformed("it is not JSON in UTF-8") from None
    if not (
        isinstance(body, dict) and type(body.get("v")) is int and isinstance(body.get("kind"), str)
    ):
        raise Malformed("it has no version or no kind")
    return body
