"""An agent's answer, taken in as memories that stay in this clone until a person moves them."""

from __future__ import annotations

import re

from git_cairn.errors import WrongUsage, make_rejection
from git_cairn.memories.importers import batch
from git_cairn.memories.importers.jsonl import Line
from git_cairn.records.revision import PERSONAL, SHARED, TYPES
from git_cairn.store import scopes
from git_cairn.store.store import Store
from git_cairn.transcripts.values import as_object, as_string, decode_json, list_texts

TAG = "proposed"
MAX_PROPOSALS = 50


def propose(store: Store, answer: str, scope: str, source: str) -> batch.Imported:
    """Store the JSON array in an answer as memories of a private scope."""
    if scopes.normalize_name(scope) in (SHARED, PERSONAL, ""):
        raise WrongUsage("proposals go to a private scope; name one, or leave out --scope")
    items = _find_array(answer)
    if len(items) > MAX_PROPOSALS:
        message = f"there are {len(items):,} proposals; ask for at most {MAX_PROPOSALS}"
        raise make_rejection("size", message)
    fixed = {"scope": scope, "source": source, "everywhere": True}
    lines = [Line(number, {**_read_item(item), **fixed}) for number, item in enumerate(items, 1)]
    return batch.import_lines(store, lines, redact=True)


def _read_item(item: object) -> dict[str, object]:
    """Return only the text, the type and the tags.

    A model has read other people's text, so it chooses no ID, scope, author or pin.
    """
    fields = {key.strip().lower(): value for key, value in as_object(item).items()}
    memory_type = as_string(fields.get("type")).strip().lower()
    if memory_type not in TYPES:
        memory_type = "note"
    tags = [TAG, *list_texts(fields.get("tags"))]
    return {"text": fields.get("text"), "type": memory_type, "tags": tags}


def _find_array(answer: str) -> list[object]:
    """Return the JSON array in an answer, though models put a fence or a sentence around it."""
    fenced_blocks = re.split(r"(?m)^[ \t]*```\w*[ \t]*$", answer)[1::2]
    between_brackets = answer[answer.find("[") : answer.rfind("]") + 1]
    for candidate in (answer, *reversed(fenced_blocks), between_brackets):
        items = decode_json(candidate)
        if isinstance(items, list):
            return items
    raise make_rejection("json", 'the answer holds no valid JSON array, such as [{"text": "…"}]')
