"""The lines of `export --all`, which are records and go back as they are."""

from __future__ import annotations

import re
from collections import defaultdict
from typing import cast

from git_cairn.memories.export import LEDGER_KEY
from git_cairn.memories.importers.parser import InvalidLine
from git_cairn.records.format import JsonObject, Malformed, RawRecord, encode_record, load
from git_cairn.records.kinds import parse_record
from git_cairn.records.revision import Revision
from git_cairn.store import validation
from git_cairn.store.index import catch_up
from git_cairn.store.ledger import schemas
from git_cairn.store.ledger.locations import OWN, PUBLISHED, Ledger, Location
from git_cairn.store.queries import records
from git_cairn.store.store import Store


class Restoration:
    """The records of a backup that this clone lacks, gathered so that they are written together."""

    def __init__(self, store: Store, redact: bool) -> None:
        self._store = store
        self._redact = redact
        self._new_names: dict[str, str] = {}
        self._pending: dict[tuple[Location, str], dict[str, RawRecord]] = defaultdict(dict)
        self.known = 0

    @property
    def pending_count(self) -> int:
        return sum(len(batch) for batch in self._pending.values())

    def add(self, line: JsonObject) -> None:
        """Check one line, and keep it if it is new. Raises InvalidLine."""
        fields = dict(line)
        location, ledger = _parse_ledger_name(str(fields.pop(LEDGER_KEY)))
        try:
            record = encode_record(fields)
            load(record.data)
            catch_up.check(record, shared=location == "shared")
            record = self._check_secrets(record)
        except Malformed as error:
            raise InvalidLine("record", f"this record is damaged: {error}") from None
        if self._is_known(record, location, ledger):
            self.known += 1
        else:
            self._pending[location, ledger][record.name] = record

    def write(self) -> None:
        for (location, ledger), batch in self._pending.items():
            self._store.add(list(batch.values()), location, ledger)

    def _is_known(self, record: RawRecord, location: Location, ledger: str) -> bool:
        """What was purged counts as known, so that an older backup does not bring it back."""
        keys = (record.name, record.fields.get("id"), record.fields.get("about"))
        if any(records.is_purged(self._store, str(key)) for key in keys if key):
            return True
        if ledger in PUBLISHED:
            return bool(records.filter_known_names(self._store, [record.name]))
        return any(self._store.index.read(Ledger(location, OWN + ledger), [record.name]))

    def _check_secrets(self, record: RawRecord) -> RawRecord:
        """Return the record, redacted if that was asked for. Otherwise a secret is refused.

        Redacting renames a record, so those after it, which name it, are renamed in turn.
        """
        if not schemas.is_known(record.fields):
            return record
        fields = dict(record.fields)
        parsed = parse_record(record.fields)
        if isinstance(parsed, Revision):
            fields |= self._redact_revision(parsed)
        for key in ("supersedes", "records"):
            if isinstance(fields.get(key), list):
                fields[key] = [self._new_names.get(str(name), name) for name in fields[key]]
        if fields == record.fields:
            return record
        rewritten = encode_record(fields)
        self._new_names[record.name] = rewritten.name
        return rewritten

    def _redact_revision(self, revision: Revision) -> JsonObject:
        """Return the fields that redacting changes."""
        problems = validation.find_secrets(self._store, revision.content)
        if not problems:
            return {}
        if not self._redact:
            raise InvalidLine(problems[0].rule, problems[0].message)
        return validation.redact_content(revision.content, self._store.secrets.redact).as_fields()


def _parse_ledger_name(name: str) -> tuple[Location, str]:
    match = re.fullmatch(r"(shared|private|personal)/([a-z]+)", name)
    if not match or (match[1] == "shared" and match[2] not in PUBLISHED):
        raise InvalidLine("record", f"`{LEDGER_KEY}` does not name a ledger")
    return cast(Location, match[1]), match[2]
