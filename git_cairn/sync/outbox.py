"""Records as files in the branch, for where custom refs cannot be pushed."""

import json
import os
from contextlib import suppress
from typing import NamedTuple

from git_cairn.errors import CairnError
from git_cairn.git import objects
from git_cairn.records.format import MAX_BYTES, Malformed, RawRecord
from git_cairn.store.index import catch_up
from git_cairn.store.ledger import files
from git_cairn.store.ledger.locations import HANDOFFS, MEMORIES, OWN, Ledger
from git_cairn.store.store import Store
from git_cairn.sync import backlog, sources, tombstones

# Anybody can open a pull request, so one cannot erase, and says nothing of the default branch.
_NEVER = ("tombstone", "landing")


class Packed(NamedTuple):
    written: list[str]
    removed: list[str]
    """Files whose records the remote has by now."""
    entries: int
    waiting: int


def pack(store: Store, remote: str, *, dry_run: bool = False) -> Packed:
    """What this branch sees and the remote lacks. It uses no network."""
    repo, view = store.repo, store.view
    if not (repo.root and repo.head):
        raise CairnError(
            "an outbox needs a work tree with a commit; make the first commit, then try again"
        )
    code = backlog.Code([repo.branch] if repo.branch else [], [repo.head])
    candidates = [
        one for one in backlog.unpublished(store, remote) if one.ledger in (MEMORIES, HANDOFFS)
    ]
    going = [
        one
        for one in backlog.publishable(store, remote, code, candidates)
        if one.kind not in _NEVER
    ]
    theirs, there = (
        backlog.Held(store.db, sources.fetched(store.db, remote)),
        set(files.list_outbox(repo.root)),
    )
    new = {f"{files.OUTBOX}/{one.ledger}/{one.name}.json": one for one in going}
    new = {path: one for path, one in new.items() if path not in there}
    done = sorted(path for path in there if os.path.basename(path).removesuffix(".json") in theirs)
    if not dry_run:
        data = {record.name: record.data for record in backlog.records(store.db, new.values())}
        for path, one in new.items():
            _write(repo.root, path, data[one.name])
        for path in done:
            os.unlink(os.path.join(repo.root, path))
    waiting = store.db.execute(
        "SELECT id, commit_id, wait FROM records WHERE wait IS NOT NULL AND scope = 'shared'"
    )
    here = {entry for entry, commit, wait in waiting if view.sees(commit, wait)}
    return Packed(sorted(new), done, len(backlog.entries_among(new.values())), len(here))


def take_in(store: Store, rev: str) -> int:
    """The outbox of that commit into this clone's own ledgers. Returns how many entries were not there or published."""
    db, commit = store.db, store.repo.resolve(rev)
    known = backlog.Held(db, [*sources.own(db), *sources.fetched(db, store.settings.remote)])
    blobs = {}
    for item in store.repo.git.fields(
        "ls-tree", "-r", "-z", "--long", "--full-tree", commit, "--", files.OUTBOX
    ):
        described, _, path = item.partition("\t")
        mode, kind, blob, size = described.split()
        is_file = mode.startswith("100") and size.isdigit() and int(size) <= 2 * MAX_BYTES
        if is_file and os.path.basename(path).removesuffix(".json") not in known:
            blobs[path] = objects.Info(blob, kind, int(size))
    taken: dict[str, list[RawRecord]] = {
        f"{files.OUTBOX}/{ledger}": [] for ledger in (MEMORIES, HANDOFFS)
    }
    condemned = tombstones.keys(store) if blobs else set()
    for path, data in zip(blobs, objects.read(store.repo.git, list(blobs.values())), strict=True):
        # The index has reported a malformed file already, if it is checked out.
        with suppress(Malformed):
            catch_up.check(record := files.parse_outbox_file(path, data), shared=True)
            if record.kind not in _NEVER and not tombstones.condemn(condemned, record):
                taken.get(os.path.dirname(path), []).append(record)
    for folder, records in taken.items():
        store.index.add(Ledger("shared", OWN + os.path.basename(folder)), records)
    if any(taken.values()):
        store.changed()
    return len(
        {str(one.body["id"]) for records in taken.values() for one in records if "id" in one.body}
    )


def _write(root: str, path: str, data: bytes) -> None:
    """Laid out for the people who review the pull request."""
    folder = files.make_own_folder(root, os.path.dirname(path))
    with open(os.path.join(folder, os.path.basename(path)), "x", encoding="utf-8") as file:
        file.write(json.dumps(json.loads(data), ensure_ascii=False, indent=2) + "\n")
