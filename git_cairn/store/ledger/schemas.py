"""Checking records against `notes_schema/`, which is the one definition of every kind."""

from __future__ import annotations

import json
import os
from datetime import datetime
from functools import cache
from typing import TYPE_CHECKING, Any

from git_cairn import package_data
from git_cairn.records.format import VERSION, JsonObject, Malformed

if TYPE_CHECKING:
    from jsonschema_rs import Validator

_SUFFIX = ".schema.json"


def is_known(fields: JsonObject) -> bool:
    """Return whether this version reads such a record. Any other is only kept and passed on."""
    return _find_validator(fields) is not None


def check(fields: JsonObject) -> None:
    """Raise Malformed if a record of a known kind does not have its shape."""
    validator = _find_validator(fields)
    if validator is None:
        return
    if not validator.is_valid(fields):
        error = next(validator.iter_errors(fields))
        # The value is left out: it may be long, or a secret.
        field = "/".join(map(str, error.instance_path))
        if field:
            raise Malformed(f"its `{field}` is not valid")
        raise Malformed(f"it is not a whole {fields['kind']} record")
    _check_times(fields)


def _check_times(fields: JsonObject) -> None:
    for field in ("time", "created", "expires"):
        try:
            if field in fields:
                datetime.fromisoformat(fields[field])
        except (ValueError, TypeError):
            raise Malformed(f"its `{field}` is not a time") from None


@cache
def kinds() -> frozenset[str]:
    """Return the name of every schema."""
    names = os.listdir(package_data.folder("notes_schema"))
    return frozenset(name.removesuffix(_SUFFIX) for name in names if name.endswith(_SUFFIX))


def _find_validator(fields: JsonObject) -> Validator | None:
    if fields["v"] != VERSION or fields["kind"] not in kinds():
        return None
    return _build_validator(fields["kind"])


@cache
def _build_validator(kind: str) -> Validator | None:
    """Return the validator of a kind, or None for a schema of only a part of a record."""
    from jsonschema_rs import Draft202012Validator

    schema = _load_schema(kind + _SUFFIX)
    if schema.get("properties", {}).get("kind", {}).get("const") != kind:
        return None
    base_uri = f"cairn:///{kind}{_SUFFIX}"
    return Draft202012Validator(schema, retriever=_load_schema, base_uri=base_uri)


def _load_schema(uri: str) -> Any:
    name = uri.rpartition("/")[2]
    with open(os.path.join(package_data.folder("notes_schema"), name), "rb") as file:
        return json.load(file)
