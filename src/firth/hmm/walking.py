"""Drawing from the rows of a sparse matrix of probabilities."""

from typing import Any

import numpy as np

from firth._core.arrays import Floats, Ids, Offsets
from firth._core.jit import kernel


class Rows:
    """Rows to draw from, given as a SciPy CSR matrix with no stored zeros."""

    def __init__(self, matrix: Any) -> None:
        running = np.concatenate([[0], np.cumsum(matrix.data)])
        self._parts = matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32), running

    def walk(self, row: int, length: int, random: np.random.Generator) -> Ids:
        """Draw a column from `row`, then one from the row with that number, and so on."""
        steps = np.full(length + 1, row, np.int32)
        _draw(*self._parts, steps[:-1], random.random(length), steps[1:])
        return steps[1:]

    def draw(self, rows: Ids, random: np.random.Generator) -> Ids:
        """A column from each of these rows."""
        columns = np.empty_like(rows)
        _draw(*self._parts, rows, random.random(len(rows)), columns)
        return columns


@kernel
def _draw(
    offsets: Offsets, columns: Ids, running: Floats, rows: Ids, chances: Floats, out: Ids
) -> None:
    for t in range(len(rows)):
        low, high = offsets[rows[t]], offsets[rows[t] + 1]
        wanted = running[low] + chances[t] * (running[high] - running[low])
        while high - low > 1:
            middle = (low + high) >> 1
            low, high = (middle, high) if running[middle] <= wanted else (low, middle)
        out[t] = columns[low]
