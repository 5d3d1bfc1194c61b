"""Which uses of the model are on. Asking imports nothing, so a command pays nothing for one that is off."""

from __future__ import annotations

from git_cairn.errors import CairnError
from git_cairn.store.store import Store

USES = ("classify", "relate", "conflicts", "expand", "check", "narrate", "summarize")


def is_on(store: Store, use: str) -> bool:
    """Never in a hurry: no hook waits for a model."""
    try:
        return not store.index.nonblocking and store.settings.switch(f"llm.{use}")
    except CairnError as error:
        store.warnings.append(str(error))
        return False
