"""Choosing the reader that a transcript needs."""

from __future__ import annotations

import os
from collections.abc import Iterator
from itertools import islice

from git_cairn.agents.history import READABLE, History, Reader, load_history
from git_cairn.errors import CairnError
from git_cairn.transcripts import database
from git_cairn.transcripts.frames import Conversation
from git_cairn.transcripts.json_lines import Lines
from git_cairn.transcripts.project import Project

_MAX_INSPECTED_LINES = 200


class UnknownForm(CairnError):
    pass


def read(path: str, agent: str | None, project: Project) -> Iterator[Conversation]:
    """Read the conversations in a file or folder. With no `agent`, its content tells whose."""
    reader = _choose_reader(path, agent)
    if reader is None:
        raise UnknownForm(
            f"not a transcript that cairn knows; name its writer with --agent {'|'.join(READABLE)}"
        )
    return reader(path, project)


def _choose_reader(path: str, agent: str | None) -> Reader | None:
    histories = [load_history(name) for name in READABLE]
    if os.path.isdir(path):
        return next((history.read_folder for history in histories if history.read_folder), None)
    if database.is_database(path):
        return _choose_database_reader(path, histories)
    if agent in READABLE:
        return load_history(agent).read
    if agent:
        return None
    return _guess_reader(path, sorted(histories, key=lambda history: history.rank))


def _choose_database_reader(path: str, histories: list[History]) -> Reader | None:
    with database.open_database(path) as db:
        tables = db.list_tables()
    for history in histories:
        for table, reader in history.databases.items():
            if table in tables:
                return reader
    return None


def _guess_reader(path: str, histories: list[History]) -> Reader | None:
    for record in islice(Lines(path), _MAX_INSPECTED_LINES):
        for history in histories:
            if history.wrote_record(record):
                return history.read
    return next((history.read for history in histories if history.wrote_file(path)), None)
