"""The block of YAML with which a Markdown file may open."""

from __future__ import annotations

import re

import yaml

_BLOCK = re.compile(r"\s{0,100}---[ \t]*\n(.{0,8000}?\n)??(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL)
_FIELD = re.compile(r"^[ \t]*([\w-]+):[ \t]+(\S.*)$", re.MULTILINE)


def split(text: str) -> tuple[dict[str, str], str]:
    """Return the front matter's plain fields, and the text that follows it.

    The fields' names are in lower case, and those that are nested one level are included.
    """
    match = _BLOCK.match(text)
    if match is None:
        return {}, text
    block = match[1] or ""
    # Prose between two horizontal rules is not front matter.
    if block and not re.search(r"(?m)^[\w-]+:", block):
        return {}, text
    return _parse_fields(block), text[match.end() :]


def _parse_fields(block: str) -> dict[str, str]:
    try:
        document = yaml.load(block, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError):
        document = None
    if not isinstance(document, dict):
        # People and agents leave colons unquoted in a value, which YAML forbids.
        return {key.lower(): value.strip() for key, value in _FIELD.findall(block)}

    nested = [value for value in document.values() if isinstance(value, dict)]
    fields = {}
    for mapping in [*nested, document]:
        for key, value in mapping.items():
            if isinstance(value, str):
                fields[key.lower()] = value.strip()
    return fields
