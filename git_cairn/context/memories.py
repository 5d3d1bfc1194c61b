"""The memories worth telling an agent at each moment, and how one reads."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from zlib import crc32

from git_cairn import when
from git_cairn.context.budget import Item
from git_cairn.context.quotes import CLOSE, OPEN
from git_cairn.memories.selection import with_drift
from git_cairn.records.entry import STALE, Entry
from git_cairn.records.revision import SHARED
from git_cairn.store import entries
from git_cairn.store.entries import Filters
from git_cairn.store.store import Store
from git_cairn.text import one_line

FOR_A_PROMPT, FOR_FILES = 5, 5
# More than could fit in any budget.
_MAX_STANDING = 120
_MAX_CHECKED = 200
_PLACES_SHOWN = 3
UNCONFIRMED = "an agent wrote it and no person has confirmed it (cairn.inject.requireConfirm)"


def standing(store: Store) -> list[Item]:
    """What every conversation starts with: pinned memories, then rules."""
    found = entries.iter_newest(store, store.view, Filters(), "pinned OR type = 'rule'")
    chosen = sorted(
        islice(found, 10 * _MAX_STANDING), key=lambda entry: not entry.body.get("pinned")
    )
    return [
        item(store, entry, "it is pinned" if entry.body.get("pinned") else "it is a rule")
        for entry in with_drift(store, store.view, chosen[:_MAX_STANDING])
    ]


def for_prompt(store: Store, prompt: str) -> list[Item]:
    from git_cairn.search.prompt_match import find_relevant

    # `invoke` puts a block of memories into the prompt itself.
    before, _, rest = prompt.partition(OPEN)
    given, closed, after = rest.partition(CLOSE)
    found = find_relevant(
        store, store.view, f"{before}\n{after}" if closed else prompt, FOR_A_PROMPT
    )
    items = [
        item(store, entry, f"it shares words with the prompt ({', '.join(bearing.words[:6])})")
        for bearing, entry in zip(
            found, with_drift(store, store.view, [one.entry for one in found]), strict=True
        )
    ]
    return [
        one._replace(withheld="the prompt holds it") if f"[{one.id}]" in given else one
        for one in items
    ]


def for_files(store: Store, paths: Sequence[str], told: Iterable[str]) -> list[Item]:
    """A few at each touch: first the stale, then those on the file itself, then those on its folders."""
    from git_cairn.code.anchors.tables import find_ids_at

    wanted, known = Filters(), set(told)
    alive = filter(
        wanted.admits, entries.load_by_ids(store, store.view, find_ids_at(store, paths)).values()
    )
    newest = sorted(alive, key=lambda entry: (_is_on(entry, paths), entry.updated), reverse=True)[
        :_MAX_CHECKED
    ]
    here = filter(Filters(paths=paths).admits, with_drift(store, store.view, newest))
    items, room = [], FOR_FILES
    for entry in sorted(here, key=lambda entry: not (entry.stale and _is_on(entry, paths))):
        found = item(store, entry, f"it is anchored to {_places(entry)}")
        if found.keys[0] in known or found.withheld:
            items.append(found)
        else:
            items.append(
                found if room > 0 else found._replace(withheld=f"{FOR_FILES} others come first")
            )
            room -= 1
    return items


def again(store: Store, reasons: Mapping[str, str]) -> list[Item]:
    """Those that were found earlier, by ID, as they are now."""
    found = entries.load_by_ids(store, store.view, reasons)
    alive = [found[name] for name in reasons if name in found and Filters().admits(found[name])]
    return [item(store, entry, reasons[entry.id]) for entry in with_drift(store, store.view, alive)]


def item(store: Store, entry: Entry, why: str) -> Item:
    # A revision with other words is news; one that only confirms is not.
    keys = [f"{entry.id}:{crc32(entry.text.encode(errors='replace')):x}"]
    keys += [f"stale:{entry.row.name}"] if entry.stale else []
    line = format_heading(entry)
    update = f"{line}. It was shown earlier, and its code has since changed: it may need confirming or revising."
    return Item(
        entry.id,
        entry.kind,
        why,
        line,
        entry.text,
        tuple(keys),
        update,
        withheld=unconfirmed(store, entry),
    )


def unconfirmed(store: Store, entry: Entry) -> str:
    """`confirm` and `revise` write a revision, so the latest writer is whoever stands behind it."""
    held = "agent" in entry.body and store.settings.switch("inject.requireConfirm")
    return UNCONFIRMED if held else ""


def format_heading(entry: Entry) -> str:
    drift = (
        f"STALE, {entry.drift}"
        if entry.stale
        else entry.drift or ("not checked" if entry.anchors else "")
    )
    notes = [
        f"[{entry.id}] {entry.type} by {one_line(entry.writer, 60)}, {when.format_age(entry.updated)}",
        *([f"scope {entry.scope}"] if entry.scope != SHARED else []),
        *(
            [f"drift: {drift} ({_places(entry)})"]
            if drift
            else ["no anchor"]
            if entry.kind == "memory"
            else []
        ),
        *(["conflicts with another revision"] if entry.rivals else []),
        *([f"contradicted by {', '.join(entry.contradicted_by)}"] if entry.contradicted_by else []),
        *(["forgotten"] if entry.forgotten else []),
    ]
    return "; ".join(notes)


def _is_on(entry: Entry, paths: Sequence[str]) -> bool:
    return any(anchor.path in paths for anchor in entry.anchors)


def _places(entry: Entry) -> str:
    worst_first = sorted(entry.anchors, key=lambda anchor: anchor.state not in STALE)
    more = ", …" if len(worst_first) > _PLACES_SHOWN else ""
    return ", ".join(one_line(anchor.spec, 120) for anchor in worst_first[:_PLACES_SHOWN]) + more
