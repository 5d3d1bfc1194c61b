"""Which records of the handoffs ledger may go to a remote."""

from __future__ import annotations

from collections.abc import Collection, Container

from git_cairn.store.index.database import IS_SHAREABLE
from git_cairn.store.store import Store
from git_cairn.store.view import View

_HANDOFFS = f"""
    SELECT r.name, r.id, r.time, r.commit_id, json_extract(r.body, '$.key'), json_extract(r.body, '$.branch'),
        json_extract(r.body, '$.push'), json_extract(r.body, '$.state.unpushed'),
        EXISTS (SELECT 1 FROM records f WHERE f.id = r.id AND +f.kind = 'forget')
    FROM records r WHERE r.kind = 'handoff' AND {IS_SHAREABLE}"""
_MARKS = f"""
    SELECT r.name, r.kind, r.id, r.time, json_extract(r.body, '$.replaced_by') FROM records h
    JOIN records r ON r.id = h.id WHERE h.kind = 'handoff' AND +r.kind = 'forget' AND {IS_SHAREABLE}
    UNION ALL SELECT r.name, r.kind, r.about, r.time, NULL FROM records r WHERE r.kind = 'resume' AND {IS_SHAREABLE}"""


def select_publishable(
    store: Store, branches: Collection[str], view: View, published: Container[str]
) -> set[str]:
    """Names of records, given the remote's branches, what its tips see, and the records that it has."""
    marks, there = store.db.execute(_MARKS).fetchall(), set(branches)
    removed = {
        handoff_id
        for _, kind, handoff_id, _, successor in marks
        if kind == "forget" and successor is None
    }
    names, keys, settled = set[str](), dict[str, str](), dict[str, str]()
    for name, handoff_id, time, commit, key, branch, push, unpushed, ended in store.db.execute(
        _HANDOFFS
    ):
        # A new branch starts on a commit that the remote has, so the commit counts only if it has arrived since.
        arrived = commit is not None and (unpushed or branch is None) and view.sees(commit, None)
        if name in published or ((push or branch in there or arrived) and not ended):
            names.add(name)
            keys[handoff_id] = key
        if name in names or handoff_id in removed:
            settled[key] = max(time, settled.get(key, ""))
    for name, _, handoff_id, time, successor in marks:
        # The team keeps the old handoff until one that replaces it can go too, or has itself been removed.
        known = successor is None or successor in keys or name in published
        if handoff_id in keys and (known or settled[keys[handoff_id]] >= time):
            names.add(name)
    return names
