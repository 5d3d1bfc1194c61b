"""What RuboCop's layout rules and shfmt change."""

from __future__ import annotations

import re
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
    token,
    without,
)

# How far above its body a heredoc is looked for.
_HEREDOC_REACH = 4000


def _called(node: Node, reader: Reader) -> Sequence[Item]:
    """`f a` is `f(a)`. An empty list still counts, since `super()` is not `super`."""
    return [OPEN + b"arguments", *without(reader.parts(node), *PARENTHESES), CLOSE]


def _block(node: Node, reader: Reader) -> Sequence[Item]:
    """`{ a }` is `do a end`."""
    return [OPEN + b"block", *without(reader.parts(node), "{", "}", "do", "end"), CLOSE]


def _body(node: Node, reader: Reader) -> Sequence[Item]:
    return group("body", without(reader.parts(node), "then"))


def _pair(node: Node, reader: Reader) -> Sequence[Item]:
    """`:a => b` is `a: b`."""
    key, *rest = reader.parts(node)
    if isinstance(key, Node) and key.type in ("simple_symbol", "hash_key_symbol"):
        return group(
            "pair",
            [token(b":" + reader.spelling(key).lstrip(b":"), key), *without(rest, ":", "=>")],
        )
    return group("pair", [key, *rest])


def _ruby_heredoc(node: Node, reader: Reader) -> Sequence[Item]:
    """`<<~` strips the common indentation."""
    text, _, tag = reader.spelling(node).rpartition(b"\n")
    start = max(0, node.start_byte - _HEREDOC_REACH)
    openings = [
        reader.text.rfind(b"<<" + mark, start, node.start_byte)
        for mark in (b"~", b"-", tag.strip())
    ]
    return [token(tokens.dedented(text) if openings[0] == max(openings) else text, node)]


def _ruby_heredoc_opening(node: Node, reader: Reader) -> Sequence[Item]:
    return [token(b"<<" + reader.spelling(node).lstrip(b"<~-"), node)]


def _ruby_regex(node: Node, reader: Reader) -> Sequence[Item]:
    """With the flag `x`, its indentation means nothing."""
    spelling = reader.spelling(node)
    if re.search(rb"\W[imo]*x[imo]*\Z", spelling[-6:]):
        return [token(re.sub(rb"\n[ \t]+", b"\n", spelling), node)]
    return tokens.interpolated(node, reader)


def _shell_heredoc(node: Node, reader: Reader) -> Sequence[Item]:
    """`<<-` strips leading tabs, and so does this grammar, from some of the lines."""
    start = reader.text.rfind(b"\n", 0, node.start_byte + 1)
    text = reader.text[start : node.end_byte]
    strips = reader.text.startswith(b"<<-", reader.text.rfind(b"<<", 0, node.start_byte))
    return [token(re.sub(rb"\n\t+", b"\n", text) if strips else text, node)]


def _substitution(node: Node, reader: Reader) -> Sequence[Item]:
    """Backticks are `$(…)`."""
    return [OPEN + b"substitution", *without(reader.parts(node), "`", "$(", ")"), CLOSE]


RUBY = Style(
    rules={
        "argument_list": _called,
        "pair": _pair,
        **dict.fromkeys(("block", "do_block"), _block),
        **dict.fromkeys(("block_body", "body_statement", "then"), _body),
    },
    literals={
        "string": tokens.either_quote(rb"."),
        "heredoc_beginning": _ruby_heredoc_opening,
        "regex": _ruby_regex,
        "heredoc_body": _ruby_heredoc,
        **dict.fromkeys(("subshell", "delimited_symbol"), tokens.interpolated),
        **dict.fromkeys(("integer", "float"), tokens.number),
    },
    loose=dict.fromkeys(
        ("parenthesized_statements", "method_parameters", "lambda_parameters"), PARENTHESES
    ),
    separators=(";",),
    tuples=("left_assignment_list", "block_parameters", "destructured_parameter"),
)
BASH = Style(
    rules={"command_substitution": _substitution},
    literals={
        **dict.fromkeys(("string", "raw_string"), tokens.either_quote(rb"[`\n]")),
        **dict.fromkeys(("expansion", "translated_string"), tokens.interpolated),
        "heredoc_body": _shell_heredoc,
    },
    loose={
        "function_definition": ("function", *PARENTHESES),
        "case_item": ("(", ";", ";;"),
        "c_style_for_statement": (),
    },
    separators=(";",),
)
