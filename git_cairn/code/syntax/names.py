"""The dotted name that a definition gives itself, whatever its language calls the parts."""

from __future__ import annotations

import re
from typing import NamedTuple

from tree_sitter import Node

_MAX_LENGTH = 500
_NAME_FIELDS = ("declarator", "name", "left", "property", "key")
# Definitions that have no field for their name, and the kind of child that holds it.
_NAME_CHILDREN = {
    "property_declaration": "variable_declaration",
    "const_element": "name",
    "variable_declarator": "identifier",
    "type_alias": "identifier",
    "secondary_constructor": "constructor",
    "deinit_declaration": "deinit",
    "subscript_declaration": "subscript",
    "indexer_declaration": "this",
    "operator_declaration": "operator",
}
# Besides declarators, these kinds only wrap the name.
_NAME_WRAPPERS = {"variable_declaration", "pattern"}
# Without a body, these only mention something that is defined elsewhere.
_NEEDS_BODY = {
    "struct_specifier",
    "union_specifier",
    "enum_specifier",
    "class_specifier",
    "namespace_definition",
}
_NOT_NAMES = ("_pattern", "_list", "subscript", "subscript_expression")
_IMPLIED_PARTS = ("prototype", "exports")
_TYPE_ARGUMENTS = re.compile(r"<[^<>]*>|\[[^\[\]]*\]")
_OPERATOR = re.compile(r"\boperator\b\s*(\(\s*\)|[^(]+)")
_PART = re.compile(r"[\w$#@~-]+[?!=]?|[-+*/%<>=!&|^~\[\]@?]+")


class Name(NamedTuple):
    parts: tuple[str, ...]
    nodes: tuple[Node, ...]
    """Where it is spelled, which a fingerprint leaves out."""
    declared_only: bool = False


def read_name(node: Node, text: bytes) -> Name | None:
    """Return the name of a definition, or None if it has none that a person could type."""
    if node.type in _NEEDS_BODY and node.child_by_field_name("body") is None:
        return None
    name_node, function_declarator = _unwrap_declarators(_find_name_child(node))
    if name_node is None:
        return None
    parts = _split_name(name_node, text)
    if not parts:
        return None

    owner = _find_receiver_type(node)
    if owner:
        return Name((*_split_name(owner, text), *parts), (owner, name_node))
    if function_declarator is None:
        return Name(parts, (name_node,), declared_only=node.children[0].type == "extension")
    if node.type != "function_definition":
        return Name(parts, (name_node,), declared_only=True)
    if _is_macro_call(node, parts):
        # A macro such as TEST(Suite, Case) defines something that is known by its arguments.
        _, *arguments = re.findall(r"\w+", _read_text(function_declarator, text)) or [""]
        if arguments:
            parameters = function_declarator.child_by_field_name("parameters")
            return Name(tuple(arguments), (parameters or function_declarator,))
    if parts[-1] in ("if", "for", "while", "switch"):
        return None  # the parser has lost its way in a macro
    return Name(parts, (name_node,))


def _find_name_child(node: Node) -> Node | None:
    if node.type == "impl_item":
        return node.child_by_field_name("type")
    if node.type in _NAME_CHILDREN:
        for child in node.children:
            if child.type == _NAME_CHILDREN[node.type]:
                return child
    return next(filter(None, map(node.child_by_field_name, _NAME_FIELDS)), None)


def _unwrap_declarators(node: Node | None) -> tuple[Node | None, Node | None]:
    """Return the name inside something like `*f(int)`, and the function declarator, if any."""
    function_declarator = None
    while node is not None and (node.type.endswith("_declarator") or node.type in _NAME_WRAPPERS):
        if node.type == "function_declarator":
            function_declarator = node
        inner = node.child_by_field_name("declarator")
        inner = inner or node.child_by_field_name("bound_identifier")
        node = inner or next((child for child in node.named_children if not child.is_extra), None)
    return node, function_declarator


def _is_macro_call(definition: Node, parts: tuple[str, ...]) -> bool:
    if len(parts) != 1 or definition.child_by_field_name("type"):
        return False
    return parts[0].isupper() and len(parts[0]) > 3


def _find_receiver_type(method: Node) -> Node | None:
    """Return the type to which a Go method belongs."""
    receiver = method.child_by_field_name("receiver")
    pending = [receiver] if receiver else []
    while pending:
        node = pending.pop()
        if node.type == "type_identifier":
            return node
        pending += reversed(node.named_children)
    return None


def _read_text(node: Node, text: bytes) -> str:
    end = min(node.end_byte, node.start_byte + _MAX_LENGTH)
    return text[node.start_byte : end].decode(errors="replace")


def _split_name(node: Node, text: bytes) -> tuple[str, ...]:
    """Return the parts of a name such as `Map<K, V>::insert`, or none if it is no name."""
    spelling = _read_text(node, text)
    if spelling.isidentifier():
        return (spelling,)
    if node.has_error or node.type.endswith(_NOT_NAMES) or node.type == "attribute":
        return ()
    operator_parts = []
    operator = _OPERATOR.search(spelling)
    if operator:
        spelling = spelling[: operator.start()]
        operator_parts.append("operator" + "".join(operator[1].split()))
    while re.search(r"\w", spelling) and _TYPE_ARGUMENTS.search(spelling):
        spelling = _TYPE_ARGUMENTS.sub("", spelling)
    if node.type == "variable_name":
        spelling = spelling.lstrip("$")
    elif node.type in ("reference_type", "pointer_type", "dynamic_type"):
        spelling = re.sub(r"[&*]|'\w+|\b(mut|const|dyn)\b", "", spelling)
    parts = _PART.findall(spelling.removeprefix("module.").replace("~ ", "~"))
    if len(parts) > 1:
        parts = [part for part in parts if part not in _IMPLIED_PARTS]
    return (*parts, *operator_parts)
