"""What to put before an agent, within the budget, and the record of what was put there last."""

import json
import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

from git_cairn import when
from git_cairn.context import memories
from git_cairn.context.budget import Injection, Item, pack
from git_cairn.store.store import Store
from git_cairn.system import write_atomically

DEFAULT_BUDGET = 2_000


def compose(store: Store, items: Sequence[Item], told: Iterable[str] = ()) -> Injection:
    """Without what the conversation has been told, and with each thing once."""
    if not items:
        return Injection()
    known, unique = set(told), dict[tuple[str, ...], Item]()
    for item in items:
        if item.keys not in unique or unique[item.keys].withheld:
            unique[item.keys] = _news(item, known)
    return pack(list(unique.values()), store.settings.number("inject.budget", DEFAULT_BUDGET))


def _news(item: Item, known: set[str]) -> Item:
    if known.issuperset(item.keys):
        return item._replace(withheld="this conversation has it already")
    if item.keys[0] in known:
        return item._replace(
            why="its code has changed since it was shown", heading=item.update, text=""
        )
    return item


def preview(store: Store, prompt: str | None = None, paths: Sequence[str] = ()) -> Injection:
    """What a new conversation would be told for a prompt and for typed paths or, with neither, at its start."""
    items = [] if prompt is None else memories.for_prompt(store, prompt)
    if paths:
        items += memories.for_files(store, [store.repo.path_from_root(path) for path in paths], ())
    elif prompt is None:
        from git_cairn.context.session_start import opening

        items = opening(store)
    return compose(
        store,
        [item._replace(withheld="the mode is off") for item in items]
        if store.mode == "off"
        else items,
    )


def for_prompt(store: Store, prompt: str) -> str:
    return preview(store, prompt).text


def as_json(injection: Injection) -> dict[str, Any]:
    return {"text": injection.text, "items": [verdict._asdict() for verdict in injection.verdicts]}


def note_last(
    store: Store, injection: Injection, agent: str, event: str, session: str | None
) -> None:
    record = {
        "time": when.format_shown(when.now()),
        "agent": agent,
        "event": event,
        "session": session,
        **as_json(injection),
    }
    path = _last_path(store)
    with suppress(OSError):
        write_atomically(path, json.dumps(record).encode())


def load_last(store: Store) -> dict[str, Any] | None:
    with suppress(OSError, ValueError), open(_last_path(store), "rb") as file:
        return dict(json.load(file))
    return None


def _last_path(store: Store) -> str:
    """It holds the text of memories, so it lives with the index, which `purge` erases."""
    return os.path.join(
        store.folder, f"last-context-{store.repo.worktree if store.in_repository else ''}.json"
    )
