"""Fitting what there is to say into a budget."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from git_cairn.context.quotes import clip, defuse, quote, wrap_in_block
from git_cairn.text import one_line

DEFAULT_BUDGET = 2_000
# Past this, Claude Code swaps the text for a preview and Codex drops its middle.
MAX_BYTES = 10_000
BYTES_PER_TOKEN = 4
OVER_BUDGET = "it is over cairn.inject.budget"
_MAX_MEMORY_LENGTH = 1_200
_MIN_CUT_LENGTH = 40
_MIN_ROOM_FOR_NOTICE = 600
_SEPARATOR = "\n\n"
_NOTICE = "{} more did not fit: see `git cairn context --last`."


class Item(NamedTuple):
    """One thing that an agent might be told."""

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
    is_line: bool = False
    """Whether it is one line of a list, with its text beside its heading."""


class Decision(NamedTuple):
    """Whether an item was told, and why or why not."""

    id: str
    kind: str
    injected: bool
    why: str


class Injection(NamedTuple):
    text: str = ""
    decisions: tuple[Decision, ...] = ()
    keys: tuple[str, ...] = ()
    """What the conversation now knows."""


def pack(items: Sequence[Item], budget: int) -> Injection:
    """Render the items in their order, as far as `budget` tokens reach."""
    room = min(budget * BYTES_PER_TOKEN, MAX_BYTES) - _count_bytes(wrap_in_block(""))
    texts = _render_all(items, room)
    notice = ""
    if _count_left_out(items, texts) and room >= _MIN_ROOM_FOR_NOTICE:
        longest_notice = _SEPARATOR + _NOTICE.format(len(items))
        texts = _render_all(items, room - _count_bytes(longest_notice))
        notice = _NOTICE.format(_count_left_out(items, texts))
    decisions = []
    keys: list[str] = []
    for item, text in zip(items, texts, strict=True):
        if text:
            decisions.append(Decision(item.id, item.kind, True, item.why))
            keys += item.keys
        else:
            reason = item.withheld or OVER_BUDGET
            decisions.append(Decision(item.id, item.kind, False, f"{item.why}, but {reason}"))
    if not any(texts):
        return Injection("", tuple(decisions))
    body = _join(items, texts)
    if notice:
        body += _SEPARATOR + notice
    return Injection(wrap_in_block(body), tuple(decisions), tuple(keys))


def _join(items: Sequence[Item], texts: Sequence[str]) -> str:
    """Join the texts, with an empty line between them unless both are lines of a list."""
    body = ""
    follows_line = False
    for item, text in zip(items, texts, strict=True):
        if not text:
            continue
        if body:
            body += "\n" if follows_line and item.is_line else _SEPARATOR
        body += text
        follows_line = item.is_line
    return body


def _render_all(items: Sequence[Item], room: int) -> list[str]:
    """Return the text of each item, which is empty if it is withheld or does not fit."""
    texts: list[str] = []
    for number, item in enumerate(items):
        if item.withheld:
            texts.append("")
            continue
        own_room = room
        if item.fit:
            own_room -= _reserve_room(items[number + 1 :], room)
        text = _render(item, own_room, may_cut=not any(texts))
        texts.append(text)
        if text:
            room -= _count_bytes(text + _SEPARATOR)
    return texts


def _render(item: Item, room: int, *, may_cut: bool = False) -> str:
    """Return an item's text, or "" if it does not fit.

    What is said is never said again, so an item is better left for later than cut.
    """
    heading = defuse(one_line(item.heading))
    if item.is_line:
        line = f"{heading} {quote(item.text)}".rstrip()
        return line if _count_bytes(line) <= room else ""
    room -= _count_bytes(heading) + 1
    if item.fit:
        whole = item.fit(room)
    elif item.text:
        whole = clip(quote(item.text[: 2 * _MAX_MEMORY_LENGTH]), _MAX_MEMORY_LENGTH)
    else:
        return heading if room >= 0 else ""
    text = clip(whole, room)
    is_worth_showing = text == whole or (may_cut and room >= _MIN_CUT_LENGTH)
    if not (text and is_worth_showing):
        return ""
    return f"{heading}\n{text}"


def _reserve_room(later: Sequence[Item], room: int) -> int:
    """Return what a long item leaves for those after it: what they need, up to a third."""
    texts = [_render(item, room) for item in later[:50] if not item.withheld]
    needed = sum(_count_bytes(text + _SEPARATOR) for text in texts)
    return max(0, min(needed, room // 3, room - _MAX_MEMORY_LENGTH))


def _count_left_out(items: Sequence[Item], texts: Sequence[str]) -> int:
    untold = [item for item, text in zip(items, texts, strict=True) if not text]
    return sum(item.withheld in ("", OVER_BUDGET) for item in untold)


def _count_bytes(text: str) -> int:
    return len(text.encode())
