"""A `.fornix/memories/` folder: one JSON Lines file for each scope."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

from git_cairn.errors import CairnError
from git_cairn.memories.importers.jsonl import Line, file_text, read_lines
from git_cairn.records.revision import PERSONAL, SHARED
from git_cairn.store.store import Store


def read(store: Store, path: str) -> Iterator[Line]:
    """`path` is that folder, one above it, or one of its files."""
    given = Path(path)
    folders = [given / ".fornix" / "memories", given / "memories", given]
    folder = next((folder for folder in folders if folder.is_dir()), None)
    files = (
        sorted(file for file in folder.iterdir() if file.suffix.lower() == ".jsonl")
        if folder
        else [given]
    )
    if not files:
        raise CairnError(
            f"there is no .jsonl file in {folder}; name the project's .fornix/memories folder"
        )
    for file in files:
        scope = _scope(file.stem)
        for line in read_lines(file_text(str(file)), file.name):
            yield (
                line._replace(fields={**line.fields, "scope": scope})
                if isinstance(line.fields, dict)
                else line
            )


def _scope(stem: str) -> str:
    """Only `main` is shared, whatever another file happens to be called."""
    name = re.sub(r"[^a-z0-9_.-]+", "-", stem.lower()).strip(".-")[:56] or "unnamed"
    return SHARED if name == "main" else f"fornix-{name}" if name in (SHARED, PERSONAL) else name
