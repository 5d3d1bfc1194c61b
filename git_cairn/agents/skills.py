"""The skills that ship with cairn: guides that teach an agent when and how to use it."""

from pathlib import Path
from typing import NamedTuple

from git_cairn import package_data
from git_cairn.errors import NoMatch

PREFIX = "cairn-"


class Skill(NamedTuple):
    name: str
    description: str
    text: str
    """Without its front matter."""


def list_names() -> list[str]:
    return sorted(
        path.parent.name for path in Path(package_data.folder("skills")).glob("*/SKILL.md")
    )


def read_file(name: str) -> str:
    return Path(package_data.folder("skills"), name, "SKILL.md").read_text(encoding="utf-8")


def find(wanted: str) -> str:
    """Return a skill's full name, from that name or its start, with or without `cairn-`."""
    start = PREFIX + wanted.lower().removeprefix(PREFIX)
    matches = [name for name in list_names() if name.startswith(start)]
    if start in matches or len(matches) == 1:
        return matches[0]
    problem = "several skills" if matches else "no skill"
    choices = ", ".join(name.removeprefix(PREFIX) for name in matches or list_names())
    raise NoMatch(f"{wanted!r} names {problem}; choose from {choices}")


def read(name: str) -> Skill:
    import yaml

    _, front, body = read_file(name).split("---\n", 2)
    return Skill(name, yaml.safe_load(front)["description"], body.strip())
