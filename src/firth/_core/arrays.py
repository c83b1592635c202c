"""Array types, and the counting sort that several models need."""

from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from firth._core.intrinsics import address, prefetch
from firth._core.jit import kernel

Array: TypeAlias = NDArray[Any]
Ids: TypeAlias = NDArray[np.int32]
Offsets: TypeAlias = NDArray[np.int64]
Floats: TypeAlias = NDArray[np.float64]

_STEP = 1 << 23  # items per kernel call, so that Ctrl-C is never kept waiting


def index_type(limit: int) -> type[np.signedinteger[Any]]:
    """The narrower of int32 and int64 that holds every number up to `limit`."""
    return np.int32 if limit < 2**31 else np.int64


def offsets_of(lengths: Array) -> Offsets:
    """Where each of several runs starts, then where the last one ends."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def owners_of(offsets: Offsets, dtype: Any = np.int64) -> Array:
    """For each item, the number of the run that it is in."""
    return np.repeat(np.arange(len(offsets) - 1, dtype=dtype), np.diff(offsets))


def ranges(offsets: Offsets, chosen: Array) -> tuple[Offsets, Offsets]:
    """The items of chosen runs, end to end, and where each run now starts."""
    lengths = offsets[chosen + 1] - offsets[chosen]
    starts = offsets_of(lengths)
    return np.repeat(offsets[chosen] - starts[:-1], lengths) + np.arange(starts[-1]), starts


def cut(offsets: Offsets, size: int) -> list[tuple[int, int]]:
    """Join neighbouring runs into pieces of about `size` items; a longer run stands alone."""
    runs = len(offsets) - 1
    if offsets[-1] - offsets[0] <= size:
        return [(0, runs)] if runs else []
    marks = np.searchsorted(offsets, np.arange(offsets[0], offsets[-1], size), "right") - 1
    long = marks[offsets[marks + 1] - offsets[marks] > size]
    return list(pairwise(sorted({0, runs, *marks.tolist(), *(long + 1).tolist()})))


def spans(count: int, size: int) -> list[tuple[int, int]]:
    """Cut range(count) into pieces of `size`."""
    return [(start, min(start + size, count)) for start in range(0, count, size)]


def tally(values: Array, size: int) -> Array:
    """How often each number below `size` occurs. Negative values are passed over."""
    counts = np.zeros(size, index_type(len(values)))
    for start, stop in spans(len(values), _STEP):
        _tally(values[start:stop], counts)
    return counts


def group(values: Array, size: int) -> tuple[Array, Offsets]:
    """The positions of `values`, stably grouped by value, and where each group starts."""
    starts = offsets_of(tally(values, size))
    positions, cursors = np.empty(starts[-1], index_type(len(values))), starts.copy()
    for start, stop in spans(len(values), _STEP):
        _scatter(values[start:stop], start, cursors, positions)
    return positions, starts


@kernel
def _tally(values: Array, counts: Array) -> None:
    last = len(values) - 1
    for i in range(len(values)):
        prefetch(address(counts) + counts.itemsize * values[min(i + 32, last)])
        if values[i] >= 0:
            counts[values[i]] += 1


@kernel
def _scatter(values: Array, first: int, cursors: Offsets, positions: Array) -> None:
    last = len(values) - 1
    for i in range(len(values)):
        prefetch(address(cursors) + 8 * values[min(i + 48, last)])
        prefetch(address(positions) + positions.itemsize * cursors[values[min(i + 24, last)]])
        if values[i] >= 0:
            positions[cursors[values[i]]] = first + i
            cursors[values[i]] += 1
