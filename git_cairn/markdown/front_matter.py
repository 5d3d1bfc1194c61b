"""The block of YAML with which a Markdown file may open."""

from __future__ import annotations

import re
from contextlib import suppress

import yaml

_BLOCK = re.compile(r"\s{0,100}---[ \t]*\n(.{0,8000}?\n)??(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL)
_FIELD = re.compile(r"^[ \t]*([\w-]+):[ \t]+(\S.*)$", re.MULTILINE)


def split(text: str) -> tuple[dict[str, str], str]:
    """Its plain fields by lower-case name, those nested one level included, and the text that follows."""
    block = _BLOCK.match(text)
    if block is None or not re.search(r"(?m)^[\w-]+:", block[1] or "empty:"):
        return {}, text
    return _fields(block[1] or ""), text[block.end() :]


def _fields(block: str) -> dict[str, str]:
    with suppress(yaml.YAMLError, RecursionError):
        if isinstance(loaded := yaml.load(block, yaml.BaseLoader), dict):
            maps = [*(value for value in loaded.values() if isinstance(value, dict)), loaded]
            return {
                key.lower(): value.strip()
                for one in maps
                for key, value in one.items()
                if isinstance(value, str)
            }
    # People and agents leave colons unquoted in a value, which YAML forbids.
    return {key.lower(): value.strip() for key, value in _FIELD.findall(block)}
