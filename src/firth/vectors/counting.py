"""Vectors that need no descent: PPMI with and without SVD, and the two baselines."""

from typing import Any

import numpy as np
import scipy.linalg
import scipy.sparse

from firth._core.arrays import Array, cut, offsets_of
from firth._core.memory import require_memory
from firth._core.progress import stage
from firth._core.threads import in_order, run
from firth.vectors.nearest import unit
from firth.vectors.settings import Settings
from firth.vectors.trained import Trained
from firth.vectors.windows import Cooccurrence, Material

_SMOOTHING = 0.75  # of the contexts' counts (Levy, Goldberg and Dagan, 2015)
_ITERATIONS = 7
_EXACT_UP_TO = 600  # words


def train(material: Material, settings: Settings, threads: int | None) -> Trained:
    words, random = len(material.words), np.random.default_rng(settings.seed)
    if settings.method == "one-hot":
        return Trained(scipy.sparse.eye_array(words, dtype=np.float32, format="csr"))
    if settings.method != "ppmi-sparse":
        require_memory(40 * words * settings.dim, "Training", "Lower dim, or raise min_count.")
    if settings.method == "random":
        return Trained(random.standard_normal((words, settings.dim), np.float32))
    matrix = ppmi(material, settings.window, threads)
    return Trained(
        reduce(matrix, settings.dim, random, threads) if settings.method == "ppmi" else matrix
    )


def ppmi(material: Material, window: int, threads: int | None) -> Any:
    """max(0, ln(P(c | w) / P(c))), with P(c) in proportion to the context's count to the 0.75."""
    counter, words = Cooccurrence(material, np.ones(window)), len(material.words)
    need = 32 * (counter.most_cells(np.arange(words)) // 3)
    require_memory(need, "PPMI", "Lower window, raise min_count, or use sgns.")

    def counts(some: tuple[int, int]) -> Any:
        found = counter.rows(np.arange(*some))
        starts = found.starts.astype(np.int32 if found.starts[-1] < 2**31 else np.int64)
        return scipy.sparse.csr_array(
            (found.values, found.columns, starts), (some[1] - some[0], words)
        )

    pieces = run("Counting co-occurrences", counts, cut(counter.starts, 1 << 17), threads)
    smoothed = (
        np.concatenate([piece.sum(axis=1, dtype=np.float64) for piece in pieces]) ** _SMOOTHING
    )

    def weigh(piece: Any) -> None:  # the counts are symmetric, so the rows' sums are the columns'
        totals = np.repeat(piece.sum(axis=1, dtype=np.float64), np.diff(piece.indptr))
        piece.data[:] = np.log(
            piece.data * smoothed.sum() / (totals * smoothed[piece.indices])
        ).clip(0)
        piece.eliminate_zeros()

    run("Weighing", weigh, pieces, threads)
    return scipy.sparse.vstack(pieces, format="csr")


def reduce(matrix: Any, dim: int, random: np.random.Generator, threads: int | None) -> Array:
    """U √Σ of the largest singular values, by subspace iteration, in rows of length 1."""
    words = matrix.shape[0]
    if words <= max(_EXACT_UP_TO, 2 * dim):
        left, values, _ = np.linalg.svd(matrix.toarray())
    else:
        forward, backward = _in_pieces(matrix), _in_pieces(matrix.T.tocsr())

        def times(pieces: list[Any], dense: Array) -> Array:
            dense = np.ascontiguousarray(dense)
            return np.concatenate(list(in_order(lambda piece: piece @ dense, pieces, threads)))

        basis: Array = random.standard_normal((words, dim + max(dim // 2, 20)), np.float32)
        with stage("Reducing", _ITERATIONS) as advance:
            for _ in range(_ITERATIONS):
                basis = times(backward, times(forward, basis))
                basis = scipy.linalg.qr(basis, mode="economic", check_finite=False)[0]
                advance(1)
        left, values, _ = np.linalg.svd(times(forward, basis), full_matrices=False)
    vectors = np.zeros((words, dim), np.float32)
    vectors[:, : len(values)] = left[:, :dim] * np.sqrt(values[:dim])
    vectors[np.diff(matrix.indptr) == 0] = 0
    vectors *= np.where(
        vectors.sum(axis=0) < 0, np.float32(-1), np.float32(1)
    )  # signs are arbitrary
    return np.asarray(unit(vectors))


def _in_pieces(matrix: Any) -> list[Any]:
    return [matrix[first:last] for first, last in cut(offsets_of(np.diff(matrix.indptr)), 1 << 19)]
