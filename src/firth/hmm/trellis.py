"""The table that the Viterbi algorithm fills."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from firth._core.arrays import Array, Floats
from firth._core.results import Table


class Cell(NamedTuple):
    """The best path that ends in one state at one position."""

    position: int
    symbol: Any
    state: Any
    score: float
    comes_from: Any
    on_best_path: bool


class Trellis(Table[Cell]):
    """The cells that some path reaches. `measure` says what a score is."""

    def __init__(
        self,
        symbols: Sequence[Any],
        states: Sequence[Any],
        scores: Floats,
        back: Array,
        path: Array,
        measure: str,
    ) -> None:
        possible = len(scores) > 0 and bool(np.isfinite(scores[-1]).any())
        super().__init__(
            Cell(
                t + 1,
                symbols[t],
                states[j],
                float(scores[t, j]),
                states[back[t, j]] if t else None,
                possible and bool(path[t] == j),
            )
            for t, j in np.argwhere(np.isfinite(scores)).tolist()
        )
        self.symbols, self.states, self.measure = list(symbols), list(states), measure
