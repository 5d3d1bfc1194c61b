"""The files in which a project already instructs its agents and records its decisions."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from git_cairn.git.process import Git

INSTRUCTIONS = "instructions"
DECISION = "decision"
MEMORY_BANK = "memory bank"

_PATTERNS = {
    INSTRUCTIONS: (
        r"(?:claude|claude\.local|agents|agents\.override|gemini)\.md"
        r"|\.(?:cursor|windsurf|cline)rules"
        r"|\.(?:cursor|claude|windsurf|agents?|roo)/rules/.+\.mdc?"
        r"|\.clinerules/.+\.md"
        r"|\.github/(?:copilot-instructions|instructions/.+\.instructions)\.md"
    ),
    DECISION: (
        r"(?:adrs?|decisions|(?:architectur(?:e|al)[-_])?decision[-_](?:records|log)"
        r"|architectur(?:e|al)[-_]decisions)/.+\.(?:md|markdown|mdx|rst|adoc)"
        r"|adr[-_]?\d[^/]*\.(?:md|rst|adoc)|decisions\.md"
    ),
    MEMORY_BANK: r"\.?memory[-_]bank/.+\.md",
}
_ENDINGS = (".md", ".mdc", "rules", ".markdown", ".mdx", ".rst", ".adoc")
# What is kept in these folders belongs to another project, or to a test.
_FOREIGN = r"(?:^|/)(?:node_modules|vendor|third[-_]party|testdata|fixtures|__fixtures__)/"
_NOT_A_RECORD = r"(?:^|/)(?:readme|_?index|toc|(?:[^/]*[-_])?template)\.\w+$"


class ProjectFile(NamedTuple):
    path: str
    kind: str
    """INSTRUCTIONS, DECISION or MEMORY_BANK."""


def classify_path(path: str) -> str | None:
    """Return the kind of project file that a path is, if it is one."""
    lowered = path.lower()
    if not lowered.endswith(_ENDINGS):
        return None
    for kind, pattern in _PATTERNS.items():
        if re.search(f"(?:^|/)(?:{pattern})$", lowered):
            if kind == DECISION and re.search(_NOT_A_RECORD, lowered):
                return None
            # `docs/agents.md` is a page about agents. Hosts look for the name in capitals.
            is_page = path.endswith(("/agents.md", "/claude.md", "/gemini.md"))
            if kind == INSTRUCTIONS and is_page and "rules/" not in lowered:
                continue
            return kind
    return None


def is_instruction_file(path: str) -> bool:
    """Return whether some host loads this file by itself, so that a hook must not repeat it."""
    return classify_path(path) == INSTRUCTIONS


def select_project_files(paths: Iterable[str]) -> list[ProjectFile]:
    files = []
    for path in paths:
        kind = classify_path(path)
        if kind and not re.search(_FOREIGN, path):
            files.append(ProjectFile(path, kind))
    return files


def find_project_files(git: Git, commit: str) -> list[ProjectFile]:
    """Return the project files of a commit, in order of path. Symbolic links are left out."""
    entries = git.fields("ls-tree", "-r", "-z", "--full-tree", commit)
    regular = (entry.partition("\t")[2] for entry in entries if entry.startswith("100"))
    return select_project_files(regular)
