"""The dotted name that a definition gives itself, whatever its language calls the parts."""

from __future__ import annotations

import re
from typing import NamedTuple

from tree_sitter import Node

_FIELDS = ("declarator", "name", "left", "property", "key")
# Definitions that have no field for their name, and the kinds of child that hold it.
_HELD_BY = {
    "property_declaration": ("variable_declaration",),
    "const_element": ("name",),
    "variable_declarator": ("identifier",),
    "type_alias": ("identifier",),
    "secondary_constructor": ("constructor",),
    "deinit_declaration": ("deinit",),
    "subscript_declaration": ("subscript",),
    "indexer_declaration": ("this",),
    "operator_declaration": ("operator",),
}
_NEEDS_BODY = {"struct_specifier", "union_specifier", "enum_specifier", "class_specifier", "namespace_definition"}
_ARGUMENTS = re.compile(r"<[^<>]*>|\[[^\[\]]*\]")
_OPERATOR = re.compile(r"\boperator\b\s*(\(\s*\)|[^(]+)")
_PART = re.compile(r"[\w$#@~-]+[?!=]?|[-+*/%<>=!&|^~\[\]@?]+")
_UNSAID = ("prototype", "exports")
_MAX_LENGTH = 500


class Name(NamedTuple):
    parts: tuple[str, ...]
    nodes: tuple[Node, ...]  # where it is spelled, which a fingerprint leaves out
    declared_only: bool = False


def name_of(node: Node, text: bytes) -> Name | None:
    kind = node.type
    if kind in _NEEDS_BODY and node.child_by_field_name("body") is None:
        return None
    spelled = _naming_child(node)
    callable_ = None
    while spelled is not None and (spelled.type.endswith("_declarator") or spelled.type in _INDIRECT):
        callable_ = spelled if spelled.type == "function_declarator" else callable_
        inner = spelled.child_by_field_name("declarator") or spelled.child_by_field_name("bound_identifier")
        spelled = inner or next((child for child in spelled.named_children if not child.is_extra), None)
    if spelled is None or not (parts := _parts(spelled, text)):
        return None
    if (receiver := node.child_by_field_name("receiver")) and (owner := _first(receiver, "type_identifier")):
        return Name((*_parts(owner, text), *parts), (owner, spelled))
    if kind == "function_definition" and callable_ and parts[0].isupper() and not node.child_by_field_name("type"):
        # A macro such as TEST(Suite, Case) defines something that is known by its arguments.
        arguments = re.findall(r"\w+", _spelling(callable_, text))
        if len(arguments) > 1 and len(parts) == 1 and len(parts[0]) > 3:
            return Name(tuple(arguments[1:]), (callable_.child_by_field_name("parameters") or callable_,))
    if kind == "function_definition" and callable_ and parts[-1] in ("if", "for", "while", "switch"):
        return None  # the parser has lost its way in a macro
    declared_only = (callable_ is not None and kind != "function_definition") or node.children[0].type == "extension"
    return Name(parts, (spelled,), declared_only)


_INDIRECT = {"variable_declaration", "pattern"}


def _naming_child(node: Node) -> Node | None:
    if node.type == "impl_item":
        return node.child_by_field_name("type")
    if (kinds := _HELD_BY.get(node.type)) and (held := next((c for c in node.children if c.type in kinds), None)):
        return held
    return next(filter(None, map(node.child_by_field_name, _FIELDS)), None)


def _first(node: Node, kind: str) -> Node | None:
    pending = [node]
    while pending:
        if (node := pending.pop()).type == kind:
            return node
        pending += reversed(node.named_children)
    return None


def _spelling(node: Node, text: bytes) -> str:
    return text[node.start_byte : min(node.end_byte, node.start_byte + _MAX_LENGTH)].decode(errors="replace")


def _parts(node: Node, text: bytes) -> tuple[str, ...]:
    spelling = _spelling(node, text)
    if spelling.isidentifier():
        return (spelling,)
    if (
        node.has_error
        or node.type.endswith(("_pattern", "_list", "subscript", "subscript_expression"))
        or node.type == "attribute"
    ):
        return ()
    last: tuple[str, ...] = ()
    if operator := _OPERATOR.search(spelling):
        spelling, last = spelling[: operator.start()], ("operator" + "".join(operator[1].split()),)
    while re.search(r"\w", spelling) and (plainer := _ARGUMENTS.sub("", spelling)) != spelling:
        spelling = plainer
    if node.type == "variable_name":
        spelling = spelling.lstrip("$")
    elif node.type in ("reference_type", "pointer_type", "dynamic_type"):
        spelling = re.sub(r"[&*]|'\w+|\b(mut|const|dyn)\b", "", spelling)
    parts = _PART.findall(spelling.removeprefix("module.").replace("~ ", "~"))
    return (*(part for part in parts if part not in _UNSAID or len(parts) == 1), *last)
