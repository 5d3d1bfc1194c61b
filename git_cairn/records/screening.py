"""Looking for secrets in every string of a record, whatever its kind and fields."""

import re
from collections.abc import Iterator
from typing import Any

from git_cairn.errors import make_rejection
from git_cairn.records.format import JsonObject
from git_cairn.records.secrets import Rules

# Cairn takes these from git and the environment. The writer could not take a secret out of them,
# so it is redacted. A secret in any other field is refused.
_OBSERVED = frozenset(
    {"author", "agent", "session", "branch", "ended_on"}
    | {"commit", "commits", "state", "workspace", "files"}
)
# A user's pattern, such as one for 32 hexadecimal digits, is not meant for hashes, times and IDs.
_NOT_WORDS = frozenset({"author", "fingerprint", "sketch", "before", "after"})
_GENERATED = r"(?:\w+:)?[0-9a-f-]{8,}|[0-9T:.+-]{10,}Z?"


def screen_fields(rules: Rules, fields: JsonObject) -> JsonObject:
    """Return the fields of a new record with no secret in them. Raises Rejected."""
    if find_secret(rules, fields) is None:
        return fields
    screened = dict(fields)
    for name in _OBSERVED.intersection(fields):
        screened[name] = _redact(rules, name, fields[name])
    for name, value in screened.items():
        kind = find_secret(rules, {name: value})
        if kind:
            message = f"its field `{name}` holds what looks like a secret ({kind}); remove it"
            raise make_rejection("secret", message)
    return screened


def find_secret(rules: Rules, fields: JsonObject) -> str | None:
    """Return the kind of a likely secret in any string of these fields, or None."""
    strings = list(_iter_strings("", fields))
    # Nearly every record has none, which one scan of all its strings together shows.
    if not rules.patterns and not rules.find("\n".join(text for _, text in strings)):
        return None
    for name, text in strings:
        findings = _choose_rules(rules, name, text).find(text)
        if findings:
            return findings[0].kind
    return None


def _iter_strings(name: str, value: object) -> Iterator[tuple[str, str]]:
    """Yield each string with the name of its field. A key may be a path, so keys count too."""
    if isinstance(value, str):
        yield name, value
    elif isinstance(value, dict):
        for key, member in value.items():
            if not _is_field_name(key):
                yield name, key
            yield from _iter_strings(key, member)
    elif isinstance(value, list | tuple):
        for member in value:
            yield from _iter_strings(name, member)


def _redact(rules: Rules, name: str, value: Any) -> Any:
    if isinstance(value, str):
        return _choose_rules(rules, name, value).redact(value)
    if isinstance(value, list | tuple):
        return [_redact(rules, name, member) for member in value]
    if not isinstance(value, dict):
        return value
    redacted = {}
    for key, member in value.items():
        safe_key = key if _is_field_name(key) else _redact(rules, name, key)
        redacted[safe_key] = _redact(rules, key, member)
    return redacted


def _is_field_name(key: str) -> bool:
    return key.islower() and key.replace("_", "").isalpha()


def _choose_rules(rules: Rules, name: str, text: str) -> Rules:
    if name in _NOT_WORDS or re.fullmatch(_GENERATED, text):
        return rules._replace(patterns=())
    return rules
