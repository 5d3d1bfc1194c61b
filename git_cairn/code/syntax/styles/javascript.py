"""What prettier changes in JavaScript, TypeScript and JSX."""

from __future__ import annotations

import re
from collections.abc import Sequence

from tree_sitter import Node

from git_cairn.code.syntax import tokens
from git_cairn.code.syntax.styles.braces import CONTROL, bare_new
from git_cairn.code.syntax.tokens import (
    PARENTHESES,
    Item,
    Reader,
    Style,
    Token,
    group,
    kind_of,
    token,
    without,
)

_PLAIN_KEY = re.compile(rb"""['"]([A-Za-z_$][\w$]*|0|[1-9]\d{0,14})['"]""")
_LINE_BREAK = re.compile(rb"[ \t]*\n[ \t\n]*")
_SPACE = re.compile(rb"""\{\s*(['"]) \1\s*\}""")


def _number(node: Node, reader: Reader) -> Sequence[Item]:
    """There is one type of number, so `1.0` is `1`."""
    spelling = reader.spelling(node).lower().replace(b"_", b"")
    if re.fullmatch(rb"[\d.]+(e[-+]?\d+)?", spelling) and re.search(rb"[.e]", spelling):
        spelling = repr(float(spelling)).removesuffix(".0").encode()
    return [token(spelling, node)]


def _keyed(node: Node, reader: Reader) -> Sequence[Item]:
    """`{'a': 1}` is `{a: 1}`."""
    parts = reader.parts(node)
    key = (
        node.child_by_field_name("key")
        or node.child_by_field_name("name")
        or node.child_by_field_name("property")
    )
    if key is not None and key in parts and (plain := _PLAIN_KEY.fullmatch(reader.spelling(key))):
        parts[parts.index(key)] = token(plain[1], key)
    return group(node.type, parts)


def _arrow(node: Node, reader: Reader) -> Sequence[Item]:
    """`(a) => b` is `a => b`."""
    parts = reader.parts(node)
    for place, part in enumerate(parts):
        if (
            isinstance(part, Node)
            and part.type == "formal_parameters"
            and len(inner := reader.parts(part)) == 3
        ):
            parts[place] = inner[1]
    return group(node.type, parts)


def _parenthesized(node: Node, reader: Reader) -> Sequence[Item]:
    """In `(a?.b).c` they end the optional chain, which the shape does not show."""
    inner = link = next((child for child in node.named_children if not child.is_extra), None)
    if re.match(rb"\s*[.\[(]", reader.text[node.end_byte : node.end_byte + 200]):
        while link is not None and link.type in (
            "member_expression",
            "call_expression",
            "subscript_expression",
        ):
            if inner is not None and any(
                child.type in ("optional_chain", "?.") for child in link.children
            ):
                return group("chain", [b"", inner])
            link = link.children[0]
    return group(node.type, without(reader.parts(node), *PARENTHESES))


def _chain(node: Node, reader: Reader) -> Sequence[Item]:
    """`a && (b && c)` is `a && b && c`, and `| A | B` is `A | B`."""
    operator = _operator(node)
    if operator not in ("&&", "||", "??") and node.type == "binary_expression":
        return group(node.type, reader.parts(node))
    operands: list[Item] = []
    pending: list[Item] = [node]
    while pending:
        item = inner = pending.pop()
        while (
            isinstance(inner, Node)
            and inner.type.startswith("parenthesized")
            and inner.named_child_count == 1
        ):
            inner = inner.named_children[0]
        if isinstance(inner, Node) and inner.type == node.type and _operator(inner) == operator:
            pending += reversed(without(reader.parts(inner), operator))
        else:
            operands.append(item)
    return group(operator, operands)


def _operator(node: Node) -> str:
    return next((child.type for child in node.children if not child.is_named), "")


def _element(node: Node, reader: Reader) -> Sequence[Item]:
    """JSX text as React sees it: a line break is a space between words and nothing beside a tag."""
    pieces: list[Token | Node] = []
    position = node.start_byte
    for child in node.children:
        if child.type in ("jsx_text", "html_character_reference"):
            continue
        lines = _LINE_BREAK.split(reader.text[position : child.start_byte])
        pieces.append((b" ".join(filter(None, lines)), position, child.start_byte))
        position = child.end_byte
        if child.type != "jsx_expression":
            pieces.append(child)
        elif _SPACE.fullmatch(reader.text, child.start_byte, child.end_byte):
            pieces.append(token(b" ", child))
        elif len(reader.parts(child)) > 2:
            pieces.append(child)
    parts = [
        p if isinstance(p, Node) else (re.sub(rb" +", b" ", p[0]), *p[1:])
        for p in tokens.joined(pieces)
    ]
    return group(node.type, parts)


def _regex(node: Node, reader: Reader) -> Sequence[Item]:
    pattern, _, flags = reader.spelling(node).rpartition(b"/")
    return [token(pattern + b"/" + bytes(sorted(flags)), node)]


def _for(node: Node, reader: Reader) -> Sequence[Item]:
    """Which of its three clauses are empty, since semicolons count nowhere else."""
    given = [
        kind_of(node.child_by_field_name(field) or b"")
        for field in ("initializer", "condition", "increment")
    ]
    return [
        bytes(kind in ("", "empty_statement", ";") for kind in given),
        *CONTROL[node.type](node, reader),
    ]


_KEYED = "pair pair_pattern method_definition property_signature public_field_definition field_definition"

STYLE = Style(
    rules={
        **dict.fromkeys(_KEYED.split(), _keyed),
        **dict.fromkeys(("binary_expression", "union_type", "intersection_type"), _chain),
        "for_statement": _for,
        "arrow_function": _arrow,
        "new_expression": bare_new,
        "parenthesized_expression": _parenthesized,
        "jsx_element": _element,
    },
    control=CONTROL,
    literals={
        "string": tokens.quoted,
        "template_string": tokens.interpolated,
        "number": _number,
        "regex": _regex,
    },
    loose={
        "parenthesized_type": PARENTHESES,
        **dict.fromkeys(("object_type", "interface_body"), (",", ";")),
    },
    separators=(";",),
)
