"""One line of an import, parsed."""

from __future__ import annotations

import re
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from git_cairn import when
from git_cairn.memories import draft, scopes
from git_cairn.memories.importing.jsonl import Unreadable
from git_cairn.records.entry import RELATIONS
from git_cairn.records.format import Body, derived_id

_ID = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_.@+=-]{0,99}")
_LATEST_SECONDS = 10**11


class Unfit(ValueError):
    def __init__(self, rule: str, message: str) -> None:
        super().__init__(message)
        self.rule = rule


@dataclass(frozen=True, slots=True)
class Incoming:
    content: Body
    """As a memory's record has it. `scope` is absent where the line names none."""
    id: str | None
    created: str | None
    updated: str | None
    on: list[str]
    commit: str | None
    everywhere: bool
    writer: Body


def parse(raw: object) -> Incoming:
    """Raises Unfit."""
    if isinstance(raw, Unreadable):
        raise Unfit("json", raw.why)
    if not isinstance(raw, dict):
        raise Unfit("json", 'each line must be a JSON object, such as {"text": "…"}')
    fields = {key.strip().lower(): value for key, value in raw.items() if value not in (None, "")}
    if not isinstance(fields.get("text"), str):
        raise Unfit("text", "`text` is missing, empty or not a string")
    content = {
        "text": fields["text"],
        "type": _text(fields, "type").replace("_", "-"),
        "tags": _texts(fields, "tags"),
        "source": _text(fields, "source"),
        "scope": scopes.spelled(_text(fields, "scope")),
        "pinned": fields.get("pinned") is True,
        "expires": _time(fields, "expires"),
        "relates": _relations(fields.get("relates", [])),
        "anchors": fields.get("stored_anchors"),
    }
    given_id = _text(fields, "id").strip()
    return Incoming(
        draft.tidied({key: value for key, value in content.items() if value}),
        (given_id if _ID.fullmatch(given_id) else derived_id(given_id)) if given_id else None,
        _time(fields, "ts") or _time(fields, "created"),
        _time(fields, "updated"),
        [] if content["anchors"] else _texts(fields, "on"),
        _text(fields, "commit") or None,
        fields.get("everywhere") is True,
        {key: _text(fields, key)[:200] or None for key in ("author", "agent", "session")} if "author" in fields else {},
    )


def _text(fields: dict[str, Any], key: str) -> str:
    value = fields.get(key, "")
    if type(value) not in (str, int):
        raise Unfit(key, f"`{key}` must be a string")
    return str(value)


def _texts(fields: dict[str, Any], key: str) -> list[str]:
    values = fields.get(key, [])
    values = values if isinstance(values, list) else [values]
    if not all(type(value) in (str, int) for value in values):
        raise Unfit(key, f"`{key}` must be a list of strings")
    return [text for value in values if (text := str(value).strip())]


def _time(fields: dict[str, Any], key: str) -> str | None:
    """A time with no zone is in UTC; a number is seconds, or milliseconds, since 1970."""
    if (value := fields.get(key)) is None:
        return None
    try:
        if type(value) in (int, float) or re.fullmatch(r"\d{9,13}(\.\d+)?", str(value)):
            seconds = float(value)
            return when.stored(datetime.fromtimestamp(seconds if seconds < _LATEST_SECONDS else seconds / 1000, UTC))
        moment = when.moment(str(value))
        return when.stored(moment.replace(tzinfo=moment.tzinfo or UTC))
    except (ValueError, OverflowError, OSError) as error:
        raise Unfit(key, f"{error}; write it as 2026-03-01 or 2026-03-01T09:30:00Z") from None


def _relations(given: object) -> list[Body]:
    if isinstance(given, list) and all(
        isinstance(one, dict) and one.get("relation") in RELATIONS and _ID.fullmatch(str(one.get("id")))
        for one in given
    ):
        return [{"relation": one["relation"], "id": str(one["id"])} for one in given]
    raise Unfit("relates", '`relates` must be a list of {"relation": …, "id": …}')
