"""What black, ruff and yapf change."""

from __future__ import annotations

from collections.abc import Sequence

from tree_sitter import Node

from git_cairn.code.syntax import tokens
from git_cairn.code.syntax.tokens import (
    CLOSE,
    OPEN,
    PARENTHESES,
    Item,
    Reader,
    Style,
    group,
    kind_of,
    without,
)


def _documented(node: Node, reader: Reader) -> Sequence[Item]:
    parts = reader.parts(node)
    if node.type == "module":
        return group(node.type, _undocumented(parts, reader))
    # `class A():` is `class A:`.
    parts = [
        part for part in parts if kind_of(part) != "argument_list" or len(_parts(part, reader)) > 2
    ]
    body = parts.pop() if kind_of(parts[-1]) == "block" else b""
    return group(node.type, [*parts, *group("block", _undocumented(_parts(body, reader), reader))])


def _parts(item: Item, reader: Reader) -> list[Item]:
    return reader.parts(item) if isinstance(item, Node) else []


def _undocumented(statements: list[Item], reader: Reader) -> list[Item]:
    first = (
        _parts(statements[0], reader)
        if statements and kind_of(statements[0]) == "expression_statement"
        else []
    )
    if (
        len(first) == 1
        and isinstance(first[0], Node)
        and first[0].type in ("string", "concatenated_string")
    ):
        prefix = reader.spelling(first[0])[:2].lower()
        if prefix[:1] in b"'\"u" or prefix in (b"r'", b'r"'):
            return statements[1:]
    return statements


def _tuple(node: Node, reader: Reader) -> Sequence[Item]:
    """`a, b` is `(a, b)`, and `(a)` is `a`."""
    parts = reader.parts(node)
    members = without(parts, "(", ")", ",")
    if len(members) == 1 and not any(child.type == "," for child in node.children):
        return members
    return [OPEN + b"tuple", *members, CLOSE] if members else parts


def _with(node: Node, reader: Reader) -> Sequence[Item]:
    """`with (a, b):` is `with a, b:`."""
    parts = without(reader.parts(node), "(", ")")
    inner = parts
    while len(inner) == 1 and kind_of(inner[0]) in ("with_item", "tuple"):
        inner = without(_parts(inner[0], reader), "(", ")", ",")
    return group("with", without(inner, ","))


def _arguments(node: Node, reader: Reader) -> Sequence[Item]:
    """`f((x for x in y))` is `f(x for x in y)`."""
    parts = reader.parts(node)
    return (
        parts[1:2]
        if len(parts) == 3 and kind_of(parts[1]) == "generator_expression"
        else group(node.type, parts)
    )


def _generic(node: Node, reader: Reader) -> Sequence[Item]:
    """The grammar reads an annotation as a type, but as an expression once it is in parentheses."""
    name, *rest = reader.parts(node)
    return _indexed(
        [name, *(part for brackets in rest for part in _parts(brackets, reader))], reader
    )


def _subscript(node: Node, reader: Reader) -> Sequence[Item]:
    return _indexed(reader.parts(node), reader)


def _indexed(parts: list[Item], reader: Reader) -> Sequence[Item]:
    """`a[(b, c)]` is `a[b, c]`."""
    index = parts[2] if len(parts) == 4 else b""
    index = _parts(index, reader)[0] if kind_of(index) == "type" else index
    if (
        kind_of(index) == "tuple"
        and len(members := without(_parts(index, reader), *PARENTHESES)) > 2
    ):
        parts[2:3] = members
    return group("subscript", parts)


def _member(node: Node, reader: Reader) -> Sequence[Item]:
    return group("attribute", reader.parts(node))


def _union(node: Node, reader: Reader) -> Sequence[Item]:
    """As a type, `a | b | c` nests to the right; as an expression, to the left."""
    if not _is_union(node):
        return group(node.type, reader.parts(node))
    members: list[Item] = []
    pending: list[Item] = [node]
    while pending:
        item = pending.pop()
        if isinstance(item, Node) and (item.type == "type" or _is_union(item)):
            pending += reversed(without(reader.parts(item), "|"))
        else:
            members.append(item)
    return group("|", members)


def _is_union(node: Node) -> bool:
    return node.type in ("union_type", "binary_operator") and any(
        child.type == "|" for child in node.children
    )


def _hole(node: Node, reader: Reader) -> Sequence[Item]:
    """`f"{x = }"` prints its own spelling."""
    if any(child.type == "=" for child in node.children):
        return tokens.verbatim(node, reader)
    return group(node.type, reader.parts(node))


STYLE = Style(
    rules={
        **dict.fromkeys(("module", "function_definition", "class_definition"), _documented),
        **dict.fromkeys(("tuple", "expression_list", "pattern_list", "tuple_pattern"), _tuple),
        **dict.fromkeys(("union_type", "binary_operator"), _union),
        "generic_type": _generic,
        "subscript": _subscript,
        "member_type": _member,
        "with_clause": _with,
        "argument_list": _arguments,
        "interpolation": _hole,
        "format_specifier": tokens.verbatim,
    },
    literals={
        **dict.fromkeys(("string", "concatenated_string"), tokens.quoted),
        **dict.fromkeys(("integer", "float"), tokens.number),
    },
    loose=dict.fromkeys(
        ("parenthesized_expression", "parenthesized_list_splat", "import_from_statement"),
        PARENTHESES,
    ),
    separators=(";",),
    tuples=(
        "subscript",
        "type_parameter",
        "expression_statement",
        "case_clause",
        "match_statement",
    ),
)
