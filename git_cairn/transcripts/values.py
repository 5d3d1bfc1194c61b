"""Fields of records whose shape changes with every release: one of the wrong type reads as empty."""

from __future__ import annotations

import functools
import json
import re
from datetime import UTC, datetime
from typing import Any

Record = dict[str, Any]


def as_object(value: object) -> Record:
    return value if isinstance(value, dict) else {}


def as_objects(value: object) -> list[Record]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def as_string(value: object) -> str:
    return value if isinstance(value, str) else ""


def decode_json(value: object) -> Any:
    """What a JSON string or blob holds; anything else as it is."""
    if isinstance(value, bytes):
        value = value.decode("utf-8", "replace").removeprefix("\ufeff")
    try:
        return json.loads(value) if isinstance(value, str) else value
    except (ValueError, RecursionError):
        return value


def list_texts(content: object) -> list[str]:
    """The text of a message whose content is a string, a part or a list of parts."""
    if isinstance(content, str):
        return [content] if content else []
    parts = content if isinstance(content, list) else [content]
    return [text for part in parts if (text := as_string(part) or _spoken(as_object(part)))]


def _spoken(part: Record) -> str:
    silent = part.get("thought") or part.get("type") in ("thinking", "reasoning")
    return "" if silent else as_string(part.get("text"))


def format_output(result: object) -> str:
    """A tool's result as text, whichever way its host wraps it."""
    if not isinstance(result, dict):
        return "\n".join(list_texts(result))
    keys = ("output", "stdout", "stderr", "error", "content", "contents", "llmContent", "text")
    found = [
        text
        for key in (*keys, "textResultForLlm", "text_result_for_llm")
        for text in list_texts(result.get(key))
    ]
    return "\n".join(found) if found or not result else format_value(result)


def format_value(value: object) -> str:
    """As JSON, but with each string as it is: an escaped quote or tab would hide a secret, or a line from a search."""
    if isinstance(value, str):
        return value
    return re.sub(
        r"\\u[0-9a-f]{4}|\\.",
        lambda escape: _unescaped(escape[0]),
        json.dumps(value, ensure_ascii=False),
    )


@functools.cache
def _unescaped(escape: str) -> str:
    return as_string(json.loads(f'"{escape}"'))


def parse_time(value: object) -> str | None:
    """An ISO time, or epoch seconds or milliseconds, as ISO 8601 in UTC."""
    try:
        if isinstance(value, str):
            if len(value) > 19 and value[10] + value[16] + value[-1] == "T:Z":
                return _already_in_utc(value[:19])
            time = datetime.fromisoformat(value)
        elif isinstance(value, int | float) and value > 0:
            time = datetime.fromtimestamp(value / 1000 if value > 1e11 else value, UTC)
        else:
            return None
        time = time.astimezone(UTC) if time.tzinfo else time
    except (ValueError, OverflowError, OSError):
        return None
    return time.isoformat()[:19] + "Z" if time.year > 1970 else None


@functools.lru_cache(maxsize=16)
def _already_in_utc(second: str) -> str | None:
    return parse_time(second)


def to_local_path(location: str) -> str:
    """The path in a `file:` or an editor's remote URI; a plain path as it is."""
    if not re.match(r"[a-z][a-z-]+://", location):
        return location
    from urllib.parse import unquote, urlsplit

    return re.sub(
        r"^/(?=[A-Za-z]:)", "", unquote(urlsplit(re.sub(r"//[^/]*", "//", location, count=1)).path)
    )


def extract_tag(tag: str, text: str) -> str | None:
    """What lies between the first `<tag>` and the last `</tag>`, or the end if the text was cut short."""
    _, opened, rest = text.partition(f"<{tag}>")
    body, closed, _ = rest.rpartition(f"</{tag}>")
    return (body if closed else rest).strip() if opened else None


def strip_blocks(text: str, *tags: str) -> str:
    """Drops the blocks that a host put before or after the text. One that a person quotes in between stays."""
    if "<" not in text:
        return text.strip()
    start, end = 0, len(text)
    while True:
        while start < end and text[start].isspace():
            start += 1
        while start < end and text[end - 1].isspace():
            end -= 1
        for tag in tags:
            opening, closing = f"<{tag}>", f"</{tag}>"
            if text.startswith(opening, start, end) and (at := text.find(closing, start, end)) >= 0:
                start = at + len(closing)
                break
            if (
                text.endswith(closing, start, end)
                and (at := text.rfind("\n" + opening, start, end)) >= 0
            ):
                end = at
                break
        else:
            return text[start:end]
