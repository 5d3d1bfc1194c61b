"""Kingfisher's several hundred kinds of secret, on top of the table, for text that comes in bulk."""

from __future__ import annotations

import re
from functools import cache
from typing import TYPE_CHECKING

from git_cairn.records.secrets import Finding, Rules, merge_findings, redact_findings

if TYPE_CHECKING:
    from kingfisher_sdk import Scanner


def find(rules: Rules, text: str) -> list[Finding]:
    """Scanning never uses the network: Kingfisher validates a key only when asked to."""
    data, found = text.encode(errors="replace"), []
    for finding in load_scanner().scan(data):
        # The table has its own rule for credentials in URLs, which lets placeholders pass.
        if finding.visible and not finding.rule_id.endswith("generic-credential-uri"):
            start, end = (
                len(data[: finding.location[key]].decode(errors="ignore"))
                for key in ("start_offset", "end_offset")
            )
            if not rules.allows(text[start:end]) and "[REDACTED:" not in text[start:end]:
                found.append(Finding(re.split(r"[./]", finding.rule_id)[-1], start, end))
    return merge_findings([*rules.find(text), *found])


def redact(rules: Rules, text: str) -> str:
    return redact_findings(text, find(rules, text))


@cache
def load_scanner() -> Scanner:
    from kingfisher_sdk import Scanner

    return Scanner()
