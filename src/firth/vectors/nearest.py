"""Cosines, and the rows nearest to many queries. A matrix may be dense or a SciPy sparse one."""

from typing import Any

import numpy as np

from firth._core.arrays import Array, Offsets, spans
from firth._core.intrinsics import address, integer, pointer, stack
from firth._core.jit import kernel
from firth._core.ranking import sink
from firth._core.simd import LANES, LINE, any_above, fma, load, splat, store
from firth._core.threads import run

_QUERIES, _ROWS = 256, 1536  # taken together, few enough to stay in the cache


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
    penalties = np.zeros(rows.shape[0], np.float32) if penalties is None else penalties

    def search(some: tuple[int, int]) -> None:
        block = np.zeros((-(-(some[1] - some[0]) // LANES) * LANES, rows.shape[1]), np.float32)
        block[: some[1] - some[0]] = queries[slice(*some)]
        lanes = block.reshape(-1, LANES, rows.shape[1]).transpose(0, 2, 1).copy()
        for first, last in spans(len(rows), _ROWS):
            part = np.require(rows[first:last], np.float32, ["C", "W"])
            _search(
                lanes, part, penalties[first:last], first, ids[slice(*some)], scores[slice(*some)]
            )

    if count >= LANES and not is_sparse(rows):
        run("Finding neighbours", search, spans(count, _QUERIES), None)
    else:
        for start, stop in spans(count, LANES):
            tile = dense(queries[start:stop] @ rows.T) - penalties
            ids[start:stop] = best = np.argpartition(tile, -k)[:, -k:]
            scores[start:stop] = np.take_along_axis(tile, best, 1)
    order = np.lexsort((ids, -scores))
    return np.take_along_axis(ids, order, 1), np.take_along_axis(scores, order, 1)


@kernel
def _search(
    queries: Array, rows: Array, penalties: Array, first: int, ids: Offsets, scores: Array
) -> None:
    """Bring each query's heap up to date. `queries[g, d]` is dimension d of sixteen of them.

    Six rows' scores are summed in registers, and are looked at only if one can enter a heap.
    """
    k, dim, last = ids.shape[1], rows.shape[1], len(rows) - 1
    floors, found = stack(LANES, np.float32), stack(LANES, np.float32)
    for group in range(len(queries)):
        own, used = address(queries) + LINE * dim * group, min(LANES, len(ids) - LANES * group)
        for lane in range(LANES):
            floors[lane] = scores[LANES * group + lane, 0] if lane < used else np.inf
        for row in range(0, len(rows), 6):
            at = (
                row,
                min(row + 1, last),
                min(row + 2, last),
                min(row + 3, last),
                min(row + 4, last),
                min(row + 5, last),
            )
            s0, s1, s2 = (
                splat(-penalties[at[0]]),
                splat(-penalties[at[1]]),
                splat(-penalties[at[2]]),
            )
            s3, s4, s5 = (
                splat(-penalties[at[3]]),
                splat(-penalties[at[4]]),
                splat(-penalties[at[5]]),
            )
            for d in range(dim):
                q = load(own + LINE * d)
                s0, s1 = fma(q, splat(rows[at[0], d]), s0), fma(q, splat(rows[at[1], d]), s1)
                s2, s3 = fma(q, splat(rows[at[2], d]), s2), fma(q, splat(rows[at[3], d]), s3)
                s4, s5 = fma(q, splat(rows[at[4], d]), s4), fma(q, splat(rows[at[5], d]), s5)
            for step, sums in enumerate((s0, s1, s2, s3, s4, s5)):
                if any_above(sums, load(address(floors))) and row + step <= last:
                    store(address(found), sums)
                    for lane in range(used):
                        if found[lane] > floors[lane]:
                            query = k * (LANES * group + lane)
                            best = pointer(address(ids) + 8 * query, np.int64)
                            values = pointer(address(scores) + 4 * query, np.float32)
                            sink(best, values, k, integer(0), first + row + step, found[lane])
                            floors[lane] = values[0]
