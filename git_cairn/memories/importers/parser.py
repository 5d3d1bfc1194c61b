"""Parsing one line of an import, and deciding whether it is new and under which ID it goes."""

from __future__ import annotations

import posixpath
import re
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import NamedTuple

from git_cairn import when
from git_cairn.code.anchors.paths import is_trackable
from git_cairn.memories.importers.jsonl import Unreadable
from git_cairn.memories.remember import make_comparison_key
from git_cairn.records.entry import list_lineage
from git_cairn.records.format import JsonObject, derive_id, new_id
from git_cairn.records.record import Record
from git_cairn.records.revision import RELATIONS, Content, Memory, Relation, Revision
from git_cairn.store import scopes, validation
from git_cairn.store.queries import memories, records
from git_cairn.store.store import Store
from git_cairn.store.view import View

_ID = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_.@+=-]{0,99}")
_MAX_SECONDS = 10**11
_MAX_WRITER_LENGTH = 200

ComparisonKey = tuple[object, ...]


class InvalidLine(ValueError):
    def __init__(self, rule: str, message: str) -> None:
        super().__init__(message)
        self.rule = rule


class Writer(NamedTuple):
    author: str | None
    agent: str | None
    session: str | None


@dataclass(frozen=True, slots=True)
class ParsedLine:
    content: Content
    """It has no anchors yet, and its scope is empty where the line names none."""
    id: str | None
    created: str | None
    updated: str | None
    on: list[str]
    stored_anchors: object
    """As `export` wrote them, and not yet checked."""
    commit: str | None
    everywhere: bool
    writer: Writer | None


def parse(raw: object) -> ParsedLine:
    """Parse the JSON of one line. Raises InvalidLine."""
    if isinstance(raw, Unreadable):
        raise InvalidLine("json", raw.why)
    if not isinstance(raw, dict):
        raise InvalidLine("json", 'each line must be a JSON object, such as {"text": "…"}')
    fields = {key.strip().lower(): value for key, value in raw.items() if value not in (None, "")}
    content = _parse_content(fields)
    stored_anchors = fields.get("stored_anchors")
    specs = [] if stored_anchors else _parse_strings(fields, "on")
    return ParsedLine(
        content=content,
        id=_parse_id(fields),
        created=_parse_time(fields, "ts") or _parse_time(fields, "created"),
        updated=_parse_time(fields, "updated"),
        on=specs,
        stored_anchors=stored_anchors,
        commit=_parse_string(fields, "commit") or None,
        everywhere=fields.get("everywhere") is True,
        writer=_parse_writer(fields),
    )


def _parse_content(fields: JsonObject) -> Content:
    if not isinstance(fields.get("text"), str):
        raise InvalidLine("text", "`text` is missing, empty or not a string")
    content = Content(
        text=fields["text"],
        type=_parse_string(fields, "type").replace("_", "-"),
        tags=tuple(_parse_strings(fields, "tags")),
        source=_parse_string(fields, "source"),
        scope=scopes.normalize_name(_parse_string(fields, "scope")),
        pinned=fields.get("pinned") is True,
        expires=_parse_time(fields, "expires"),
        relates=_parse_relations(fields.get("relates", [])),
        applies_to=_parse_patterns(fields),
    )
    return validation.normalize_content(content)


def _parse_patterns(fields: JsonObject) -> tuple[str, ...]:
    """They are from the root, as `export` writes them, and need not match anything here."""
    patterns = [posixpath.normpath(text) for text in _parse_strings(fields, "about")]
    are_paths = all(is_trackable(pattern) and pattern.isprintable() for pattern in patterns)
    too_long = any(len(pattern) > validation.MAX_SOURCE for pattern in patterns)
    if not are_paths or too_long or len(patterns) > validation.MAX_ANCHORS:
        limit = f"at most {validation.MAX_ANCHORS}"
        raise InvalidLine("about", f"`about` must be {limit} paths or globs from the root")
    return tuple(dict.fromkeys(patterns))


def _parse_id(fields: JsonObject) -> str | None:
    given = _parse_string(fields, "id").strip()
    if not given:
        return None
    if _ID.fullmatch(given):
        return given
    return derive_id(given)


def _parse_writer(fields: JsonObject) -> Writer | None:
    if "author" not in fields:
        return None
    names = [_parse_string(fields, key)[:_MAX_WRITER_LENGTH] or None for key in Writer._fields]
    return Writer(*names)


