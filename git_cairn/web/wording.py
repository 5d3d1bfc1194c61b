"""Messages that were written for the command line, reworded for somebody in front of a form."""

from __future__ import annotations

import re

_PHRASES = {
    r"pass --redact": "tick “Replace the likely secrets”",
    r"say where it is true now with --on ANCHOR.*": "revise its Anchors, or forget it",
    r"so it takes no --\w+.*": (
        "so it cannot be tied to code; empty that field, or choose another Scope"
    ),
    r"add --all-branches": "choose “All branches” above",
    r"`git cairn list --all-branches` shows what there is": "search for it on all branches",
    r"`git cairn (?:doc|think) list` shows what there is": "it may have been removed",
    r"(a memory that is forgotten matches); see `.*`": r"\1; tick “Forgotten” under Filters",
    r"see `git cairn (?:handoff )?show ([0-9a-f]+)`": r"see \1",
    r"use `git cairn doc add`": "add it under Docs",
    r"go on with `git cairn think add [^`]*`": "choose another Name",
    r"write a memory with `git cairn remember[^`]*`": "choose New memory",
    r"give exactly one of text, html, url, path": (
        "give exactly one of a text, a web page and a file"
    ),
}
_LABELS = {
    "on": "Anchors",
    "about": "Applies to",
    "at": "Branch",
    "all-branches": "All branches",
    "tag": "Tags",
    "relates": "Relations",
    "redact": "Replace the likely secrets",
}
# A command in backticks is advice for a terminal, so its flags stay.
_COMMAND_OR_FLAG = re.compile(r"`[^`]*`|(?<!\S)--([a-z][a-z-]*)(?: [A-Z]{2,}\b)?")
_FIELDS_BY_RULE = {"anchor": "on", "anchors": "on", "address": "url", "scope": "on"}


def rephrase(message: str) -> str:
    for pattern, replacement in _PHRASES.items():
        message = re.sub(pattern, replacement, message)
    return _COMMAND_OR_FLAG.sub(_name_field, message)


def make_sentence(message: str) -> str:
    """Reword a message, and give it a capital and a full stop."""
    message = rephrase(message)
    # It may open with a path or an ID, whose spelling matters.
    if message.partition(" ")[0].rstrip(",;").isalpha():
        message = message[:1].upper() + message[1:]
    return message if message.endswith(".") else f"{message}."


def find_field(rule: str) -> str:
    """Return the name of the field that a problem is about. No form may have such a field."""
    return _FIELDS_BY_RULE.get(rule, rule.partition(".")[0])


def _name_field(match: re.Match[str]) -> str:
    if match[1] is None:
        return match[0]
    return f"“{_LABELS.get(match[1], match[1].capitalize())}”"
