"""Kingfisher's several hundred kinds of secret, added to our own for text that comes in bulk."""

from __future__ import annotations

import re
from functools import cache, partial
from typing import TYPE_CHECKING

from git_cairn.records import secrets, shown_text
from git_cairn.records.secrets import Finding, Rules

if TYPE_CHECKING:
    from kingfisher_sdk import Scanner


def find(rules: Rules, text: str) -> list[Finding]:
    """Return every likely secret. It uses no network: Kingfisher validates keys only if asked."""
    findings = [*rules.find(text), *_ask_kingfisher(rules, text)]
    if shown_text.reveal(text) != text:
        findings += secrets.find_as_shown(text, partial(_ask_kingfisher, rules))
    return secrets.merge_findings(findings)


def redact(rules: Rules, text: str) -> str:
    return secrets.redact_findings(text, find(rules, text))


@cache
def load_scanner() -> Scanner:
    from kingfisher_sdk import Scanner

    return Scanner()


def _ask_kingfisher(rules: Rules, text: str) -> list[Finding]:
    data = text.encode(errors="replace")
    findings = []
    for match in load_scanner().scan(data):
        # Our own rule for credentials in URLs lets placeholders pass.
        if not match.visible or match.rule_id.endswith("generic-credential-uri"):
            continue
        start = _count_characters(data, match.location["start_offset"])
        end = _count_characters(data, match.location["end_offset"])
        value = text[start:end]
        if value and not rules.allows(value) and "[REDACTED:" not in value:
            kind = re.split(r"[./]", match.rule_id)[-1]
            findings.append(Finding(kind, start, end))
    return findings


def _count_characters(data: bytes, offset: int) -> int:
    return len(data[:offset].decode(errors="ignore"))
