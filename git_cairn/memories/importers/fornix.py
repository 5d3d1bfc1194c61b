"""A `.fornix/memories/` folder: one JSON Lines file for each scope."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

from git_cairn.errors import CairnError
from git_cairn.memories.importers.jsonl import Line, file_text, read_lines
from git_cairn.records.revision import PERSONAL, SHARED
from git_cairn.store.store import Store

# It holds every turn of every conversation, and no memories.
_RAW_LOG = "detail.jsonl"


def read(store: Store, path: str) -> Iterator[Line]:
    """Yield the memories in `path`, which is that folder, one above it, or one of its files."""
    for file in _list_files(Path(path)):
        scope = _choose_scope(file.stem)
        for line in read_lines(file_text(str(file)), file.name):
            if isinstance(line.fields, dict):
                line = line._replace(fields={**line.fields, "scope": scope})
            yield line


def _list_files(given: Path) -> list[Path]:
    if given.name.lower() == _RAW_LOG:
        raise CairnError(f"{given} is a raw log and holds no memories; name the folder that has it")
    if not given.is_dir():
        return [given]
    candidates = [given / ".fornix" / "memories", given / "memories", given]
    folder = next(candidate for candidate in candidates if candidate.is_dir())
    logs = [file for file in folder.iterdir() if file.suffix.lower() == ".jsonl"]
    files = sorted(file for file in logs if file.name.lower() != _RAW_LOG)
    if not files:
        raise CairnError(
            f"there is no .jsonl file of memories in {folder};"
            " name the project's .fornix/memories folder"
        )
    return files


def _choose_scope(file_stem: str) -> str:
    """Return a file's scope. Only `main` is shared, whatever another happens to be called."""
    name = re.sub(r"[^a-z0-9_.-]+", "-", file_stem.lower()).strip(".-")[:56] or "unnamed"
    if name == "main":
        return SHARED
    if name in (SHARED, PERSONAL):
        return f"fornix-{name}"
    return name
