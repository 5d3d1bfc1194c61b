"""The notes that an agent's host keeps on a project by itself."""

from __future__ import annotations

from collections.abc import Iterator

from git_cairn.agents import hosts
from git_cairn.errors import Rejected
from git_cairn.memories.importers.jsonl import Line, file_text
from git_cairn.records.format import derive_id
from git_cairn.records.revision import Revision
from git_cairn.store.queries import records
from git_cairn.store.store import Store
from git_cairn.store.validation import MAX_TEXT


def read(store: Store, source: str, path: str) -> Iterator[Line]:
    """Yield the notes of `source`, which is `HOST-memory`.

    A note keeps its ID and its first time, so that importing it after an edit revises its memory.
    """
    reader = hosts.load_part(source.removesuffix("-memory"), "notes")
    repo = store.repo if store.in_repository else None
    for name, file in reader.find_files(repo, path).items():
        try:
            notes = reader.parse(name, file_text(str(file)), MAX_TEXT - 1000)
        except Rejected as error:
            raise Rejected(
                problem._replace(message=f"{name}: {problem.message}") for problem in error.problems
            ) from None
        for key, (line_number, note) in notes.items():
            # The whole path counts, since every project's folder has files of the same names.
            note_id = derive_id(source, store.settings.email, ascii(str(file.resolve())), key)
            created = _find_created(store, note_id) or file.stat().st_mtime
            fields = {**note, "id": note_id, "source": f"{source}:{name}", "ts": created}
            yield Line(line_number, fields, name)


def _find_created(store: Store, memory_id: str) -> str | None:
    for row in records.load_history(store, memory_id):
        if isinstance(row.record, Revision):
            return row.record.created
    return None
