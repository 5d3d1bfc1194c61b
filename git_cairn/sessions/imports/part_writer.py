"""Storing a conversation's frames: only those that are new, redacted first, many to a write."""

from __future__ import annotations

from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor

from git_cairn.git.process import Git
from git_cairn.records.format import RawRecord
from git_cairn.records.session import Part
from git_cairn.sessions import parts, redaction
from git_cairn.sessions.parts import FRAMES
from git_cairn.sessions.session import choose_scope
from git_cairn.store.ledger import schemas
from git_cairn.store.ledger.append import append
from git_cairn.store.ledger.locations import OWN, locate_scope
from git_cairn.store.store import Store
from git_cairn.transcripts.frames import Conversation

_MAX_BATCH_BYTES = 12 << 20
# Compress lightly, try no deltas between large parts, and leave a batch packed.
_QUICK_CONFIG = {
    "core.compression": "1",
    "core.bigFileThreshold": "64k",
    "fastimport.unpackLimit": "20",
}


class PartWriter:
    """Appends to the ledger of frames in the background, while the next batch is redacted.

    The index does not read this ledger, so writing it needs neither the index nor its lock.
    """

    def __init__(self, store: Store) -> None:
        self._store = store
        self._batch: list[RawRecord] = []
        self._batch_bytes = 0
        self._running_write: Future[object] | None = None

    def add_frames(self, conversation: Conversation, unchanged: Sequence[Part]) -> list[Part]:
        """Store the frames that follow the unchanged parts, and return all the parts.

        To save memory, the conversation's frames are replaced by their redacted forms.
        """
        store = self._store
        frames = conversation.frames
        all_parts = []
        stored_count = 0
        records = parts.iter_records(store, conversation.id, unchanged)
        for part, stored in zip(unchanged, records, strict=False):
            frames[stored_count : stored_count + part.frame_count] = stored.frames
            all_parts.append(part)
            stored_count += part.frame_count

        for start, end in parts.split_frames(frames, stored_count):
            fingerprint = parts.fingerprint_frames(frames[start:end])
            frames[start:end] = redaction.redact_frames(store.secrets, frames[start:end])
            encoded = [frame.as_json() for frame in frames[start:end]]
            record = store.record(
                FRAMES, about=conversation.id, frames=encoded, agent=None, session=None
            )
            all_parts.append(Part(record.name, end - start, fingerprint))
            self._add_record(record)
        return all_parts

    def flush(self) -> None:
        self._write_batch()
        self._wait_for_write()

    def _add_record(self, record: RawRecord) -> None:
        schemas.check(record.fields)
        if self._store.index.writable:
            # Only its bytes are needed from here on.
            record = RawRecord(record.name, record.data, {})
        self._batch.append(record)
        self._batch_bytes += len(record.data)
        if self._batch_bytes >= _MAX_BATCH_BYTES:
            self._write_batch()

    def _write_batch(self) -> None:
        self._wait_for_write()
        store = self._store
        records = self._batch
        self._batch = []
        self._batch_bytes = 0
        if not records:
            return
        if not store.index.writable:
            store.add(records, locate_scope(choose_scope(store)), FRAMES)
            return
        bare = store.index.private if store.in_repository else store.index.personal
        bare.create()
        ref = OWN + FRAMES
        pool = ThreadPoolExecutor(1)
        self._running_write = pool.submit(
            append, _make_quick(bare.git), ref, bare.tips().get(ref), store.settings.author, records
        )
        pool.shutdown(wait=False)

    def _wait_for_write(self) -> None:
        write = self._running_write
        self._running_write = None
        if write:
            write.result()


def _make_quick(git: Git) -> Git:
    env = dict(git.env)
    count = int(env.get("GIT_CONFIG_COUNT") or 0)
    for key, value in _QUICK_CONFIG.items():
        env[f"GIT_CONFIG_KEY_{count}"] = key
        env[f"GIT_CONFIG_VALUE_{count}"] = value
        count += 1
    env["GIT_CONFIG_COUNT"] = str(count)
    return Git(git.cwd, env)
