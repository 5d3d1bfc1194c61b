"""What clang-format, gofmt and their like change in the languages that descend from C."""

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
    kind_of,
    token,
    without,
)

_BLOCKS = ("compound_statement", "statement_block", "block")


def unbraced(node: Node, reader: Reader) -> Sequence[Item]:
    """`if (a) { b; }` is `if (a) b;`."""
    parts = reader.parts(node)
    for place, part in enumerate(parts):
        if (
            isinstance(part, Node)
            and part.type in _BLOCKS
            and len(inner := reader.parts(part)) == 3
        ):
            parts[place] = inner[1]
    return group(node.type, parts)


_CONTROLLING = (
    "if_statement else_clause else_if_clause for_statement for_in_statement for_range_loop enhanced_for_statement "
    "foreach_statement while_statement do_statement if_expression when_entry"
)
CONTROL = dict.fromkeys(_CONTROLLING.split(), unbraced)


def bare_new(node: Node, reader: Reader) -> Sequence[Item]:
    """`new A()` is `new A`, in JavaScript and PHP."""
    parts = reader.parts(node)
    kept = [
        p
        for p in parts
        if not (isinstance(p, Node) and p.type == "arguments" and len(reader.parts(p)) == 2)
    ]
    return group(node.type, kept)


def _decltype(node: Node, reader: Reader) -> Sequence[Item]:
    """`decltype((x))` is a reference, and `decltype(x)` is not."""
    parts = reader.parts(node)
    return group(
        node.type + str(list(map(kind_of, parts)).count("parenthesized_expression")), parts
    )


def _inactive(node: Node, reader: Reader) -> Sequence[Item]:
    """C#'s grammar leaves the other branches of an `#if` as text."""
    return (
        group(node.type, reader.parts(node))
        if node.child_count
        else tokens.macro_body(node, reader)
    )


def _go_results(node: Node, reader: Reader) -> Sequence[Item]:
    """`func f() (int)` is `func f() int`."""
    parts = reader.parts(node)
    result = node.child_by_field_name("result")
    if result is not None and result.type == "parameter_list":
        inner = without(reader.parts(result), *PARENTHESES)
        if not inner or (
            len(inner) == 1 and isinstance(inner[0], Node) and inner[0].child_count == 1
        ):
            parts[parts.index(result) : parts.index(result) + 1] = inner
    return group(node.type, parts)


def _php_array(node: Node, reader: Reader) -> Sequence[Item]:
    """`array(a)` is `[a]`."""
    return group(
        node.type, [token(b"[", node.children[0]), *without(reader.parts(node), "array", *"()[]")]
    )


def _kotlin_block_of_text(node: Node, reader: Reader) -> Sequence[Item]:
    trimmed = (
        reader.text[node.end_byte : node.end_byte + 200]
        .lstrip()
        .startswith((b".trimIndent()", b".trimMargin("))
    )
    return tokens.indented(node, reader) if trimmed else tokens.interpolated(node, reader)


def _kotlin_body(node: Node, reader: Reader) -> Sequence[Item]:
    """`{ return a }` is `= a`."""
    parts = reader.parts(node)
    inner = (
        reader.parts(parts[0]) if isinstance(parts[0], Node) and parts[0].type == "block" else []
    )
    if (
        len(inner) == 3
        and isinstance(only := inner[1], Node)
        and only.type in ("return_expression", "throw_expression")
    ):
        return group(
            node.type,
            [
                token(b"=", only),
                *(without(reader.parts(only), "return") if only.type[0] == "r" else [only]),
            ],
        )
    return group(node.type, parts)


def _kotlin_annotated(node: Node, reader: Reader) -> Sequence[Item]:
    """By its layout, the grammar reads `@A(b) val c` as an annotated `(b)` or an annotated `val c`."""
    first, *rest = parts = reader.parts(node)
    if node.type == "annotated_expression" and list(map(kind_of, rest)) == [
        "parenthesized_expression"
    ]:
        return reader.flatten(parts, shaped=False)
    if kind_of(first) == "modifiers":
        return [*reader.flatten([first], shaped=False), *group(node.type, rest)]
    return group(node.type, parts)


