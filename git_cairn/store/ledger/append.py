"""Writing records to a ledger."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator

from git_cairn.git import fast_import
from git_cairn.git.process import Git
from git_cairn.records.format import RawRecord, path_of
from git_cairn.text import pluralize

_MAX_ATTEMPTS = 20


def file_commands(records: Iterable[RawRecord]) -> Iterator[bytes]:
    """Yield the fast-import command that adds each record's file."""
    for record in records:
        header = f"M 100644 inline {path_of(record.name)}\n"
        yield header.encode() + fast_import.encode_blob(record.data)


def append(
    git: Git, ref: str, tip: str | None, author: str, records: Collection[RawRecord]
) -> tuple[str | None, str]:
    """Add the records in one commit, wherever the ref is by then.

    Returns that commit's parent, and the commit.
    """
    message = f"Add {pluralize(len(records), 'record')}"
    attempts = 0
    while True:
        try:
            return tip, fast_import.commit(git, ref, tip, author, message, file_commands(records))
        except fast_import.RefMoved:
            attempts += 1
            if attempts == _MAX_ATTEMPTS:
                raise
            tip = git.maybe("rev-parse", "-q", "--verify", ref)
