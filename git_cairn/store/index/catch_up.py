"""Bringing the index up to date with one source, from the difference between two of its states."""

from __future__ import annotations

from collections.abc import Iterable

from git_cairn.errors import IndexOutOfDate
from git_cairn.git import objects
from git_cairn.git.process import Git
from git_cairn.records.format import Malformed, RawRecord, path_of
from git_cairn.records.revision import SHARED
from git_cairn.store.index import sources
from git_cairn.store.index.indexer import Indexer
from git_cairn.store.index.sources import Source
from git_cairn.store.ledger import files, read, schemas
from git_cairn.store.ledger.read import Difference

_PRIVATE_KINDS = ("wait", "scope")
_MAX_NONBLOCKING_RECORDS = 300


def index_ledger(
    indexer: Indexer, git: Git, source: Source, tip: str | None, nonblocking: bool
) -> list[str]:
    """Index a ledger as it is at `tip`, and return the paths of its new faults.

    If `nonblocking`, it raises IndexOutOfDate where there is much to do.
    """
    db = indexer.db
    gone = sources.copy_from_twin(db, source, tip)
    if gone is not None:
        indexer.remove(source.number, gone)
        return []
    if tip and _can_continue(indexer, git, source):
        difference = read.compare_trees(git, source.tip, tip)
        wanted = difference.added
        gone = set(difference.removed)
    else:
        difference = read.compare_trees(git, None, tip)
        before = _list_indexed_names(indexer, source)
        wanted = {name: blob for name, blob in difference.added.items() if name not in before}
        gone = set() if difference.absent else before - difference.added.keys()
    if nonblocking and len(wanted) + len(gone) > _MAX_NONBLOCKING_RECORDS:
        raise IndexOutOfDate
    gone.update(wanted)
    gone -= _add_records(indexer, source, read.read_records(git, wanted, difference), difference)
    return _finish_source(indexer, source, tip, gone, difference)


def index_files(
    indexer: Indexer, root: str, source: Source, tip: str | None, paths: Iterable[str]
) -> list[str]:
    """Index the files of a spool or an outbox, and return the paths of its new faults."""
    difference = Difference()
    gone = _list_indexed_names(indexer, source)
    for path in paths:
        try:
            if source.is_shared:
                records = [files.read_outboxed(root, path)]
            else:
                records = files.read_spooled(root, path)
        except (Malformed, OSError) as error:
            difference.add_fault(path, str(error))
        else:
            gone -= _add_records(indexer, source, records, difference)
    return _finish_source(indexer, source, tip, gone, difference)


def check(record: RawRecord, *, shared: bool) -> None:
    """Raise Malformed unless the record has its kind's shape and may be in such a ledger."""
    schemas.check(record.fields)
    is_private = record.kind in _PRIVATE_KINDS or record.fields.get("scope", SHARED) != SHARED
    if shared and is_private and schemas.is_known(record.fields):
        raise Malformed("it belongs in a private store")


def _can_continue(indexer: Indexer, git: Git, source: Source) -> bool:
    """Return whether it is enough to read what has changed since the source was last read."""
    if not (source.tip and source.is_complete) or sources.has_faults(indexer.db, source):
        return False
    return bool(objects.describe(git, [source.tip]))


def _list_indexed_names(indexer: Indexer, source: Source) -> set[str]:
    if not source.tip:
        return set()
    return sources.list_record_names(indexer.db, source)


def _add_records(
    indexer: Indexer, source: Source, records: Iterable[RawRecord], difference: Difference
) -> set[str]:
    """Index the sound records and return their names. The rest are noted as faults."""
    added = set()
    for record in records:
        try:
            check(record, shared=source.is_shared)
            if record.kind == "tombstone" and source.name.startswith("outbox:"):
                raise Malformed("checking out a pull request must not erase anything")
        except Malformed as error:
            difference.add_fault(path_of(record.name), str(error))
        else:
            indexer.add(source.number, record)
            added.add(record.name)
    return added


def _finish_source(
    indexer: Indexer, source: Source, tip: str | None, gone: set[str], difference: Difference
) -> list[str]:
    indexer.remove(source.number, gone)
    sources.save_tip(indexer.db, source, tip, is_complete=not difference.absent)
    return sources.replace_faults(indexer.db, source, difference.faults)
