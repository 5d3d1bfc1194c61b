"""Memories as files that `import`, or a person, can read."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from itertools import groupby

from git_cairn import when
from git_cairn.memories import selection
from git_cairn.records.entry import Entry
from git_cairn.records.format import JsonObject
from git_cairn.records.revision import SHARED, TYPES
from git_cairn.store.entries import Filters
from git_cairn.store.index.intake import PURGED
from git_cairn.store.ledger import locations, read
from git_cairn.store.store import Store
from git_cairn.store.view import View
from git_cairn.text import one_line, strip_controls

LEDGER_KEY = "@ledger"
"""Beside a record's own fields in `export --all`: where it was kept, as `shared/memories`."""


def list_visible(store: Store, view: View, wanted: Filters) -> list[Entry]:
    """Oldest first. What is not shared is exported only if its scope is asked for."""
    if store.in_repository and not wanted.scopes:
        wanted = wanted._replace(scopes=[SHARED])
    return selection.list_memories(store, view, wanted)[::-1]


def to_json_line(entry: Entry) -> JsonObject:
    """The anchors go along as they are stored, so that a stale memory is still stale when it is read back."""
    fields = {**entry.as_json(), "ts": when.format_shown(entry.created)}
    if entry.anchors:
        fields |= {
            "on": [anchor.spec for anchor in entry.anchors],
            "stored_anchors": entry.body["anchors"],
        }
    return fields


def render_markdown(entries: Iterable[Entry]) -> Iterator[str]:
    """By type. Each text is a fenced block, so that none of it becomes markup."""
    yield "# Memories"
    order = {name: position for position, name in enumerate(TYPES)}
    for kind, group in groupby(
        sorted(entries, key=lambda one: (order.get(one.type, 99), one.type)), lambda one: one.type
    ):
        yield f"\n## {_code(kind) if kind not in TYPES else kind}"
        for entry in group:
            text = strip_controls(entry.text)
            facts = [
                when.format_shown(entry.updated)[:10],
                _code(entry.writer),
                *(_code(f"#{tag}") for tag in entry.tags),
            ]
            facts += [f"on {_code(anchor.spec)} ({anchor.state})" for anchor in entry.anchors]
            fence = _fence(text, 3)
            yield f"\n### {_code(entry.id)}\n\n{' · '.join(facts)}\n\n{fence}text\n{text}\n{fence}"


def iter_all_records(store: Store) -> Iterator[JsonObject]:
    """Every record, each after those that it names."""
    query = """
        SELECT r.body, (SELECT group_concat(s.name, ' ') FROM held JOIN sources s USING (source) WHERE seq = r.seq)
        FROM records r WHERE r.kind != ?
        ORDER BY r.kind IN ('attach', 'wait'), json_array_length(r.body, '$.supersedes'), r.time, r.name"""
    for body, sources in store.db.execute(query, [PURGED]):
        # The sections of tracked docs are copies of files in git, and are in no ledger.
        if sources != "tracked:":
            record = json.loads(body)
            yield {**record, LEDGER_KEY: _ledger(record, sources.split(" "))}
    shelf: locations.Shelf = "private" if store.in_repository else "personal"
    bare = store.index.private if store.in_repository else store.index.personal
    for ref, tip in bare.tips().items():
        if ref.startswith(locations.OWN) and not locations.is_indexed(ref):
            found = read.compare_trees(bare.git, None, tip)
            where = f"{shelf}/{ref.removeprefix(locations.OWN)}"
            yield from (
                {**record.body, LEDGER_KEY: where}
                for record in read.read_records(bare.git, found.added, found)
            )


def _ledger(record: JsonObject, sources: list[str]) -> str:
    """The most public of the places that hold it."""
    for shelf in ("shared", "private", "personal"):
        if held := next(
            (source for source in sources if source.startswith(f"{shelf}:refs/")), None
        ):
            return f"{shelf}/{held.rpartition('/')[2]}"
    # It is in the outbox or the spool.
    kind = str(record["kind"])
    ledger = next(
        (name for name in locations.PUBLISHED if kind.startswith(name[:-1])), locations.MEMORIES
    )
    return f"{'shared' if any(source.startswith('outbox:') for source in sources) else 'private'}/{ledger}"


def _code(text: str) -> str:
    fence = _fence(text, 1)
    return f"{fence} {one_line(text)} {fence}" if "`" in text else f"`{one_line(text)}`"


def _fence(text: str, shortest: int) -> str:
    return "`" * max(
        shortest, *(len(list(run)) + 1 for mark, run in groupby(text) if mark == "`"), 0
    )
