"""What rustfmt changes."""

from __future__ import annotations

import re
from collections.abc import Sequence

from tree_sitter import Node

from git_cairn.code.syntax import tokens
from git_cairn.code.syntax.tokens import (
    PARENTHESES,
    Item,
    Reader,
    Style,
    group,
    kind_of,
    token,
    without,
)

_JUMPS = ("return_expression", "break_expression", "continue_expression")
_BLOCK_LIKE = ("for_expression", "while_expression", "loop_expression")


def _unbraced(node: Node, reader: Reader) -> Sequence[Item]:
    """`|a| { b }` is `|a| b`, and likewise for the arm of a match."""
    parts = without(reader.parts(node), ",")
    while (
        isinstance(body := parts[-1], Node)
        and body.type == "block"
        and len(inner := reader.parts(body)) == 3
    ):
        parts[-1] = inner[1]
    return group(node.type, parts)


def _statement(node: Node, reader: Reader) -> Sequence[Item]:
    """A semicolon changes a block's value, except after something that has none."""
    parts = reader.parts(node)
    return parts[:1] if kind_of(parts[0]) in (*_JUMPS, *_BLOCK_LIKE) else group(node.type, parts)


def _string(node: Node, reader: Reader) -> Sequence[Item]:
    """A backslash before a line break swallows the indentation after it."""
    text = re.sub(rb"(\\\\)|\\\n\s*", lambda found: found[1] or b"", reader.spelling(node))
    return [token(text, node)]


def _macro_arguments(node: Node, reader: Reader) -> Sequence[Item]:
    """The grammar does not say which `(a,)` is a tuple and which a call, but the character before it does."""
    parts = reader.parts(node)
    called = re.match(rb"[\w!>)\]]", reader.text[node.start_byte - 1 : node.start_byte])
    if len(parts) > 2 and kind_of(parts[-2]) == "," and (called or kind_of(parts[0]) != "("):
        del parts[-2]
    for place in reversed(range(1, len(parts))):
        body = parts[place]
        if (
            kind_of(parts[place - 1]) in ("|", "||")
            and isinstance(body, Node)
            and body.type == "token_tree"
        ):
            inner = reader.parts(body)
            if kind_of(inner[0]) == "{" and ";" not in map(kind_of, inner):
                parts[place : place + 1] = inner[1:-1]  # a closure's optional braces
    return group(node.type, parts)


def _imports(node: Node, reader: Reader) -> Sequence[Item]:
    """`{b, a}` is `{a, b}`, and `{a}` is `a`."""
    names = [part for part in without(reader.parts(node), *"{,}") if isinstance(part, Node)]
    return group(
        node.type,
        sorted(names, key=lambda name: sorted(re.findall(rb"\w+", reader.spelling(name)))),
    )


def _alternatives(node: Node, reader: Reader) -> Sequence[Item]:
    return group(node.type, without(reader.parts(node), "|"))


STYLE = Style(
    rules={
        **dict.fromkeys(("closure_expression", "match_arm"), _unbraced),
        "expression_statement": _statement,
        "token_tree": _macro_arguments,
        "use_list": _imports,
        "or_pattern": _alternatives,
    },
    literals={
        "string_literal": _string,
        **dict.fromkeys(("raw_string_literal", "char_literal"), tokens.verbatim),
        **dict.fromkeys(("integer_literal", "float_literal"), tokens.number),
    },
    loose={"parenthesized_expression": PARENTHESES},
    tuples=("tuple_expression", "tuple_type", "tuple_pattern", "token_tree"),
    unordered=("use_declaration",),
)
