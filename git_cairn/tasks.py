"""Tasks. One is a memory of the type `task`, and a completed one has the tag `done`.

So a task is found, anchored and merged as any other memory is.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from git_cairn import when
from git_cairn.errors import CairnError, WrongUsage
from git_cairn.memories import draft as drafts
from git_cairn.memories import selection
from git_cairn.memories.draft import Draft
from git_cairn.memories.remember import remember
from git_cairn.memories.revise import find_live_memory, supersede
from git_cairn.memories.versions import expect_versions
from git_cairn.records.entry import Entry
from git_cairn.records.format import JsonObject
from git_cairn.records.revision import Memory
from git_cairn.search.warmup import warm
from git_cairn.store import entries, removal
from git_cairn.store.entries import Filters
from git_cairn.store.queries import records
from git_cairn.store.store import Store
from git_cairn.store.view import View

OPEN = "open"
DONE = "done"
STATUSES = (OPEN, DONE, "all")
_TASKS = Filters(types=["task"])


@dataclass(frozen=True, slots=True)
class Task:
    entry: Entry
    links: list[Entry]
    relations: Mapping[str, str]
    """By the ID of each link."""
    completed: str | None
    forgotten_links: Sequence[Entry] = ()
    changed: bool = False
    """Whether the call that returned it wrote anything."""

    @property
    def status(self) -> str:
        return _get_status(self.entry.tags)

    def as_json(self) -> JsonObject:
        completed = when.format_shown(self.completed) if self.completed else None
        links = [
            {"id": link.id, "relation": self.relations[link.id], "text": link.text}
            for link in self.links
        ]
        fields = {"status": self.status, "completed": completed, "links": links}
        return {**self.entry.as_json(), **fields}


def add(store: Store, draft: Draft, links: Sequence[str] = ()) -> Task:
    relates = [*(draft.relates or ()), *(f"related:{typed}" for typed in links)]
    written = remember(store, draft._replace(type="task", relates=relates or None))
    [task] = _build_tasks(store, store.view, [written.entry])
    return replace(task, changed=written.added)


def list_tasks(
    store: Store, view: View, status: str = OPEN, filters: Filters = _TASKS
) -> list[Task]:
    """Return the tasks that have this status, oldest first."""
    if status not in STATUSES:
        raise WrongUsage(f"the status is one of {', '.join(STATUSES)}")
    memories = entries.iter_newest(store, view, filters._replace(kinds=["memory"], types=["task"]))
    wanted = [entry for entry in memories if status in ("all", _get_status(entry.tags))]
    return _build_tasks(store, view, sorted(wanted, key=lambda entry: entry.created))


def complete(
    store: Store, typed_ids: Sequence[str], *, done: bool = True, versions: Sequence[str] = ()
) -> list[Task]:
    """Mark tasks as done, or as open. If any ID is no task's, nothing is written.

    Like any revision, the mark belongs to the commit that does the work.
    """
    store.check_may_write()
    changed = set()
    with expect_versions(store, typed_ids, versions):
        named = [_find_task(store, typed) for typed in typed_ids]
        by_id = {entry.id: entry for entry in named}
        for entry in by_id.values():
            if is_open(entry) == done:
                tags = [tag for tag in entry.tags if tag.casefold() != DONE]
                if done:
                    tags.append(DONE)
                supersede(store, entry, entry.content._replace(tags=tuple(tags)))
                changed.add(entry.id)
    return _reload_tasks(store, list(by_id), changed)


def link(
    store: Store,
    typed_id: str,
    memory_ids: Sequence[str],
    relation: str = "related",
    *,
    versions: Sequence[str] = (),
) -> Task:
    """Relate a task to memories. A memory that it was linked to already takes the new relation."""
    store.check_may_write()
    changed = set()
    with expect_versions(store, [typed_id], versions):
        entry = _find_task(store, typed_id)
        draft = Draft(relates=[f"{relation}:{typed}" for typed in memory_ids])
        added = drafts.apply_draft(store, draft, entry.content).relates
        if any(link.id == entry.id for link in added):
            raise WrongUsage("a task cannot be linked to itself")
        by_target = {link.id: link for link in (*entry.revision.relates, *added)}
        relates = tuple(by_target.values())
        if relates != entry.revision.relates:
            supersede(store, entry, entry.content._replace(relates=relates))
            changed.add(entry.id)
    return _reload_tasks(store, [entry.id], changed)[0]


def is_open(entry: Entry) -> bool:
    return entry.type == "task" and _get_status(entry.tags) == OPEN


def _get_status(tags: Iterable[str]) -> str:
    return DONE if any(tag.casefold() == DONE for tag in tags) else OPEN


def _find_task(store: Store, typed: str) -> Entry:
    entry = find_live_memory(store, typed)
    if entry.type != "task":
        raise CairnError(
            f"{entry.id} is a {entry.type}, not a task; `git cairn task list` shows the tasks"
        )
    return entry


def _reload_tasks(store: Store, ids: Sequence[str], changed: Collection[str]) -> list[Task]:
    warm(store)
    by_id = entries.load_by_ids(store, store.view, ids)
    tasks = _build_tasks(store, store.view, [by_id[task_id] for task_id in ids])
    return [replace(task, changed=task.entry.id in changed) for task in tasks]


def _build_tasks(store: Store, view: View, memories: Sequence[Entry]) -> list[Task]:
    target_ids = {relation.id for entry in memories for relation in entry.revision.relates}
    targets = entries.load_by_ids(store, view, target_ids)
    successors = {key: removal.find_successor(store, view, entry) for key, entry in targets.items()}
    tasks = []
    for entry in selection.with_drift(store, view, memories):
        links = {}
        relations = {}
        forgotten = []
        for relation in entry.revision.relates:
            target = successors.get(relation.id)
            if target is None and relation.id in targets:
                forgotten.append(targets[relation.id])
            elif target and target.id != entry.id:
                links[target.id] = target
                relations[target.id] = relation.relation
        completed = _find_completion_time(store, view, entry)
        tasks.append(Task(entry, list(links.values()), relations, completed, forgotten))
    return tasks


def _find_completion_time(store: Store, view: View, task: Entry) -> str | None:
    """Return when a task last went from open to done."""
    if is_open(task):
        return None
    time = None
    for row in view.filter_rows(records.load_history(store, task.id)):
        if not isinstance(row.record, Memory):
            continue
        if _get_status(row.record.tags) == OPEN:
            time = None
        elif time is None:
            time = row.record.time
    return time
