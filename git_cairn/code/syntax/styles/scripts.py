"""What RuboCop's layout rules and shfmt change."""

from __future__ import annotations

import re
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
    make_group,
    make_token,
)

# How many bytes above its body the opening of a heredoc is looked for.
_MAX_HEREDOC_DISTANCE = 4000


def _read_arguments(node: Node, reader: Reader) -> Sequence[Item]:
    """Read `f a` as `f(a)`. An empty list still counts, since `super()` is not `super`."""
    return [OPEN + b"arguments", *drop_kinds(reader.list_parts(node), *PARENTHESES), CLOSE]


def _read_block(node: Node, reader: Reader) -> Sequence[Item]:
    """Read `{ a }` as `do a end`."""
    return [OPEN + b"block", *drop_kinds(reader.list_parts(node), "{", "}", "do", "end"), CLOSE]


def _read_body(node: Node, reader: Reader) -> Sequence[Item]:
    return make_group("body", drop_kinds(reader.list_parts(node), "then"))


def _read_pair(node: Node, reader: Reader) -> Sequence[Item]:
    """Read `:a => b` as `a: b`."""
    key, *rest = reader.list_parts(node)
    if isinstance(key, Node) and key.type in ("simple_symbol", "hash_key_symbol"):
        symbol = make_token(b":" + reader.read_text(key).lstrip(b":"), key)
        return make_group("pair", [symbol, *drop_kinds(rest, ":", "=>")])
    return make_group("pair", [key, *rest])


def _read_ruby_heredoc(node: Node, reader: Reader) -> Sequence[Item]:
    """Strip the common indentation of a heredoc that was opened with `<<~`."""
    text, _, tag = reader.read_text(node).rpartition(b"\n")
    start = max(0, node.start_byte - _MAX_HEREDOC_DISTANCE)
    squiggly, dashed, plain = (
        reader.text.rfind(b"<<" + mark, start, node.start_byte)
        for mark in (b"~", b"-", tag.strip())
    )
    if squiggly >= max(dashed, plain):
        text = literals.strip_indentation(text)
    return [make_token(text, node)]


def _read_ruby_heredoc_opening(node: Node, reader: Reader) -> Sequence[Item]:
    return [make_token(b"<<" + reader.read_text(node).lstrip(b"<~-"), node)]


def _read_ruby_regex(node: Node, reader: Reader) -> Sequence[Item]:
    """Strip the indentation of a regular expression with the flag `x`, where it means nothing."""
    spelling = reader.read_text(node)
    if re.search(rb"\W[imo]*x[imo]*\Z", spelling[-6:]):
        return [make_token(re.sub(rb"\n[ \t]+", b"\n", spelling), node)]
    return literals.read_interpolated(node, reader)


def _read_shell_heredoc(node: Node, reader: Reader) -> Sequence[Item]:
    """Strip the leading tabs after `<<-`. The grammar does so too, but only from some lines."""
    start = reader.text.rfind(b"\n", 0, node.start_byte + 1)
    text = reader.text[start : node.end_byte]
    opening = reader.text.rfind(b"<<", 0, node.start_byte)
    if reader.text.startswith(b"<<-", opening):
        text = re.sub(rb"\n\t+", b"\n", text)
    return [make_token(text, node)]


def _read_substitution(node: Node, reader: Reader) -> Sequence[Item]:
    """Read backticks as `$(…)`."""
    return [OPEN + b"substitution", *drop_kinds(reader.list_parts(node), "`", "$(", ")"), CLOSE]


RUBY = Style(
    rules={
        "argument_list": _read_arguments,
        "pair": _read_pair,
        **dict.fromkeys(("block", "do_block"), _read_block),
        **dict.fromkeys(("block_body", "body_statement", "then"), _read_body),
    },
    literals={
        "string": literals.make_quote_rule(rb"."),
        "heredoc_beginning": _read_ruby_heredoc_opening,
        "regex": _read_ruby_regex,
        "heredoc_body": _read_ruby_heredoc,
        **dict.fromkeys(("subshell", "delimited_symbol"), literals.read_interpolated),
        **dict.fromkeys(("integer", "float"), literals.read_number),
    },
    loose=dict.fromkeys(
        ("parenthesized_statements", "method_parameters", "lambda_parameters"), PARENTHESES
    ),
    separators=(";",),
    tuples=("left_assignment_list", "block_parameters", "destructured_parameter"),
)
BASH = Style(
    rules={"command_substitution": _read_substitution},
    literals={
        **dict.fromkeys(("string", "raw_string"), literals.make_quote_rule(rb"[`\n]")),
        **dict.fromkeys(("expansion", "translated_string"), literals.read_interpolated),
        "heredoc_body": _read_shell_heredoc,
    },
    loose={
        "function_definition": ("function", *PARENTHESES),
        "case_item": ("(", ";", ";;"),
        "c_style_for_statement": (),
    },
    separators=(";",),
)
