"""Whether a set of vectors' similarities mean what they seem to."""

import math
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from firth._core.arrays import Array
from firth._core.errors import InputError
from firth._core.results import Record, Table
from firth.vectors.nearest import is_sparse, nearest
from firth.vectors.queries import Queries

BINS = np.linspace(-1, 1, 101)
SHIFTED, COLLAPSED = 0.2, 0.8  # mean cosines

_FEWEST_DIRECTIONS = 0.07  # as a share of those that random vectors spread over
_HUB_QUERIES, _HUB_WORDS = 2000, 50_000

_ADVICE = {
    "healthy": "Unrelated words are near 0, so a high cosine means what it seems to.",
    "shifted": "Even unrelated words have a cosine of about {mean:.2f}. The order of neighbours is "
    "usable, but read a cosine by its percentile, or remove the shift (--remedy all-but-the-top).",
    "collapsed": "The words differ in very few ways, so neighbours say little, and centring would "
    "only hide that. Train for more epochs, as the defaults do, or on more text, or with ppmi.",
}


class Spread(NamedTuple):
    """The distribution of the cosines of random pairs."""

    pairs: str
    mean: float
    variance: float
    skewness: float
    modes: tuple[float, ...]


class Hub(NamedTuple):
    """A word, and the percentage of words that have it among their ten nearest."""

    hub: str
    percent: float
    times_the_average: float


@dataclass(frozen=True, repr=False)
class Diagnosis(Record):
    """`directions` is how many dimensions the centred vectors in effect spread over."""

    cosines: Table[Spread]
    hubs: Table[Hub]
    words: int
    dim: int
    directions: float | None
    verdict: str
    advice: str
    histograms: dict[str, list[float]] = field(repr=False)


def diagnose(vectors: Queries) -> Diagnosis:
    words, dim = len(vectors), vectors.vector_size
    if words < 3:
        raise InputError(f"There are only {words} words. A diagnosis needs at least 3.")
    # (1 + cosine) / 2 of two random directions has a beta distribution.
    shape = max(dim - 1, 1e-3) / 2
    chance = 2 * np.random.default_rng(0).beta(shape, shape, 100_000) - 1
    samples = {"all words": vectors.random_cosines, "random vectors": chance}
    bounds = [0, *(bound for bound in (100, 1000, 10_000, 100_000) if 1.5 * bound < words), words]
    for first, last in pairwise(bounds if len(bounds) > 2 else ()):
        samples[f"ranks {first + 1:,} to {last:,}"] = vectors.sample_cosines(first, last, 30_000)
    spreads = Table(describe(name, cosines) for name, cosines in samples.items())
    directions = _directions(vectors)
    verdict = verdict_on(spreads[0].mean, directions, words, dim)
    histograms = {name: histogram(cosines) for name, cosines in samples.items()}
    advice = _ADVICE[verdict].format(mean=spreads[0].mean)
    return Diagnosis(spreads, _hubs(vectors), words, dim, directions, verdict, advice, histograms)


def verdict_on(mean: float, directions: float | None, words: int, dim: int) -> str:
    """Few directions give a collapse away even after centring."""
    if mean > COLLAPSED or (
        directions is not None and directions < _FEWEST_DIRECTIONS / (1 / dim + 1 / words)
    ):
        return "collapsed"
    return "shifted" if abs(mean) > SHIFTED else "healthy"


def describe(name: str, cosines: Array) -> Spread:
    values = cosines.astype(np.float64)
    mean, variance = float(values.mean()), float(values.var())
    skewness = float(((values - mean) ** 3).mean()) / variance**1.5 if variance > 1e-14 else 0.0
    return Spread(name, mean, variance, skewness, _modes(values))


def histogram(cosines: Array) -> list[float]:
    """The share of pairs in each of BINS."""
    return [count / len(cosines) for count in np.histogram(cosines.clip(-1, 1), BINS)[0].tolist()]


def _modes(values: Array) -> tuple[float, ...]:
    """Peaks of the smoothed density that stand at least 5% of the highest above their valleys."""
    low, high = np.percentile(values, [0.2, 99.8])
    if high - low < 1e-6:
        return (round(float(low), 3),)
    counts, edges = np.histogram(values, 100, (low, high))
    density = np.pad(np.convolve(counts, np.exp(-0.5 * (np.arange(-8, 9) / 2.5) ** 2), "same"), 1)
    modes = []
    for at in np.flatnonzero((density[1:-1] > density[:-2]) & (density[1:-1] >= density[2:])) + 1:
        sides = (density[at::-1], density[at:])
        valleys = [side[: np.append(side > side[0], True).argmax()].min() for side in sides]
        if density[at] - max(valleys) > 0.05 * density.max():
            modes.append(round(float(edges[at - 1] + edges[at]) / 2, 3))
    return tuple(modes)


def _directions(vectors: Queries) -> float | None:
    """The participation ratio (Σλ)² / Σλ² of the covariance, raw or at length 1 if lower."""
    if is_sparse(vectors.vectors):
        return None
    ratios = []
    for matrix in vectors.vectors, vectors.get_normed_vectors():
        rows = matrix[:: math.ceil(len(matrix) / _HUB_WORDS)].astype(np.float64)
        rows -= rows.mean(axis=0)
        covariance = rows.T @ rows if len(rows) > rows.shape[1] else rows @ rows.T
        ratios.append(float(np.trace(covariance) ** 2 / max((covariance**2).sum(), 1e-300)))
    return min(ratios)


def _hubs(vectors: Queries) -> Table[Hub]:
    units = vectors.get_normed_vectors()[:_HUB_WORDS]
    asked = np.arange(0, units.shape[0], math.ceil(units.shape[0] / _HUB_QUERIES))
    ids, cosines = nearest(units[asked], units, 11)
    times = np.bincount(ids[(ids != asked[:, None]) & (cosines != 0)], minlength=units.shape[0])
    return Table(
        Hub(
            vectors.index_to_key[i],
            100 * int(times[i]) / len(asked),
            float(times[i] / times.mean()),
        )
        for i in np.argsort(-times, kind="stable")[:5].tolist()
        if times[i]
    )
