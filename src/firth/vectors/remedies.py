"""Linear changes to a matrix of vectors."""

from typing import Any

import numpy as np

from firth._core.arrays import Array
from firth._core.errors import InputError
from firth.vectors.nearest import is_sparse, unit


def all_but_the_top(matrix: Any, directions: int) -> Array:
    """Subtract the mean, then the top principal directions (Mu and Viswanath, 2018)."""
    centred = _dense_only(matrix) - matrix.mean(axis=0, dtype=np.float64).astype(np.float32)
    top = np.linalg.eigh((centred.T @ centred).astype(np.float64))[1][:, ::-1][
        :, :directions
    ].astype(np.float32)
    return np.asarray(centred - centred @ top @ top.T)


def whiten(matrix: Any, counts: Array) -> Array:
    """C^(-1/2) (x - μ), with mean and covariance weighted by frequency (Yokoi and others, 2024)."""
    shares = (counts / counts.sum()).astype(np.float32)
    centred = _dense_only(matrix) - shares @ matrix
    values, axes = np.linalg.eigh(((centred.T * shares) @ centred).astype(np.float64))
    scales = 1 / np.sqrt(np.maximum(values, max(values[-1] * 1e-6, 1e-30)))
    return np.asarray(centred @ ((axes * scales) @ axes.T).astype(np.float32))


def rotation(source: Any, target: Any) -> Array:
    """The orthogonal matrix that best turns rows of `source` into `target`'s (Procrustes)."""
    left, _, right = np.linalg.svd(unit(_dense_only(source)).T @ unit(_dense_only(target)))
    return np.asarray(left @ right)


def _dense_only(matrix: Any) -> Array:
    if is_sparse(matrix):
        raise InputError(
            "Sparse vectors, with a dimension for each word, cannot be changed so. Use ppmi."
        )
    return np.asarray(matrix)
