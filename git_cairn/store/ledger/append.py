"""Writing records to a ledger."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from git_cairn.git import fast_import
from git_cairn.git.process import Git
from git_cairn.records.format import RawRecord, path_of
from git_cairn.text import pluralize

_ATTEMPTS = 20


def file_commands(records: Iterable[RawRecord]) -> Iterable[bytes]:
    return (
        f"M 100644 inline {path_of(record.name)}\n".encode() + fast_import.encode_blob(record.data)
        for record in records
    )


def append(
    git: Git, ref: str, tip: str | None, author: str, records: Collection[RawRecord]
) -> tuple[str | None, str]:
    """Add the records in one commit, wherever the ref is by then. Returns that commit's parent, and the commit."""
    attempts = _ATTEMPTS
    while True:
        try:
            message = f"Add {pluralize(len(records), 'record')}"
            return tip, fast_import.commit(git, ref, tip, author, message, file_commands(records))
        except fast_import.RefMoved:
            if not (attempts := attempts - 1):
                raise
            tip = git.maybe("rev-parse", "-q", "--verify", ref)
