"""The notes that an agent's host keeps on a project by itself."""

from __future__ import annotations

from collections.abc import Iterator

from git_cairn.agents import hosts
from git_cairn.errors import Rejected
from git_cairn.memories.importers.jsonl import Line, file_text
from git_cairn.records.format import derive_id
from git_cairn.store import rows
from git_cairn.store.store import Store
from git_cairn.store.validation import MAX_TEXT


def read(store: Store, source: str, path: str) -> Iterator[Line]:
    """Reads the notes of `source`, which is `HOST-memory`.

    A note keeps its ID and its first time, so that importing it again after an edit revises its memory.
    """
    reader = hosts.load_part(source.removesuffix("-memory"), "notes")
    for name, file in reader.find_files(store.repo if store.in_repository else None, path).items():
        try:
            notes = reader.parse(name, file_text(str(file)), MAX_TEXT - 1000)
        except Rejected as error:
            raise Rejected(
                one._replace(message=f"{name}: {one.message}") for one in error.problems
            ) from None
        for key, (line, note) in notes.items():
            # The whole path counts, since every project's folder has files of the same names.
            note_id = derive_id(source, store.settings.email, ascii(str(file.resolve())), key)
            times = (
                row.body["created"]
                for row in rows.load_history(store.db, note_id)
                if "created" in row.body
            )
            created = next(times, None) or file.stat().st_mtime
            yield Line(
                line, {**note, "id": note_id, "source": f"{source}:{name}", "ts": created}, name
            )
