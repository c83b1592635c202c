"""Cosines, and the rows nearest to many queries. A matrix may be dense or a SciPy sparse one."""

from typing import Any

import numpy as np

from firth._core.arrays import Array, Offsets, spans
from firth._core.intrinsics import address, integer, pointer
from firth._core.jit import kernel
from firth._core.ranking import sink
from firth._core.simd import LANES, any_above, load, splat

_QUERIES, _ROWS = 512, 2048  # a tile of scores, small enough to stay in the cache


def is_sparse(matrix: Any) -> bool:
    return not isinstance(matrix, np.ndarray)


def dense(matrix: Any) -> Array:
    """Some rows as an array."""
    return np.asarray(matrix.toarray() if is_sparse(matrix) else matrix)


def dots(a: Any, b: Any) -> Array:
    """The dot product of each row of `a` with the same row of `b`."""
    return np.asarray(a.multiply(b).sum(axis=1) if is_sparse(a) else np.einsum("ij,ij->i", a, b))


def unit(matrix: Any) -> Any:
    """The rows at length 1. A row of zeros stays one."""
    lengths = np.sqrt(dots(matrix, matrix)).clip(1e-20)[:, None]
    return matrix.multiply(1 / lengths).tocsr() if is_sparse(matrix) else matrix / lengths


def nearest(
    queries: Any, rows: Any, k: int, penalties: Array | None = None
) -> tuple[Offsets, Array]:
    """For each query, the k rows with the highest dot product less their penalty, best first."""
    count, k = queries.shape[0], min(k, rows.shape[0])
    ids, scores = np.full((count, k), -1), np.full((count, k), -np.inf, np.float32)
    step = _ROWS * (_QUERIES // max(min(count, _QUERIES), 1))
    for first, last in spans(rows.shape[0], step):
        part = rows[first:last].T
        for start, stop in spans(count, _QUERIES):
            tile = np.ascontiguousarray(dense(queries[start:stop] @ part), np.float32)
            if penalties is not None:
                tile -= penalties[first:last]
            _keep_best(tile, first, ids[start:stop], scores[start:stop])
    order = np.lexsort((ids, -scores))
    return np.take_along_axis(ids, order, 1), np.take_along_axis(scores, order, 1)


@kernel
def _keep_best(tile: Array, first: int, ids: Offsets, scores: Array) -> None:
    """Bring each query's heap up to date. Most runs of 16 scores cannot enter it."""
    k, width = ids.shape[1], tile.shape[1]
    for query in range(len(tile)):
        best, values = (
            pointer(address(ids) + 8 * k * query, np.int64),
            pointer(address(scores) + 4 * k * query, np.float32),
        )
        row = address(tile) + 4 * width * query
        for start in range(0, width, LANES):
            if start + LANES > width or any_above(load(row + 4 * start), splat(values[0])):
                for at in range(start, min(start + LANES, width)):
                    if tile[query, at] > values[0]:
                        sink(best, values, k, integer(0), first + at, tile[query, at])
