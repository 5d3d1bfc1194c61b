"""Where Cursor keeps its conversations, and which of its three forms a file has."""

import os
import sys
from collections.abc import Iterator

from git_cairn.agents.cursor import agent_log, cli_database, editor_database
from git_cairn.agents.history import (
    History,
    find_home_folder,
    list_folder,
    may_be_inside,
    walk_files,
)
from git_cairn.records.format import JsonObject
from git_cairn.transcripts.project import Project


def _find_files(project: Project) -> Iterator[str]:
    if sys.platform == "darwin":
        settings = "~/Library/Application Support"
    elif sys.platform == "win32":
        settings = find_home_folder("APPDATA", "AppData/Roaming")
    else:
        settings = find_home_folder("XDG_CONFIG_HOME", ".config")
    yield os.path.expanduser(f"{settings}/Cursor/User/globalStorage/state.vscdb")
    home = find_home_folder("CURSOR_CONFIG_DIR", ".cursor")
    yield from walk_files(f"{home}/chats", "store.db", 3)
    for folder in list_folder(f"{home}/projects"):
        if may_be_inside(folder.name, project):
            yield from walk_files(f"{folder.path}/agent-transcripts", (".jsonl", ".txt"), 3)


def _wrote_record(record: JsonObject) -> bool:
    return "message" in record and "role" in record


def _wrote_file(path: str) -> bool:
    return path.lower().endswith(".txt")


HISTORY = History(
    _find_files,
    agent_log.read,
    _wrote_record,
    rank=4,
    wrote_file=_wrote_file,
    databases={"cursorDiskKV": editor_database.read, "blobs": cli_database.read},
)
