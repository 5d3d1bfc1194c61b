"""Which entry a record belongs to. The record may be of any format, or malformed."""

from collections.abc import Iterable

from git_cairn.records.format import RawRecord
from git_cairn.records.record import Record


def get_entry_id(record: RawRecord) -> str | None:
    """Return the ID of a record's entry."""
    entry_id = Record(record.fields).id
    return entry_id if entry_id and isinstance(entry_id, str) else None


def get_subject(record: RawRecord) -> str | None:
    """Return the ID of the entry that a record is of or, failing that, about."""
    about = Record(record.fields).about
    if not isinstance(about, str):
        about = None
    return get_entry_id(record) or about


def collect_ids(records: Iterable[RawRecord]) -> set[str]:
    return set(filter(None, map(get_entry_id, records)))