def _swift_tuple(node: Node, reader: Reader) -> Sequence[Item]:
    parts = reader.parts(node)
    return parts[1:2] if len(parts) == 3 else group(node.type, parts)


def _swift_jump(node: Node, reader: Reader) -> Sequence[Item]:
    """A value on the line after `return` is returned, though the grammar makes it a statement of its own."""
    return reader.parts(node)


def _swift_statements(node: Node, reader: Reader) -> Sequence[Item]:
    return [OPEN + b"statements", *reader.parts(node), CLOSE]


def _kotlin_string(node: Node, reader: Reader) -> Sequence[Item]:
    """`"${a}"` is `"$a"`."""
    spelling = re.sub(
        rb"(?<![\\$])\$\{\s*([A-Za-z_]\w*)\s*\}(?![\w\x80-\xff])", rb"$\1", reader.spelling(node)
    )
    return tokens.interpolated(node, reader) if b"${" in spelling else [token(spelling, node)]


_PLAIN = {"parenthesized_expression": PARENTHESES}

C = Style(
    rules={"decltype": _decltype},
    control=CONTROL,
    literals={
        **dict.fromkeys(("string_literal", "concatenated_string"), tokens.quoted),
        **dict.fromkeys(("char_literal", "raw_string_literal"), tokens.verbatim),
        "number_literal": tokens.lower_case,
        "preproc_arg": tokens.macro_body,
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
        _go_results,
    ),
    literals={
        **dict.fromkeys(
            ("interpreted_string_literal", "raw_string_literal", "rune_literal"), tokens.verbatim
        ),
        **dict.fromkeys(("int_literal", "float_literal", "imaginary_literal"), tokens.number),
    },
    loose={**_PLAIN, "parenthesized_type": PARENTHESES, "for_clause": ()},
    separators=(";",),
    unordered=("import_spec",),
)
JAVA = Style(
    rules={},
    control=CONTROL,
    literals={
        "string_literal": tokens.indented,
        "character_literal": tokens.verbatim,
        **dict.fromkeys(
            ("decimal_integer_literal", "hex_integer_literal", "decimal_floating_point_literal"),
            tokens.number,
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
            ("string_literal", "verbatim_string_literal", "character_literal"), tokens.verbatim
        ),
        "interpolation_format_clause": tokens.verbatim,
        "interpolated_string_expression": tokens.interpolated,
        "raw_string_literal": tokens.indented,
        **dict.fromkeys(("preproc_else", "preproc_elif"), _inactive),
    },
    loose=_PLAIN,
    separators=("#",),
    unordered=("using_directive", "modifier"),
)
PHP = Style(
    rules={"array_creation_expression": _php_array, "object_creation_expression": bare_new},
    control=CONTROL,
    literals={
        **dict.fromkeys(("string", "encapsed_string"), tokens.either_quote(rb"[nrtvef0-7xu]")),
        **dict.fromkeys(("heredoc", "nowdoc"), tokens.indented),
        **dict.fromkeys(("boolean", "null"), tokens.lower_case),
        **dict.fromkeys(("integer", "float"), tokens.number),
        "shell_command_expression": tokens.verbatim,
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
        "function_body": _kotlin_body,
        **dict.fromkeys(("annotated_expression", "property_declaration"), _kotlin_annotated),
    },
    control=CONTROL,
    literals={
        "string_literal": _kotlin_string,
        "multiline_string_literal": _kotlin_block_of_text,
        "character_literal": tokens.verbatim,
    },
    loose={**_PLAIN, "enum_class_body": (",", ";")},
    separators=(";",),
    unordered=("import",),
)
SWIFT = Style(
    rules={
        "tuple_expression": _swift_tuple,
        "control_transfer_statement": _swift_jump,
        "statements": _swift_statements,
    },
    literals={
        "line_string_literal": tokens.interpolated,
        "multi_line_string_literal": tokens.indented,
        **dict.fromkeys(("raw_string_literal", "regex_literal", "diagnostic"), tokens.verbatim),
        **dict.fromkeys(("integer_literal", "hex_literal", "real_literal"), tokens.number),
    },
    separators=(";",),
    unordered=("import_declaration",),
)
JSON = Style(rules={}, literals={"string": tokens.verbatim})
