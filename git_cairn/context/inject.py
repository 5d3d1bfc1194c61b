"""What to put before an agent, within the budget, and the record of what was put there last."""

import json
import os
from collections.abc import Iterable, Sequence
from contextlib import suppress

from git_cairn import when
from git_cairn.context import sources
from git_cairn.context.budget import DEFAULT_BUDGET, Injection, Item, pack
from git_cairn.context.conversation import Conversation
from git_cairn.records.format import JsonObject
from git_cairn.store.store import Store
from git_cairn.system import write_atomically


def compose(store: Store, items: Sequence[Item], told: Iterable[str] = ()) -> Injection:
    """Pack the items, each once, without what the conversation has been told."""
    if not items:
        return Injection()
    told = list(told)
    known = set(told)
    unique: dict[tuple[str, ...], Item] = {}
    for item in items:
        if item.keys not in unique or unique[item.keys].withheld:
            unique[item.keys] = _reduce_to_news(item, known)
    news = list(unique.values())
    budget = store.settings.number("inject.budget", DEFAULT_BUDGET)
    injection = pack(news, budget)
    shown = [decision for decision in injection.decisions if decision.injected]
    memory_ids = [decision.id for decision in shown if decision.kind == "memory"]
    if not memory_ids or len(memory_ids) + len(told) < 2:
        return injection
    from git_cairn.context import contradictions

    marked = contradictions.mark_items(store, news, memory_ids, told)
    return injection if marked == news else pack(marked, budget)


def preview(store: Store, prompt: str | None = None, paths: Sequence[str] = ()) -> Injection:
    """Return what a new conversation is told for a prompt and typed paths, or at its start."""
    items = []
    if prompt is not None:
        items += sources.list_for_prompt(store, Conversation(), prompt)
    if paths:
        from git_cairn.context.touches import Touch

        touches = [Touch(store.repo.path_from_root(path)) for path in paths]
        items += sources.list_for_touches(store, Conversation(), touches)
    if prompt is None and not paths:
        from git_cairn.context.session_start import list_opening_items

        items += list_opening_items(store)
    if store.mode == "off":
        items = [item._replace(withheld="the mode is off") for item in items]
    return compose(store, items)


def as_json(injection: Injection) -> JsonObject:
    items = [decision._asdict() for decision in injection.decisions]
    return {"text": injection.text, "items": items}


def save_last(
    store: Store, injection: Injection, agent: str, event: str, session: str | None
) -> None:
    record = {
        "time": when.format_shown(when.now()),
        "agent": agent,
        "event": event,
        "session": session,
        **as_json(injection),
    }
    with suppress(OSError):
        write_atomically(_locate_last(store), json.dumps(record).encode())


def load_last(store: Store) -> JsonObject | None:
    with suppress(OSError, ValueError), open(_locate_last(store), "rb") as file:
        return dict(json.load(file))
    return None


def _reduce_to_news(item: Item, known: set[str]) -> Item:
    if known.issuperset(item.keys):
        return item._replace(withheld="this conversation has it already")
    if item.keys[0] in known:
        why = "its code has changed since it was shown"
        return item._replace(why=why, heading=item.update, text="")
    return item


def _locate_last(store: Store) -> str:
    # It holds the text of memories, so it lives with the index, which `purge` erases.
    worktree = store.repo.worktree if store.in_repository else ""
    return os.path.join(store.folder, f"last-context-{worktree}.json")
