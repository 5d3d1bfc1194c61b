"""What prettier changes in JavaScript, TypeScript and JSX."""

from __future__ import annotations

import re
from collections.abc import Sequence

from tree_sitter import Node

from git_cairn.code.syntax import literals
from git_cairn.code.syntax.styles.braces import CONTROL, read_new
from git_cairn.code.syntax.tokens import (
    PARENTHESES,
    Item,
    Reader,
    Style,
    Token,
    drop_kinds,
    get_kind,
    make_group,
    make_token,
)

_PLAIN_KEY = re.compile(rb"""['"]([A-Za-z_$][\w$]*|0|[1-9]\d{0,14})['"]""")
_LINE_BREAK = re.compile(rb"[ \t]*\n[ \t\n]*")
_SPACE = re.compile(rb"""\{\s*(['"]) \1\s*\}""")


def _read_number(node: Node, reader: Reader) -> Sequence[Item]:
    """Read `1.0` as `1`, since there is one type of number."""
    spelling = reader.read_text(node).lower().replace(b"_", b"")
    if re.fullmatch(rb"[\d.]+(e[-+]?\d+)?", spelling) and re.search(rb"[.e]", spelling):
        spelling = repr(float(spelling)).removesuffix(".0").encode()
    return [make_token(spelling, node)]


def _read_property(node: Node, reader: Reader) -> Sequence[Item]:
    """Read `{'a': 1}` as `{a: 1}`."""
    parts = reader.list_parts(node)
    keys = map(node.child_by_field_name, ("key", "name", "property"))
    key = next(filter(None, keys), None)
    if key is not None and key in parts:
        plain_key = _PLAIN_KEY.fullmatch(reader.read_text(key))
        if plain_key:
            parts[parts.index(key)] = make_token(plain_key[1], key)
    return make_group(node.type, parts)


def _read_arrow_function(node: Node, reader: Reader) -> Sequence[Item]:
    """Read `(a) => b` as `a => b`."""
    parts = reader.list_parts(node)
    for position, part in enumerate(parts):
        if isinstance(part, Node) and part.type == "formal_parameters":
            parameters = reader.list_parts(part)
            if len(parameters) == 3:
                parts[position] = parameters[1]
    return make_group(node.type, parts)


def _read_parentheses(node: Node, reader: Reader) -> Sequence[Item]:
    """Drop them, except in `(a?.b).c`: there they end the chain, which the shape does not show."""
    inner = next((child for child in node.named_children if not child.is_extra), None)
    is_continued = re.match(rb"\s*[.\[(]", reader.text[node.end_byte : node.end_byte + 200])
    if inner is not None and is_continued and _has_optional_link(inner):
        return make_group("chain", [b"", inner])
    return make_group(node.type, drop_kinds(reader.list_parts(node), *PARENTHESES))


def _has_optional_link(link: Node) -> bool:
    while link.type in ("member_expression", "call_expression", "subscript_expression"):
        if any(child.type in ("optional_chain", "?.") for child in link.children):
            return True
        link = link.children[0]
    return False


def _read_operator_chain(node: Node, reader: Reader) -> Sequence[Item]:
    """Read `a && (b && c)` as `a && b && c`, and `| A | B` as `A | B`."""
    operator = _find_operator(node)
    if operator not in ("&&", "||", "??") and node.type == "binary_expression":
        return make_group(node.type, reader.list_parts(node))
    operands: list[Item] = []
    pending: list[Item] = [node]
    while pending:
        item = pending.pop()
        inner = _strip_parentheses(item)
        if isinstance(inner, Node) and (inner.type, _find_operator(inner)) == (node.type, operator):
            pending += reversed(drop_kinds(reader.list_parts(inner), operator))
        else:
            operands.append(item)
    return make_group(operator, operands)


def _strip_parentheses(item: Item) -> Item:
    while isinstance(item, Node) and item.type.startswith("parenthesized"):
        if item.named_child_count != 1:
            break
        item = item.named_children[0]
    return item


def _find_operator(node: Node) -> str:
    return next((child.type for child in node.children if not child.is_named), "")


def _read_jsx_element(node: Node, reader: Reader) -> Sequence[Item]:
    """Read text as React does: a line break is a space between words, and nothing beside a tag."""
    pieces: list[Token | Node] = []
    offset = node.start_byte
    for child in node.children:
        if child.type in ("jsx_text", "html_character_reference"):
            continue
        lines = _LINE_BREAK.split(reader.text[offset : child.start_byte])
        pieces.append((b" ".join(filter(None, lines)), offset, child.start_byte))
        offset = child.end_byte
        if child.type != "jsx_expression":
            pieces.append(child)
        elif _SPACE.fullmatch(reader.text, child.start_byte, child.end_byte):
            pieces.append(make_token(b" ", child))
        elif len(reader.list_parts(child)) > 2:
            pieces.append(child)
    parts = [_collapse_spaces(piece) for piece in literals.join_text(pieces)]
    return make_group(node.type, parts)


def _collapse_spaces(piece: Token | Node) -> Token | Node:
    if isinstance(piece, Node):
        return piece
    text, start, end = piece
    return (re.sub(rb" +", b" ", text), start, end)


def _read_regex(node: Node, reader: Reader) -> Sequence[Item]:
    """Sort the flags of a regular expression."""
    pattern, _, flags = reader.read_text(node).rpartition(b"/")
    return [make_token(pattern + b"/" + bytes(sorted(flags)), node)]


def _read_for_loop(node: Node, reader: Reader) -> Sequence[Item]:
    """Mark which of its three clauses are empty, since semicolons count nowhere else."""
    clauses = map(node.child_by_field_name, ("initializer", "condition", "increment"))
    empty_flags = bytes(get_kind(clause) in ("", "empty_statement", ";") for clause in clauses)
    return [empty_flags, *CONTROL[node.type](node, reader)]


_PROPERTIES = (
    "pair",
    "pair_pattern",
    "method_definition",
    "property_signature",
    "public_field_definition",
    "field_definition",
)

STYLE = Style(
    rules={
        **dict.fromkeys(_PROPERTIES, _read_property),
        **dict.fromkeys(
            ("binary_expression", "union_type", "intersection_type"), _read_operator_chain
        ),
        "for_statement": _read_for_loop,
        "arrow_function": _read_arrow_function,
        "new_expression": read_new,
        "parenthesized_expression": _read_parentheses,
        "jsx_element": _read_jsx_element,
    },
    control=CONTROL,
    literals={
        "string": literals.read_quoted,
        "template_string": literals.read_interpolated,
        "number": _read_number,
        "regex": _read_regex,
    },
    loose={
        "parenthesized_type": PARENTHESES,
        **dict.fromkeys(("object_type", "interface_body"), (",", ";")),
    },
    separators=(";",),
)
