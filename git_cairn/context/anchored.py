"""The memories about the lines that an agent reads or edits."""

from collections.abc import Collection, Sequence
from zlib import crc32

from git_cairn.code.anchors.tables import find_ids_at
from git_cairn.context.budget import BYTES_PER_TOKEN, DEFAULT_BUDGET, MAX_BYTES, OVER_BUDGET, Item
from git_cairn.context.memories import format_places, make_item
from git_cairn.context.touches import Touch
from git_cairn.memories.selection import with_drift
from git_cairn.records.entry import Anchor, Entry
from git_cairn.store import entries
from git_cairn.store.entries import Filters
from git_cairn.store.queries.records import list_ids_applying_near
from git_cairn.store.store import Store
from git_cairn.text import one_line

MAX_IN_FULL = 5
MAX_IN_FULL_ON_LINES = 12
"""More memories than this, of a file or of the very lines touched, are told as a line each."""
MAX_CHECKED = 200
_MIN_GIST_LENGTH = 30
_MAX_GIST_LENGTH = 140
_LINE_OVERHEAD = 55
"""About what a line's ID, line number and symbol take."""
_LIST_SHARE = 0.75


def find_for_touches(store: Store, touches: Sequence[Touch], told: Collection[str]) -> list[Item]:
    """Return the memories on the lines touched, then those on their files and folders."""
    known = set(told)
    checked, unchecked = load_at(store, touches)
    on_lines = []
    around = []
    for entry in sorted(checked, key=lambda entry: _order(entry, touches)):
        item = make_item(store, entry, _explain_tie(entry))
        if any(is_on_lines(entry, touch) for touch in touches):
            on_lines.append((entry, item))
        elif any(_is_around(entry, touch, item.keys[0] in known) for touch in touches):
            around.append((entry, item))
    items, to_list = _split_off_many(on_lines, known, MAX_IN_FULL_ON_LINES)
    more_items, more_to_list = _split_off_many(around, known, MAX_IN_FULL)
    items += more_items + _list_briefly(store, to_list + more_to_list, touches, known)
    if any(touch.lines is None for touch in touches):
        why = "it is anchored to the file or its folder"
        for entry in unchecked:
            items.append(
                Item(entry.id, entry.kind, why, "", keys=(entry.id,), withheld=OVER_BUDGET)
            )
    return items


def _explain_tie(entry: Entry) -> str:
    verb = "is anchored to" if entry.anchors else "is about"
    return f"it {verb} {format_places(entry)}"


def load_at(store: Store, touches: Sequence[Touch]) -> tuple[list[Entry], list[Entry]]:
    """Return the memories on these files and their folders, with their anchors checked.

    Any past `MAX_CHECKED` come second, unchecked.
    """
    paths = [touch.path for touch in touches]
    ids = [*find_ids_at(store, paths), *list_ids_applying_near(store, paths)]
    nearby = entries.load_by_ids(store, store.view, ids).values()
    # A glob is found by its folder alone, so most of what that finds may be about other files.
    here = Filters(paths=paths)
    visible = [entry for entry in nearby if entry.anchors or here.admits(entry)]
    alive = sorted(filter(Filters().admits, visible), key=lambda entry: entry.updated, reverse=True)
    if len(alive) > MAX_CHECKED:
        alive.sort(key=lambda entry: _guess_distance(entry, touches))
    checked = with_drift(store, store.view, alive[:MAX_CHECKED])
    return list(filter(here.admits, checked)), alive[MAX_CHECKED:]


def is_on_lines(entry: Entry, touch: Touch) -> bool:
    """Return whether a memory is anchored to some of the lines that a call names."""
    if touch.lines is None:
        return False
    for anchor in _list_anchors_in(entry, touch):
        if anchor.state == "gone":
            name = (anchor.symbol or "").rpartition(".")[2]
            if name and any(name in edit.old for edit in touch.edits):
                return True
        elif anchor.lines and touch.overlaps(anchor.lines):
            return True
    return False


def covers_file(entry: Entry, touch: Touch) -> bool:
    """Return whether a memory is about the whole file or its folder, or the call is."""
    if not Filters(paths=[touch.path]).admits(entry):
        return False
    anchors = _list_anchors_in(entry, touch)
    is_whole = any(not (anchor.lines or anchor.symbol) for anchor in anchors)
    if touch.lines is None or is_whole or not anchors:
        return True
    from git_cairn.records import patterns

    return patterns.overlap(entry.applies_to, [touch.path])


