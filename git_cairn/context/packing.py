"""Fitting what there is to say into a budget."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from git_cairn.context.quoting import block, clipped, defused, quoted
from git_cairn.text import one_line

# Past this, Claude Code swaps the text for a preview and Codex drops its middle.
MOST_BYTES = 10_000
BYTES_PER_TOKEN = 4
_LONGEST_MEMORY = 1_200
_WORTH_SHOWING = 40
_NO_ROOM = "{} more did not fit: see `git cairn context --last`."


class Item(NamedTuple):
    id: str
    kind: str
    why: str
    heading: str
    """One line, in cairn's own voice."""
    text: str = ""
    """What somebody wrote."""
    keys: tuple[str, ...] = ()
    """What a conversation knows once it has been told this."""
    fit: Callable[[int], str] | None = None
    """For an item that is better cut in its own way: its quoted text within so many bytes."""
    withheld: str = ""
    """Why it is not to be said, if so."""


class Verdict(NamedTuple):
    id: str
    kind: str
    injected: bool
    why: str


class Injection(NamedTuple):
    text: str = ""
    verdicts: tuple[Verdict, ...] = ()
    keys: tuple[str, ...] = ()


def _size(text: str) -> int:
    return len(text.encode())


def _rendered(item: Item, room: int) -> str:
    """Empty if too little of it would fit."""
    heading = defused(one_line(item.heading))
    room -= _size(heading) + 1
    if not (item.text or item.fit):
        return heading if room >= 0 else ""
    whole = item.fit(room) if item.fit else quoted(item.text[: _LONGEST_MEMORY + 1])
    text = clipped(whole, room if item.fit else min(room, _LONGEST_MEMORY))
    return f"{heading}\n{text}" if text and (text == whole or room >= _WORTH_SHOWING) else ""


def pack(items: Sequence[Item], budget: int) -> Injection:
    """The items in their order, as far as `budget` tokens reach."""
    room = min(budget * BYTES_PER_TOKEN, MOST_BYTES) - _size(block(""))
    said: list[str] = []
    verdicts, keys, crowded_out = [], list[str](), 0
    for number, item in enumerate(items):
        text = "" if item.withheld else _rendered(item, room - _kept_for(items[number + 1 :], room) if item.fit else room)
        if text:
            said.append(text)
            keys += item.keys
            room -= _size(text) + 2
        crowded_out += not (text or item.withheld)
        why = item.why if text else f"{item.why}, but {item.withheld or 'over cairn.inject.budget'}"
        verdicts.append(Verdict(item.id, item.kind, bool(text), why))
    if said and crowded_out and _size(notice := _NO_ROOM.format(crowded_out)) <= room:
        said.append(notice)
    return Injection(block("\n\n".join(said)) if said else "", tuple(verdicts), tuple(keys))


def _kept_for(later: Sequence[Item], room: int) -> int:
    """A long item leaves those after it what they need, up to a third of the room."""
    return min(sum(_size(_rendered(item, room)) + 2 for item in later[:50] if not item.withheld), room // 3)
