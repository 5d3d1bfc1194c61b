"""How a memory reads when an agent is told it, and those that a conversation starts with."""

from collections.abc import Mapping
from itertools import islice
from zlib import crc32

from git_cairn import when
from git_cairn.context.budget import Item
from git_cairn.memories.selection import with_drift
from git_cairn.records.entry import STALE, Entry
from git_cairn.records.revision import SHARED
from git_cairn.store import entries
from git_cairn.store.entries import Filters
from git_cairn.store.store import Store
from git_cairn.text import one_line

# More than could fit in any budget.
_MAX_AT_START = 120
_MAX_PLACES_SHOWN = 3
UNCONFIRMED = "an agent wrote it and no person has confirmed it (cairn.inject.requireConfirm)"
UNREVIEWED = "no second person has accepted it (cairn.inject.requireReview)"


def list_pinned_and_rules(store: Store) -> list[Item]:
    """Return what every conversation starts with: pinned memories, then rules."""
    from git_cairn.store.queries import search

    seqs = search.list_pinned_and_rules(store)
    current = entries.iter_current(store, store.view, seqs, Filters())
    newest = [entry for _, entry in islice(current, 10 * _MAX_AT_START)]
    chosen = sorted(newest, key=lambda entry: not entry.revision.pinned)[:_MAX_AT_START]
    items = []
    for entry in with_drift(store, store.view, chosen):
        why = "it is pinned" if entry.revision.pinned else "it is a rule"
        items.append(make_item(store, entry, why))
    return items


def reload_owed(store: Store, reasons: Mapping[str, str]) -> list[Item]:
    """Return the memories that were found earlier, by ID, as they are now."""
    visible = entries.load_by_ids(store, store.view, reasons)
    ordered = [visible[entry_id] for entry_id in reasons if entry_id in visible]
    checked = with_drift(store, store.view, filter(Filters().admits, ordered))
    return [make_item(store, entry, reasons[entry.id]) for entry in checked]


def make_item(store: Store, entry: Entry, why: str) -> Item:
    # A revision with other words is news; one that only confirms is not.
    keys = [f"{entry.id}:{crc32(entry.text.encode(errors='replace')):x}"]
    if entry.alarming:
        keys.append(f"{entry.verdict}:{entry.row.name}")
    heading = format_heading(entry)
    update = (
        f"{heading}. It was shown earlier, and its code has since changed:"
        " it may need confirming or revising."
    )
    withheld = explain_withholding(store, entry)
    return Item(
        entry.id, entry.kind, why, heading, entry.text, tuple(keys), update, withheld=withheld
    )


def explain_withholding(store: Store, entry: Entry) -> str:
    """Return why an entry must not be told, or "" if it may be."""
    if not entry.is_vouched and store.settings.switch("inject.requireConfirm"):
        return UNCONFIRMED
    is_told_to_all = entry.type == "rule" or entry.revision.pinned
    if is_told_to_all and store.settings.switch("inject.requireReview"):
        from git_cairn.memories import approval

        if approval.select_waiting_for_user(store, [entry]):
            return UNREVIEWED
    return ""


def format_heading(entry: Entry) -> str:
    writer = one_line(entry.writer, 60)
    notes = [f"[{entry.id}] {entry.type} by {writer}, {when.format_age(entry.updated)}"]
    if entry.verdict and entry.alarming:
        # The reason quotes code, which must not end the quotation and go on in cairn's voice.
        reason = (entry.reason or "").replace("«", "‹").replace("»", "›")
        notes.append(f"{entry.verdict.upper()} «{reason}»")
    if entry.scope != SHARED:
        notes.append(f"scope {entry.scope}")
    if entry.anchors:
        notes.append(f"drift: {_format_drift(entry)} ({format_places(entry)})")
    elif entry.applies_to:
        notes.append(f"about {format_places(entry)}")
    elif entry.kind == "memory":
        notes.append("no anchor")
    if entry.rivals:
        notes.append("conflicts with another revision")
    if entry.contradicted_by:
        notes.append(f"contradicted by {', '.join(entry.contradicted_by)}")
    if entry.forgotten:
        notes.append("forgotten")
    return "; ".join(notes)


def format_places(entry: Entry) -> str:
    worst_first = sorted(entry.anchors, key=lambda anchor: anchor.state not in STALE)
    specs = [anchor.spec for anchor in worst_first] or list(entry.applies_to)
    places = [one_line(spec, 120) for spec in specs[:_MAX_PLACES_SHOWN]]
    if len(specs) > _MAX_PLACES_SHOWN:
        places.append("…")
    return ", ".join(places)


def _format_drift(entry: Entry) -> str:
    if entry.stale and not entry.alarming:
        return f"{entry.drift}, but it holds"
    return entry.drift or "not checked"
