"""Edit distance with settable costs, its alignment, and its table."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypedDict, Unpack

import numpy as np
from rapidfuzz.distance import OSA, Levenshtein

from firth._core.arrays import Floats, Offsets
from firth._core.errors import InputError, one_of
from firth._core.jit import kernel
from firth._core.results import Record, Table

_MOST_CELLS = 50_000_000


class Costs(TypedDict, total=False):
    """Each is 1 by default. `switch=None` forbids switching, which gives Levenshtein's distance."""

    insert: float
    delete: float
    replace: float
    switch: float | None


class Edit(NamedTuple):
    operation: str
    source: str
    target: str
    cost: float


@dataclass(frozen=True, repr=False)
class Alignment(Record):
    """`cells[i, j]` is the distance from the first i items to the first j."""

    edits: Table[Edit]
    distance: float
    cells: Floats = field(repr=False)
    path: list[tuple[int, int]] = field(repr=False)
    items: tuple[list[str], list[str]] = field(repr=False)

    def table(self) -> Table[tuple[str, ...]]:
        """The dynamic-programming table, with the cheapest path in brackets."""
        (source, target), path = self.items, set(self.path)
        rows = (
            (name, *(f"[{x:g}]" if (i, j) in path else f" {x:g}" for j, x in enumerate(row)))
            for i, (name, row) in enumerate(zip(["#", *source], self.cells.tolist(), strict=True))
        )
        return Table(rows, ["", *(f" {name}" for name in ["#", *target])])


def edit_distance(
    source: Sequence[Hashable], target: Sequence[Hashable], **costs: Unpack[Costs]
) -> float:
    """The cheapest way to turn one string, or list of words, into another.

    A switch swaps two neighbours, which are not edited again (optimal string alignment).
    """
    insert, delete, replace, switch = prices = _checked(costs)
    if insert == delete == replace == switch:
        return _tidy(insert * OSA.distance(source, target))
    if switch == math.inf and all(price % 1 == 0 and price < 1e6 for price in prices[:3]):
        return Levenshtein.distance(
            source, target, weights=(int(insert), int(delete), int(replace))
        )
    return _tidy(_cells(source, target, prices, 3)[len(source) % 3, -1])


def align(
    source: Sequence[Hashable], target: Sequence[Hashable], **costs: Unpack[Costs]
) -> Alignment:
    """The edits behind `edit_distance`, and the table that they are read from."""
    insert, delete, replace, switch = prices = _checked(costs)
    if len(source) * len(target) > _MOST_CELLS:
        raise InputError(
            "The table would have over 50 million cells. Align words, or shorter texts."
        )
    cells, gap = (
        _cells(source, target, prices, len(source) + 1),
        "" if isinstance(source, str) else " ",
    )
    names = list(map(str, source)), list(map(str, target))
    edits, path = [], [(len(source), len(target))]
    while path[-1] != (0, 0):
        i, j = path[-1]
        same = i and j and source[i - 1] == target[j - 1]
        crossed = min(i, j) > 1 and (source[i - 1], source[i - 2]) == (target[j - 2], target[j - 1])
        moves = [
            ("keep", 1, 1, 0.0) if same else ("replace", 1, 1, replace),
            ("switch", 2, 2, switch if crossed else math.inf),
            ("delete", 1, 0, delete),
            ("insert", 0, 1, insert),
        ]
        name, down, across, cost = min(
            (move for move in moves if move[1] <= i and move[2] <= j),
            key=lambda move: cells[i - move[1], j - move[2]] + move[3],
        )
        edits.append(
            Edit(
                name,
                gap.join(names[0][i - down : i]),
                gap.join(names[1][j - across : j]),
                _tidy(cost),
            )
        )
        path.append((i - down, j - across))
    return Alignment(Table(edits[::-1]), _tidy(cells[-1, -1]), cells, path[::-1], names)


def _checked(costs: Costs) -> tuple[float, float, float, float]:
    given = dict[str, Any](costs)
    for name, value in given.items():
        one_of("A cost", name, Costs.__annotations__)
        if not (name == "switch" and value is None) and not 0 <= value < math.inf:
            raise InputError(f"The cost of {name} is {value}. Use a number of at least 0.")
    insert, delete, replace = (
        float(given.get(name, 1)) for name in ("insert", "delete", "replace")
    )
    return (
        insert,
        delete,
        replace,
        math.inf if given.get("switch", 1) is None else float(given.get("switch", 1)),
    )


def _tidy(number: float) -> float:
    return int(number) if number % 1 == 0 else float(f"{number:.12g}")


def _cells(
    source: Sequence[Hashable], target: Sequence[Hashable], prices: tuple[float, ...], rows: int
) -> Floats:
    numbers: dict[Hashable, int] = {}
    a, b = (
        np.array([numbers.setdefault(x, len(numbers)) for x in side], np.int64)
        for side in (source, target)
    )
    cells = np.empty((rows, len(b) + 1))
    _fill(a, b, np.array(prices), cells)
    return cells


@kernel
def _fill(source: Offsets, target: Offsets, prices: Floats, cells: Floats) -> None:
    """Row i of the table goes to `cells[i % len(cells)]`."""
    insert, delete, replace, switch = prices[0], prices[1], prices[2], prices[3]
    for i in range(len(source) + 1):
        row, above, before = i % len(cells), (i - 1) % len(cells), (i - 2) % len(cells)
        for j in range(len(target) + 1):
            best = i * delete + j * insert
            if i and j:
                best = min(cells[above, j] + delete, cells[row, j - 1] + insert)
                best = min(best, cells[above, j - 1] + replace * (source[i - 1] != target[j - 1]))
            if (
                i > 1
                and j > 1
                and source[i - 1] == target[j - 2]
                and source[i - 2] == target[j - 1]
            ):
                best = min(best, cells[before, j - 2] + switch)
            cells[row, j] = best
