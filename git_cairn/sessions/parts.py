"""A session's frames as records. They are bulky, so their ledger is read by name and stays out of the index."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from hashlib import sha256

from git_cairn.records.format import JsonObject, RawRecord, encode_record
from git_cairn.records.session import Frame, parse_frame
from git_cairn.sessions.session import Session, scope_in
from git_cairn.store import rows
from git_cairn.store.index.database import IN_JSON_ARRAY, to_json_array
from git_cairn.store.ledger.locations import OWN, Ledger
from git_cairn.store.placement import shelf_of
from git_cairn.store.store import Store

FRAMES = "frames"
# JSON may spell a character in six bytes, and a record has at most 1 MiB.
_CHARACTERS = 160_000
_FIELD_NAMES = 40
_MAY_AWAIT_RESULTS = 8
_READ_TOGETHER = 64


def fingerprint(frames: Sequence[Frame]) -> str:
    return sha256(json.dumps(frames).encode()).hexdigest()[:16]


def spans(frames: Sequence[Frame], start: int) -> Iterator[tuple[int, int]]:
    """Where to cut the frames from `start` on. Calls at the very end go apart, since their results may yet come."""
    settled = len(frames)
    while (
        settled > max(start, len(frames) - _MAY_AWAIT_RESULTS)
        and frames[settled - 1].role == "tool"
    ):
        settled -= 1
    size = 0
    for at in range(start, len(frames)):
        frame = frames[at]
        own = (
            _FIELD_NAMES
            + len(frame.text)
            + len(frame.command)
            + len(frame.key)
            + sum(map(len, frame.files))
        )
        if at > start and (size + own > _CHARACTERS or at == settled):
            yield start, at
            start, size = at, 0
        size += own
    if start < len(frames):
        yield start, len(frames)


def records(store: Store, names: Sequence[str]) -> dict[str, RawRecord]:
    """Published and spooled ones are in the index; the rest are in this store's own ledger."""
    indexed = rows.select(
        store.db, f"r.name {IN_JSON_ARRAY} AND +r.kind = 'frames'", [to_json_array(names)]
    )
    found = {row.name: encode_record(row.body) for row in indexed}
    if missing := [name for name in names if name not in found]:
        ledger = Ledger(shelf_of(scope_in(store)), OWN + FRAMES)
        found |= {record.name: record for record in store.index.read(ledger, missing)}
    return found


def frames_in(record: RawRecord) -> list[Frame]:
    return [parse_frame(body) for body in record.body["frames"]]


def each(store: Store, session_id: str, parts: Sequence[JsonObject]) -> Iterator[RawRecord]:
    """In order, up to the first that is missing or is not what the session says it is."""
    given: set[str] = set()
    for start in range(0, len(parts), _READ_TOGETHER):
        batch = parts[start : start + _READ_TOGETHER]
        found = records(store, [part["name"] for part in batch])
        for part in batch:
            record = found.get(part["name"])
            if not record or record.name in given or not is_part(record, session_id, part["count"]):
                return
            given.add(record.name)
            yield record


def is_part(record: RawRecord, session_id: str, count: int) -> bool:
    return record.kind == FRAMES and (record.body["about"], len(record.body["frames"])) == (
        session_id,
        count,
    )


def read(store: Store, session: Session, first: int = 1, last: int | None = None) -> list[Frame]:
    """The frames with these numbers and those between, reading only the parts that hold them."""
    wanted, before, passed = [], 0, 0
    for part in session.body.get("parts", ()):
        if passed + part["count"] < first:
            before += int(part["count"])
        elif last is None or passed < last:
            wanted.append(part)
        passed += part["count"]
    found = [frame for record in each(store, session.id, wanted) for frame in frames_in(record)]
    return found[first - 1 - before : None if last is None else last - before]
