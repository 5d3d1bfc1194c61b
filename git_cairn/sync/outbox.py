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
from git_cairn.store.queries import sync as queries
from git_cairn.store.queries.sync import HeldNames, Pending
from git_cairn.store.store import Store
from git_cairn.sync import backlog, entry_ids, own_ledgers, sources, tombstones

_LEDGERS = (MEMORIES, HANDOFFS)
# Anybody can open a pull request, so one cannot erase, and says nothing of the default branch.
_NEVER = ("tombstone", "landing")


class Packed(NamedTuple):
    written: list[str]
    removed: list[str]
    """Files whose records the remote has by now, or that have been made private."""
    entries: int
    waiting: int


def pack(store: Store, remote: str, *, dry_run: bool = False) -> Packed:
    """Write what this branch sees and the remote lacks to the outbox. It uses no network."""
    repo = store.repo
    view = store.view
    if not (repo.root and repo.head):
        raise CairnError(
            "an outbox needs a work tree with a commit; make the first commit, then try again"
        )
    if not dry_run:
        own_ledgers.put_in_order(store, remote)
    existing = set(files.list_outbox(repo.root))
    new = {}
    for record in _list_going(store, remote, repo.head):
        path = f"{files.OUTBOX}/{record.ledger}/{record.name}.json"
        if path not in existing:
            new[path] = record
    published = HeldNames(store, sources.list_published(remote))
    names = {path: get_record_name(path) for path in existing}
    withdrawn = queries.filter_withdrawn(store, names.values())
    spent = sorted(path for path, name in names.items() if name in published or name in withdrawn)
    if not dry_run:
        stored = queries.load_raw(store, (record.seq for record in new.values()))
        for path, record in new.items():
            _write_file(repo.root, path, stored[record.seq].data)
        for path in spent:
            os.unlink(os.path.join(repo.root, path))
    waiting = backlog.list_waiting(store)
    waiting_here = {record.id for record in waiting if view.sees(record.commit, record.wait)}
    return Packed(sorted(new), spent, len(backlog.collect_ids(new.values())), len(waiting_here))


def take_in(store: Store, rev: str) -> int:
    """Add a commit's outbox to this clone's own ledgers, and return how many entries are new."""
    taken = _read_outbox(store, store.repo.resolve(rev))
    for folder, records in taken.items():
        store.index.add(Ledger("shared", OWN + os.path.basename(folder)), records)
    if any(taken.values()):
        store.changed()
    return len(entry_ids.collect_ids(record for records in taken.values() for record in records))


def look_into(store: Store, commit: str) -> None:
    """Show a commit's outbox as if it were checked out, until the store is closed."""
    records = [record for records in _read_outbox(store, commit).values() for record in records]
    if records:
        store.index.add_unsaved("outbox:unsaved", records)
        store.changed()


def _read_outbox(store: Store, commit: str) -> dict[str, list[RawRecord]]:
    """Return the sound records in a commit's outbox that this clone lacks, by folder."""
    blobs = _list_unknown_files(store, commit)
    if not blobs:
        return {}
    condemned = tombstones.collect_keys(store)
    taken: dict[str, list[RawRecord]] = {f"{files.OUTBOX}/{ledger}": [] for ledger in _LEDGERS}
    for path, data in zip(blobs, objects.read(store.repo.git, list(blobs.values())), strict=True):
        folder = os.path.dirname(path)
        # The index has reported a malformed file already, if it is checked out.
        with suppress(Malformed):
            record = files.parse_outbox_file(path, data)
            catch_up.check(record, shared=True)
            is_wanted = record.kind not in _NEVER and not tombstones.is_condemned(condemned, record)
            if is_wanted and folder in taken:
                taken[folder].append(record)
    return taken


def get_record_name(path: str) -> str:
    return os.path.basename(path).removesuffix(".json")


def _list_going(store: Store, remote: str, head: str) -> list[Pending]:
    branches = [store.repo.branch] if store.repo.branch else []
    unpublished = backlog.list_unpublished(store, remote)
    candidates = [record for record in unpublished if record.ledger in _LEDGERS]
    going = backlog.select_publishable(store, remote, backlog.Code(branches, [head]), candidates)
    return [record for record in going if record.kind not in _NEVER]


def _list_unknown_files(store: Store, commit: str) -> dict[str, objects.Info]:
    """Return the commit's outbox files whose records are neither in this clone nor published."""
    known = HeldNames(store, [*sources.list_own(), *sources.list_published(store.settings.remote)])
    options = ("-r", "-z", "--long", "--full-tree")
    blobs = {}
    for item in store.repo.git.fields("ls-tree", *options, commit, "--", files.OUTBOX):
        description, _, path = item.partition("\t")
        mode, kind, blob, size = description.split()
        is_file = mode.startswith("100") and size.isdigit() and int(size) <= 2 * MAX_BYTES
        if is_file and get_record_name(path) not in known:
            blobs[path] = objects.Info(blob, kind, int(size))
    return blobs


def _write_file(root: str, path: str, data: bytes) -> None:
    """Write a record, laid out for the people who review the pull request."""
    folder = files.make_own_folder(root, os.path.dirname(path))
    with open(os.path.join(folder, os.path.basename(path)), "x", encoding="utf-8") as file:
        file.write(json.dumps(json.loads(data), ensure_ascii=False, indent=2) + "\n")
