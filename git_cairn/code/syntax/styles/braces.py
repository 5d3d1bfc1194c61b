"""What clang-format, gofmt and their like change in the languages that descend from C."""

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
    get_kind,
    make_group,
    make_token,
)

_BLOCKS = ("compound_statement", "statement_block", "block")
_KOTLIN_SIMPLE_HOLE = re.compile(rb"(?<![\\$])\$\{\s*([A-Za-z_]\w*)\s*\}(?![\w\x80-\xff])")


def _read_without_braces(node: Node, reader: Reader) -> Sequence[Item]:
    """Read `if (a) { b; }` as `if (a) b;`."""
    parts = reader.list_parts(node)
    for position, part in enumerate(parts):
        if isinstance(part, Node) and part.type in _BLOCKS:
            block_parts = reader.list_parts(part)
            if len(block_parts) == 3:
                parts[position] = block_parts[1]
    return make_group(node.type, parts)


_CONTROLLING = (
    "if_statement else_clause else_if_clause for_statement for_in_statement for_range_loop "
    "enhanced_for_statement foreach_statement while_statement do_statement if_expression when_entry"
)
CONTROL = dict.fromkeys(_CONTROLLING.split(), _read_without_braces)


def read_new(node: Node, reader: Reader) -> Sequence[Item]:
    """Read `new A()` as `new A`, in JavaScript and PHP."""
    parts = [part for part in reader.list_parts(node) if not _is_empty_arguments(part, reader)]
    return make_group(node.type, parts)


def _is_empty_arguments(part: Item, reader: Reader) -> bool:
    return isinstance(part, Node) and part.type == "arguments" and len(reader.list_parts(part)) == 2


def _read_decltype(node: Node, reader: Reader) -> Sequence[Item]:
    """Keep the parentheses of `decltype((x))`, which is a reference, unlike `decltype(x)`."""
    parts = reader.list_parts(node)
    parentheses = sum(get_kind(part) == "parenthesized_expression" for part in parts)
    return make_group(f"{node.type}{parentheses}", parts)


def _read_inactive_branch(node: Node, reader: Reader) -> Sequence[Item]:
    """Split the other branches of an `#if`, which C#'s grammar leaves as text, into tokens."""
    if node.child_count:
        return make_group(node.type, reader.list_parts(node))
    return literals.read_macro_body(node, reader)


def _read_go_function(node: Node, reader: Reader) -> Sequence[Item]:
    """Read `func f() (int)` as `func f() int`."""
    parts = reader.list_parts(node)
    result = node.child_by_field_name("result")
    if result is not None and result.type == "parameter_list":
        types = drop_kinds(reader.list_parts(result), *PARENTHESES)
        is_lone_type = len(types) == 1 and isinstance(types[0], Node) and types[0].child_count == 1
        if is_lone_type or not types:
            position = parts.index(result)
            parts[position : position + 1] = types
    return make_group(node.type, parts)


def _read_php_array(node: Node, reader: Reader) -> Sequence[Item]:
    """Read `array(a)` as `[a]`."""
    members = drop_kinds(reader.list_parts(node), "array", "(", ")", "[", "]")
    return make_group(node.type, [make_token(b"[", node.children[0]), *members])


def _read_kotlin_text_block(node: Node, reader: Reader) -> Sequence[Item]:
    """Strip the common indentation of a block of text, if the code does so too."""
    following = reader.text[node.end_byte : node.end_byte + 200].lstrip()
    if following.startswith((b".trimIndent()", b".trimMargin(")):
        return literals.read_indented(node, reader)
    return literals.read_interpolated(node, reader)


def _read_kotlin_body(node: Node, reader: Reader) -> Sequence[Item]:
    """Read `{ return a }` as `= a`, and `{ throw a }` as `= throw a`."""
    parts = reader.list_parts(node)
    block = parts[0]
    if isinstance(block, Node) and block.type == "block":
        match reader.list_parts(block):
            case [_, Node(type="return_expression") as statement, _]:
                value = drop_kinds(reader.list_parts(statement), "return")
                parts = [make_token(b"=", statement), *value]
            case [_, Node(type="throw_expression") as statement, _]:
                parts = [make_token(b"=", statement), statement]
    return make_group(node.type, parts)


def _read_kotlin_annotations(node: Node, reader: Reader) -> Sequence[Item]:
    """Read annotations without their shape.

    By its layout, the grammar reads `@A(b) val c` as an annotated `(b)` or an annotated `val c`.
    """
    parts = reader.list_parts(node)
    first, *rest = parts
    kinds = [get_kind(part) for part in rest]
    if node.type == "annotated_expression" and kinds == ["parenthesized_expression"]:
        return reader.flatten(parts, shaped=False)
    if get_kind(first) == "modifiers":
        return [*reader.flatten([first], shaped=False), *make_group(node.type, rest)]
    return make_group(node.type, parts)


def _read_swift_tuple(node: Node, reader: Reader) -> Sequence[Item]:
    """Read `(a)` as `a`."""
    parts = reader.list_parts(node)
    if len(parts) == 3:
        return [parts[1]]
    return make_group(node.type, parts)


