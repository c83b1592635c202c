"""The mathematics of projections. Each function finds every axis, strongest first."""

import warnings
from typing import NamedTuple

import numpy as np

from firth._core.arrays import Array, Floats
from firth._core.progress import stage
from firth.analysis.frequency import standardised


class Axes(NamedTuple):
    """The places of a table's rows and columns, and the variance or inertia along each axis."""

    rows: Floats
    columns: Floats
    variances: Floats


def pca(table: Floats) -> Axes:
    """Rows are observations. Columns are centred and not scaled, and their places are loadings."""
    u, sigma, vt = np.linalg.svd(table - table.mean(axis=0), full_matrices=False)
    return _oriented(u * sigma, vt.T, sigma**2 / (len(table) - 1))


def correspondence(table: Floats) -> Axes:
    """Principal coordinates of both rows and columns, none of which may be all 0."""
    shares = table / table.sum()
    r, c = shares.sum(axis=1, keepdims=True), shares.sum(axis=0, keepdims=True)
    u, sigma, vt = np.linalg.svd((shares - r * c) / np.sqrt(r * c), full_matrices=False)
    return _oriented(
        u * sigma / np.sqrt(r), vt.T * sigma / np.sqrt(c.T), sigma**2 * (sigma > 1e-12)
    )


def scaling(distances: Floats, table: Floats) -> Axes:
    """Classical multidimensional scaling. A column's place is its correlation with each axis."""
    squares = distances**2
    squares = squares - squares.mean(axis=0)
    values, vectors = np.linalg.eigh((squares.mean(axis=1, keepdims=True) - squares) / 2)
    values, vectors = values[::-1].clip(0), vectors[:, ::-1]
    pulls = standardised(table).T @ vectors / np.sqrt(len(table) - 1)
    return _oriented(vectors * np.sqrt(values), pulls, values)


def _oriented(rows: Floats, columns: Floats, variances: Floats) -> Axes:
    """Without empty axes, and with each axis's farthest row on its positive side."""
    real = variances > 1e-12 * variances[0]
    signs = np.sign(rows[abs(rows).round(10).argmax(axis=0), range(rows.shape[1])])
    return Axes((rows * signs)[:, real], (columns * signs)[:, real], variances[real])


def tsne(points: Floats, dimensions: int, perplexity: float, iterations: int, seed: int) -> Floats:
    from sklearn.manifold import TSNE

    start = "pca" if min(points.shape) >= dimensions else "random"
    model = TSNE(
        dimensions,
        perplexity=perplexity,
        max_iter=iterations,
        init=start,
        random_state=seed,
        method="exact" if len(points) <= 150 else "barnes_hut",
    )
    with stage("t-SNE", None):
        places: Floats = model.fit_transform(
            np.pad(points, [(0, 0), (0, points.shape[1] < 2)])
        ).astype(float)
    return places


def euclidean(points: Floats) -> Floats:
    squares = (points**2).sum(axis=1)
    distances: Floats = np.sqrt((squares[:, None] + squares - 2 * points @ points.T).clip(0))
    return distances


def cosine_distance(table: Floats) -> Floats:
    """1 - the cosine between each two rows."""
    return euclidean(table / np.linalg.norm(table, axis=1, keepdims=True).clip(1e-300)) ** 2 / 2


def delta(table: Floats) -> Floats:
    """Burrows' Delta: the mean absolute difference between two rows' z-scores."""
    scores = standardised(table)
    return np.array([abs(scores - row).mean(axis=1) for row in scores])


def cosine_delta(table: Floats) -> Floats:
    """1 - the cosine between two rows' z-scores (Smith and Aldridge, 2011)."""
    return cosine_distance(standardised(table))


def clusters(points: Floats, count: int, seed: int) -> Array:
    """The best of ten runs of k-means, numbered from 1 in the order of first appearance."""
    from scipy.cluster.vq import kmeans2

    count, random = min(count, len(np.unique(points.round(9), axis=0))), np.random.default_rng(seed)
    with warnings.catch_warnings(action="ignore"):  # of a run that leaves a cluster empty
        runs = [kmeans2(points, count, 20, minit="++", seed=random) for _ in range(10)]
    best = min(runs, key=lambda run: ((points - run[0][run[1]]) ** 2).sum())[1].tolist()
    numbers = {cluster: i for i, cluster in enumerate(dict.fromkeys(best), 1)}
    return np.array([numbers[cluster] for cluster in best])
