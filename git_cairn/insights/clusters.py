"""Texts into topics, by HDBSCAN over their meaning and their words. Pure."""

from __future__ import annotations

import warnings
from collections import Counter
from collections.abc import Sequence
from math import log, sqrt
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.cluster import HDBSCAN  # type: ignore[import-untyped]
from sklearn.decomposition import PCA, TruncatedSVD  # type: ignore[import-untyped]
from sklearn.feature_extraction.text import TfidfVectorizer  # type: ignore[import-untyped]
from threadpoolctl import threadpool_limits  # type: ignore[import-untyped]

from git_cairn.search.words import EVERYDAY, split_words, stem_words

Points = NDArray[np.float32]

MAX_CLUSTERED = 10_000
"""HDBSCAN's time is quadratic, so of more texts it sees a sample, and the rest join the nearest topic."""
_WORD_DIMENSIONS, _DIMENSIONS, _MAX_NEIGHBOURS, _ROUNDS, _BLOCK = 96, 24, 15, 2, 1000
# Texts that are less alike than this are no neighbours, and a text so far from a topic is not of it.
_LEAST_COSINE = 0.15
# The same for points that have not been centred, and so all lie closer together.
_LEAST_UNCENTRED = 0.55
_KEYWORDS = 6


class Cluster(NamedTuple):
    members: list[int]
    """Places in the texts, the most typical first."""
    keywords: list[str]
    x: float
    y: float


def choose_min_size(count: int) -> int:
    return max(3, round(sqrt(min(count, MAX_CLUSTERED)) / 3))


def find_clusters(texts: Sequence[str], meanings: Points | None, min_size: int) -> list[Cluster]:
    """The largest first. The same texts in the same order always give the same answer."""
    said = [split_words(text[:2000]) for text in texts]
    term_of = stem_words(word for one in said for word in one)
    terms = [[term_of[word] for word in one] for one in said]
    # At this size more threads only wait for each other, and on a busy machine they wait for long.
    with warnings.catch_warnings(action="ignore"), threadpool_limits(1):
        parts = [part for part in (meanings, _by_words(terms)) if part is not None]
        if not parts or len(texts) < min_size:
            return []
        points = _unit(np.hstack(parts))
        groups = _grouped(points, min_size)
        places = _map(np.array([points[group].mean(0) for group in groups]))
    spelling = {
        term_of[word]: word
        for word, _ in reversed(Counter(w for one in said for w in one).most_common())
    }
    holding = Counter(term for one in terms for term in set(one))
    dull = set(stem_words(EVERYDAY.split()).values())
    return [
        Cluster(
            group,
            [
                spelling[term]
                for term in _keywords([terms[n] for n in group], holding, len(texts), dull)
            ],
            *xy,
        )
        for group, xy in zip(groups, places, strict=True)
    ]


def _by_words(terms: list[list[str]]) -> Points | None:
    """Latent semantic analysis. It tells apart a project's own terms, which a general model lumps together."""
    if sum(count > 1 for count in Counter(term for one in terms for term in set(one)).values()) < 2:
        return None
    weights = TfidfVectorizer(
        analyzer=list, sublinear_tf=True, min_df=2, dtype=np.float32
    ).fit_transform(terms)
    dimensions = min(_WORD_DIMENSIONS, max(len(terms) // 2, 2), weights.shape[1])
    return _unit(TruncatedSVD(dimensions, random_state=0).fit_transform(weights))


def _grouped(given: Points, min_size: int) -> list[list[int]]:
    known = np.flatnonzero(given.any(1))
    if len(known) < min_size:
        return []
    sample = np.sort(np.random.default_rng(0).permutation(known)[:MAX_CLUSTERED])
    points = _unit(given - given[sample].mean(0))
    smooth = _smoothed(points[sample], min(min_size, _MAX_NEIGHBOURS, len(sample) - 1))
    reduced = _unit(PCA(min(_DIMENSIONS, *smooth.shape), random_state=0).fit_transform(smooth))
    fitted = HDBSCAN(min_size, min_samples=min(min_size, 5), copy=False).fit(reduced)
    found, firmness = fitted.labels_, fitted.probabilities_
    least = _LEAST_COSINE
    if found.max() < 0:
        # HDBSCAN never calls everything one cluster, and a young project may have just one topic.
        points, found, least = given, np.zeros(len(sample), int), _LEAST_UNCENTRED
    labels = np.full(len(points), -1)
    labels[sample] = found
    # HDBSCAN hangs a group that is too small to stand alone on some topic, so each is judged by its firm members.
    weights = np.zeros((len(points), 1), np.float32)
    weights[sample, 0] = firmness if firmness.any() else 1
    weighted = points * weights
    sums = np.array([weighted[labels == label].sum(0) for label in range(found.max() + 1)])
    rest = np.setdiff1d(known, sample)
    nearest = (points[rest] @ _unit(sums).T).argmax(1)
    groups = []
    for label, total in enumerate(sums):
        own, joining = np.flatnonzero(labels == label), rest[nearest == label]
        fit = (points[own] * _unit(total - weighted[own])).sum(1)
        joining_fit = points[joining] @ _unit(total[None])[0]
        close = joining_fit >= np.quantile(fit, 0.1)
        ranked = sorted(zip([*-fit, *-joining_fit[close]], [*own, *joining[close]], strict=True))
        groups.append([int(place) for misfit, place in ranked if -misfit >= least])
    return sorted(
        (group for group in groups if len(group) >= min_size),
        key=lambda group: (-len(group), group[0]),
    )


def _smoothed(points: Points, count: int) -> Points:
    """Each moved towards its nearest neighbours. Unmoved, short texts are spread so thinly that most seem noise."""
    near = []
    for start in range(0, len(points), _BLOCK):
        cosines = points[start : start + _BLOCK] @ points.T
        best = np.argpartition(-cosines, count, axis=1)[:, : count + 1]
        own = np.arange(start, start + len(best))[:, None]
        near.append(np.where(np.take_along_axis(cosines, best, 1) >= _LEAST_COSINE, best, own))
    for _ in range(_ROUNDS):
        points = _unit(np.vstack([points[block].sum(1) for block in near]))
    return points


def _map(centres: Points) -> list[tuple[float, float]]:
    if len(centres) < 3:
        return [((n + 1) / (len(centres) + 1), 0.5) for n in range(len(centres))]
    flat = np.nan_to_num(PCA(2, random_state=0).fit_transform(_unit(centres)))
    flat = (flat - flat.min(0)) / np.maximum(np.ptp(flat, axis=0), 1e-9)
    return [(round(float(x), 3), round(float(y), 3)) for x, y in flat]


def _keywords(
    members: list[list[str]], holding: Counter[str], total: int, dull: set[str]
) -> list[str]:
    """The terms that many of them hold, and few of the others."""
    here = Counter(term for one in members for term in dict.fromkeys(one))

    def worth(term: str) -> float:
        telling = 0.3 if term in dull or len(term) < 2 or not any(map(str.isalpha, term)) else 1.0
        return telling * here[term] ** 2 / sqrt(holding[term]) * log(1 + total / holding[term])

    return sorted(here, key=worth, reverse=True)[:_KEYWORDS]


def _unit(rows: Points) -> Points:
    return np.asarray(
        rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-6), np.float32
    )
