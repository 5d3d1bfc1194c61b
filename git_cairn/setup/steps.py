"""A change that is first described and then, unless this is a dry run, made."""

from collections.abc import Callable
from typing import NamedTuple


class Step(NamedTuple):
    message: str
    """In the imperative. Without an action it is advice."""
    action: Callable[[], object] | None = None
    edits_the_project: bool = False
    """Such a change is one to commit, so only `init` makes it."""
