"""What rustfmt changes."""

from __future__ import annotations

import re
from collections.abc import Sequence

from tree_sitter import Node

from git_cairn.code.syntax import literals
from git_cairn.code.syntax.tokens import (
    PARENTHESES,
    Item,
    Reader,
    Style,
    drop_kinds,
    get_kind,
    make_group,
    make_token,
)

_JUMPS = ("return_expression", "break_expression", "continue_expression")
_BLOCK_LIKE = ("for_expression", "while_expression", "loop_expression")


def _read_without_braces(node: Node, reader: Reader) -> Sequence[Item]:
    """Read `|a| { b }` as `|a| b`, and likewise the arm of a match."""
    *head, body = drop_kinds(reader.list_parts(node), ",")
    while isinstance(body, Node) and body.type == "block":
        block_parts = reader.list_parts(body)
        if len(block_parts) != 3:
            break
        body = block_parts[1]
    return make_group(node.type, [*head, body])


def _read_statement(node: Node, reader: Reader) -> Sequence[Item]:
    """Drop the semicolon after what has no value. Anywhere else it changes a block's value."""
    parts = reader.list_parts(node)
    if get_kind(parts[0]) in (*_JUMPS, *_BLOCK_LIKE):
        return parts[:1]
    return make_group(node.type, parts)


def _read_string(node: Node, reader: Reader) -> Sequence[Item]:
    """Drop a backslash before a line break, with the indentation that it swallows."""
    text = re.sub(rb"(\\\\)|\\\n\s*", lambda match: match[1] or b"", reader.read_text(node))
    return [make_token(text, node)]


def _read_macro_arguments(node: Node, reader: Reader) -> Sequence[Item]:
    """Drop a trailing comma and a closure's braces from arguments that the grammar leaves bare."""
    parts = reader.list_parts(node)
    # The grammar does not say which `(a,)` is a tuple and which a call, but what precedes it does.
    is_call = re.match(rb"[\w!>)\]]", reader.text[node.start_byte - 1 : node.start_byte])
    if len(parts) > 2 and get_kind(parts[-2]) == "," and (is_call or get_kind(parts[0]) != "("):
        del parts[-2]
    for position in reversed(range(1, len(parts))):
        body = parts[position]
        follows_parameters = get_kind(parts[position - 1]) in ("|", "||")
        if follows_parameters and isinstance(body, Node) and body.type == "token_tree":
            body_parts = reader.list_parts(body)
            if get_kind(body_parts[0]) == "{" and ";" not in map(get_kind, body_parts):
                parts[position : position + 1] = body_parts[1:-1]
    return make_group(node.type, parts)


def _read_imports(node: Node, reader: Reader) -> Sequence[Item]:
    """Read `{b, a}` as `{a, b}`, and `{a}` as `a`."""
    parts = drop_kinds(reader.list_parts(node), "{", ",", "}")
    names = [part for part in parts if isinstance(part, Node)]
    names.sort(key=lambda name: sorted(re.findall(rb"\w+", reader.read_text(name))))
    return make_group(node.type, names)


def _read_alternatives(node: Node, reader: Reader) -> Sequence[Item]:
    return make_group(node.type, drop_kinds(reader.list_parts(node), "|"))


STYLE = Style(
    rules={
        **dict.fromkeys(("closure_expression", "match_arm"), _read_without_braces),
        "expression_statement": _read_statement,
        "token_tree": _read_macro_arguments,
        "use_list": _read_imports,
        "or_pattern": _read_alternatives,
    },
    literals={
        "string_literal": _read_string,
        **dict.fromkeys(("raw_string_literal", "char_literal"), literals.read_verbatim),
        **dict.fromkeys(("integer_literal", "float_literal"), literals.read_number),
    },
    loose={"parenthesized_expression": PARENTHESES},
    tuples=("tuple_expression", "tuple_type", "tuple_pattern", "token_tree"),
    unordered=("use_declaration",),
)
