"""Reading JSON whose shape changes with every release. A value of the wrong type reads as empty."""

from __future__ import annotations

import functools
import json
import re
from datetime import UTC, datetime
from typing import Any

from git_cairn.records.format import JsonObject

_OUTPUT_KEYS = (
    "output",
    "stdout",
    "stderr",
    "error",
    "content",
    "contents",
    "llmContent",
    "text",
    "textResultForLlm",
    "text_result_for_llm",
)
_JSON_ESCAPE = r"\\u[0-9a-f]{4}|\\."
# As seconds, this would be the year 5138.
_MAX_EPOCH_SECONDS = 1e11


def as_object(value: object) -> JsonObject:
    return value if isinstance(value, dict) else {}


def as_objects(value: object) -> list[JsonObject]:
    if not isinstance(value, list):
        return []
    return [item for item in value if isinstance(item, dict)]


def as_string(value: object) -> str:
    return value if isinstance(value, str) else ""


def pick_string(fields: JsonObject, *keys: str) -> str:
    """Return the value of the first of these keys that holds some text."""
    for key in keys:
        value = fields.get(key)
        if value and isinstance(value, str):
            return value
    return ""


def get_nested(value: object, *keys: str) -> Any:
    """Return what lies under each of these keys in turn, or None."""
    for key in keys:
        value = as_object(value).get(key)
    return value


def decode_json(value: object) -> Any:
    """Return what a JSON string or blob holds, and anything else as it is."""
    if isinstance(value, bytes):
        value = value.decode("utf-8", "replace").removeprefix("\ufeff")
    if not isinstance(value, str):
        return value
    try:
        return json.loads(value)
    except (ValueError, RecursionError):
        return value


def list_texts(content: object) -> list[str]:
    """Return the texts of a message whose content is a string, a part or a list of parts."""
    parts = content if isinstance(content, list) else [content]
    texts = [as_string(part) or _extract_spoken_text(as_object(part)) for part in parts]
    return [text for text in texts if text]


def format_output(result: object) -> str:
    """Return a tool's result as text, whichever way its host wraps it."""
    if not isinstance(result, dict):
        return "\n".join(list_texts(result))
    texts = []
    for key in _OUTPUT_KEYS:
        texts += list_texts(result.get(key))
    if result and not texts:
        return format_value(result)
    return "\n".join(texts)


def format_value(value: object) -> str:
    """Return a value as JSON, but with each string as it is.

    An escaped quote or tab would hide a secret, or a line from a search.
    """
    if isinstance(value, str):
        return value
    encoded = json.dumps(value, ensure_ascii=False)
    return re.sub(_JSON_ESCAPE, lambda escape: _decode_escape(escape[0]), encoded)


def parse_time(value: object) -> str | None:
    """Return an ISO time, or epoch seconds or milliseconds, as ISO 8601 in UTC."""
    try:
        if isinstance(value, str):
            if len(value) > 19 and value[10] + value[16] + value[-1] == "T:Z":
                return _parse_utc_second(value[:19])
            time = datetime.fromisoformat(value)
        elif isinstance(value, int | float) and value > 0:
            seconds = value / 1000 if value > _MAX_EPOCH_SECONDS else value
            time = datetime.fromtimestamp(seconds, UTC)
        else:
            return None
        if time.tzinfo:
            time = time.astimezone(UTC)
    except (ValueError, OverflowError, OSError):
        return None
    if time.year <= 1970:
        return None
    return time.isoformat()[:19] + "Z"


def to_local_path(location: str) -> str:
    """Return the path in a `file:` or an editor's remote URI, and a plain path as it is."""
    if not re.match(r"[a-z][a-z-]+://", location):
        return location
    from urllib.parse import unquote, urlsplit

    without_host = re.sub(r"//[^/]*", "//", location, count=1)
    path = unquote(urlsplit(without_host).path)
    return re.sub(r"^/(?=[A-Za-z]:)", "", path)


def extract_tag(tag: str, text: str) -> str | None:
    """Return what lies between the first `<tag>` and the last `</tag>`, or the end of the text."""
    _, opening, rest = text.partition(f"<{tag}>")
    if not opening:
        return None
    body, closing, _ = rest.rpartition(f"</{tag}>")
    return body.strip() if closing else rest.strip()


def strip_blocks(text: str, *tags: str) -> str:
    """Drop the blocks that a host put before or after the text. One quoted in between stays."""
    if "<" not in text:
        return text.strip()
    # Offsets in place of slices keep a long run of blocks from taking quadratic time.
    span = (0, len(text))
    while True:
        start, end = _strip_spaces(text, *span)
        span = _strip_one_block(text, start, end, tags)
        if span == (start, end):
            return text[start:end]


def _strip_spaces(text: str, start: int, end: int) -> tuple[int, int]:
    while start < end and text[start].isspace():
        start += 1
    while start < end and text[end - 1].isspace():
        end -= 1
    return start, end


def _strip_one_block(text: str, start: int, end: int, tags: tuple[str, ...]) -> tuple[int, int]:
    for tag in tags:
        opening = f"<{tag}>"
        closing = f"</{tag}>"
        if text.startswith(opening, start, end):
            closed_at = text.find(closing, start, end)
            if closed_at >= 0:
                return closed_at + len(closing), end
        if text.endswith(closing, start, end):
            opened_at = text.rfind("\n" + opening, start, end)
            if opened_at >= 0:
                return start, opened_at
    return start, end


def _extract_spoken_text(part: JsonObject) -> str:
    if part.get("thought") or part.get("type") in ("thinking", "reasoning"):
        return ""
    return as_string(part.get("text"))


@functools.cache
def _decode_escape(escape: str) -> str:
    return as_string(json.loads(f'"{escape}"'))


@functools.lru_cache(maxsize=16)
def _parse_utc_second(second: str) -> str | None:
    """Parse a time once for the many records that follow one another within its second."""
    return parse_time(second)
