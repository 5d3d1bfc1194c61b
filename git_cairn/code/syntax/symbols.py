"""Lists the definitions in a syntax tree, under dotted names."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from itertools import zip_longest
from typing import NamedTuple

from tree_sitter import Node

from git_cairn.code.syntax.languages import Language
from git_cairn.code.syntax.names import name_of

# A definition inside this many others is no symbol of its own.
MAX_NESTING = 100
_PUNCTUATION = (",", ";", "(", ")")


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
        if role and role != "anonymous" and _counts(node, role, local, roles) and (name := name_of(node, text)):
            if len(scope) > MAX_NESTING:
                continue
            outer, scope = scope, (*scope, *name.parts)
            start = node.start_byte if place.start is None else place.start
            outline = role == "outlines" or name.declared_only
            parts = (*place.lead, node, *place.trail)
            end = max(part.end_byte for part in parts if isinstance(part, Node))
            found.append(Definition(".".join(scope), parts, name.nodes, start, end, outline, role == "values"))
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


def _inside(node: Node, scope: tuple[str, ...], local: bool, roles: dict[str, str]) -> Iterator[_Place]:
    lead: list[Node] = []
    children = node.named_children
    for child, following in zip_longest(children, children[1:]):
        if roles.get(child.type) == "prefixes":
            lead.append(child)
        elif not child.is_extra or child.is_error:
            if child.descendant_count > 2:
                trail = (following,) if following is not None and _trails(child, following) else ()
                yield _Place(child, scope, local, tuple(lead), lead[0].start_byte if lead else None, trail)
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
    held = [child for child in children if child.is_named and roles.get(child.type, "prefixes") != "prefixes"]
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
        yield _Place(child, place.scope, place.local, (*lead, *counted), start if len(held) == 1 else None)
