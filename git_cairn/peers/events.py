"""What an agent's program reports, in one vocabulary."""

from __future__ import annotations

from typing import NamedTuple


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


def count(value: object) -> int | None:
    return value if type(value) is int and value >= 0 else None


def amount(value: object) -> float | None:
    return round(value, 6) if isinstance(value, int | float) and 0 <= value < 1e9 else None
