"""Lists the definitions in a syntax tree, under dotted names."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from itertools import zip_longest
from typing import NamedTuple

from tree_sitter import Node

from git_cairn.code.syntax.languages import Language
from git_cairn.code.syntax.names import Name, read_name

# A definition inside this many others is no symbol of its own.
MAX_NESTING = 100
_PUNCTUATION = (",", ";", "(", ")")
_ROLES = ("functions", "types", "values", "outlines", "wrappers", "prefixes", "anonymous")

Roles = dict[str, str]
"""For each kind of node, the field of `Language` that lists it."""


class Definition(NamedTuple):
    name: str
    parts: tuple[Node | bytes, ...]
    """Its node, with its decorators, modifiers and the like."""
    name_nodes: tuple[Node, ...]
    start: int
    end: int
    outline: bool
    """Whether it is only declared or extended here."""
    is_value: bool


class _Visit(NamedTuple):
    """A node that is still to be searched, and what surrounds it."""

    node: Node
    scope: tuple[str, ...] = ()
    is_local: bool = False
    leading: tuple[Node | bytes, ...] = ()
    start: int | None = None
    """Where what leads it starts, if that belongs to it alone."""
    trailing: tuple[Node, ...] = ()

    @property
    def first_byte(self) -> int:
        return self.node.start_byte if self.start is None else self.start


def list_definitions(
    root: Node, text: bytes, language: Language, *, nested: bool
) -> list[Definition]:
    """Return the definitions in the order of the file.

    The insides of functions, which are most of a file, are searched only if `nested`.
    """
    roles = _map_roles(language)
    definitions = []
    pending = [_Visit(root)]
    while pending:
        visit = pending.pop()
        role = roles.get(visit.node.type, "")
        if role == "wrappers":
            pending += reversed(list(_unwrap_definitions(visit, roles)))
            continue
        scope = visit.scope
        name = read_name(visit.node, text) if _is_symbol(visit, role, roles) else None
        if name:
            if len(scope) > MAX_NESTING:
                continue
            definitions.append(_make_definition(visit, name, role))
            if role != "values" or not _defines_another(visit.node):
                scope = (*scope, *name.parts)
        if role == "functions" and not nested:
            continue
        is_local = role in ("functions", "anonymous") or (visit.is_local and role != "types")
        pending += reversed(list(_visit_children(visit.node, scope, is_local, roles)))
    return definitions


@cache
def _map_roles(language: Language) -> Roles:
    return {kind: role for role in _ROLES for kind in getattr(language, role).split()}


def _make_definition(visit: _Visit, name: Name, role: str) -> Definition:
    parts = (*visit.leading, visit.node, *visit.trailing)
    return Definition(
        name=".".join((*visit.scope, *name.parts)),
        parts=parts,
        name_nodes=name.nodes,
        start=visit.first_byte,
        end=max(part.end_byte for part in parts if isinstance(part, Node)),
        outline=role == "outlines" or name.declared_only,
        is_value=role == "values",
    )


def _is_symbol(visit: _Visit, role: str, roles: Roles) -> bool:
    """A variable is one only outside a function, or where its value is a function."""
    if role != "values":
        return role in ("functions", "types", "outlines")
    node = visit.node
    value = node.child_by_field_name("value") or node.child_by_field_name("right")
    if value is not None and roles.get(value.type) == "anonymous":
        return True
    return not visit.is_local and node.type != "pair"


def _defines_another(node: Node) -> bool:
    """Whether it defines two things side by side: `a = b = 1`, `typedef struct tag {…} name`."""
    right = node.child_by_field_name("right")
    if right is not None and right.type == node.type:
        return True
    type_node = node.child_by_field_name("type")
    return type_node is not None and type_node.child_by_field_name("name") is not None


def _visit_children(
    node: Node, scope: tuple[str, ...], is_local: bool, roles: Roles
) -> Iterator[_Visit]:
    """Yield each child that is large enough to hold a definition, with the prefixes before it."""
    prefixes: list[Node] = []
    children = node.named_children
    for child, following in zip_longest(children, children[1:]):
        if roles.get(child.type) == "prefixes":
            prefixes.append(child)
            continue
        if child.is_extra and not child.is_error:
            continue
        if child.descendant_count > 2:
            start = prefixes[0].start_byte if prefixes else None
            trailing = (following,) if _belongs_to(following, child) else ()
            yield _Visit(child, scope, is_local, tuple(prefixes), start, trailing)
        prefixes = []


def _belongs_to(following: Node | None, node: Node) -> bool:
    """Whether the next node is really part of this one.

    Ruby's grammar puts a heredoc after the statement that opens it, and any grammar may leave an
    error outside.
    """
    if following is None:
        return False
    if following.is_error:
        return following.start_point.row == node.end_point.row == following.end_point.row
    return following.type == "heredoc_body"


def _unwrap_definitions(wrapper: _Visit, roles: Roles) -> Iterator[_Visit]:
    """Yield each definition in a wrapper, led by the rest of the wrapper."""
    wrapped = []
    leading = list(wrapper.leading)
    for child in wrapper.node.children:
        if child.type in _PUNCTUATION or (child.is_extra and child.type not in roles):
            continue
        if child.is_named and roles.get(child.type, "prefixes") != "prefixes":
            wrapped.append(child)
        else:
            leading.append(child)
    if not wrapped:
        yield from _visit_children(wrapper.node, wrapper.scope, wrapper.is_local, roles)
    start = wrapper.first_byte if len(wrapped) == 1 else None
    for child, implied in zip(wrapped, _list_implied_values(wrapped), strict=True):
        yield _Visit(child, wrapper.scope, wrapper.is_local, (*leading, *implied), start)


def _list_implied_values(siblings: list[Node]) -> Iterator[tuple[Node | bytes, ...]]:
    """Yield what the meaning of each rests on, besides its own text.

    In Go a constant with no value repeats the last one given, and `iota` is its position.
    """
    implied: tuple[Node | bytes, ...] = ()
    uses_iota = False
    for position, sibling in enumerate(siblings):
        if sibling.type == "const_spec":
            value = sibling.child_by_field_name("value")
            if value is not None:
                implied = (value,)
                uses_iota = "(iota)" in str(value)
            if uses_iota:
                implied = (implied[0], b"%d" % position)
        yield implied
