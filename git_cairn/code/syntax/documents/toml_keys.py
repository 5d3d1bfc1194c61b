"""The keys of a TOML file. `tomllib` gives their values, and a syntax tree their lines."""

from __future__ import annotations

import tomllib
from collections import Counter

from tree_sitter import Node

from git_cairn.code.syntax import parsing
from git_cairn.code.syntax.documents import document
from git_cairn.code.syntax.documents.document import Document, Part, Unreadable
from git_cairn.code.syntax.languages import Language
from git_cairn.records.anchor import Lines

_TOML = Language("TOML", "tree_sitter_toml:language", ".toml")

Path = tuple[str, ...]


def read(text: bytes) -> Document:
    try:
        # The tree comes first because it refuses deep keys, on which `tomllib` is slow.
        root = parsing.parse(_TOML, text + b"\n")
        if root.has_error:
            raise Unreadable
        places = _locate_keys(root)
        values = tomllib.loads(text.decode())
    except (ValueError, RecursionError, parsing.Unparsable):
        raise Unreadable from None
    parts: dict[str, Part] = {}
    return Document(_read_value(values, (), (1, 1), places, parts), parts)


def _read_value(
    value: object, path: Path, lines: Lines, places: dict[Path, Lines], parts: dict[str, Part]
) -> str:
    """Add the keys inside a value and return its digest. One written inline has its `lines`."""
    if len(path) > document.MAX_NESTING:
        raise Unreadable
    if not isinstance(value, dict | list):
        return document.hash_texts([repr(value)])
    children = value.items() if isinstance(value, dict) else enumerate(value)
    digests = {}
    for key, child in children:
        inner_path = (*path, str(key))
        inner_lines = places.get(inner_path, lines)
        digests[str(key)] = _read_value(child, inner_path, inner_lines, places, parts)
        if isinstance(value, dict):
            document.add_key(parts, inner_path, inner_lines, digests[str(key)])
    if isinstance(value, list):
        return document.hash_list(digests.values())
    return document.hash_mapping(digests)


def _locate_keys(root: Node) -> dict[Path, Lines]:
    """Return the lines of every table and key. Those of a table reach to its last key."""
    places: dict[Path, Lines] = {}
    array_lengths: Counter[Path] = Counter()

    def note_place(path: Path, first: Node, last: Node) -> None:
        lines = (first.start_point.row + 1, last.end_point.row + 1)
        for length in range(1, len(path) + 1):
            places[path[:length]] = document.join_lines(places.get(path[:length], lines), lines)

    for node in root.named_children:
        table: Path = ()
        statements = [node]
        if node.type in ("table", "table_array_element"):
            header, *statements = node.named_children
            is_new_element = node.type == "table_array_element"
            table = _resolve_table(_read_key(header), is_new_element, array_lengths)
            note_place(table, header, header)
        for pair in statements:
            if pair.type == "pair":
                note_place(table + _read_key(pair.named_children[0]), pair, pair)
    return places


def _resolve_table(names: Path, is_new_element: bool, array_lengths: Counter[Path]) -> Path:
    """Return a header's path, with the number of the latest element of each array on the way."""
    path: Path = ()
    for position, name in enumerate(names, 1):
        path += (name,)
        if is_new_element and position == len(names):
            array_lengths[path] += 1
        if path in array_lengths:
            path += (str(array_lengths[path] - 1),)
    return path


def _read_key(node: Node) -> Path:
    text = (node.text or b"").decode()
    if text.count(".") > document.MAX_NESTING:
        raise Unreadable
    if node.type == "bare_key":
        return (text,)
    names = []
    nested = tomllib.loads(f"{text} = 0")
    while isinstance(nested, dict):
        name, nested = nested.popitem()
        names.append(name)
    return tuple(names)
