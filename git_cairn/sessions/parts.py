"""A session's frames as records, each of which holds one part of the conversation.

They are bulky, so their ledger is read by name and stays out of the index.
"""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from hashlib import sha256

from git_cairn.records.kinds import parse_record
from git_cairn.records.session import Frame, Frames, Part
from git_cairn.sessions.session import Session, choose_scope
from git_cairn.store.ledger.locations import OWN, Ledger, locate_scope
from git_cairn.store.queries.records import load_by_names
from git_cairn.store.store import Store

FRAMES = "frames"
# JSON may spell a character in six bytes, and a record has at most 1 MiB.
_MAX_CHARACTERS = 160_000
_FIELD_NAMES_LENGTH = 40
_MAX_UNFINISHED_CALLS = 8
_BATCH_SIZE = 64


def fingerprint_frames(frames: Sequence[Frame]) -> str:
    return sha256(json.dumps(frames).encode()).hexdigest()[:16]


def split_frames(frames: Sequence[Frame], start: int) -> Iterator[tuple[int, int]]:
    """Yield the start and end of each part into which the frames from `start` on are cut.

    Calls at the very end get a part of their own, since their results may yet come.
    """
    first_unfinished = len(frames)
    earliest = max(start, len(frames) - _MAX_UNFINISHED_CALLS)
    while first_unfinished > earliest and frames[first_unfinished - 1].role == "tool":
        first_unfinished -= 1

    part_size = 0
    for index in range(start, len(frames)):
        frame_size = _measure_frame(frames[index])
        is_full = part_size + frame_size > _MAX_CHARACTERS
        if index > start and (is_full or index == first_unfinished):
            yield start, index
            start = index
            part_size = 0
        part_size += frame_size
    if start < len(frames):
        yield start, len(frames)


def load_records(store: Store, names: Sequence[str]) -> dict[str, Frames]:
    """Return the `frames` records with these names.

    Published and spooled ones are in the index, and the rest in this store's own ledger.
    """
    records = {row.name: row.record for row in load_by_names(store, names)}
    missing = [name for name in names if name not in records]
    if missing:
        ledger = Ledger(locate_scope(choose_scope(store)), OWN + FRAMES)
        for raw in store.index.read(ledger, missing):
            records[raw.name] = parse_record(raw.fields)
    return {name: record for name, record in records.items() if isinstance(record, Frames)}


def iter_records(store: Store, session_id: str, parts: Sequence[Part]) -> Iterator[Frames]:
    """Yield the records of these parts, up to the first that is missing, wrong or repeated."""
    seen: set[str] = set()
    for start in range(0, len(parts), _BATCH_SIZE):
        batch = parts[start : start + _BATCH_SIZE]
        records = load_records(store, [part.name for part in batch])
        for part in batch:
            record = records.get(part.name)
            if record is None or part.name in seen or not is_as_listed(record, session_id, part):
                return
            seen.add(part.name)
            yield record


def is_as_listed(record: Frames, session_id: str, part: Part) -> bool:
    """Return whether a record is what its session says that it is."""
    return record.about == session_id and len(record.frames) == part.frame_count


def read_frames(
    store: Store, session: Session, first: int = 1, last: int | None = None
) -> list[Frame]:
    """Return the frames numbered from `first` to `last`, reading only the parts that hold them."""
    if last is None:
        last = session.frame_count
    wanted = []
    skipped_frames = 0
    preceding_frames = 0
    for part in session.details.parts:
        if preceding_frames + part.frame_count < first:
            skipped_frames += part.frame_count
        elif preceding_frames < last:
            wanted.append(part)
        preceding_frames += part.frame_count

    frames = []
    for record in iter_records(store, session.id, wanted):
        frames += record.frames
    return frames[first - 1 - skipped_frames : last - skipped_frames]


def _measure_frame(frame: Frame) -> int:
    texts = (frame.text, frame.command, frame.key, *frame.files)
    return _FIELD_NAMES_LENGTH + sum(map(len, texts))
