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
MOST = 50


def propose(store: Store, answer: str, scope: str, source: str) -> batch.Imported:
    if scopes.normalize_name(scope) in (SHARED, PERSONAL, ""):
        raise WrongUsage("proposals go to a private scope; name one, or leave out --scope")
    items = _items(answer)
    if len(items) > MOST:
        raise make_rejection("size", f"there are {len(items):,} proposals; ask for at most {MOST}")
    fixed = {"scope": scope, "source": source, "everywhere": True}
    lines = [Line(number, {**_said(item), **fixed}) for number, item in enumerate(items, 1)]
    return batch.import_lines(store, lines, redact=True)


def _said(item: object) -> dict[str, object]:
    """A model has read other people's text, so it chooses no ID, scope, author or pin."""
    fields = {key.strip().lower(): value for key, value in as_object(item).items()}
    kind = as_string(fields.get("type")).strip().lower()
    tags = [TAG, *list_texts(fields.get("tags"))]
    return {"text": fields.get("text"), "type": kind if kind in TYPES else "note", "tags": tags}


def _items(answer: str) -> list[object]:
    """Models put a fence or a sentence around what they were told to give bare."""
    fenced = re.split(r"(?m)^[ \t]*```\w*[ \t]*$", answer)[1::2][::-1]
    for candidate in (answer, *fenced, answer[answer.find("[") : answer.rfind("]") + 1]):
        if isinstance(items := decode_json(candidate), list):
            return items
    raise make_rejection("json", 'the answer holds no valid JSON array, such as [{"text": "…"}]')
