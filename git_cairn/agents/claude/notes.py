"""Claude Code's own notes on a project: `MEMORY.md`, and a Markdown file for each topic."""

from __future__ import annotations

import os
import re
from pathlib import Path

from git_cairn.errors import CairnError
from git_cairn.git.repository import Repository
from git_cairn.markdown import front_matter, lists, sections
from git_cairn.records.revision import PERSONAL

_INDEX = "memory.md"
# Feedback is no `rule`: that would be given to every agent of the team, at every start.
_TYPES = {"feedback": "learning", "project": "note", "reference": "note", "user": "note"}
_POINTER = re.compile(r"(?im)^[-+*. \t\d]{0,20}\[[^\[\]\n]*\]\((?!\w+:)[^()\n]*\.md\).*\n?")
_MAX_NAME_LENGTH = 200

Notes = dict[str, tuple[int, dict[str, object]]]
"""The line and the fields of each memory in a file, under a key that outlasts an edit."""


def find_files(repo: Repository | None, path: str) -> dict[str, Path]:
    """Return the notes by name. `path` is their folder, one of them, or their project."""
    given = Path(path)
    if given.is_file():
        return {given.name: given}
    folder = _find_memory_folder(repo, given)
    files = [file for file in folder.rglob("*") if file.is_file() and file.suffix.lower() == ".md"]
    return {file.relative_to(folder).as_posix(): file for file in sorted(files)}


def parse(name: str, text: str, max_length: int) -> Notes:
    fields, body = front_matter.split(text)
    if name.lower() != _INDEX and fields.keys() & {"name", "description", "type"}:
        return _parse_fact(fields, body, max_length)
    return _parse_sections(name, body)


def _find_memory_folder(repo: Repository | None, given: Path) -> Path:
    if not given.is_dir():
        raise CairnError(
            f"there is no folder {given}; "
            "name Claude Code's memory folder, or none for this project's"
        )
    resolved = given.resolve()
    if repo and (resolved == Path(repo.cwd) or str(resolved) == repo.root):
        # All work trees of a repository share the main one's folder.
        main_tree = os.path.dirname(repo.common_dir)
        return _find_folder_of_project([main_tree, repo.root or main_tree, str(resolved)])
    if (resolved / ".git").exists():
        return _find_folder_of_project([str(resolved)])
    has_index = any(file.name.lower() == _INDEX for file in given.iterdir())
    if resolved.name != "memory" and not has_index and (given / "memory").is_dir():
        return given / "memory"
    return given


def _find_folder_of_project(roots: list[str]) -> Path:
    projects = Path(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude").expanduser() / "projects"
    names = [re.sub(r"[^A-Za-z0-9]", "-", root) for root in roots]
    for name in names:
        if len(name) > _MAX_NAME_LENGTH:
            # A longer name is cut, and given a hash.
            name = name[:_MAX_NAME_LENGTH] + "*"
        folders = list(projects.glob(f"{name}/memory"))
        if len(folders) == 1:
            return folders[0]
    raise CairnError(
        f"Claude Code keeps no memory in {projects / names[0]}; "
        "name the folder that its /memory shows"
    )


def _parse_fact(fields: dict[str, str], body: str, max_length: int) -> Notes:
    kind = fields.get("type", "").lower()
    description = fields.get("description", "")
    text = body.strip()
    if description.casefold() not in body.casefold():
        text = f"{description}\n\n{text}"
    if not text.strip():
        return {}
    # What it knows of the user is nobody else's business, and holds in every repository.
    scope = PERSONAL if kind == "user" else None
    labels = {"type": _TYPES.get(kind), "tags": [kind[:40]], "scope": scope}
    pieces: list[str] = []
    for point in lists.split_points(text):
        pieces += sections.split_long_text(point, max_length)
    return {str(number): (1, {**labels, "text": piece}) for number, piece in enumerate(pieces)}


def _parse_sections(name: str, body: str) -> Notes:
    """Parse the free-form notes that older versions wrote, in the index too.

    Lines that only point to other files are left out.
    """
    notes: Notes = {}
    for section in sections.split(body, name):
        text = section.text
        if name.lower() == _INDEX:
            text = _POINTER.sub("", text)
        if any(line.strip() and not re.match(r"#+ |\W+$", line) for line in text.split("\n")):
            repeats = sum(key.rpartition(" ")[0] == section.title for key in notes)
            first, *others = lists.split_points(text)
            notes[f"{section.title} {repeats}"] = section.line, {"text": first}
            for number, point in enumerate(others, 1):
                notes[f"{section.title} {repeats} point {number}"] = section.line, {"text": point}
    return notes
