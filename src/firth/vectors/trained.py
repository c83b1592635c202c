"""What a trainer hands over, and the pieces that all trainers share."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np

from firth._core.arrays import Array, spans
from firth._core.errors import InputError
from firth._core.simd import padded_rows
from firth.vectors.subwords import Subwords

OnEpoch: TypeAlias = Callable[[int, int, float], None]
"""Called with an epoch's number, the number of epochs, and the epoch's mean loss."""


@dataclass(frozen=True)
class Trained:
    """A row for each word, dense or sparse; and in `state`, what else it takes to train on."""

    matrix: Any
    state: dict[str, Array] = field(default_factory=dict)
    subwords: Subwords | None = None
    losses: tuple[float, ...] = ()


def random_rows(rows: int, dim: int, limit: float, random: np.random.Generator) -> Array:
    """Padded rows that are uniform within ±limit."""
    matrix = padded_rows(rows, dim)
    for start, stop in spans(rows, 4096):
        matrix[start:stop, :dim] = (random.random((stop - start, dim), np.float32) - 0.5) * (
            2 * limit
        )
    return matrix


def require_finite(loss: float, rows: Array, epoch: int) -> None:
    """Stop a run whose numbers have blown up."""
    if not (math.isfinite(loss) and abs(float(rows.min())) + abs(float(rows.max())) < 1e15):
        raise InputError(
            f"Training blew up in epoch {epoch}, so nothing was kept. Lower the learning rate."
        )
