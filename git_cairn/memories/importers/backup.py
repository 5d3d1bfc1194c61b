"""The lines of `export --all`, which are records and go back as they are."""

from __future__ import annotations

import re
from collections import defaultdict
from typing import cast

from git_cairn.memories.export import LEDGER_KEY
from git_cairn.memories.importers.parser import Unfit
from git_cairn.records.format import JsonObject, Malformed, RawRecord, encode_record, load
from git_cairn.store import validation
from git_cairn.store.index import catch_up
from git_cairn.store.index.intake import is_purged
from git_cairn.store.ledger import schemas
from git_cairn.store.ledger.locations import OWN, PUBLISHED, Ledger, Shelf
from git_cairn.store.store import Store


class Restoring:
    def __init__(self, store: Store, redact: bool) -> None:
        self._store, self._redact = store, redact
        self._renamed: dict[str, str] = {}
        self.pending: dict[tuple[Shelf, str], dict[str, RawRecord]] = defaultdict(dict)
        self.known = 0

    def take(self, fields: JsonObject) -> None:
        """Raises Unfit."""
        where = re.fullmatch(r"(shared|private|personal)/([a-z]+)", str(fields[LEDGER_KEY]))
        if not where or (where[1] == "shared" and where[2] not in PUBLISHED):
            raise Unfit("record", f"`{LEDGER_KEY}` does not name a ledger")
        try:
            record = encode_record(
                {key: value for key, value in fields.items() if key != LEDGER_KEY}
            )
            catch_up.check(record._replace(body=load(record.data)), shared=where[1] == "shared")
            record = self._without_secrets(record)
        except Malformed as error:
            raise Unfit("record", f"this record is damaged: {error}") from None
        if self._is_held(record, cast(Shelf, where[1]), where[2]):
            self.known += 1
        else:
            self.pending[cast(Shelf, where[1]), where[2]][record.name] = record

    def write(self) -> None:
        for (shelf, ledger), records in self.pending.items():
            self._store.add(list(records.values()), shelf, ledger)

    def _is_held(self, record: RawRecord, shelf: Shelf, ledger: str) -> bool:
        """What was purged counts as held, so that an older backup does not bring it back."""
        store = self._store
        if any(
            is_purged(store.db, str(key))
            for key in (record.name, *map(record.body.get, ("id", "about")))
            if key
        ):
            return True
        if ledger in PUBLISHED:
            return (
                store.db.execute("SELECT 1 FROM records WHERE name = ?", [record.name]).fetchone()
                is not None
            )
        return any(store.index.read(Ledger(shelf, OWN + ledger), [record.name]))

    def _without_secrets(self, record: RawRecord) -> RawRecord:
        """Redacting renames a record, so those after it, which name it, are renamed in turn."""
        body, rules = record.body, self._store.secrets
        if schemas.is_known(body) and isinstance(body.get("text"), str):
            if self._redact:
                body = validation.redact_content(body, rules.redact)
            elif found := validation.find_secrets(self._store, body):
                raise Unfit(found[0].rule, found[0].message)
        if self._renamed and schemas.is_known(body):
            named = (
                field for field in ("supersedes", "records") if isinstance(body.get(field), list)
            )
            body = body | {
                field: [self._renamed.get(str(name), name) for name in body[field]]
                for field in named
            }
        if body == record.body:
            return record
        self._renamed[record.name] = (rewritten := encode_record(body)).name
        return rewritten
