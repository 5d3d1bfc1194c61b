"""The keys of a JSON file, which may have comments and trailing commas."""

from __future__ import annotations

import json

from tree_sitter import Node

from git_cairn.code.syntax import parsing
from git_cairn.code.syntax.documents import document
from git_cairn.code.syntax.documents.document import Document, Part, Unreadable
from git_cairn.code.syntax.languages import language_of


def read(text: bytes) -> Document:
    language = language_of("any.json")
    assert language
    try:
        root = parsing.parse(language, text)
    except parsing.Unparsable:
        raise Unreadable from None
    parts: dict[str, Part] = {}
    digests = [_read_value(node, (), parts) for node in _list_items(root)]
    return Document(document.hash_list(digests), parts)


def _read_value(node: Node, path: tuple[str, ...], parts: dict[str, Part]) -> str:
    """Add the keys inside a value, and return its digest."""
    if len(path) > document.MAX_NESTING:
        raise Unreadable
    if node.type == "array":
        items = enumerate(_list_items(node))
        return document.hash_list(_read_value(item, (*path, str(n)), parts) for n, item in items)
    if node.type != "object":
        return document.hash_texts([repr(_decode(node))])
    digests = {}
    for pair in _list_items(node):
        key = pair.child_by_field_name("key")
        value = pair.child_by_field_name("value")
        if key is None or value is None:
            raise Unreadable
        name = str(_decode(key))
        digests[name] = _read_value(value, (*path, name), parts)
        lines = (pair.start_point.row + 1, pair.end_point.row + 1)
        document.add_key(parts, (*path, name), lines, digests[name])
    return document.hash_mapping(digests)


def _list_items(node: Node) -> list[Node]:
    items = []
    for child in node.children:
        is_trailing_comma = child.is_error and child.text == b","
        if child.is_missing or (child.is_error and not is_trailing_comma):
            raise Unreadable
        if child.is_named and child.type != "comment" and not is_trailing_comma:
            items.append(child)
    return items


def _decode(node: Node) -> object:
    try:
        return json.loads(node.text or b"")
    except ValueError:
        raise Unreadable from None
