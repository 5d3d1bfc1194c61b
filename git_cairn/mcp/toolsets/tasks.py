"""Tools for tasks."""

from collections.abc import Sequence
from typing import Literal

from git_cairn import tasks
from git_cairn.mcp import results
from git_cairn.mcp.tool import Ready, Tool
from git_cairn.memories.draft import Draft
from git_cairn.store.store import Store

_MAX_LISTED = 100


def task_add(
    store: Store,
    text: str,
    links: Sequence[str] = (),
    tags: Sequence[str] = (),
    on: Sequence[str] = (),
    scope: str = "",
) -> Ready:
    """Record work that is left for later. links are IDs of memories that bear on it; on is the code, as in remember."""
    draft = Draft(text, tags=tags or None, on=on or None, scope=scope or None)
    return results.line(f"added {tasks.add(store, draft, links).entry.id}")


def task_list(store: Store, status: Literal["open", "done", "all"] = "open") -> Ready:
    """List the tasks, oldest first."""
    found = tasks.list_tasks(store, store.view, status)
    parts = [
        "\n".join(
            [
                results.entry(task.entry),
                *(results.line(f"Linked: {other.id}") for other in task.links),
            ]
        )
        for task in found[:_MAX_LISTED]
    ]
    parts += (
        [f"{len(found) - _MAX_LISTED} more; search them with recall."]
        if found[_MAX_LISTED:]
        else []
    )
    return results.enclosed(parts) if found else results.line("there are none")


def task_done(store: Store, id: str, undo: bool = False) -> Ready:
    """Complete a task or, with undo, open it again."""
    [task] = tasks.complete(store, [id], done=not undo)
    return results.line(f"{task.entry.id} is {task.status}")


def task_link(store: Store, id: str, memories: Sequence[str]) -> Ready:
    """Link a task to memories, by their IDs."""
    task = tasks.link(store, id, memories)
    return results.line(
        f"{task.entry.id} is linked to {', '.join(other.id for other in task.links) or 'nothing'}"
    )


TOOLS = [
    Tool(task_add, writes=True),
    Tool(task_list),
    Tool(task_done, writes=True),
    Tool(task_link, writes=True),
]
