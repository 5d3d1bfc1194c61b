"""Scaling points, and projecting them onto fewer dimensions. Pure."""

from __future__ import annotations

import numpy as np

from git_cairn.insights.density import Points

_SPARE_AXES = 10
_REFINEMENTS = 2


def normalize_rows(rows: Points) -> Points:
    """Return the rows with length 1. A row of zeros stays so."""
    lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows))
    return np.asarray(rows / np.maximum(lengths, 1e-6)[:, None], np.float32)


def find_main_axes(rows: Points, count: int) -> Points:
    """Return, as columns, up to `count` directions along which the rows reach farthest.

    This is a randomized singular value decomposition, with a fixed seed.
    """
    width = min(count + _SPARE_AXES, *rows.shape)
    mixtures = np.random.default_rng(0).standard_normal((len(rows), width), np.float32)
    for _ in range(_REFINEMENTS):
        axes = _orthonormalize(rows.T @ mixtures)
        mixtures = rows @ axes
    _, rotation = np.linalg.eigh(mixtures.T @ mixtures)
    return np.ascontiguousarray(axes @ rotation[:, ::-1][:, :count], np.float32)


def project_points(points: Points, dimensions: int) -> Points:
    """Return the points around their centre, on the axes along which they differ most (PCA)."""
    centred = points - points.mean(0)
    _, axes = np.linalg.eigh(centred.T @ centred)
    return np.asarray(centred @ axes[:, ::-1][:, :dimensions], np.float32)


def _orthonormalize(columns: Points) -> Points:
    """Return columns of length 1 at right angles, which span the same space."""
    precise = columns.astype(np.float64)
    squares, directions = np.linalg.eigh(precise.T @ precise)
    kept = squares > squares[-1] * 1e-10
    return np.asarray(precise @ (directions[:, kept] / np.sqrt(squares[kept])), np.float32)
