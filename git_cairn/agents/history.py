"""Where each agent keeps its history. A reader says which project a file belongs to."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from git_cairn.agents import hosts
from git_cairn.records.format import JsonObject
from git_cairn.transcripts.frames import Conversation
from git_cairn.transcripts.project import Project, make_slug

# A host may cut a folder's name at 200 characters, of which `slug` may drop some.
_MAX_COMPARED_LENGTH = 150


READABLE = hosts.list_hosts_with("transcripts")

Reader = Callable[[str, Project], Iterator[Conversation]]


class History(NamedTuple):
    """How one host keeps its conversations."""

    find: Callable[[Project], Iterator[str]]
    """The files that may hold a project's conversations."""
    read: Reader
    wrote_record: Callable[[JsonObject], bool]
    """Whether a line of a file of unknown origin looks like this host's."""
    rank: int
    """Of several hosts that claim a file the lowest wins, so give a more telling sign less."""
    wrote_file: Callable[[str], bool] = lambda path: False
    """Asked only if no host claims any line."""
    databases: Mapping[str, Reader] = {}
    """A reader for each of its SQLite stores, by a table that only that store has."""
    read_folder: Reader | None = None
    in_folder: Callable[[str], list[str]] = lambda folder: []
    """What to read of a folder that the user named, if it is one of this host's conversations."""
    from_hook: Callable[[str], list[str]] = lambda path: list_with_subagents(path)
    """What to read when a hook names this transcript."""
    has_one_store: bool = False
    """Whether one file has all its conversations. Its reader heeds `Project.only_conversation`."""


def load_history(agent: str) -> History:
    history: History = hosts.load_part(agent, "transcripts").HISTORY
    return history


class Source(NamedTuple):
    agent: str
    path: str
    modified: float
    stamp: str
    """Changes whenever the content does."""


def iter_sources(agent: str, project: Project) -> Iterator[Source]:
    for path in load_history(agent).find(project):
        try:
            yield make_source(agent, path)
        except OSError:
            continue


def make_source(agent: str, path: str) -> Source:
    status = os.stat(path)
    modified, stamp = status.st_mtime, f"{status.st_mtime_ns} {status.st_size}"
    if path.endswith("db") and os.path.exists(path + "-wal"):
        log = make_source(agent, path + "-wal")
        return Source(agent, path, max(modified, log.modified), f"{stamp} {log.stamp}")
    return Source(agent, path, modified, stamp)


def list_with_subagents(path: str) -> list[str]:
    """Return a transcript, and those that its host keeps beside it for its subagents."""
    folder = os.path.splitext(path)[0]
    parent = os.path.dirname(path)
    if os.path.basename(parent) == os.path.basename(folder):
        folder = parent
    return [path, *filter(may_be_transcript, walk_files(f"{folder}/subagents", ".jsonl", 4))]


def list_transcripts_under(folder: str) -> list[str]:
    """Return the transcripts in a folder that the user named, oldest first."""
    for name in READABLE:
        own = load_history(name).in_folder(folder)
        if own:
            return own
    found = walk_files(folder, (".jsonl", ".jsonl.zst", ".json", ".vscdb", ".db"), 6)
    return sorted(
        (path for path in found if may_be_transcript(path) and not path.endswith("meta.json")),
        key=_get_modified_time,
    )


def _get_modified_time(path: str) -> float:
    return os.path.getmtime(path) if os.path.exists(path) else 0


def may_be_transcript(path: str) -> bool:
    return "/tool-results/" not in path and not path.endswith("/journal.jsonl")


def find_home_folder(variable: str, usual: str) -> str:
    return os.path.abspath(os.path.expanduser(os.environ.get(variable) or f"~/{usual}"))


def may_be_inside(name: str, project: Project) -> bool:
    """Return whether a folder that a host named after a path may be one of this project's."""
    prefixes = tuple(make_slug(root)[:_MAX_COMPARED_LENGTH] for root in project.roots)
    return project.everything or make_slug(name).startswith(prefixes)


def list_folder(folder: str) -> list[os.DirEntry[str]]:
    try:
        return list(os.scandir(folder))
    except (FileNotFoundError, NotADirectoryError, PermissionError):
        return []


def walk_files(folder: str, endings: str | tuple[str, ...], depth: int) -> Iterator[str]:
    for entry in list_folder(folder):
        if entry.is_file():
            if entry.name.endswith(endings):
                yield entry.path
        elif depth > 1:
            yield from walk_files(entry.path, endings, depth - 1)
