"""The folder in which Claude Code keeps its own notes on a project: `MEMORY.md`, and a Markdown file for each topic."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from pathlib import Path

from git_cairn.documents import front_matter, sections
from git_cairn.errors import CairnError, Rejected
from git_cairn.memories.draft import MAX_TEXT
from git_cairn.memories.importing.jsonl import Line, file_text
from git_cairn.records.entry import PERSONAL
from git_cairn.records.format import derived_id
from git_cairn.store import rows
from git_cairn.store.store import Store

_INDEX = "memory.md"
# Feedback is no `rule`: that would be given to every agent of the team, at every start.
_TYPES = {"feedback": "learning", "project": "note", "reference": "note", "user": "note"}
_POINTER = re.compile(r"(?im)^[-+*. \t\d]{0,20}\[[^\[\]\n]*\]\((?!\w+:)[^()\n]*\.md\).*\n?")
_LONGEST_NAME = 200


def read(store: Store, path: str) -> Iterator[Line]:
    """`path` is that folder, one of its files, or the project for which Claude Code keeps one."""
    folder = Path(path).parent if os.path.isfile(path) else _folder(store, Path(path))
    found = [Path(path)] if os.path.isfile(path) else sorted(folder.rglob("*"))
    for file in (one for one in found if one.is_file() and (one.suffix.lower() == ".md" or one == Path(path))):
        name = file.relative_to(folder).as_posix()
        try:
            fields, body = front_matter.split(file_text(str(file)))
        except Rejected as error:
            raise Rejected(one._replace(message=f"{name}: {one.message}") for one in error.problems) from None
        is_fact = name.lower() != _INDEX and fields.keys() & {"name", "description", "type"}
        notes = _fact(fields, body) if is_fact else _by_heading(name, body)
        for key, (line, note) in notes.items():
            yield Line(line, _identified(store, file, name, key, note), name)


def _folder(store: Store, given: Path) -> Path:
    if not given.is_dir():
        raise CairnError(f"there is no folder {given}; name Claude Code's memory folder, or none for this project's")
    here = given.resolve()
    is_project = store.in_repository and (here == Path(store.repo.cwd) or str(here) == store.repo.root)
    is_memory = here.name == "memory" or any(file.name.lower() == _INDEX for file in given.iterdir())
    if not (is_project or (here / ".git").exists()):
        return given if is_memory or not (given / "memory").is_dir() else given / "memory"
    # All work trees of a repository share the main one's folder.
    main = os.path.dirname(store.repo.common_dir) if is_project else str(here)
    projects = Path(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude").expanduser() / "projects"
    names = [re.sub(r"[^A-Za-z0-9]", "-", root) for root in (main, (is_project and store.repo.root) or main, str(here))]
    for name in names:
        # A longer name is cut, and given a hash.
        pattern = f"{name[:_LONGEST_NAME]}{'*' if name[_LONGEST_NAME:] else ''}/memory"
        if len(found := list(projects.glob(pattern))) == 1:
            return found[0]
    raise CairnError(f"Claude Code keeps no memory in {projects / names[0]}; name the folder that its /memory shows")


def _fact(fields: dict[str, str], body: str) -> dict[str, tuple[int, dict[str, object]]]:
    """What it knows of the user is nobody else's business, and holds in every repository."""
    kind, description = fields.get("type", "").lower(), fields.get("description", "")
    text = body.strip() if description.casefold() in body.casefold() else f"{description}\n\n{body.strip()}"
    labels = {"type": _TYPES.get(kind), "tags": [kind[:40]], "scope": PERSONAL if kind == "user" else None}
    pieces = sections.pieces(text, MAX_TEXT - 1000) if text.strip() else ()
    return {str(part): (1, {**labels, "text": piece}) for part, piece in enumerate(pieces)}


def _by_heading(name: str, body: str) -> dict[str, tuple[int, dict[str, object]]]:
    """Older versions wrote free-form notes, in the index too. Lines that only point to other files are left out."""
    notes: dict[str, tuple[int, dict[str, object]]] = {}
    for section in sections.split(body, name):
        text = _POINTER.sub("", section.text) if name.lower() == _INDEX else section.text
        if any(line.strip() and not re.match(r"#+ |\W+$", line) for line in text.split("\n")):
            repeats = sum(key.rpartition(" ")[0] == section.title for key in notes)
            notes[f"{section.title} {repeats}"] = section.line, {"text": text}
    return notes


def _identified(store: Store, file: Path, name: str, key: str, note: dict[str, object]) -> dict[str, object]:
    """A note keeps its ID and its first time, so that importing it again after an edit revises its memory.

    The ID is from the whole path, since every project's folder has files of the same names.
    """
    note_id = derived_id("claude-memory", store.settings.email, ascii(str(file.resolve())), key)
    first = next((row.body["created"] for row in rows.history(store.db, note_id) if "created" in row.body), None)
    return {**note, "id": note_id, "source": f"claude-memory:{name}", "ts": first or file.stat().st_mtime}
