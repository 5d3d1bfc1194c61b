"""What black, ruff and yapf change."""

from __future__ import annotations

from collections.abc import Sequence

from tree_sitter import Node

from git_cairn.code.syntax import literals
from git_cairn.code.syntax.tokens import (
    CLOSE,
    OPEN,
    PARENTHESES,
    Item,
    Reader,
    Style,
    drop_kinds,
    get_kind,
    make_group,
)


def _read_module(node: Node, reader: Reader) -> Sequence[Item]:
    return make_group(node.type, _drop_docstring(reader.list_parts(node), reader))


def _read_definition(node: Node, reader: Reader) -> Sequence[Item]:
    """Leave out the docstring, and read `class A():` as `class A:`."""
    parts = [part for part in reader.list_parts(node) if not _is_empty_arguments(part, reader)]
    statements = []
    if get_kind(parts[-1]) == "block":
        statements = _drop_docstring(_list_parts(parts.pop(), reader), reader)
    return make_group(node.type, [*parts, *make_group("block", statements)])


def _is_empty_arguments(part: Item, reader: Reader) -> bool:
    return get_kind(part) == "argument_list" and len(_list_parts(part, reader)) <= 2


def _list_parts(item: Item, reader: Reader) -> list[Item]:
    return reader.list_parts(item) if isinstance(item, Node) else []


def _drop_docstring(statements: list[Item], reader: Reader) -> list[Item]:
    if statements and _is_docstring(statements[0], reader):
        return statements[1:]
    return statements


def _is_docstring(statement: Item, reader: Reader) -> bool:
    if get_kind(statement) != "expression_statement":
        return False
    parts = _list_parts(statement, reader)
    if len(parts) != 1 or not isinstance(parts[0], Node):
        return False
    if parts[0].type not in ("string", "concatenated_string"):
        return False
    opening = reader.read_text(parts[0])[:2].lower()
    return opening[:1] in b"'\"u" or opening in (b"r'", b'r"')


def _read_tuple(node: Node, reader: Reader) -> Sequence[Item]:
    """Read `a, b` as `(a, b)`, and `(a)` as `a`."""
    parts = reader.list_parts(node)
    members = drop_kinds(parts, "(", ")", ",")
    if not members:
        return parts
    if len(members) == 1 and not any(child.type == "," for child in node.children):
        return members
    return [OPEN + b"tuple", *members, CLOSE]


def _read_with_clause(node: Node, reader: Reader) -> Sequence[Item]:
    """Read `with (a, b):` as `with a, b:`."""
    items = drop_kinds(reader.list_parts(node), "(", ")")
    while len(items) == 1 and get_kind(items[0]) in ("with_item", "tuple"):
        items = drop_kinds(_list_parts(items[0], reader), "(", ")", ",")
    return make_group("with", drop_kinds(items, ","))


def _read_arguments(node: Node, reader: Reader) -> Sequence[Item]:
    """Read `f((x for x in y))` as `f(x for x in y)`."""
    parts = reader.list_parts(node)
    if len(parts) == 3 and get_kind(parts[1]) == "generator_expression":
        return [parts[1]]
    return make_group(node.type, parts)


def _read_generic_type(node: Node, reader: Reader) -> Sequence[Item]:
    """Read `List[a]` as a subscript, which the grammar does once an annotation has parentheses."""
    name, *brackets = reader.list_parts(node)
    parts = [name]
    for bracket in brackets:
        parts += _list_parts(bracket, reader)
    return _group_subscript(parts, reader)


def _read_subscript(node: Node, reader: Reader) -> Sequence[Item]:
    return _group_subscript(reader.list_parts(node), reader)


def _group_subscript(parts: list[Item], reader: Reader) -> Sequence[Item]:
    """Read `a[(b, c)]` as `a[b, c]`."""
    if len(parts) == 4:
        index = parts[2]
        if get_kind(index) == "type":
            index = _list_parts(index, reader)[0]
        if get_kind(index) == "tuple":
            members = drop_kinds(_list_parts(index, reader), *PARENTHESES)
            if len(members) > 2:
                parts[2:3] = members
    return make_group("subscript", parts)


def _read_member_type(node: Node, reader: Reader) -> Sequence[Item]:
    return make_group("attribute", reader.list_parts(node))


def _read_union(node: Node, reader: Reader) -> Sequence[Item]:
    """Read `a | b | c` flat: as a type it nests to the right, and as an expression to the left."""
    if not _is_union(node):
        return make_group(node.type, reader.list_parts(node))
    members: list[Item] = []
    pending: list[Item] = [node]
    while pending:
        item = pending.pop()
        if isinstance(item, Node) and (item.type == "type" or _is_union(item)):
            pending += reversed(drop_kinds(reader.list_parts(item), "|"))
        else:
            members.append(item)
    return make_group("|", members)


def _is_union(node: Node) -> bool:
    if node.type not in ("union_type", "binary_operator"):
        return False
    return any(child.type == "|" for child in node.children)


def _read_interpolation(node: Node, reader: Reader) -> Sequence[Item]:
    """Read `f"{x = }"` verbatim, since it prints its own spelling."""
    if any(child.type == "=" for child in node.children):
        return literals.read_verbatim(node, reader)
    return make_group(node.type, reader.list_parts(node))


STYLE = Style(
    rules={
        "module": _read_module,
        "function_definition": _read_definition,
        "class_definition": _read_definition,
        "tuple": _read_tuple,
        "expression_list": _read_tuple,
        "pattern_list": _read_tuple,
        "tuple_pattern": _read_tuple,
        "union_type": _read_union,
        "binary_operator": _read_union,
        "generic_type": _read_generic_type,
        "subscript": _read_subscript,
        "member_type": _read_member_type,
        "with_clause": _read_with_clause,
        "argument_list": _read_arguments,
        "interpolation": _read_interpolation,
        "format_specifier": literals.read_verbatim,
    },
    literals={
        "string": literals.read_quoted,
        "concatenated_string": literals.read_quoted,
        "integer": literals.read_number,
        "float": literals.read_number,
    },
    loose={
        "parenthesized_expression": PARENTHESES,
        "parenthesized_list_splat": PARENTHESES,
        "import_from_statement": PARENTHESES,
    },
    separators=(";",),
    tuples=(
        "subscript",
        "type_parameter",
        "expression_statement",
        "case_clause",
        "match_statement",
    ),
)
