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
    """The full name of a skill, from that name or the start of it, with or without `cairn-`."""
    start = PREFIX + wanted.lower().removeprefix(PREFIX)
    found = [name for name in list_names() if name.startswith(start)]
    if start not in found and len(found) != 1:
        choices = ", ".join(name.removeprefix(PREFIX) for name in found or list_names())
        raise NoMatch(
            f"{wanted!r} names {'several skills' if found else 'no skill'}; choose from {choices}"
        )
    return found[0]


def read(name: str) -> Skill:
    import yaml

    _, front, body = read_file(name).split("---\n", 2)
    return Skill(name, yaml.safe_load(front)["description"], body.strip())
