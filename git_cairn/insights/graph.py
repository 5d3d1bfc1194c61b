"""The relations that memories state, as a graph."""

from __future__ import annotations

from typing import NamedTuple

from git_cairn.memories.selection import with_drift
from git_cairn.recall.show import SHOWN_KINDS
from git_cairn.records.entry import Entry
from git_cairn.records.format import JsonObject
from git_cairn.store import entries
from git_cairn.store.entries import Filters
from git_cairn.store.store import Store
from git_cairn.store.view import View


class Edge(NamedTuple):
    source: str
    target: str
    relation: str


class Graph(NamedTuple):
    nodes: list[Entry]
    edges: list[Edge]

    def as_json(self) -> JsonObject:
        return {
            "nodes": [node.as_json() for node in self.nodes],
            "edges": [edge._asdict() for edge in self.edges],
        }


def build_graph(store: Store, view: View, around: str | None = None) -> Graph:
    """Every relation whose two ends the view sees or, `around` a typed ID, those connected to that entry."""
    stating = entries.iter_newest(
        store, view, Filters(), "r.seq IN (SELECT seq FROM edges WHERE role = 'relates')"
    )
    edges = [
        Edge(entry.id, one["id"], one["relation"])
        for entry in stating
        for one in entry.body.get("relates", ())
    ]
    start = {entries.resolve_id(store, around, SHOWN_KINDS)} if around else set()
    ends = entries.load_by_ids(store, view, start | _ends(edges))
    living = {entry.id: entry for entry in ends.values() if not (entry.forgotten or entry.expired)}
    edges = [edge for edge in edges if edge.source in living and edge.target in living]
    kept = _connected(edges, start) if around else _ends(edges)
    nodes = with_drift(store, view, (living[one] for one in sorted(kept) if one in living))
    return Graph(nodes, [edge for edge in edges if edge.source in kept])


def _ends(edges: list[Edge]) -> set[str]:
    return {end for edge in edges for end in (edge.source, edge.target)}


def _connected(edges: list[Edge], start: set[str]) -> set[str]:
    neighbours: dict[str, list[str]] = {}
    for source, target, _ in edges:
        neighbours.setdefault(source, []).append(target)
        neighbours.setdefault(target, []).append(source)
    found, pending = set(), list(start)
    while pending:
        if (one := pending.pop()) not in found:
            found.add(one)
            pending += neighbours.get(one, ())
    return found
