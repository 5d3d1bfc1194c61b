"""Fitting what there is to say into a budget."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from git_cairn.context.quotes import clip, defuse, quote, wrap_in_block
from git_cairn.text import one_line

# Past this, Claude Code swaps the text for a preview and Codex drops its middle.
MAX_BYTES = 10_000
BYTES_PER_TOKEN = 4
_MAX_MEMORY_LENGTH = 1_200
_WORTH_SHOWING, _ROOM_FOR_A_NOTICE = 40, 600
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
    """What a conversation knows once it has been told this. The first stands for the text."""
    update: str = ""
    """One line to say instead, to a conversation that has the text but not the rest."""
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


def _rendered(item: Item, room: int, *, may_cut: bool = False) -> str:
    """Empty if it does not fit. What is said is never said again, so it is better left for later than cut."""
    heading = defuse(one_line(item.heading))
    room -= _size(heading) + 1
    if not (item.text or item.fit):
        return heading if room >= 0 else ""
    whole = (
        item.fit(room)
        if item.fit
        else clip(quote(item.text[: 2 * _MAX_MEMORY_LENGTH]), _MAX_MEMORY_LENGTH)
    )
    text = clip(whole, room)
    return (
        f"{heading}\n{text}"
        if text and (text == whole or (may_cut and room >= _WORTH_SHOWING))
        else ""
    )


def pack(items: Sequence[Item], budget: int) -> Injection:
    """The items in their order, as far as `budget` tokens reach."""
    room = min(budget * BYTES_PER_TOKEN, MAX_BYTES) - _size(wrap_in_block(""))
    texts, notice = _fitted(items, room), ""
    if _crowded_out(items, texts) and room >= _ROOM_FOR_A_NOTICE:
        texts = _fitted(items, room - _size(_NO_ROOM.format(len(items))) - 2)
        notice = _NO_ROOM.format(_crowded_out(items, texts))
    verdicts, keys = [], list[str]()
    for item, text in zip(items, texts, strict=True):
        why = (
            item.why
            if text
            else f"{item.why}, but {item.withheld or 'it is over cairn.inject.budget'}"
        )
        verdicts.append(Verdict(item.id, item.kind, bool(text), why))
        keys += item.keys if text else ()
    said = wrap_in_block("\n\n".join(filter(None, [*texts, notice]))) if any(texts) else ""
    return Injection(said, tuple(verdicts), tuple(keys))


def _fitted(items: Sequence[Item], room: int) -> list[str]:
    texts: list[str] = []
    for number, item in enumerate(items):
        own = room - _kept_for(items[number + 1 :], room) if item.fit else room
        texts.append("" if item.withheld else _rendered(item, own, may_cut=not any(texts)))
        room -= _size(texts[-1]) + 2 if texts[-1] else 0
    return texts


def _crowded_out(items: Sequence[Item], texts: Sequence[str]) -> int:
    return sum(not (text or item.withheld) for item, text in zip(items, texts, strict=True))


def _kept_for(later: Sequence[Item], room: int) -> int:
    """A long item leaves those after it what they need, up to a third of the room, unless room is very short."""
    needed = sum(_size(_rendered(item, room)) + 2 for item in later[:50] if not item.withheld)
    return max(0, min(needed, room // 3, room - _MAX_MEMORY_LENGTH))
