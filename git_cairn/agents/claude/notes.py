"""The folder in which Claude Code keeps its own notes on a project: `MEMORY.md`, and a Markdown file for each topic."""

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


def find_files(repo: Repository | None, path: str) -> dict[str, Path]:
    """Returns the notes by name. `path` is their folder, one of them, or the project that they are about."""
    folder = Path(path).parent if os.path.isfile(path) else _folder(repo, Path(path))
    found = [Path(path)] if os.path.isfile(path) else sorted(folder.rglob("*"))
    files = (
        one for one in found if one.is_file() and (one.suffix.lower() == ".md" or one == Path(path))
    )
    return {file.relative_to(folder).as_posix(): file for file in files}


def parse(name: str, text: str, max_length: int) -> dict[str, tuple[int, dict[str, object]]]:
    """Returns the line and the fields of each memory in one file, under a key that outlasts an edit."""
    fields, body = front_matter.split(text)
    is_fact = name.lower() != _INDEX and fields.keys() & {"name", "description", "type"}
    return _fact(fields, body, max_length) if is_fact else _by_heading(name, body)


def _folder(repo: Repository | None, given: Path) -> Path:
    if not given.is_dir():
        raise CairnError(
            f"there is no folder {given}; name Claude Code's memory folder, or none for this project's"
        )
    here = given.resolve()
    project = repo if repo and (here == Path(repo.cwd) or str(here) == repo.root) else None
    is_memory = here.name == "memory" or any(
        file.name.lower() == _INDEX for file in given.iterdir()
    )
    if not (project or (here / ".git").exists()):
        return given if is_memory or not (given / "memory").is_dir() else given / "memory"
    # All work trees of a repository share the main one's folder.
    main = os.path.dirname(project.common_dir) if project else str(here)
    projects = Path(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude").expanduser() / "projects"
    names = [
        re.sub(r"[^A-Za-z0-9]", "-", root)
        for root in (main, (project and project.root) or main, str(here))
    ]
    for name in names:
        # A longer name is cut, and given a hash.
        pattern = f"{name[:_MAX_NAME_LENGTH]}{'*' if name[_MAX_NAME_LENGTH:] else ''}/memory"
        if len(found := list(projects.glob(pattern))) == 1:
            return found[0]
    raise CairnError(
        f"Claude Code keeps no memory in {projects / names[0]}; name the folder that its /memory shows"
    )


def _fact(
    fields: dict[str, str], body: str, max_length: int
) -> dict[str, tuple[int, dict[str, object]]]:
    """What it knows of the user is nobody else's business, and holds in every repository."""
    kind, description = fields.get("type", "").lower(), fields.get("description", "")
    text = (
        body.strip()
        if description.casefold() in body.casefold()
        else f"{description}\n\n{body.strip()}"
    )
    labels = {
        "type": _TYPES.get(kind),
        "tags": [kind[:40]],
        "scope": PERSONAL if kind == "user" else None,
    }
    points = lists.split_points(text) if text.strip() else []
    pieces = [piece for point in points for piece in sections.split_long_text(point, max_length)]
    return {str(part): (1, {**labels, "text": piece}) for part, piece in enumerate(pieces)}


def _by_heading(name: str, body: str) -> dict[str, tuple[int, dict[str, object]]]:
    """Older versions wrote free-form notes, in the index too. Lines that only point to other files are left out."""
    notes: dict[str, tuple[int, dict[str, object]]] = {}
    for section in sections.split(body, name):
        text = _POINTER.sub("", section.text) if name.lower() == _INDEX else section.text
        if any(line.strip() and not re.match(r"#+ |\W+$", line) for line in text.split("\n")):
            repeats = sum(key.rpartition(" ")[0] == section.title for key in notes)
            first, *others = lists.split_points(text)
            notes[f"{section.title} {repeats}"] = section.line, {"text": first}
            for number, point in enumerate(others, 1):
                notes[f"{section.title} {repeats} point {number}"] = section.line, {"text": point}
    return notes
