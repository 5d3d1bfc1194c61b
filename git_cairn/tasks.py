"""Tasks. One is a memory of type `task`, so it is found, anchored and merged as any other; `done` is a tag."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from git_cairn import when
from git_cairn.errors import CairnError, WrongUsage
from git_cairn.memories import draft as drafts
from git_cairn.memories import selection
from git_cairn.memories.draft import Draft
from git_cairn.memories.remember import remember
from git_cairn.memories.revise import find_live_memory, supersede
from git_cairn.records.entry import Entry, Row
from git_cairn.records.format import JsonObject
from git_cairn.search.warmup import warm
from git_cairn.store import entries, removal, rows, validation
from git_cairn.store.entries import Filters
from git_cairn.store.store import Store
from git_cairn.store.view import View

DONE = "done"
STATUSES = ("open", DONE, "all")
_TASKS = Filters(types=["task"])


@dataclass(frozen=True, slots=True)
class Task:
    entry: Entry
    links: list[Entry]
    relations: Mapping[str, str]
    """By the ID of each link."""
    completed: str | None

    @property
    def status(self) -> str:
        return _status(self.entry.row)

    def as_json(self) -> JsonObject:
        return {
            **self.entry.as_json(),
            "status": self.status,
            "completed": self.completed and when.format_shown(self.completed),
            "links": [
                {"id": one.id, "relation": self.relations[one.id], "text": one.text}
                for one in self.links
            ],
        }


def add(store: Store, draft: Draft, links: Sequence[str] = ()) -> Task:
    relates = [*(draft.relates or ()), *(f"related:{typed}" for typed in links)]
    written = remember(store, draft._replace(type="task", relates=relates or None))
    return _tasks(store, store.view, [written.entry])[0]


def list_tasks(
    store: Store, view: View, status: str = "open", filters: Filters = _TASKS
) -> list[Task]:
    """Oldest first."""
    if status not in STATUSES:
        raise WrongUsage(f"the status is one of {', '.join(STATUSES)}")
    found = entries.iter_newest(store, view, filters._replace(kinds=["memory"], types=["task"]))
    wanted = sorted(
        (one for one in found if status in ("all", _status(one.row))), key=lambda one: one.created
    )
    return _tasks(store, view, wanted)


def complete(store: Store, typed_ids: Sequence[str], *, done: bool = True) -> list[Task]:
    """As any revision, it belongs to the commit that does the work. If any ID is no task's, nothing is written."""
    store.check_may_write()
    found = {task.id: task for task in (_task(store, typed) for typed in typed_ids)}
    for task in found.values():
        if (_status(task.row) == DONE) != done:
            others = [tag for tag in task.tags if tag.casefold() != DONE]
            tags = (*others, DONE) if done else tuple(others)
            supersede(store, task, validation.normalize_content(task.content._replace(tags=tags)))
    return _as_written(store, list(found))


def link(store: Store, typed_id: str, memory_ids: Sequence[str], relation: str = "related") -> Task:
    store.check_may_write()
    task = _task(store, typed_id)
    asked = Draft(relates=[f"{relation}:{typed}" for typed in memory_ids])
    new = drafts.apply_draft(store, asked, task.content).relates
    if any(one.id == task.id for one in new):
        raise WrongUsage("a task cannot be linked to itself")
    relates = tuple({one.id: one for one in (*task.revision.relates, *new)}.values())
    if relates != task.revision.relates:
        supersede(store, task, task.content._replace(relates=relates))
    return _as_written(store, [task.id])[0]


def _task(store: Store, typed: str) -> Entry:
    entry = find_live_memory(store, typed)
    if entry.type != "task":
        raise CairnError(
            f"{entry.id} is a {entry.type}, not a task; `git cairn task list` shows the tasks"
        )
    return entry


def is_open(entry: Entry) -> bool:
    return entry.type == "task" and _status(entry.row) != DONE


def _status(row: Row) -> str:
    return DONE if any(tag.casefold() == DONE for tag in row.body.get("tags", ())) else "open"


def _as_written(store: Store, ids: Sequence[str]) -> list[Task]:
    warm(store)
    found = entries.load_by_ids(store, store.view, ids)
    return _tasks(store, store.view, [found[one] for one in ids])


def _tasks(store: Store, view: View, found: Sequence[Entry]) -> list[Task]:
    linked = entries.load_by_ids(
        store, view, {one["id"] for task in found for one in task.body.get("relates", ())}
    )
    now = {
        old: new
        for old, entry in linked.items()
        if (new := removal.find_successor(store, view, entry))
    }
    made = []
    for task in selection.with_drift(store, view, found):
        pairs = [
            (now[one["id"]], one["relation"])
            for one in task.body.get("relates", ())
            if one["id"] in now
        ]
        links = {other.id: other for other, _ in pairs if other.id != task.id}
        relations = {other.id: relation for other, relation in pairs}
        made.append(Task(task, list(links.values()), relations, _completed(store, view, task)))
    return made


def _completed(store: Store, view: View, task: Entry) -> str | None:
    """When it last went from open to done."""
    time = None
    for row in rows.load_history(store.db, task.id) if _status(task.row) == DONE else ():
        if row.kind == "memory" and view.sees(row.commit, row.wait):
            time = (time or row.body["time"]) if _status(row) == DONE else None
    return time
