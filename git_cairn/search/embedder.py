"""Comparing texts with a store's records by meaning, and keeping the records' vectors up to date.

A sentence encoder takes about 10 ms for a record. So a search embeds only a few, and leaves the
rest to a process in the background. Until that is done, some records are found by words alone.
"""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from git_cairn import system
from git_cairn.errors import CairnError, IndexOutOfDate
from git_cairn.git.process import clean_environment
from git_cairn.records.revision import Revision
from git_cairn.search import model, model_client, tables, vector_file, vectors
from git_cairn.search.document import extract_prose
from git_cairn.search.model import Model
from git_cairn.search.model_client import NoAnswer
from git_cairn.search.vectors import Direction
from git_cairn.search.words import is_english
from git_cairn.store.index import database
from git_cairn.store.queries import records
from git_cairn.store.store import Store

MAX_IN_HOOK = 8
MAX_IN_COMMAND = 200
"""How many records a search embeds before it answers. A static model does many more."""
MIN_FOR_FILE = 2000
"""The usearch file is updated once it lacks this many vectors. Until then they are scanned."""
_STATIC_SPEED = 50
_BATCH = 64
_MAX_TEXTS_FOR_SERVER = 32


class Embedder:
    def __init__(self, store: Store, chosen: Model) -> None:
        self.store = store
        self.model = chosen
        self._has_server = True
        self._known: dict[str, bytes] = {}
        if store.index.nonblocking:
            # Importing numpy starts a thread for each core, and they spin while a hook waits.
            os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

    def can_read(self, text: str) -> bool:
        """Return whether the model knows a text's language.

        A model of English finds any two Chinese sentences closer than most English ones that agree.
        """
        return not self.model.is_english_only or is_english(text)

    def embed(self, texts: Sequence[str]) -> list[bytes]:
        """Return a vector for each text, for `compare` and `iter_nearest`. Raises CairnError."""
        new = [text for text in dict.fromkeys(texts) if text not in self._known]
        self._known.update(zip(new, self._run_model(new), strict=True))
        return [self._known[text] for text in texts]

    def measure_similarity(self, first: bytes, second: bytes) -> float:
        """Return the cosine of two vectors, on a scale where unrelated texts have about 0."""
        return self._rescale(Direction(first).measure_cosine(Direction(second)))

    def compare(self, queries: Sequence[bytes], seqs: Sequence[int]) -> dict[int, float]:
        """Return each record's similarity to the closest query, if the record has a vector."""
        directions = [Direction(query) for query in queries]
        similarities = {}
        for seq, vector in vectors.load(self.store.db, seqs).items():
            cosine = max(map(Direction(vector).measure_cosine, directions))
            similarities[seq] = self._rescale(cosine)
        return similarities

    def iter_nearest(self, queries: Sequence[bytes], expected: int) -> Iterator[int]:
        """Yield the `seq` of every record that has a vector, nearest first.

        It is quickest if no more than `expected` are taken. Some may have been deleted.
        """
        seen: set[int] = set()
        count = expected
        while True:
            nearest = self.find_nearest(queries, count)
            yield from (seq for seq in nearest if seq not in seen)
            if len(nearest) < count:
                return
            seen.update(nearest)
            count *= 8

    def find_nearest(self, queries: Sequence[bytes], count: int) -> list[int]:
        folder = self.store.folder
        fingerprint = self.model.fingerprint
        # The server reads the index's file, so it cannot see a stand-in.
        if not self.store.index.is_temporary:
            with suppress(NoAnswer):
                request = {"index": folder, "fingerprint": fingerprint, "count": count}
                return list(self._ask_server(queries=[query.hex() for query in queries], **request))
        from git_cairn.search import vector_index

        return vector_index.find_nearest(
            self.store.db,
            folder,
            fingerprint,
            queries,
            count,
            only_once=self.store.index.nonblocking,
        )

    def catch_up(self) -> bool:
        """Embed the new records if they are few, and else start that in the background.

        Returns whether every record now has its vector.
        """
        self._adopt_model()
        limit = MAX_IN_HOOK if self.store.index.nonblocking else MAX_IN_COMMAND
        if self.model.is_static:
            limit *= _STATIC_SPEED
        missing = vectors.list_missing(self.store.db, limit + 1)
        is_complete = len(missing) <= limit
        if is_complete:
            self.embed_records(missing)
        if not is_complete or self._is_file_behind():
            self._start_in_background()
        return is_complete

    def count_missing(self) -> int:
        self._adopt_model()
        return vectors.count_missing(self.store.db)

    def embed_records(self, seqs: Sequence[int]) -> None:
        """Give a vector to those of these records that have none."""
        stored = vectors.load(self.store.db, seqs)
        rows = records.load_by_seqs(self.store, [seq for seq in seqs if seq not in stored])
        if not rows:
            return
        made = self._run_model([extract_prose(row.record_as(Revision)) for row in rows])
        db = self.store.db
        # A hook that cannot have the lock goes on without these vectors.
        with suppress(IndexOutOfDate), self.store.index.cache_lock(), database.transaction(db):
            if vectors.is_made_by(db, self.model.fingerprint):
                vectors.save(db, {row.seq: vector for row, vector in zip(rows, made, strict=True)})

    def embed_everything(self) -> None:
        """Embed all that is missing and update the usearch file, unless another process is."""
        with suppress(BlockingIOError), system.hold_lock(self._locate_lock(), patience=0):
            self._has_server = False
            self._adopt_model()
            batch = _BATCH * _STATIC_SPEED if self.model.is_static else _BATCH
            while vectors.is_made_by(self.store.db, self.model.fingerprint):
                missing = vectors.list_missing(self.store.db, batch)
                if self._is_file_behind(patient=bool(missing)):
                    from git_cairn.search.vector_index import update_file

                    update_file(self.store, self.model.fingerprint)
                # Vectors in a stand-in for the index would be lost with this process.
                if not missing or self.store.index.is_temporary:
                    return
                self.embed_records(missing)

    def _run_model(self, texts: Sequence[str]) -> list[bytes]:
        if not texts:
            return []
        if len(texts) <= _MAX_TEXTS_FOR_SERVER:
            with suppress(NoAnswer):
                request = {"folder": self.model.folder, "graph": self.model.graph}
                return list(map(bytes.fromhex, self._ask_server(texts=texts, **request)))
        from git_cairn.search import encoders

        try:
            return encoders.embed(self.model.folder, self.model.graph, texts)
        except CairnError as error:
            problem = f"could not load the model {self.model.name} ({error})"
            raise CairnError(f"{problem}; {model.REMEDY}") from error

    def _ask_server(self, **request: object) -> list[Any]:
        """Ask the server. After one failure it is not asked again."""
        if not self._has_server:
            raise NoAnswer
        self._has_server = False
        answer = list(model_client.ask(request))
        self._has_server = True
        return answer

    def _rescale(self, cosine: float) -> float:
        return min((cosine - self.model.baseline) / (1 - self.model.baseline), 1.0)

    def _adopt_model(self) -> None:
        """Index the words of new records, and drop the vectors of any other model."""
        tables.catch_up(self.store)
        db = self.store.db
        if vectors.is_made_by(db, self.model.fingerprint):
            return
        with self.store.index.cache_lock(), database.transaction(db):
            if not vectors.is_made_by(db, self.model.fingerprint):
                vectors.start_over(db, self.model.fingerprint)
                vector_file.break_seal(db)

    def _is_file_behind(self, *, patient: bool = False) -> bool:
        """Return whether to update the file. While more vectors are coming, that can wait."""
        last = vector_file.get_last_number(self.store.db, self.store.folder, self.model.fingerprint)
        threshold = 5 * MIN_FOR_FILE if patient else MIN_FOR_FILE
        return vectors.count_after(self.store.db, last) >= threshold

    def _start_in_background(self) -> None:
        if not self.store.index.is_temporary and not system.is_locked(self._locate_lock()):
            cwd = self.store.repo.cwd if self.store.in_repository else os.getcwd()
            system.detach(system.own_command("hook", "embed"), cwd, clean_environment())

    def _locate_lock(self) -> str:
        return os.path.join(self.store.home, "embed.lock")


_latest: list[Embedder] = []


def load_embedder(store: Store) -> Embedder | None:
    """Return the store's embedder, or None with no model. Raises CairnError for a broken one.

    Callers share it, so that a prompt is embedded once.
    """
    chosen = model.load(store.settings)
    if chosen is None:
        return None
    for embedder in _latest:
        if embedder.store is store and embedder.model == chosen:
            return embedder
    embedder = Embedder(store, chosen)
    _latest[:] = [embedder]
    return embedder
