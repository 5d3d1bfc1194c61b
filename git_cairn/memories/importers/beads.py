"""The `issues.jsonl` of the beads issue tracker. Each issue becomes a task."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator

from git_cairn.memories.importers import jsonl
from git_cairn.memories.importers.jsonl import Line, Unreadable
from git_cairn.records.format import JsonObject
from git_cairn.store import validation
from git_cairn.store.store import Store

_SECTIONS = {
    "description": "",
    "design": "Design: ",
    "acceptance_criteria": "Acceptance criteria: ",
    "notes": "Notes: ",
    "close_reason": "Closed: ",
}
_OWN_FIELDS = ("title", "issue_type", "priority", "status")
_DELETED = "tombstone"


def read(store: Store, path: str) -> Iterator[Line]:
    """`path` is the file, the `.beads` folder, or the folder that holds that."""
    for inside in (os.path.join(".beads", "issues.jsonl"), "issues.jsonl"):
        if os.path.isfile(os.path.join(path, inside)):
            path = os.path.join(path, inside)
            break
    return jsonl.read(store, path)


def convert_lines(lines: Iterable[Line]) -> Iterator[Line]:
    """Yield each issue as the line of a task, and any other line as it is."""
    for line in lines:
        if not isinstance(line.fields, dict):
            yield line
            continue
        fields = {key.strip().lower(): value for key, value in line.fields.items()}
        if not _is_issue(fields):
            yield line
        elif _get_word(fields, "status") != _DELETED:
            yield line._replace(fields=_convert_issue(fields))


def _is_issue(fields: JsonObject) -> bool:
    is_memory = "text" in fields
    return not is_memory and sum(key in fields for key in _OWN_FIELDS) >= 2


def _convert_issue(issue: JsonObject) -> JsonObject | Unreadable:
    if not (isinstance(issue.get("title"), str) and issue["title"].strip()):
        return Unreadable("this beads issue has no title")
    paragraphs = [issue["title"].strip()]
    for key, label in _SECTIONS.items():
        if isinstance(issue.get(key), str) and issue[key].strip():
            paragraphs.append(label + issue[key].strip())
    dependencies = _describe_dependencies(issue)
    if dependencies:
        paragraphs.append(f"Depends on: {dependencies}")
    return {
        "id": issue.get("id"),
        "text": "\n\n".join(paragraphs),
        "type": "task",
        "tags": _list_tags(issue),
        "source": f"beads:{issue.get('id') or ''}",
        "ts": issue.get("created_at"),
        "updated": issue.get("closed_at") or issue.get("updated_at"),
    }


def _list_tags(issue: JsonObject) -> list[str]:
    status = _get_word(issue, "status")
    tags = []
    if status == "closed":
        tags.append("done")
    elif status not in ("", "open"):
        tags.append(status.replace("_", "-"))
    if _get_word(issue, "issue_type") not in ("", "task"):
        tags.append(_get_word(issue, "issue_type"))
    priority = _get_word(issue, "priority").removeprefix("p").removesuffix(".0")
    if priority.isdecimal():
        tags.append(f"p{priority}")
    labels = issue.get("labels")
    if isinstance(labels, list):
        # A task with the tag `done` is a finished one, whatever a label means by it.
        tags += [label for label in labels if isinstance(label, str) and label.lower() != "done"]
    return tags[: validation.MAX_TAGS]


def _describe_dependencies(issue: JsonObject) -> str:
    given = issue.get("dependencies")
    if not isinstance(given, list):
        return ""
    described = []
    for dependency in given:
        if isinstance(dependency, dict) and dependency.get("depends_on_id"):
            described.append(f"{dependency['depends_on_id']} ({dependency.get('type', 'blocks')})")
    return ", ".join(described)


def _get_word(issue: JsonObject, key: str) -> str:
    value = issue.get(key)
    return "" if value is None else str(value).strip().lower()