def _read_swift_jump(node: Node, reader: Reader) -> Sequence[Item]:
    """Give `return` no group of its own.

    A value on the next line is returned too, though the grammar makes it another statement.
    """
    return reader.list_parts(node)


def _read_swift_statements(node: Node, reader: Reader) -> Sequence[Item]:
    return [OPEN + b"statements", *reader.list_parts(node), CLOSE]


def _read_kotlin_string(node: Node, reader: Reader) -> Sequence[Item]:
    """Read `"${a}"` as `"$a"`."""
    spelling = _KOTLIN_SIMPLE_HOLE.sub(rb"$\1", reader.read_text(node))
    if b"${" in spelling:
        return literals.read_interpolated(node, reader)
    return [make_token(spelling, node)]


_PLAIN = {"parenthesized_expression": PARENTHESES}

C = Style(
    rules={"decltype": _read_decltype},
    control=CONTROL,
    literals={
        **dict.fromkeys(("string_literal", "concatenated_string"), literals.read_quoted),
        **dict.fromkeys(("char_literal", "raw_string_literal"), literals.read_verbatim),
        "number_literal": literals.read_lower_case,
        "preproc_arg": literals.read_macro_body,
    },
    loose=_PLAIN,
    unordered=("preproc_include", "using_declaration"),
    comments=(),  # they are macros: see c_layout
)
GO = Style(
    rules=dict.fromkeys(
        (
            "function_declaration",
            "method_declaration",
            "func_literal",
            "function_type",
            "method_elem",
        ),
        _read_go_function,
    ),
    literals={
        **dict.fromkeys(
            ("interpreted_string_literal", "raw_string_literal", "rune_literal"),
            literals.read_verbatim,
        ),
        **dict.fromkeys(
            ("int_literal", "float_literal", "imaginary_literal"), literals.read_number
        ),
    },
    loose={**_PLAIN, "parenthesized_type": PARENTHESES, "for_clause": ()},
    separators=(";",),
    unordered=("import_spec",),
)
JAVA = Style(
    rules={},
    control=CONTROL,
    literals={
        "string_literal": literals.read_indented,
        "character_literal": literals.read_verbatim,
        **dict.fromkeys(
            ("decimal_integer_literal", "hex_integer_literal", "decimal_floating_point_literal"),
            literals.read_number,
        ),
    },
    loose={**_PLAIN, "inferred_parameters": PARENTHESES, "for_statement": (), "enum_body": (",",)},
    separators=(";",),
    unordered=(
        "import_declaration",
        "public",
        "protected",
        "private",
        "static",
        "final",
        "abstract",
        "synchronized",
    ),
)
C_SHARP = Style(
    rules={},
    control=CONTROL,
    literals={
        **dict.fromkeys(
            ("string_literal", "verbatim_string_literal", "character_literal"),
            literals.read_verbatim,
        ),
        "interpolation_format_clause": literals.read_verbatim,
        "interpolated_string_expression": literals.read_interpolated,
        "raw_string_literal": literals.read_indented,
        **dict.fromkeys(("preproc_else", "preproc_elif"), _read_inactive_branch),
    },
    loose=_PLAIN,
    separators=("#",),
    unordered=("using_directive", "modifier"),
)
PHP = Style(
    rules={"array_creation_expression": _read_php_array, "object_creation_expression": read_new},
    control=CONTROL,
    literals={
        **dict.fromkeys(("string", "encapsed_string"), literals.make_quote_rule(rb"[nrtvef0-7xu]")),
        **dict.fromkeys(("heredoc", "nowdoc"), literals.read_indented),
        **dict.fromkeys(("boolean", "null"), literals.read_lower_case),
        **dict.fromkeys(("integer", "float"), literals.read_number),
        "shell_command_expression": literals.read_verbatim,
    },
    loose=_PLAIN,
    unordered=(
        "namespace_use_declaration",
        "visibility_modifier",
        "static_modifier",
        "final_modifier",
        "abstract_modifier",
    ),
)
KOTLIN = Style(
    rules={
        "function_body": _read_kotlin_body,
        **dict.fromkeys(("annotated_expression", "property_declaration"), _read_kotlin_annotations),
    },
    control=CONTROL,
    literals={
        "string_literal": _read_kotlin_string,
        "multiline_string_literal": _read_kotlin_text_block,
        "character_literal": literals.read_verbatim,
    },
    loose={**_PLAIN, "enum_class_body": (",", ";")},
    separators=(";",),
    unordered=("import",),
)
SWIFT = Style(
    rules={
        "tuple_expression": _read_swift_tuple,
        "control_transfer_statement": _read_swift_jump,
        "statements": _read_swift_statements,
    },
    literals={
        "line_string_literal": literals.read_interpolated,
        "multi_line_string_literal": literals.read_indented,
        **dict.fromkeys(
            ("raw_string_literal", "regex_literal", "diagnostic"), literals.read_verbatim
        ),
        **dict.fromkeys(("integer_literal", "hex_literal", "real_literal"), literals.read_number),
    },
    separators=(";",),
    unordered=("import_declaration",),
)
JSON = Style(rules={}, literals={"string": literals.read_verbatim})
