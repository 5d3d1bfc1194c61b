"""The relations that memories state, as a graph."""

from __future__ import annotations

from collections import defaultdict
from typing import NamedTuple

from git_cairn.memories.selection import with_drift
from git_cairn.recall.show import SHOWN_KINDS
from git_cairn.records.entry import Entry
from git_cairn.records.format import JsonObject
from git_cairn.store import entries, removal
from git_cairn.store.entries import Filters
from git_cairn.store.queries import docs as queries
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
    """Return every relation whose two ends the view sees.

    With `around`, a typed ID, it returns only what is connected to that entry.
    """
    edges = list_stated_edges(store, view)
    centre = set()
    if around:
        centre.add(entries.resolve_id(store, around, SHOWN_KINDS))
    ends = entries.load_by_ids(store, view, centre | collect_ends(edges))
    living = {entry.id for entry in ends.values() if not (entry.forgotten or entry.expired)}
    edges = [edge for edge in edges if edge.source in living and edge.target in living]

    kept = _find_connected(edges, centre) if centre else collect_ends(edges)
    nodes = with_drift(store, view, [ends[entry_id] for entry_id in sorted(kept & living)])
    return Graph(nodes, [edge for edge in edges if edge.source in kept])


def list_stated_edges(store: Store, view: View) -> list[Edge]:
    """Return the relations that the view's memories state, even to what is forgotten.

    A relation to a memory that was merged away leads to the memory that took its place.
    """
    seqs = queries.list_relating_seqs(store)
    stating = [entry for _, entry in entries.iter_current(store, view, seqs, Filters())]
    target_ids = {relation.id for entry in stating for relation in entry.revision.relates}
    successors = {}
    for target in entries.load_by_ids(store, view, target_ids).values():
        successors[target.id] = (removal.find_successor(store, view, target) or target).id
    edges = []
    for entry in stating:
        for relation in entry.revision.relates:
            edges.append(
                Edge(entry.id, successors.get(relation.id, relation.id), relation.relation)
            )
    return [edge for edge in dict.fromkeys(edges) if edge.source != edge.target]


def collect_ends(edges: list[Edge]) -> set[str]:
    return {end for edge in edges for end in (edge.source, edge.target)}


def _find_connected(edges: list[Edge], start: set[str]) -> set[str]:
    neighbours = defaultdict(list)
    for edge in edges:
        neighbours[edge.source].append(edge.target)
        neighbours[edge.target].append(edge.source)
    connected = set()
    pending = list(start)
    while pending:
        entry_id = pending.pop()
        if entry_id not in connected:
            connected.add(entry_id)
            pending += neighbours[entry_id]
    return connected
