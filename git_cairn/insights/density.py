"""HDBSCAN: finding the dense groups among points, with no number of groups given. Pure.

The method is that of Campello, Moulavi and Sander (2013). Libraries that have it bring SciPy.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Points = NDArray[np.float32]

_ROWS_AT_ONCE = 500
_MIN_DISTANCE = 1e-3


class Group(NamedTuple):
    members: list[int]
    firmness: list[float]
    """For each member, from 0 at the group's edge to 1 at its densest."""


class _Branch:
    """Points that are joined at some distance, and the best groups that they hold."""

    def __init__(self, point: int) -> None:
        self.points = [point]
        self.density_sum = 0.0
        """Over its points, the density at which each leaves this branch or the branch splits."""
        self.peak_density = 0.0
        self.best_groups: list[Group] = []
        self.best_stability = 0.0


def find_dense_groups(points: Points, min_size: int, neighbour_count: int) -> list[Group]:
    """Return the groups that last longest as the density is raised. Points have length 1.

    The whole set is never a group, so there are either none or at least two.
    """
    branches = [_Branch(point) for point in range(len(points))]
    densities = np.zeros(len(points))
    for distance, one_end, other_end in sorted(_iter_spanning_tree(points, neighbour_count)):
        density = 1 / max(distance, _MIN_DISTANCE)
        ends = [branches[one_end], branches[other_end]]
        small, large = sorted(ends, key=lambda branch: len(branch.points))
        if len(small.points) >= min_size:
            _join_groups(large, small, density, densities)
        elif len(large.points) >= min_size:
            densities[small.points] = density
            large.density_sum += density * len(small.points)
        else:
            densities[large.points + small.points] = density
            large.density_sum = density * (len(large.points) + len(small.points))
            large.peak_density = density
        large.points += small.points
        for point in small.points:
            branches[point] = large
    return branches[0].best_groups


def _join_groups(
    large: _Branch, small: _Branch, density: float, densities: NDArray[np.float64]
) -> None:
    """Make `large` the parent of two branches, each of which is large enough to be a group."""
    for branch in (large, small):
        stability = branch.density_sum - density * len(branch.points)
        if stability >= branch.best_stability or not branch.best_groups:
            firmness = np.minimum(densities[branch.points] / branch.peak_density, 1)
            branch.best_groups = [Group(list(branch.points), firmness.tolist())]
            branch.best_stability = stability
    large.best_groups += small.best_groups
    large.best_stability += small.best_stability
    large.density_sum = density * (len(large.points) + len(small.points))
    large.peak_density = density


def _iter_spanning_tree(points: Points, neighbour_count: int) -> Iterator[tuple[float, int, int]]:
    """Yield the distance and the ends of each edge of the shortest tree, by Prim's algorithm.

    No point counts as nearer to another than its own neighbours are, so strays make no bridges.
    """
    limits = _find_neighbour_cosines(points, neighbour_count)
    best_cosines = np.full(len(points), -np.inf, np.float32)
    nearest = np.zeros(len(points), np.intp)
    point = 0
    for _ in range(len(points) - 1):
        own_limit = limits[point]
        # A point that is in the tree is never chosen again.
        limits[point] = best_cosines[point] = -np.inf
        cosines = np.minimum(np.minimum(points @ points[point], limits), own_limit)
        nearest[cosines > best_cosines] = point
        np.maximum(best_cosines, cosines, out=best_cosines)
        point = int(best_cosines.argmax())
        distance = max(2 - 2 * float(best_cosines[point]), 0) ** 0.5
        yield distance, int(nearest[point]), point


def _find_neighbour_cosines(points: Points, count: int) -> Points:
    """Return each point's cosine with the last of its `count` nearest, itself included."""
    blocks = []
    for start in range(0, len(points), _ROWS_AT_ONCE):
        cosines = points[start : start + _ROWS_AT_ONCE] @ points.T
        cosines.partition(-count, axis=1)
        blocks.append(cosines[:, -count].copy())
    return np.concatenate(blocks)
