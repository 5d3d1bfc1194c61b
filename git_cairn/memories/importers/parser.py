"""Parsing one line of an import, and deciding whether it is new and under which ID it goes."""

from __future__ import annotations

import re
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, NamedTuple

from git_cairn import when
from git_cairn.memories.importers.jsonl import Unreadable
from git_cairn.memories.remember import gist
from git_cairn.records.entry import list_lineage
from git_cairn.records.format import JsonObject, derive_id, new_id
from git_cairn.records.revision import RELATIONS
from git_cairn.store import rows, scopes, validation
from git_cairn.store.index.intake import hash_text, is_purged
from git_cairn.store.store import Store
from git_cairn.store.view import View

_ID = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_.@+=-]{0,99}")
_LATEST_SECONDS = 10**11


class Unfit(ValueError):
    def __init__(self, rule: str, message: str) -> None:
        super().__init__(message)
        self.rule = rule


@dataclass(frozen=True, slots=True)
class Incoming:
    content: JsonObject
    """As a memory's record has it. `scope` is absent where the line names none."""
    id: str | None
    created: str | None
    updated: str | None
    on: list[str]
    commit: str | None
    everywhere: bool
    writer: JsonObject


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
        "scope": scopes.normalize_name(_text(fields, "scope")),
        "pinned": fields.get("pinned") is True,
        "expires": _time(fields, "expires"),
        "relates": _relations(fields.get("relates", [])),
        "anchors": fields.get("stored_anchors"),
    }
    given_id = _text(fields, "id").strip()
    return Incoming(
        validation.normalize_content({key: value for key, value in content.items() if value}),
        (given_id if _ID.fullmatch(given_id) else derive_id(given_id)) if given_id else None,
        _time(fields, "ts") or _time(fields, "created"),
        _time(fields, "updated"),
        [] if content["anchors"] else _texts(fields, "on"),
        _text(fields, "commit") or None,
        fields.get("everywhere") is True,
        {key: _text(fields, key)[:200] or None for key in ("author", "agent", "session")}
        if "author" in fields
        else {},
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
            return when.format_stored(
                datetime.fromtimestamp(
                    seconds if seconds < _LATEST_SECONDS else seconds / 1000, UTC
                )
            )
        moment = when.parse_moment(str(value))
        return when.format_stored(moment.replace(tzinfo=moment.tzinfo or UTC))
    except (ValueError, OverflowError, OSError) as error:
        raise Unfit(key, f"{error}; write it as 2026-03-01 or 2026-03-01T09:30:00Z") from None


def _relations(given: object) -> list[JsonObject]:
    if isinstance(given, list) and all(
        isinstance(one, dict)
        and one.get("relation") in RELATIONS
        and _ID.fullmatch(str(one.get("id")))
        for one in given
    ):
        return [{"relation": one["relation"], "id": str(one["id"])} for one in given]
    raise Unfit("relates", '`relates` must be a list of {"relation": …, "id": …}')


class Identity(NamedTuple):
    id: str
    supersedes: list[str]


class Identities:
    """Every revision counts as known, so a second run neither undoes a `revise` nor brings back what was forgotten."""

    def __init__(self, store: Store, view: View) -> None:
        self._db, self._view = store.db, view
        self._gists: set[tuple[object, ...]] = set()
        self._elsewhere: set[tuple[str | None, tuple[object, ...]]] = set()
        """What the view does not see, with its commit: a line may name one of another branch."""
        self._given: dict[str, tuple[object, ...]] = {}
        self._digests: set[int] = set()

    def of(self, line: Incoming, content: JsonObject) -> Identity | None:
        """None if it is there already."""
        said = gist(content)
        if line.id is None:
            self._learn(hash_text(content["text"]))
            known = said in self._gists or (line.commit, said) in self._elsewhere
            self._gists.add(said)
            return None if known else Identity(new_id(), [])
        # Two sources may both count from 1, so an ID that another memory has is replaced.
        for candidate in (line.id, derive_id(line.id, repr(said))):
            earlier = rows.load_history(self._db, candidate)
            if self._given.get(candidate) == said or any(gist(row.body) == said for row in earlier):
                return None
            is_edit = any(self._is_same_memory(row.body, line, content) for row in earlier)
            if candidate not in self._given and (is_edit or not earlier):
                if is_purged(self._db, candidate):
                    return None
                self._given[candidate] = said
                return Identity(candidate, list_lineage(earlier))
        return None

    def _learn(self, text_digest: int) -> None:
        if text_digest not in self._digests:
            self._digests.add(text_digest)
            for row in rows.select(self._db, "r.digest = ?", [text_digest]):
                if self._view.sees(row.commit, row.wait):
                    self._gists.add(gist(row.body))
                else:
                    self._elsewhere.add((row.commit, gist(row.body)))

    @staticmethod
    def _is_same_memory(body: JsonObject, line: Incoming, content: JsonObject) -> bool:
        born_together = (
            body["kind"] == "memory" and body["created"][:19] == (line.created or "")[:19]
        )
        return born_together and all(
            body.get(field) == content.get(field) for field in ("source", "scope")
        )
