"""Where each agent keeps its history. Only names and sizes are looked at here: a reader says whose a file is."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterator
from typing import NamedTuple

from git_cairn.sessions.project import Project, slug

# Claude Code cuts a folder's name at 200 characters, of which `slug` may drop some.
_COMPARED = 150


class Source(NamedTuple):
    agent: str
    path: str
    modified: float
    stamp: str
    """Changes whenever the content does."""


def sources(agent: str, project: Project) -> Iterator[Source]:
    for path in FINDERS[agent](project):
        try:
            yield source(agent, path)
        except OSError:
            continue


def source(agent: str, path: str) -> Source:
    status = os.stat(path)
    modified, stamp = status.st_mtime, f"{status.st_mtime_ns} {status.st_size}"
    if path.endswith("db") and os.path.exists(path + "-wal"):
        log = source(agent, path + "-wal")
        return Source(agent, path, max(modified, log.modified), f"{stamp} {log.stamp}")
    return Source(agent, path, modified, stamp)


def with_subagents(path: str) -> list[str]:
    """A transcript, and those that Claude Code or Cursor keeps for its subagents."""
    stem = os.path.splitext(path)[0]
    folder = os.path.dirname(path) if os.path.basename(os.path.dirname(path)) == os.path.basename(stem) else stem
    return [path, *filter(_is_no_journal, _files(f"{folder}/subagents", ".jsonl", 4))]


def under(folder: str) -> list[str]:
    """The transcripts in a folder that the user named, oldest first."""
    if os.path.basename(os.path.dirname(folder)) == "brain":
        return [antigravity_log(folder) or folder]
    found = _files(folder, (".jsonl", ".jsonl.zst", ".json", ".vscdb", ".db"), 6)
    return sorted((path for path in found if _is_no_journal(path) and not path.endswith("meta.json")), key=_modified)


def _modified(path: str) -> float:
    return os.path.getmtime(path) if os.path.exists(path) else 0


def antigravity_log(brain: str) -> str | None:
    logs = (f"{brain}/.system_generated/logs/{name}.jsonl" for name in ("transcript_full", "transcript"))
    return next(filter(os.path.isfile, logs), None)


def _claude(project: Project) -> Iterator[str]:
    for folder in _entries(f"{_home('CLAUDE_CONFIG_DIR', '.claude')}/projects"):
        # A name that does not begin as a path does was chosen with CLAUDE_CODE_PROJECT_DIR_NAME.
        if not folder.name.startswith("-") or _may_be_inside(folder.name, project):
            yield from filter(_is_no_journal, _files(folder.path, ".jsonl", 6))


def _is_no_journal(path: str) -> bool:
    return "/tool-results/" not in path and not path.endswith("/journal.jsonl")


def _codex(project: Project) -> Iterator[str]:
    for folder in ("sessions", "archived_sessions"):
        for path in _files(f"{_home('CODEX_HOME', '.codex')}/{folder}", (".jsonl", ".jsonl.zst"), 4):
            if not (path.endswith(".zst") and os.path.exists(path.removesuffix(".zst"))):
                yield path


def _cursor(project: Project) -> Iterator[str]:
    settings = "~/Library/Application Support" if sys.platform == "darwin" else _home("XDG_CONFIG_HOME", ".config")
    yield os.path.expanduser(f"{settings}/Cursor/User/globalStorage/state.vscdb")
    home = _home("CURSOR_CONFIG_DIR", ".cursor")
    yield from _files(f"{home}/chats", "store.db", 3)
    for folder in _entries(f"{home}/projects"):
        if _may_be_inside(folder.name, project):
            yield from _files(f"{folder.path}/agent-transcripts", (".jsonl", ".txt"), 3)


def _antigravity(project: Project) -> Iterator[str]:
    for name in ("antigravity-cli", "antigravity", "antigravity-ide"):
        root = os.path.expanduser(f"~/.gemini/{name}")
        stores = {os.path.basename(path)[:-3]: path for path in _files(f"{root}/conversations", ".db", 1)}
        for brain in _entries(f"{root}/brain"):
            store = stores.pop(brain.name, None)
            if brain.is_dir():
                yield antigravity_log(brain.path) or store or brain.path
        yield from stores.values()


def _gemini(project: Project) -> Iterator[str]:
    for folder in _entries(f"{_home('GEMINI_CLI_HOME', '')}/.gemini/tmp"):
        for path in _files(f"{folder.path}/chats", (".json", ".jsonl"), 2):
            if not (path.endswith(".json") and os.path.exists(path + "l")):
                yield path


FINDERS: dict[str, Callable[[Project], Iterator[str]]] = {
    "claude": _claude,
    "codex": _codex,
    "cursor": _cursor,
    "antigravity": _antigravity,
    "gemini": _gemini,
}


def _home(variable: str, usual: str) -> str:
    return os.path.abspath(os.path.expanduser(os.environ.get(variable) or f"~/{usual}"))


def _may_be_inside(name: str, project: Project) -> bool:
    return project.everything or slug(name).startswith(tuple(slug(root)[:_COMPARED] for root in project.roots))


def _entries(folder: str) -> list[os.DirEntry[str]]:
    try:
        return list(os.scandir(folder))
    except (FileNotFoundError, NotADirectoryError, PermissionError):
        return []


def _files(folder: str, endings: str | tuple[str, ...], depth: int) -> Iterator[str]:
    for entry in _entries(folder):
        if entry.is_file():
            if entry.name.endswith(endings):
                yield entry.path
        elif depth > 1:
            yield from _files(entry.path, endings, depth - 1)