def _is_around(entry: Entry, touch: Touch, was_told: bool) -> bool:
    if covers_file(entry, touch):
        return True
    # An edit can make a memory untrue from outside its lines, and one that deletes has no lines.
    may_be_the_cause = touch.is_edit and (was_told or not touch.lines)
    return may_be_the_cause and entry.alarming and bool(_list_anchors_in(entry, touch))


def _list_anchors_in(entry: Entry, touch: Touch) -> list[Anchor]:
    return [anchor for anchor in entry.anchors if anchor.path == touch.path]


def _find_anchor(entry: Entry, touches: Sequence[Touch]) -> Anchor | None:
    """Return the memory's first anchor in one of the files, if it has one."""
    anchors = [anchor for touch in touches for anchor in _list_anchors_in(entry, touch)]
    return anchors[0] if anchors else None


def _guess_distance(entry: Entry, touches: Sequence[Touch]) -> tuple[bool, int]:
    """Return a key by which memories sort first that were written near the lines touched."""
    distances = [0]
    anchor = _find_anchor(entry, touches)
    if anchor and anchor.lines:
        ranges = [lines for touch in touches for lines in touch.lines or ()]
        distances = [max(first - anchor.lines[1], anchor.lines[0] - last) for first, last in ranges]
    return anchor is None, min(distances, default=0)


def _order(entry: Entry, touches: Sequence[Touch]) -> tuple[bool, int, bool, int]:
    """Return a key for what must fit first: the file's, the doubted, the binding, then by line."""
    anchor = _find_anchor(entry, touches)
    is_binding = entry.type == "rule" or entry.revision.pinned
    line = anchor.lines[0] if anchor and anchor.lines else 0
    return anchor is None, -entry.urgency, not is_binding, line


def _split_off_many(
    memories: Sequence[tuple[Entry, Item]], known: set[str], limit: int
) -> tuple[list[Item], list[tuple[Entry, Item]]]:
    """Return the items to tell as they are, and the new ones instead if they are too many."""
    new = []
    others = []
    for entry, item in memories:
        if item.withheld or item.keys[0] in known:
            others.append(item)
        else:
            new.append((entry, item))
    was_listed = any(_make_listed_key(item) in known for _, item in new)
    # Reading a file again must not bring in full what the first reading only listed.
    if len(new) <= limit and not (was_listed and limit == MAX_IN_FULL):
        return [item for _, item in memories], []
    return others, new


def _list_briefly(
    store: Store, memories: Sequence[tuple[Entry, Item]], touches: Sequence[Touch], known: set[str]
) -> list[Item]:
    """Return a line for each memory, under a heading. The more there are, the shorter each is."""
    if not memories:
        return []
    budget = store.settings.number("inject.budget", DEFAULT_BUDGET)
    room = _LIST_SHARE * min(budget * BYTES_PER_TOKEN, MAX_BYTES)
    length = int(room / len(memories)) - _LINE_OVERHEAD
    length = max(_MIN_GIST_LENGTH, min(length, _MAX_GIST_LENGTH))
    lines = [_make_line(entry, item, touches, length) for entry, item in memories]
    new_keys = [line.keys[0] for line in lines if line.keys[0] not in known]
    if not new_keys:
        return lines
    paths = one_line(", ".join(touch.path for touch in touches), 120)
    heading = f"Memories on {paths}, a line each; `git cairn show ID` gives one in full:"
    key = f"list:{crc32(' '.join(new_keys).encode()):x}"
    return [Item("", "list", "it heads a list", heading, keys=(key,), is_line=True), *lines]


def _make_line(entry: Entry, item: Item, touches: Sequence[Touch], length: int) -> Item:
    anchor = _find_anchor(entry, touches)
    notes = [f"[{entry.id}]"]
    if entry.type == "rule":
        notes.append("rule,")
    if entry.verdict and entry.alarming:
        notes.append(f"{entry.verdict.upper()},")
    if anchor is None or len(touches) > 1 or not (anchor.symbol or anchor.lines):
        places = [other.path for other in (anchor, *entry.anchors) if other]
        notes.append(one_line([*places, *entry.applies_to][0], 80))
    if anchor and anchor.symbol:
        notes.append(one_line(anchor.symbol, 80))
    if anchor and anchor.lines and anchor.state != "gone":
        notes.append(f"line {anchor.lines[0]}")
    gist = one_line(entry.text, length)
    keys = item.keys if gist == one_line(entry.text) else (_make_listed_key(item),)
    return item._replace(heading=" ".join(notes), text=gist, keys=keys, is_line=True)


def _make_listed_key(item: Item) -> str:
    return f"listed:{item.keys[0]}"
