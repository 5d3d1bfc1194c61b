"""The handoffs whose task a prompt names, whoever wrote them."""

import re

from git_cairn.context.budget import Item
from git_cairn.store.queries import handoffs as queries
from git_cairn.store.store import Store

MAX_HANDOFFS = 2
_MAX_SEARCHED_CHARACTERS = 20_000


def find_for_prompt(store: Store, prompt: str) -> list[Item]:
    """Return a whole handoff for a name such as PROJ-268, and only a pointer for a plain word.

    A task called "login" may be named in passing, by somebody who is not taking it up.
    """
    folded = " ".join(prompt[:_MAX_SEARCHED_CHARACTERS].casefold().split())
    tasks = [task for task in queries.list_tasks(store) if _is_named(task.casefold(), folded)]
    if not tasks:
        return []
    from git_cairn.context import session_start
    from git_cairn.handoffs import lookup

    items = []
    for task in tasks:
        handoff = lookup.find_by_task(store, task)
        if handoff is None or handoff.expired or handoff.completion:
            continue
        item = session_start.make_briefing_item(store, handoff)
        if task.isalpha() or item.withheld:
            item = session_start.make_pointer_item(store, handoff)
        items.append(item._replace(why="the prompt names its task"))
    return items[:MAX_HANDOFFS]


def _is_named(task: str, prompt: str) -> bool:
    """Whether the task stands in the prompt as whole words: PROJ-26 is not in "PROJ-268"."""
    if task not in prompt:
        return False
    pattern = rf"(?<![a-z0-9_]){re.escape(task)}(?![a-z0-9_]|-[a-z0-9])"
    return re.search(pattern, prompt) is not None
