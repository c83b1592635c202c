"""Where a Markov chain spends its time in the long run."""

from typing import Any

import numpy as np
from scipy import sparse

from firth._core.arrays import Floats

_DENSE_UP_TO = 1500


def long_run(matrix: Any, start: Floats) -> Floats:
    """The stationary distribution that a chain reaches, on average over time, from `start`.

    Each closed class of states has one such distribution. With one of its states set to 1, the
    others are the expected visits between returns to that state, which is a linear system.
    """
    from scipy.sparse.csgraph import connected_components

    count, classes = connected_components(matrix, connection="strong")
    rows, columns = matrix.nonzero()
    passing = np.isin(classes, classes[rows[classes[rows] != classes[columns]]])
    arrivals = np.where(passing, 0, start + _visits(matrix, passing, start) @ matrix)
    busiest = np.argsort(-matrix.sum(axis=0), kind="stable")
    anchors = np.zeros(len(start), bool)
    anchors[busiest[np.unique(classes[busiest], return_index=True)[1]]] = True
    anchors &= ~passing
    visits = anchors + _visits(matrix, ~passing & ~anchors, anchors @ matrix)
    weights, totals = (np.bincount(classes, values, count) for values in (arrivals, visits))
    shares: Floats = visits * (weights / np.where(totals > 0, totals, 1))[classes]
    shares /= shares.sum()
    return shares


def _visits(matrix: Any, inside: Any, entering: Floats) -> Floats:
    """The expected visits to each state of a set before leaving it: x = entering + x Q."""
    system = sparse.eye_array(int(inside.sum())) - matrix[inside][:, inside].T
    visits = np.zeros(len(inside))
    if inside.sum() <= _DENSE_UP_TO:
        visits[inside] = np.linalg.solve(system.toarray(), entering[inside])
    else:
        from scipy.sparse.linalg import gmres, spsolve

        found, failed = gmres(system, entering[inside], rtol=1e-12, restart=40, maxiter=20)
        visits[inside] = spsolve(system.tocsc(), entering[inside]) if failed else found
    return visits.clip(0)
