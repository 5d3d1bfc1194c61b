"""Which reader a file needs."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from itertools import islice

from git_cairn.errors import CairnError
from git_cairn.sessions.conversation import Conversation
from git_cairn.sessions.project import Project
from git_cairn.sessions.readers import (
    antigravity,
    antigravity_database,
    claude,
    codex,
    cursor_cli,
    cursor_editor,
    cursor_transcript,
    database,
    gemini,
)
from git_cairn.sessions.readers.lines import Lines, contents
from git_cairn.sessions.readers.values import Record

Reader = Callable[[str, Project], Iterator[Conversation]]

_BY_AGENT: dict[str, Reader] = {
    "claude": claude.read,
    "codex": codex.read,
    "cursor": cursor_transcript.read,
    "antigravity": antigravity.read,
    "gemini": gemini.read,
}
_BY_TABLE: dict[str, Reader] = {
    "cursorDiskKV": cursor_editor.read,
    "blobs": cursor_cli.read,
    "steps": antigravity_database.read,
}


class UnknownForm(CairnError):
    pass


def read(path: str, agent: str | None, project: Project) -> Iterator[Conversation]:
    """With no `agent`, the file's first records tell."""
    if os.path.isdir(path):
        return antigravity.read_plans(path, project)
    if database.is_database(path):
        with database.opened(path) as db:
            tables = database.table_names(db)
        reader = next((reader for name, reader in _BY_TABLE.items() if name in tables), None)
    else:
        reader = _BY_AGENT.get(agent or _writer_of(path))
    if reader is None:
        raise UnknownForm(f"not a transcript that cairn knows; name its writer with --agent {'|'.join(_BY_AGENT)}")
    return reader(path, project)


def _writer_of(path: str) -> str:
    if found := next(filter(None, map(_writer_of_record, islice(Lines(path), 200))), None):
        return found
    if path.lower().endswith(".txt"):
        return "cursor"
    return "gemini" if all(map(contents(path).__contains__, ('"sessionId"', '"messages"'))) else ""


def _writer_of_record(record: Record) -> str:
    if "step_index" in record:
        return "antigravity"
    if "projectHash" in record or "$set" in record:
        return "gemini"
    if "payload" in record or "record_type" in record or "instructions" in record or record.get("type") == "message":
        return "codex"
    if "message" in record:
        return "cursor" if "role" in record else "claude"
    return ""
