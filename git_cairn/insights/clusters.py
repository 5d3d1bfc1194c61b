"""Texts into topics, by their meaning and their words. Pure."""

from __future__ import annotations

from collections.abc import Sequence
from math import sqrt
from typing import NamedTuple

import numpy as np

from git_cairn.insights.density import Group, Points, find_dense_groups
from git_cairn.insights.geometry import normalize_rows, project_points
from git_cairn.insights.terms import Indexes, TermCounts

USUAL_SAMPLE = 2400
MAX_SAMPLE = 10_000
"""Clustering takes quadratic time, so it sees a sample, and the rest join the nearest topic."""
_MIN_SAMPLED_MEMBERS = 8
"""The sample grows, up to its limit, until the smallest topic would have this many texts in it."""

_DIMENSIONS = 24
_MAX_SMOOTHING_NEIGHBOURS = 15
_SMOOTHING_ROUNDS = 2
_MAX_DENSITY_NEIGHBOURS = 5
_ROWS_AT_ONCE = 500
_KEYWORDS = 6
# Texts that are less alike than this are no neighbours, nor is a text so far from a topic in it.
_MIN_COSINE = 0.15
# The same for points that have not been centred, and so all lie closer together.
_MIN_UNCENTRED_COSINE = 0.55
# A text from outside the sample must fit its topic better than this share of those inside do.
_JOINING_QUANTILE = 0.1


class Cluster(NamedTuple):
    members: list[int]
    """Indexes into the texts, the most typical first."""
    keywords: list[str]
    x: float
    y: float


def choose_min_size(text_count: int) -> int:
    return max(3, round(sqrt(min(text_count, MAX_SAMPLE)) / 3))


def find_clusters(texts: Sequence[str], meanings: Points | None, min_size: int) -> list[Cluster]:
    """Return the topics, largest first. The same texts in the same order give the same answer."""
    if len(texts) < min_size:
        return []
    shuffled = np.random.default_rng(0).permutation(len(texts))
    terms = TermCounts(texts)
    parts = [meanings, terms.embed_texts(shuffled[:USUAL_SAMPLE])]
    present = [part for part in parts if part is not None]
    if not present:
        return []
    points = normalize_rows(np.hstack(present))
    # A text with no known word has no place.
    placed = shuffled[points[shuffled].any(1)]
    if len(placed) < min_size:
        return []

    groups = [group for group in _group_points(points, placed, min_size) if len(group) >= min_size]
    groups.sort(key=lambda group: (-len(group), group[0]))
    places = _place_on_map([points[group].mean(0) for group in groups])
    return [
        Cluster(group, terms.choose_keywords(group, _KEYWORDS), x, y)
        for group, (x, y) in zip(groups, places, strict=True)
    ]


def _group_points(points: Points, shuffled: Indexes, min_size: int) -> list[list[int]]:
    # Past the limit, the smallest topic grows with the store, or there would be hundreds.
    population = min(len(shuffled), MAX_SAMPLE)
    needed = population * _MIN_SAMPLED_MEMBERS // min_size
    sample_size = min(max(needed, USUAL_SAMPLE), MAX_SAMPLE)
    sample, rest = np.sort(shuffled[:sample_size]), shuffled[sample_size:]
    sampled_min_size = max(round(min_size * len(sample) / population), 2)

    centred = normalize_rows(points - points[sample].mean(0))
    smoothed = _smooth_points(centred[sample], min(sampled_min_size, _MAX_SMOOTHING_NEIGHBOURS))
    reduced = normalize_rows(project_points(smoothed, _DIMENSIONS))
    neighbour_count = min(sampled_min_size, _MAX_DENSITY_NEIGHBOURS)
    groups = find_dense_groups(reduced, sampled_min_size, neighbour_count)
    if groups:
        return _rank_members(centred, groups, sample, rest, _MIN_COSINE)
    # HDBSCAN never calls everything one group, and a young project may have just one topic.
    everything = Group(list(range(len(sample))), [1] * len(sample))
    return _rank_members(points, [everything], sample, rest, _MIN_UNCENTRED_COSINE)


def _smooth_points(points: Points, neighbour_count: int) -> Points:
    """Move each point towards its nearest neighbours.

    Unmoved, short texts are spread so thinly that most seem to be noise.
    """
    count = min(neighbour_count + 1, len(points))
    blocks = []
    for start in range(0, len(points), _ROWS_AT_ONCE):
        cosines = points[start : start + _ROWS_AT_ONCE] @ points.T
        nearest = np.argpartition(cosines, -count, axis=1)[:, -count:]
        is_near = np.take_along_axis(cosines, nearest, 1) >= _MIN_COSINE
        themselves = np.arange(start, start + len(nearest))[:, None]
        blocks.append(np.where(is_near, nearest, themselves))
    for _ in range(_SMOOTHING_ROUNDS):
        points = normalize_rows(np.vstack([points[block].sum(1) for block in blocks]))
    return points


def _rank_members(
    points: Points, groups: list[Group], sample: Indexes, rest: Indexes, min_cosine: float
) -> list[list[int]]:
    """Return the members of each group that fit it, and those of `rest` that do, best first."""
    # HDBSCAN hangs what is too small to stand alone on some group, so firm members count most.
    weighted = [
        points[sample[group.members]] * np.array(group.firmness, np.float32)[:, None]
        for group in groups
    ]
    centres = normalize_rows(np.array([rows.sum(0) for rows in weighted]))
    rest_fits = points[rest] @ centres.T
    nearest_groups = rest_fits.argmax(1)

    ranked = []
    for number, (group, rows) in enumerate(zip(groups, weighted, strict=True)):
        members = sample[group.members]
        # Each is compared with the others, without itself.
        fits = (points[members] * normalize_rows(rows.sum(0) - rows)).sum(1)
        is_close = rest_fits[:, number] >= np.quantile(fits, _JOINING_QUANTILE)
        joins = (nearest_groups == number) & is_close
        members = np.concatenate([members, rest[joins]])
        fits = np.concatenate([fits, rest_fits[joins, number]])
        order = np.lexsort((members, -fits))
        ranked.append(members[order][fits[order] >= min_cosine].tolist())
    return ranked


def _place_on_map(centres: list[Points]) -> list[tuple[float, float]]:
    """Return a place between 0 and 1 for each topic, so that those that are alike lie near."""
    if len(centres) < 3:
        return [((index + 1) / (len(centres) + 1), 0.5) for index in range(len(centres))]
    flat = project_points(normalize_rows(np.array(centres)), 2)
    flat = (flat - flat.min(0)) / np.maximum(np.ptp(flat, axis=0), 1e-9)
    return [(round(float(x), 3), round(float(y), 3)) for x, y in flat]
