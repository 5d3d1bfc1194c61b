"""Checking records against `notes_schema/`, which is the one definition of every kind."""

from __future__ import annotations

import json
import os
from functools import cache
from typing import TYPE_CHECKING, Any

from git_cairn import package_data
from git_cairn.records.format import VERSION, JsonObject, Malformed

if TYPE_CHECKING:
    from jsonschema_rs import Validator

_SUFFIX = ".schema.json"


def is_known(body: JsonObject) -> bool:
    """A record that is not known is kept and passed on, but not read."""
    return body["v"] == VERSION and body["kind"] in kinds() and _validator(body["kind"]) is not None


def check(body: JsonObject) -> None:
    """Raises Malformed if a record of a known kind does not have its shape."""
    validator = _validator(body["kind"]) if is_known(body) else None
    if validator and not validator.is_valid(body):
        error = next(validator.iter_errors(body))
        # The value is left out: it may be long, or a secret.
        field = "/".join(map(str, error.instance_path))
        raise Malformed(
            f"its `{field}` is not valid" if field else f"it is not a whole {body['kind']} record"
        )
    if validator:
        _check_times(body)


def _check_times(body: JsonObject) -> None:
    from datetime import datetime

    for field in ("time", "created", "expires"):
        try:
            if field in body:
                datetime.fromisoformat(body[field])
        except (ValueError, TypeError):
            raise Malformed(f"its `{field}` is not a time") from None


@cache
def kinds() -> frozenset[str]:
    names = os.listdir(package_data.folder("notes_schema"))
    return frozenset(name.removesuffix(_SUFFIX) for name in names if name.endswith(_SUFFIX))


def _load(uri: str) -> Any:
    with open(
        os.path.join(package_data.folder("notes_schema"), uri.rpartition("/")[2]), "rb"
    ) as file:
        return json.load(file)


@cache
def _validator(kind: str) -> Validator | None:
    """None for a schema that describes only a part of a record."""
    from jsonschema_rs import Draft202012Validator

    schema = _load(kind + _SUFFIX)
    if schema.get("properties", {}).get("kind", {}).get("const") != kind:
        return None
    return Draft202012Validator(schema, retriever=_load, base_uri=f"cairn:///{kind}{_SUFFIX}")
