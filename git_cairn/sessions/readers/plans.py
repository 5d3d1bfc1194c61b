"""An agent's to-do list, followed through its planning tools."""

from __future__ import annotations

from git_cairn.sessions.readers.values import decoded, string, table, tables

TOOLS = {"TodoWrite", "todo_write", "write_todos", "update_plan", "TaskCreate", "TaskUpdate"}
_OVER = ("completed", "cancelled", "deleted")


class Plan:
    def __init__(self) -> None:
        self._items: dict[str, tuple[str, bool]] = {}

    def update(self, tool: str, arguments: object) -> str:
        """The whole list after this call, as Markdown."""
        given = table(decoded(arguments))
        if tool == "TaskCreate":
            items = [{**given, "id": len(self._items) + 1}]
        elif tool == "TaskUpdate":
            items = [{**given, "id": given.get("taskId")}]
        else:
            items = tables(decoded(given.get("todos") or given.get("plan")))
            if not given.get("merge"):
                self._items.clear()
        for position, item in enumerate(items):
            key = str(item.get("id", position))
            text = string(item.get("content") or item.get("step") or item.get("subject") or item.get("description"))
            if text := " ".join(text.split()) or self._items.get(key, ("", False))[0]:
                self._items[key] = text, item.get("status") in _OVER
        return "\n".join(f"- [{'x' if over else ' '}] {text}" for text, over in self._items.values())
