"""The memories that bear on a prompt: on its words, on a trace in it, or on the code at hand."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from git_cairn.context.budget import Item
from git_cairn.context.conversation import Conversation
from git_cairn.context.memories import format_places, make_item
from git_cairn.context.quotes import CLOSE, OPEN
from git_cairn.memories.selection import with_drift
from git_cairn.records.entry import Anchor, Entry
from git_cairn.search import small_talk
from git_cairn.search.prompt import shorten
from git_cairn.store.store import Store

if TYPE_CHECKING:
    from git_cairn.context.traces import Place
    from git_cairn.search.prompt_match import Match

MAX_MEMORIES = 5
MAX_ON_FRAMES = 3
MAX_ON_CODE_AT_HAND = 2
_MAX_TOUCHES_POINTED_AT = 2
_MAX_SYMBOLS = 4


def split_off_context(prompt: str) -> tuple[str, str]:
    """Return the user's own words, and any block of memories that `invoke` put among them."""
    before, _, rest = prompt.partition(OPEN)
    block, closed, after = rest.partition(CLOSE)
    if not closed:
        return shorten(prompt), ""
    return shorten(f"{before}\n{after}"), block


def find_memories(store: Store, state: Conversation, prompt: str) -> list[Item]:
    items = []
    if small_talk.is_worth_searching(prompt):
        places = _find_places(store, prompt)
        items += _find_by_text(store, state, prompt, places)
        frames = [place for place in places if place.line]
        if frames:
            items += _find_on_frames(store, frames)
    if state.at_hand and store.in_repository and small_talk.points_back_at_code(prompt):
        items += _find_on_code_at_hand(store, state)
    return items


def explain_match(match: Match) -> str:
    if not match.words:
        return "it is close to the prompt in meaning"
    return f"it shares words with the prompt ({', '.join(match.words[:6])})"


def _find_places(store: Store, prompt: str) -> list[Place]:
    if not (store.in_repository and re.search(r"\w\.[A-Za-z]", prompt)):
        return []
    from git_cairn.context.traces import find_places

    return find_places(store.repo, prompt)


def _find_by_text(
    store: Store, state: Conversation, prompt: str, places: Sequence[Place]
) -> list[Item]:
    from git_cairn.search.prompt_match import find_relevant

    paths = {place.path for place in places if not place.line}
    if small_talk.is_terse(prompt):
        paths.update(path for path, _, _ in state.at_hand)
    if any(place.line for place in places):
        from git_cairn.context.traces import strip_frame_paths

        # A frame's path would match every memory on its file, and its line tells them apart.
        prompt = strip_frame_paths(prompt)
    matches = find_relevant(store, store.view, prompt, MAX_MEMORIES, paths_at_hand=paths)
    checked = with_drift(store, store.view, [match.entry for match in matches])
    return [
        make_item(store, entry, explain_match(match))
        for match, entry in zip(matches, checked, strict=True)
    ]


def _find_on_frames(store: Store, frames: Sequence[Place]) -> list[Item]:
    from git_cairn.context.anchored import load_at
    from git_cairn.context.touches import Touch

    touches = [
        Touch(frame.path, lines=((frame.line, frame.line),)) for frame in frames if frame.line
    ]
    ranked = []
    for entry in load_at(store, touches)[0]:
        for anchor in entry.anchors:
            if anchor.lines and any(_is_frame_in(anchor, frame) for frame in frames):
                ranked.append((anchor.lines[1] - anchor.lines[0], entry))
                break
    ranked.sort(key=lambda pair: pair[0])
    return [
        make_item(store, entry, f"the prompt points into {format_places(entry)}")
        for _, entry in ranked[:MAX_ON_FRAMES]
    ]


def _is_frame_in(anchor: Anchor, frame: Place) -> bool:
    if anchor.path != frame.path:
        return False
    # A trace may come from another version, where the lines were others.
    if frame.function and anchor.symbol and frame.function == anchor.symbol.rpartition(".")[2]:
        return True
    if anchor.state == "gone" or not (anchor.lines and frame.line):
        return False
    return anchor.lines[0] <= frame.line <= anchor.lines[1]


def _find_on_code_at_hand(store: Store, state: Conversation) -> list[Item]:
    """Return the memories not yet told that mention what was last read or edited."""
    from git_cairn.search.mentions import iter_mentions

    names = []
    for path, first, last in reversed(state.at_hand[-_MAX_TOUCHES_POINTED_AT:]):
        if first:
            names += _list_symbols(os.path.join(store.repo.root or "", path), first, last)
        names.append(os.path.splitext(os.path.basename(path))[0])
    told_ids = {key.partition(":")[0] for key in state.told}
    chosen: dict[str, tuple[str, Entry]] = {}
    for name, entry in iter_mentions(store, store.view, list(dict.fromkeys(names))):
        if entry.id not in told_ids:
            chosen.setdefault(entry.id, (name, entry))
        if len(chosen) == MAX_ON_CODE_AT_HAND:
            break
    checked = with_drift(store, store.view, [entry for _, entry in chosen.values()])
    return [
        make_item(store, entry, f"it mentions {chosen[entry.id][0]}, which was just read or edited")
        for entry in checked
    ]


def _list_symbols(path: str, first: int, last: int) -> list[str]:
    """Return the names of the symbols on some lines of a file, those most within them first."""
    from git_cairn.code.anchors.source import Source
    from git_cairn.context.touches import read_text

    source = Source(path, (read_text(path) or "").encode())
    ranked = []
    for symbol in source.list_symbols():
        lines = source.find_lines(symbol)
        if lines and lines[0] <= last and first <= lines[1]:
            inside = min(lines[1], last) - max(lines[0], first) + 1
            ranked.append((inside / (lines[1] - lines[0] + 1), symbol.rpartition(".")[2]))
    ranked.sort(key=lambda pair: pair[0], reverse=True)
    return [name for _, name in ranked[:_MAX_SYMBOLS]]
