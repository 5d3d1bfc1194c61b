"""Where topics, their memories and the relations between them are drawn."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from itertools import count
from typing import NamedTuple

from git_cairn.insights.graph import Edge, collect_ends
from git_cairn.insights.topics import Insights
from git_cairn.records.entry import Entry

MAX_ISLANDS = 20
MAX_DOTS = 60
_GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))
_LABEL_WIDTH = 140
_LABEL_HEIGHT = 40
_MARGIN = 6
_MIN_WIDTH = 720
_ASPECT = 1.3


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    def overlaps(self, other: Box) -> bool:
        across = self.left < other.right and other.left < self.right
        return across and self.top < other.bottom and other.top < self.bottom


class Group(NamedTuple):
    """A topic or, with the ID 0, the memories that are in none."""

    id: int
    label: str
    summary: str | None
    members: Sequence[Entry]
    x: float
    y: float

    @property
    def alarms(self) -> int:
        return sum(member.alarming for member in self.members)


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
    def box(self) -> Box:
        """The space that it takes with its label, which hangs below."""
        half_width = max(self.radius, _LABEL_WIDTH / 2)
        top = self.y - self.radius - _MARGIN
        bottom = self.y + self.radius + _LABEL_HEIGHT
        return Box(self.x - half_width, top, self.x + half_width, bottom)


class Bridge(NamedTuple):
    relation: str
    path: str


class Chart(NamedTuple):
    view_box: str
    islands: list[Island]
    bridges: list[Bridge]
    dot_radius: float


def list_groups(insights: Insights) -> list[Group]:
    groups = [
        Group(topic.id, topic.label, topic.summary, topic.members, topic.x, topic.y)
        for topic in insights.topics
    ]
    if insights.unclustered:
        groups.append(Group(0, "In no topic", None, insights.unclustered, 1, 1))
    return groups


def draw_chart(groups: Sequence[Group], edges: list[Edge], chosen: Group | None) -> Chart | None:
    """Draw the largest groups and the chosen one, each as near to its place as the others allow."""
    if not groups:
        return None
    by_size = sorted(groups, key=lambda group: -len(group.members))
    shown = [group for rank, group in enumerate(by_size) if rank < MAX_ISLANDS or group is chosen]
    # Dots shrink as they grow many, or the whole would have to, and its labels with it.
    dot_count = sum(min(len(group.members), MAX_DOTS) for group in shown)
    spacing = min(11, 150 / math.sqrt(dot_count or 1))
    side = min(150 * math.sqrt(len(shown)), 440)
    related = collect_ends(edges)

    islands: list[Island] = []
    for group in shown:
        island = _place_island(group, spacing, side, [other.box for other in islands])
        islands.append(island._replace(dots=_place_dots(island, spacing, related)))
    dots = {dot.entry.id: dot for island in islands for dot in island.dots}
    bridges = [
        Bridge(edge.relation, _format_curve(dots[edge.source], dots[edge.target]))
        for edge in edges
        if edge.source in dots and edge.target in dots
    ]
    return Chart(_format_view_box(islands), islands, bridges, round(spacing * 0.56, 1))


def _place_island(group: Group, spacing: float, side: float, taken: list[Box]) -> Island:
    radius = spacing * (math.sqrt(min(len(group.members), MAX_DOTS)) + 1.5)
    places = _iter_spiral(group.x * side * _ASPECT, group.y * side * 0.8, 8)
    while True:
        island = Island(group, *next(places), radius)
        if not any(map(island.box.overlaps, taken)):
            return island


def _place_dots(island: Island, spacing: float, related: set[str]) -> list[Dot]:
    # When not all fit, those that have something to show go first.
    ranked = sorted(
        island.group.members, key=lambda entry: (entry.id not in related, not entry.alarming)
    )
    places = _iter_spiral(island.x, island.y, spacing)
    return [Dot(entry, *next(places)) for entry in reversed(ranked[:MAX_DOTS])]


def _iter_spiral(x: float, y: float, spacing: float) -> Iterator[tuple[float, float]]:
    """Yield points as a sunflower sets its seeds: evenly spread, from the centre out."""
    for seed in count():
        distance = spacing * math.sqrt(seed + 0.4)
        angle = seed * _GOLDEN_ANGLE
        yield round(x + distance * math.cos(angle), 1), round(y + distance * math.sin(angle), 1)


def _format_curve(start: Dot, end: Dot) -> str:
    bend_x = (start.x + end.x) / 2 + (end.y - start.y) / 5
    bend_y = (start.y + end.y) / 2 - (end.x - start.x) / 5
    return f"M{start.x} {start.y}Q{bend_x:.1f} {bend_y:.1f} {end.x} {end.y}"


def _format_view_box(islands: Sequence[Island]) -> str:
    lefts, tops, rights, bottoms = zip(*(island.box for island in islands), strict=True)
    width = max(max(rights) - min(lefts), _MIN_WIDTH)
    height = max(bottoms) - min(tops)
    left = (min(lefts) + max(rights) - width) / 2
    return f"{left:.0f} {min(tops):.0f} {width:.0f} {height:.0f}"
