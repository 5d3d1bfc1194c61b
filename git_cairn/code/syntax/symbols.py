"""Lists the definitions in a syntax tree, under dotted names."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache
from itertools import zip_longest
from typing import NamedTuple

from tree_sitter import Node

from git_cairn.code.syntax.languages import Language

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
_NEEDS_BODY = {
    "struct_specifier",
    "union_specifier",
    "enum_specifier",
    "class_specifier",
    "namespace_definition",
}
_ARGUMENTS = re.compile(r"<[^<>]*>|\[[^\[\]]*\]")
_OPERATOR = re.compile(r"\boperator\b\s*(\(\s*\)|[^(]+)")
_PART = re.compile(r"[\w$#@~-]+[?!=]?|[-+*/%<>=!&|^~\[\]@?]+")
_UNSAID = ("prototype", "exports")
_MAX_LENGTH = 500

# A definition inside this many others is no symbol of its own.
MAX_NESTING = 100
_PUNCTUATION = (",", ";", "(", ")")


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
    while spelled is not None and (
        spelled.type.endswith("_declarator") or spelled.type in _INDIRECT
    ):
        callable_ = spelled if spelled.type == "function_declarator" else callable_
        inner = spelled.child_by_field_name("declarator") or spelled.child_by_field_name(
            "bound_identifier"
        )
        spelled = inner or next(
            (child for child in spelled.named_children if not child.is_extra), None
        )
    if spelled is None or not (parts := _parts(spelled, text)):
        return None
    if (receiver := node.child_by_field_name("receiver")) and (
        owner := _first(receiver, "type_identifier")
    ):
        return Name((*_parts(owner, text), *parts), (owner, spelled))
    if (
        kind == "function_definition"
        and callable_
        and parts[0].isupper()
        and not node.child_by_field_name("type")
    ):
        # A macro such as TEST(Suite, Case) defines something that is known by its arguments.
        arguments = re.findall(r"\w+", _spelling(callable_, text))
        if len(arguments) > 1 and len(parts) == 1 and len(parts[0]) > 3:
            return Name(
                tuple(arguments[1:]), (callable_.child_by_field_name("parameters") or callable_,)
            )
    if (
        kind == "function_definition"
        and callable_
        and parts[-1] in ("if", "for", "while", "switch")
    ):
        return None  # the parser has lost its way in a macro
    declared_only = (callable_ is not None and kind != "function_definition") or node.children[
        0
    ].type == "extension"
    return Name(parts, (spelled,), declared_only)


_INDIRECT = {"variable_declaration", "pattern"}


def _naming_child(node: Node) -> Node | None:
    if node.type == "impl_item":
        return node.child_by_field_name("type")
    if (kinds := _HELD_BY.get(node.type)) and (
        held := next((c for c in node.children if c.type in kinds), None)
    ):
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
    return text[node.start_byte : min(node.end_byte, node.start_byte + _MAX_LENGTH)].decode(
        errors="replace"
    )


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


class Definition(NamedTuple):
    name: str
    parts: tuple[Node | bytes, ...]  # the definition with its decorators, modifiers and the like
    naming: tuple[Node, ...]
    start: int
    end: int
    outline: bool
    value: bool


class _Place(NamedTuple):
    """A node that is still to be searched, and what surrounds it."""

    node: Node
    scope: tuple[str, ...] = ()
    local: bool = False
    lead: tuple[Node | bytes, ...] = ()
    start: int | None = None
    trail: tuple[Node, ...] = ()


@cache
def _roles(language: Language) -> dict[str, str]:
    roles = ("functions", "types", "values", "outlines", "wrappers", "prefixes", "anonymous")
    return {kind: role for role in roles for kind in getattr(language, role).split()}


def definitions(root: Node, text: bytes, language: Language, *, nested: bool) -> list[Definition]:
    """In the order of the file. The insides of functions, which are most of a file, are searched only if `nested`."""
    roles = _roles(language)
    found = []
    pending = [_Place(root)]
    while pending:
        place = pending.pop()
        node, scope, local = place[:3]
        role = roles.get(node.type)
        if role == "wrappers":
            pending += reversed(list(_unwrapped(place, roles)))
            continue
        if (
            role
            and role != "anonymous"
            and _counts(node, role, local, roles)
            and (name := name_of(node, text))
        ):
            if len(scope) > MAX_NESTING:
                continue
            outer, scope = scope, (*scope, *name.parts)
            start = node.start_byte if place.start is None else place.start
            outline = role == "outlines" or name.declared_only
            parts = (*place.lead, node, *place.trail)
            end = max(part.end_byte for part in parts if isinstance(part, Node))
            found.append(
                Definition(
                    ".".join(scope), parts, name.nodes, start, end, outline, role == "values"
                )
            )
            if role == "values" and _defines_another(node):
                scope = outer
        if role == "functions" and not nested:
            continue
        local = role in ("functions", "anonymous") or (local and role != "types")
        pending += reversed(list(_inside(node, scope, local, roles)))
    return found


def _counts(node: Node, role: str, local: bool, roles: dict[str, str]) -> bool:
    if role != "values":
        return role != "prefixes"
    value = node.child_by_field_name("value") or node.child_by_field_name("right")
    if value is not None and roles.get(value.type) == "anonymous":
        return True
    return not local and node.type != "pair"


def _defines_another(node: Node) -> bool:
    """`a = b = 1` and `typedef struct tag {…} name` each define two things, side by side."""
    right, kind = node.child_by_field_name("right"), node.child_by_field_name("type")
    return bool((right and right.type == node.type) or (kind and kind.child_by_field_name("name")))


def _inside(
    node: Node, scope: tuple[str, ...], local: bool, roles: dict[str, str]
) -> Iterator[_Place]:
    lead: list[Node] = []
    children = node.named_children
    for child, following in zip_longest(children, children[1:]):
        if roles.get(child.type) == "prefixes":
            lead.append(child)
        elif not child.is_extra or child.is_error:
            if child.descendant_count > 2:
                trail = (following,) if following is not None and _trails(child, following) else ()
                yield _Place(
                    child, scope, local, tuple(lead), lead[0].start_byte if lead else None, trail
                )
            lead = []


def _trails(node: Node, following: Node) -> bool:
    """Ruby's grammar puts a heredoc after the statement that opens it, and any grammar may leave an error outside."""
    if following.is_error:
        return following.start_point.row == node.end_point.row == following.end_point.row
    return following.type == "heredoc_body"


def _unwrapped(place: _Place, roles: dict[str, str]) -> Iterator[_Place]:
    """Each definition in a wrapper, with the rest of the wrapper as its lead."""
    children = [
        child
        for child in place.node.children
        if child.type not in _PUNCTUATION and (child.type in roles or not child.is_extra)
    ]
    held = [
        child
        for child in children
        if child.is_named and roles.get(child.type, "prefixes") != "prefixes"
    ]
    if not held:
        yield from _inside(place.node, place.scope, place.local, roles)
    ids = {child.id for child in held}
    lead = (*place.lead, *(child for child in children if child.id not in ids))
    start = place.node.start_byte if place.start is None else place.start
    counted: tuple[Node | bytes, ...] = ()
    for position, child in enumerate(held):
        if child.type == "const_spec":
            # In Go a constant with no value repeats the last one given, and `iota` is its position.
            value = child.child_by_field_name("value")
            if value is not None:
                counted = (value, b"") if "(iota)" in str(value) else (value,)
            counted = (counted[0], b"%d" % position) if len(counted) > 1 else counted
        yield _Place(
            child, place.scope, place.local, (*lead, *counted), start if len(held) == 1 else None
        )
