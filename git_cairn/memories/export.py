"""Memories as files that `import`, or a person, can read."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from itertools import groupby

from git_cairn import when
from git_cairn.memories import selection
from git_cairn.records.entry import Entry
from git_cairn.records.format import JsonObject
from git_cairn.records.revision import SHARED, TYPES
from git_cairn.store import scopes
from git_cairn.store.entries import Filters
from git_cairn.store.ledger import locations, read
from git_cairn.store.queries.memories import StoredRecord, iter_stored_records
from git_cairn.store.store import Store
from git_cairn.store.view import View
from git_cairn.text import one_line, strip_controls

LEDGER_KEY = "@ledger"
"""Beside a record's own fields in `export --all`: where it was kept, as `shared/memories`."""


def list_visible(
    store: Store, view: View, wanted: Filters, *, every_scope: bool = False
) -> list[Entry]:
    """Return the memories to export, oldest first. A scope but `shared` must be asked for."""
    if not wanted.scopes and every_scope:
        wanted = wanted._replace(scopes=scopes.list_names(store))
    elif not wanted.scopes and store.in_repository:
        wanted = wanted._replace(scopes=[SHARED])
    return selection.list_memories(store, view, wanted)[::-1]


def to_json_line(entry: Entry) -> JsonObject:
    """Return a memory as `import` reads it."""
    line = {**entry.as_json(), "ts": when.format_shown(entry.created)}
    # It names a record of this store, which the importing store will not have.
    del line["version"]
    if entry.anchors:
        line["on"] = [anchor.spec for anchor in entry.anchors]
        # With these, a stale memory is still stale when it is read back.
        line["stored_anchors"] = [anchor.as_json() for anchor in entry.revision.anchors]
    return line


def render_markdown(entries: Iterable[Entry]) -> Iterator[str]:
    """Yield the parts of a page with these memories, by type."""
    yield "# Memories"
    for memory_type, group in groupby(sorted(entries, key=_type_order), lambda entry: entry.type):
        heading = memory_type if memory_type in TYPES else _format_code(memory_type)
        yield f"\n## {heading}"
        for entry in group:
            yield _render_memory(entry)


def iter_all_records(store: Store) -> Iterator[JsonObject]:
    """Yield every record with the name of its ledger, each after those that it names."""
    for record in iter_stored_records(store):
        # The sections of tracked docs are copies of files in git, and are in no ledger.
        if record.sources != ["tracked:"]:
            yield {**record.fields, LEDGER_KEY: _choose_ledger(record)}
    yield from _iter_unindexed_records(store)


def _iter_unindexed_records(store: Store) -> Iterator[JsonObject]:
    if store.in_repository:
        location, bare = "private", store.index.private
    else:
        location, bare = "personal", store.index.personal
    for ref, tip in bare.tips().items():
        if locations.is_indexed(ref) or not ref.startswith(locations.OWN):
            continue
        ledger = f"{location}/{ref.removeprefix(locations.OWN)}"
        difference = read.compare_trees(bare.git, None, tip)
        for record in read.read_records(bare.git, difference.added, difference):
            yield {**record.fields, LEDGER_KEY: ledger}


def _choose_ledger(record: StoredRecord) -> str:
    """Return the most public of the ledgers that hold a record."""
    for location in ("shared", "private", "personal"):
        for source in record.sources:
            if source.startswith(f"{location}:refs/"):
                return f"{location}/{source.rpartition('/')[2]}"
    # It is in the outbox or the spool.
    is_outboxed = any(source.startswith("outbox:") for source in record.sources)
    location = "shared" if is_outboxed else "private"
    for ledger in locations.PUBLISHED:
        if str(record.fields["kind"]).startswith(ledger.removesuffix("s")):
            return f"{location}/{ledger}"
    return f"{location}/{locations.MEMORIES}"


def _type_order(entry: Entry) -> tuple[int, str]:
    position = TYPES.index(entry.type) if entry.type in TYPES else len(TYPES)
    return position, entry.type


def _render_memory(entry: Entry) -> str:
    """The text is a fenced block, so that none of it becomes markup."""
    facts = [when.format_shown(entry.updated)[:10], _format_code(entry.writer)]
    facts += [_format_code(f"#{tag}") for tag in entry.tags]
    facts += [f"on {_format_code(anchor.spec)} ({anchor.state})" for anchor in entry.anchors]
    facts += [f"about {_format_code(pattern)}" for pattern in entry.applies_to]
    text = strip_controls(entry.text)
    fence = _make_fence(text, 3)
    return f"\n### {_format_code(entry.id)}\n\n{' · '.join(facts)}\n\n{fence}text\n{text}\n{fence}"


def _format_code(text: str) -> str:
    if "`" not in text:
        return f"`{one_line(text)}`"
    fence = _make_fence(text, 1)
    return f"{fence} {one_line(text)} {fence}"


def _make_fence(text: str, min_length: int) -> str:
    """Return a run of backticks that is longer than any in the text."""
    longest = max((len(run) for run in re.findall("`+", text)), default=0)
    return "`" * max(min_length, longest + 1)
