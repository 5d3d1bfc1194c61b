"""Running a host's program with no terminal: what cairn must know of it, and what it reports."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from git_cairn.git.settings import Settings
from git_cairn.records.format import JsonObject

# From the strictest to the loosest.
BASES = REVIEW, EDIT, FULL = "review", "edit", "full"
NO_TOOLS = "none"
"""A base for cairn's own use, in which the agent only answers. It keeps no transcript."""


class Began(NamedTuple):
    conversation: str
    """The agent's own ID for it, by which it is resumed."""
    model: str = ""


class Said(NamedTuple):
    text: str
    is_piece: bool = False
    """It goes on from the last piece, unless something else came between."""


class Called(NamedTuple):
    id: str
    tool: str
    arguments: object
    files: tuple[str, ...] = ()


class Returned(NamedTuple):
    id: str
    output: str
    failed: bool = False


class Trouble(NamedTuple):
    """Something that the agent may yet get over, such as a request that it retries."""

    text: str


class Ended(NamedTuple):
    error: str | None = None
    answer: str = ""
    cost: float | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    hopeless: bool = False
    """The program would go on trying, in vain."""


Event = Began | Said | Called | Returned | Trouble | Ended


def parse_count(value: object) -> int | None:
    return value if type(value) is int and value >= 0 else None


def parse_amount(value: object) -> float | None:
    if isinstance(value, int | float) and 0 <= value < 1e9:
        return round(value, 6)
    return None


@dataclass(frozen=True)
class Launch:
    base: str
    extra: Sequence[str]
    cwd: str
    scratch: str
    """A file that the arguments may name. It holds the agent's `scratch` text during the round."""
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
    read: Callable[[JsonObject], Iterator[Event]]
    reserved: Sequence[str]
    """Flags that cairn sets, in every spelling, and those that would undo them."""
    harmless: Mapping[str, bool]
    """Flags that loosen nothing, and whether each takes a value."""
    harmless_keys: Sequence[str] = ()
    """Likewise for `-c KEY=VALUE`."""
    reserved_keys: Sequence[str] = ()
    has_effort: bool = True
    has_budget: bool = False
    runs_without_tools: bool = False
    """Whether it has the base NO_TOOLS."""
    billing_routes: Sequence[str] = ()
    """The accounts that may pay for a round, where there is a choice."""
    environment: Callable[[Mapping[str, str], str | None, Settings], dict[str, str]] = field(
        default=lambda env, route, settings: dict(env)
    )
    """Its environment, from the caller's and the route for billing."""
    scratch_name: str = "scratch"
    scratch: Callable[[str, str], str] = field(default=lambda base, cwd: "")
    format_prompt: Callable[[str], str] = field(default=str)
    """The prompt, as its standard input takes it."""


def make_flags(name: str, *values: object) -> list[str]:
    """Return the flag with its value, once for each value that is set."""
    return [word for value in values if value is not None for word in (name, str(value))]
