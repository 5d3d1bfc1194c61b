"""What cairn must know of an agent to run it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from git_cairn.peers.events import Event
from git_cairn.sessions.readers.values import Record

# From the strictest to the loosest.
BASES = REVIEW, EDIT, FULL = "review", "edit", "full"


@dataclass(frozen=True)
class Launch:
    base: str
    extra: Sequence[str]
    cwd: str
    scratch: str
    """A file that the arguments may name. It holds the agent's `scratch` text while the round runs."""
    timeout: int
    model: str | None = None
    effort: str | None = None
    conversation: str | None = None
    folders: Sequence[str] = ()
    """Beyond `cwd`: to read, and to write as far as the profile writes at all."""
    budget: float | None = None


@dataclass(frozen=True)
class Agent:
    name: str
    program: str
    install: str
    login: str
    arguments: Callable[[Launch], list[str]]
    read: Callable[[Record], Iterator[Event]]
    reserved: Sequence[str]
    """Flags that cairn sets, in every spelling, and those that would undo them."""
    harmless: Mapping[str, bool]
    """Flags that loosen nothing, and whether each takes a value."""
    harmless_keys: Sequence[str] = ()
    """Likewise for `-c KEY=VALUE`."""
    reserved_keys: Sequence[str] = ()
    has_effort: bool = True
    has_budget: bool = False
    scratch_name: str = "scratch"
    scratch: Callable[[str, str], str] = field(default=lambda base, cwd: "")
    wrapped: Callable[[str], str] = field(default=str)
    """The prompt, as its standard input takes it."""


def flag(name: str, *values: object) -> list[str]:
    """Once for each value that is set."""
    return [word for value in values if value is not None for word in (name, str(value))]
