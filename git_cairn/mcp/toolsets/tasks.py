"""Tools for tasks."""

from collections.abc import Sequence
from typing import Literal

from git_cairn import tasks
from git_cairn.mcp.results import format_block, format_entry, format_line
from git_cairn.mcp.tool import SafeText, Tool
from git_cairn.memories.draft import Draft
from git_cairn.store.modes import READ, needs
from git_cairn.store.store import Store

_MAX_LISTED = 100


def task_add(
    store: Store,
    text: str,
    links: Sequence[str] = (),
    tags: Sequence[str] = (),
    on: Sequence[str] = (),
    scope: str = "",
) -> SafeText:
    """Record work that is left for later. links are IDs of memories that bear on it; on is the
    code, as in remember."""
    draft = Draft(text, tags=tags or None, on=on or None, scope=scope or None)
    return format_line(f"added {tasks.add(store, draft, links).entry.id}")


@needs(READ)
def task_list(store: Store, status: Literal["open", "done", "all"] = "open") -> SafeText:
    """List the tasks, oldest first."""
    matching = tasks.list_tasks(store, store.view, status)
    parts = []
    for task in matching[:_MAX_LISTED]:
        links = [format_line(f"Linked: {other.id}") for other in task.links]
        parts.append("\n".join([format_entry(task.entry), *links]))
    if len(matching) > _MAX_LISTED:
        parts.append(f"{len(matching) - _MAX_LISTED} more; search them with recall.")
    return format_block(parts, if_empty="there are none")


def task_done(store: Store, id: str, undo: bool = False) -> SafeText:
    """Complete a task or, with undo, open it again."""
    [task] = tasks.complete(store, [id], done=not undo)
    return format_line(f"{task.entry.id} is {task.status}")


def task_link(store: Store, id: str, memories: Sequence[str]) -> SafeText:
    """Link a task to memories, by their IDs."""
    task = tasks.link(store, id, memories)
    links = ", ".join(other.id for other in task.links) or "nothing"
    return format_line(f"{task.entry.id} is linked to {links}")


TOOLS = [Tool(task_add), Tool(task_list), Tool(task_done), Tool(task_link)]
