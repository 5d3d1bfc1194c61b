"""The JSON that the server jasondostal/cairn-mcp gives at `/api/export?project=NAME`."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from git_cairn.errors import CairnError, Rejected, make_rejection
from git_cairn.markdown.sections import split_long_text
from git_cairn.memories.importers.jsonl import Line, Unreadable, file_text
from git_cairn.records.format import JsonObject, derive_id
from git_cairn.records.revision import TYPES
from git_cairn.store import validation
from git_cairn.store.store import Store

if TYPE_CHECKING:
    from git_cairn.code.anchors.anchorer import Anchorer

# Its types for working memory, and what it makes of each when it keeps one for good.
_LASTING_TYPES = {
    "hypothesis": "learning",
    "intuition": "learning",
    "tension": "decision",
    "thread": "progress",
}
_ADVICE = "save what its /api/export?project=NAME&format=json answers"


def read(store: Store, path: str) -> Iterator[Line]:
    if os.path.isdir(path):
        raise CairnError(f"{path} is a folder; {_ADVICE}, and name that file")
    return read_lines(store, file_text(path))


def read_lines(store: Store, text: str) -> Iterator[Line]:
    """Yield the memories of an export. A line's number is the memory's place in the export."""
    from git_cairn.code.anchors.anchorer import Anchorer

    try:
        export = json.loads(text)
    except (ValueError, RecursionError) as error:
        line_number = getattr(error, "lineno", 1)
        raise make_rejection("json", f"this is not JSON; {_ADVICE}", line_number) from None
    if not isinstance(export, dict):
        export = {"memories": export}
    if not isinstance(export.get("memories"), list):
        raise make_rejection("format", f"this has no list of `memories`; {_ADVICE}")
    anchorer = Anchorer(store) if store.in_repository else None
    for number, memory in enumerate(export["memories"], 1):
        if isinstance(memory, dict) and isinstance(memory.get("content"), str):
            with_project = {"project": export.get("project"), **memory}
            for fields in _convert_memory(store, anchorer, with_project):
                yield Line(number, fields)
        else:
            yield Line(number, Unreadable("this memory has no `content`"))


def _convert_memory(
    store: Store, anchorer: Anchorer | None, memory: JsonObject
) -> Iterator[JsonObject]:
    """Yield the fields of a line, or of several for a text that is longer than ours may be."""
    memory_type = str(memory.get("memory_type") or "note").strip().lower()
    tags = _list_strings(memory.get("tags")) + _list_strings(memory.get("auto_tags"))
    if memory_type not in TYPES:
        tags.append(memory_type)
        memory_type = _LASTING_TYPES.get(memory_type, "note")
    specs = []
    if anchorer:
        specs = _filter_anchorable(store, anchorer, _list_strings(memory.get("related_files")))
    origin = [str(part) for part in (memory["project"], memory.get("id")) if part is not None]
    source = "/".join(origin)
    common = {
        "type": memory_type,
        "tags": [tag[: validation.MAX_LABEL] for tag in dict.fromkeys(tags)][: validation.MAX_TAGS],
        "source": f"cairn-mcp:{source}",
        "ts": memory.get("created_at"),
        "updated": memory.get("updated_at"),
        "on": specs,
    }
    texts = split_long_text(memory["content"].rstrip(), validation.MAX_TEXT - 1000)
    for part, text in enumerate(texts):
        fields = {**common, "text": text}
        if memory.get("id") is not None:
            fields["id"] = derive_id("cairn-mcp", source, str(part))
        yield fields


def _list_strings(given: object) -> list[str]:
    values = given if isinstance(given, list) else [given]
    return [value for value in values if isinstance(value, str)]


def _filter_anchorable(store: Store, anchorer: Anchorer, files: list[str]) -> list[str]:
    """Return the files that this repository has. They are from the root, or absolute."""
    specs = []
    for file in files[: validation.MAX_ANCHORS]:
        spec = os.path.join(store.repo.root or "", file)
        with suppress(Rejected, ValueError):
            anchorer.take(spec)
            specs.append(spec)
    if len(specs) < len(files):
        store.warnings.append(
            "some `related_files` are not in this repository, so they did not become anchors"
        )
    return specs
