"""The memories from other clones that have come into view, each given once."""

import json
from itertools import islice

from git_cairn.records.entry import Entry
from git_cairn.store.index import database
from git_cairn.store.index.database import IN_JSON_ARRAY, to_json_array
from git_cairn.store.store import Store
from git_cairn.text import one_line, pluralize

MAX_COUNTED, MAX_NAMED = 100, 3
_KEY = "arrivals"
_FOREIGN = """+kind = 'memory' AND NOT EXISTS (
    SELECT 1 FROM held h JOIN sources s USING (source) WHERE h.seq = r.seq AND s.name NOT LIKE 'shared:refs/cairn-%'
    AND s.name NOT LIKE 'outbox:%')"""


def take_new(store: Store) -> list[Entry]:
    """Newest first. To an index that has just been made, nothing is news."""
    db, view, saved = store.db, store.view, database.get_meta(store.db, _KEY)
    (latest,) = db.execute("SELECT coalesce(max(seq), 0) FROM records").fetchone()
    since, withheld = json.loads(saved) if saved else (latest, [])
    chosen = "seq IN (SELECT seq FROM records WHERE seq > ? UNION SELECT value FROM json_each(?))"
    rows = db.execute(
        f"SELECT seq, commit_id, wait FROM records r WHERE {chosen if saved else f'commit_id {IN_JSON_ARRAY}'} AND {_FOREIGN}"
        " ORDER BY time DESC",
        [since, to_json_array(withheld)] if saved else [to_json_array(view.reach.hidden)],
    ).fetchall()
    unseen = {seq for seq, commit, wait in rows if not view.sees(commit, wait)}
    if (now := json.dumps([latest, sorted(unseen)])) != saved:
        database.put_meta(db, _KEY, now)
    if len(unseen) == len(rows):
        return []
    from git_cairn.store import entries
    from git_cairn.store.entries import Filters

    found = entries.iter_current(
        store, view, (seq for seq, _, _ in rows if seq not in unseen), Filters()
    )
    return [entry for _, entry in islice(found, MAX_COUNTED)]


def notice(arrived: list[Entry]) -> str:
    if not arrived:
        return ""
    many = (
        f"{MAX_COUNTED} or more memories"
        if len(arrived) == MAX_COUNTED
        else pluralize(len(arrived), "memory", "memories")
    )
    lines = [
        f"  {one.id}  {one_line(one.text, 80)} ({one_line(one.writer, 30)})"
        for one in arrived[:MAX_NAMED]
    ]
    rest = ["  … `git cairn list` shows the rest"] if arrived[MAX_NAMED:] else []
    return "\n".join([f"cairn: {many} arrived:", *lines, *rest])
