"""Writing frames while the next are redacted: git takes about as long to compress them."""

from __future__ import annotations

from concurrent.futures import Future, ThreadPoolExecutor

from git_cairn.git.process import Git
from git_cairn.ledger import schemas
from git_cairn.ledger.append import append
from git_cairn.ledger.shelves import OWN
from git_cairn.records.format import Record
from git_cairn.sessions.parts import FRAMES
from git_cairn.sessions.session import scope_in
from git_cairn.store.placing import shelf_of
from git_cairn.store.store import Store

_BATCH_BYTES = 12 << 20
# Compress lightly, try no deltas between large parts, and leave a batch packed.
_QUICK = {"core.compression": "1", "core.bigFileThreshold": "64k", "fastimport.unpackLimit": "20"}


class PartWriter:
    """The index does not read this ledger, so writing it needs neither the index nor its lock."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._records: list[Record] = []
        self._bytes = 0
        self._writing: Future[object] | None = None

    def add(self, record: Record) -> None:
        schemas.check(record.body)
        # Only its bytes are needed from here on.
        self._records.append(record._replace(body={}) if self._store.index.writable else record)
        self._bytes += len(record.data)
        if self._bytes >= _BATCH_BYTES:
            self._send()

    def finish(self) -> None:
        self._send()
        self._wait()

    def _send(self) -> None:
        self._wait()
        store, records, self._records, self._bytes = self._store, self._records, [], 0
        if records and not store.index.writable:
            store.add(records, shelf_of(scope_in(store)), FRAMES)
        elif records:
            bare = store.index.private if store.in_repository else store.index.personal
            bare.create()
            pool, ref = ThreadPoolExecutor(1), OWN + FRAMES
            self._writing = pool.submit(
                append, _quick(bare.git), ref, bare.tips().get(ref), store.settings.author, records
            )
            pool.shutdown(wait=False)

    def _wait(self) -> None:
        writing, self._writing = self._writing, None
        if writing:
            writing.result()


def _quick(git: Git) -> Git:
    env, first = dict(git.env), int(git.env.get("GIT_CONFIG_COUNT") or 0)
    for number, (key, value) in enumerate(_QUICK.items(), first):
        env |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    return Git(git.cwd, env | {"GIT_CONFIG_COUNT": str(first + len(_QUICK))})