def _parse_string(fields: JsonObject, key: str) -> str:
    value = fields.get(key, "")
    if type(value) not in (str, int):
        raise InvalidLine(key, f"`{key}` must be a string")
    return str(value)


def _parse_strings(fields: JsonObject, key: str) -> list[str]:
    values = fields.get(key, [])
    if not isinstance(values, list):
        values = [values]
    if not all(type(value) in (str, int) for value in values):
        raise InvalidLine(key, f"`{key}` must be a list of strings")
    strings = [str(value).strip() for value in values]
    return [string for string in strings if string]


def _parse_time(fields: JsonObject, key: str) -> str | None:
    """Return a stored time. With no zone it is UTC; a number is seconds or milliseconds."""
    value = fields.get(key)
    if value is None:
        return None
    try:
        if type(value) in (int, float) or re.fullmatch(r"\d{9,13}(\.\d+)?", str(value)):
            seconds = float(value)
            if seconds >= _MAX_SECONDS:
                seconds /= 1000
            return when.format_stored(datetime.fromtimestamp(seconds, UTC))
        moment = when.parse_moment(str(value))
        return when.format_stored(moment.replace(tzinfo=moment.tzinfo or UTC))
    except (ValueError, OverflowError, OSError) as error:
        raise InvalidLine(key, f"{error}; write it as 2026-03-01 or 2026-03-01T09:30:00Z") from None


def _parse_relations(given: object) -> tuple[Relation, ...]:
    if not (isinstance(given, list) and all(map(_is_relation, given))):
        raise InvalidLine("relates", '`relates` must be a list of {"relation": …, "id": …}')
    return tuple(Relation(item["relation"], str(item["id"])) for item in given)


def _is_relation(item: object) -> bool:
    if not isinstance(item, dict):
        return False
    return item.get("relation") in RELATIONS and _ID.fullmatch(str(item.get("id"))) is not None


class Identity(NamedTuple):
    id: str
    supersedes: list[str]


class Identities:
    """Gives each new line its ID.

    Every revision counts as known, so a second run neither undoes a `revise` nor brings back what
    was forgotten.
    """

    def __init__(self, store: Store, view: View) -> None:
        self._store = store
        self._view = view
        self._visible: set[ComparisonKey] = set()
        self._elsewhere: set[tuple[str | None, ComparisonKey]] = set()
        """What the view does not see, with its commit: a line may name one of another branch."""
        self._assigned: dict[str, ComparisonKey] = {}
        self._loaded_texts: set[str] = set()

    def assign(self, line: ParsedLine, content: Content) -> Identity | None:
        """Return the ID under which to store the line, or None if it is there already."""
        key = make_comparison_key(content)
        if line.id is None:
            return self._assign_new_id(line, content, key)
        # Two sources may both count from 1, so an ID that another memory has is replaced.
        for candidate in (line.id, derive_id(line.id, repr(key))):
            rows = records.load_history(self._store, candidate)
            revisions = [row.record for row in rows if isinstance(row.record, Revision)]
            if self._assigned.get(candidate) == key:
                return None
            if any(make_comparison_key(revision.content) == key for revision in revisions):
                return None
            is_edit = any(_is_same_memory(revision, line, content) for revision in revisions)
            if candidate in self._assigned or (rows and not is_edit):
                continue
            if records.is_purged(self._store, candidate):
                return None
            self._assigned[candidate] = key
            return Identity(candidate, list_lineage(rows))
        return None

    def _assign_new_id(
        self, line: ParsedLine, content: Content, key: ComparisonKey
    ) -> Identity | None:
        self._load_text(content.text)
        is_known = key in self._visible or (line.commit, key) in self._elsewhere
        self._visible.add(key)
        if is_known:
            return None
        return Identity(new_id(), [])

    def _load_text(self, text: str) -> None:
        if text in self._loaded_texts:
            return
        self._loaded_texts.add(text)
        for row in memories.load_by_text(self._store, text):
            key = make_comparison_key(row.record_as(Revision).content)
            if self._view.sees(row.commit, row.wait):
                self._visible.add(key)
            else:
                self._elsewhere.add((row.commit, key))


def _is_same_memory(stored: Record, line: ParsedLine, content: Content) -> bool:
    """Return whether the line is an edit: it has the stored memory's age, source and scope."""
    return (
        isinstance(stored, Memory)
        and stored.created[:19] == (line.created or "")[:19]
        and stored.source == content.source
        and stored.scope == content.scope
    )
