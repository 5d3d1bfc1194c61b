"""Where topics, their memories and the relations between them are drawn."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from itertools import count
from typing import NamedTuple

from git_cairn.insights.graph import Edge
from git_cairn.insights.topics import Insights
from git_cairn.records.entry import Entry

MAX_ISLANDS, MAX_DOTS = 20, 60
_GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))
_LABEL_WIDTH, _LABEL_HEIGHT, _MARGIN = 140, 40, 6
_LEAST_WIDTH, _ASPECT = 720, 1.3


class Group(NamedTuple):
    """A topic or, with the ID 0, the memories that are in none."""

    id: int
    label: str
    summary: str | None
    members: Sequence[Entry]
    x: float
    y: float

    @property
    def stale(self) -> int:
        return sum(member.stale for member in self.members)


class Dot(NamedTuple):
    entry: Entry
    x: float
    y: float


class Island(NamedTuple):
    group: Group
    x: float
    y: float
    radius: float
    dots: Sequence[Dot] = ()

    @property
    def box(self) -> tuple[float, float, float, float]:
        """With its label, which hangs below."""
        half = max(self.radius, _LABEL_WIDTH / 2)
        return (
            self.x - half,
            self.y - self.radius - _MARGIN,
            self.x + half,
            self.y + self.radius + _LABEL_HEIGHT,
        )


class Bridge(NamedTuple):
    relation: str
    path: str


class Chart(NamedTuple):
    view_box: str
    islands: list[Island]
    bridges: list[Bridge]
    dot_radius: float


def groups(found: Insights) -> list[Group]:
    topics = [
        Group(one.id, one.label, one.summary, one.members, one.x, one.y) for one in found.topics
    ]
    return topics + (
        [Group(0, "In no topic", None, found.unclustered, 1, 1)] if found.unclustered else []
    )


def draw(every: Sequence[Group], edges: Sequence[Edge], chosen: Group | None) -> Chart | None:
    """The largest groups and the chosen one, each as near to its own place as the others allow."""
    largest = sorted(every, key=lambda group: -len(group.members))
    shown = [group for place, group in enumerate(largest) if place < MAX_ISLANDS or group is chosen]
    related = {end for edge in edges for end in (edge.source, edge.target)}
    # Dots shrink as they grow many, or the whole would have to, and its labels with it.
    dot_count = sum(min(len(group.members), MAX_DOTS) for group in shown)
    spacing = min(11, 150 / math.sqrt(dot_count or 1))
    side, islands = min(150 * math.sqrt(len(shown)), 440), list[Island]()
    for group in shown:
        radius = spacing * (math.sqrt(min(len(group.members), MAX_DOTS)) + 1.5)
        tried = (
            Island(group, x, y, radius)
            for x, y in _spiral(group.x * side * _ASPECT, group.y * side * 0.8, 8)
        )
        free = next(one for one in tried if not any(_overlap(one, other) for other in islands))
        # When not all fit, those that have something to show go first.
        members = sorted(
            group.members, key=lambda entry: (entry.id not in related, not entry.stale)
        )[:MAX_DOTS]
        places = zip(members[::-1], _spiral(free.x, free.y, spacing), strict=False)
        islands.append(free._replace(dots=[Dot(entry, x, y) for entry, (x, y) in places]))
    dots = {dot.entry.id: dot for island in islands for dot in island.dots}
    bridges = [
        Bridge(edge.relation, _curve(dots[edge.source], dots[edge.target]))
        for edge in edges
        if edge.source in dots and edge.target in dots
    ]
    return (
        Chart(_view_box(islands), islands, bridges, round(spacing * 0.56, 1)) if islands else None
    )


def _spiral(x: float, y: float, spacing: float) -> Iterator[tuple[float, float]]:
    """A sunflower's seeds: evenly spread, from the centre out."""
    for seed in count():
        reach, angle = spacing * math.sqrt(seed + 0.4), seed * _GOLDEN_ANGLE
        yield round(x + reach * math.cos(angle), 1), round(y + reach * math.sin(angle), 1)


def _overlap(one: Island, other: Island) -> bool:
    a, b = one.box, other.box
    return a[0] < b[2] and b[0] < a[2] and a[1] < b[3] and b[1] < a[3]


def _curve(start: Dot, end: Dot) -> str:
    bend_x, bend_y = (
        (start.x + end.x) / 2 + (end.y - start.y) / 5,
        (start.y + end.y) / 2 - (end.x - start.x) / 5,
    )
    return f"M{start.x} {start.y}Q{bend_x:.1f} {bend_y:.1f} {end.x} {end.y}"


def _view_box(islands: Sequence[Island]) -> str:
    lefts, tops, rights, bottoms = zip(*(island.box for island in islands), strict=True)
    width, height = max(max(rights) - min(lefts), _LEAST_WIDTH), max(bottoms) - min(tops)
    return f"{(min(lefts) + max(rights) - width) / 2:.0f} {min(tops):.0f} {width:.0f} {height:.0f}"
