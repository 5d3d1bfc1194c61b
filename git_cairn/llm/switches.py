"""Which uses of the language model are on. A command imports nothing more for one that is off."""

from __future__ import annotations

from git_cairn.errors import CairnError
from git_cairn.store.store import Store

USES = ("classify", "relate", "conflicts", "expand", "check", "narrate", "summarize")


def is_on(store: Store, use: str) -> bool:
    """Return whether a use is switched on. None is in a hook, which must not wait for a model."""
    if store.index.nonblocking:
        return False
    try:
        return store.settings.switch(f"llm.{use}")
    except CairnError as error:
        store.warnings.append(str(error))
        return False
