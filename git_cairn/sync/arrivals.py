"""The memories from other clones that have come into view, each given once."""

import json
from itertools import islice

from git_cairn.records.entry import Entry
from git_cairn.store.queries import records
from git_cairn.store.queries import sync as queries
from git_cairn.store.store import Store
from git_cairn.text import one_line, pluralize

MAX_COUNTED = 100
MAX_NAMED = 3
_KEY = "arrivals"


def take_new(store: Store) -> list[Entry]:
    """Return the arrivals, newest first. To an index that has just been made, nothing is news."""
    view = store.view
    saved = queries.load_mark(store, _KEY)
    latest = records.get_latest_seq(store)
    if saved:
        last_told, hidden_then = json.loads(saved)
        candidates = queries.list_foreign_after(store, last_told, hidden_then)
    else:
        candidates = queries.list_foreign_on(store, view.reach.hidden)
    hidden = {record.seq for record in candidates if not view.sees(record.commit, record.wait)}
    mark = json.dumps([latest, sorted(hidden)])
    if mark != saved:
        queries.save_mark(store, _KEY, mark)
    seqs = [record.seq for record in candidates if record.seq not in hidden]
    if not seqs:
        return []
    from git_cairn.store import entries

    current = entries.iter_current(store, view, seqs, entries.Filters())
    return [entry for _, entry in islice(current, MAX_COUNTED)]


def format_notice(arrived: list[Entry]) -> str:
    if not arrived:
        return ""
    amount = pluralize(len(arrived), "memory", "memories")
    if len(arrived) == MAX_COUNTED:
        amount = f"{MAX_COUNTED} or more memories"
    lines = [f"cairn: {amount} arrived:"]
    for entry in arrived[:MAX_NAMED]:
        lines.append(f"  {entry.id}  {one_line(entry.text, 80)} ({one_line(entry.writer, 30)})")
    if len(arrived) > MAX_NAMED:
        lines.append("  … `git cairn list` shows the rest")
    return "\n".join(lines)
