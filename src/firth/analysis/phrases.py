"""Repeated phrases, from the n-gram counter's sorted positions."""

from typing import NamedTuple

import numpy as np

from firth._core.arrays import Array, Ids, Offsets
from firth._core.intrinsics import address, integer, prefetch, stack
from firth._core.jit import kernel
from firth.analysis.index import Index
from firth.analysis.noted import Noted
from firth.analysis.query import Hits
from firth.lm.counting import sorted_positions
from firth.lm.stream import STOP

LONGEST = 50
_DEPTHS = LONGEST + 2


class Phrase(NamedTuple):
    phrase: str
    count: int  # type: ignore[assignment]
    length: int
    position: int


class Repeats:
    """Every phrase that occurs twice and is not always part of one longer phrase."""

    def __init__(self, index: Index) -> None:
        self._index, ends = index, np.unique(index.sentences)[1:]
        stream = np.insert(index.ids, np.append(ends, [len(index.ids)] * LONGEST), STOP)
        positions, shared = sorted_positions(stream, len(index.terms), LONGEST, None)
        found = np.empty((np.count_nonzero(shared >= 2), 3), positions.dtype)
        found = found[: _find_repeats(stream, positions, shared, found)]
        stops = (ends + np.arange(len(ends))).astype(found.dtype)
        found = found[found[:, 0].argsort(kind="stable")]
        found[:, 0] -= stops.searchsorted(found[:, 0]).astype(found.dtype)
        counts, lengths = found[:, 2].astype(np.int64), found[:, 1].astype(np.int64)
        keys = {"count": counts * _DEPTHS + lengths, "length": lengths * 2**48 + counts}
        self._sorted = {name: found[np.argsort(-key, kind="stable")] for name, key in keys.items()}

    def top(
        self,
        stopped: Array,
        hits: Hits | None,
        sort: str,
        least: int,
        shortest: int,
        top: int | None,
    ) -> Noted[Phrase]:
        index, found = self._index, self._sorted[sort]
        marks = np.zeros(0 if hits is None else len(index.ids), np.int32)
        if hits is not None:
            marks[hits.starts] = hits.ends - hits.starts
        chosen = np.empty(len(found) if top is None else min(top, len(found)), np.int64)
        chosen = chosen[: _choose(found, index.ids, stopped, marks, least, shortest, chosen)]
        rows = (
            Phrase(
                " ".join(map(index.terms.__getitem__, index.ids[at : at + length].tolist())),
                count,
                length,
                at,
            )
            for at, length, count in found[chosen].tolist()
        )
        note = (
            f"Runs of {shortest} to {LONGEST} words inside a sentence, whatever the punctuation. "
            "Left out: those that are "
            "always part of one longer phrase"
            + ", and those with fewer than two words off the stop list" * (hits is None)
            + "."
        )
        return Noted(rows, Phrase._fields, note)


@kernel
def _find_repeats(stream: Ids, positions: Array, shared: Array, found: Array) -> int:
    """Write (first position, length, count) of each run of positions that share a phrase."""
    lengths, firsts, earliest = (
        stack(_DEPTHS, np.int64),
        stack(_DEPTHS, np.int64),
        stack(_DEPTHS, np.int64),
    )
    lengths[0] = firsts[0] = earliest[0] = 0
    depth = size = varied = 0  # the last row whose word before differs from the row above's
    for i in range(1, len(positions) + 1):
        prefetch(address(stream) + 4 * positions[min(i + 32, len(positions) - 1)] - 4)
        length, first, least = 0, i - 1, np.int64(positions[i - 1])
        if i < len(positions):
            length = integer(shared[i])
        while lengths[depth] > length:
            first, least = firsts[depth], min(least, earliest[depth])
            if lengths[depth] >= 2 and varied > first:
                found[size, 0], found[size, 1], found[size, 2] = least, lengths[depth], i - first
                size += 1
            depth -= 1
        if lengths[depth] < length:
            depth += 1
            lengths[depth], firsts[depth], earliest[depth] = length, first, least
        earliest[depth] = min(earliest[depth], least)
        if i < len(positions):
            before = stream[positions[i] - 1]
            if before == STOP or before != stream[positions[i - 1] - 1]:
                varied = i
    return size


@kernel
def _choose(
    found: Array, ids: Ids, stopped: Array, marks: Ids, least: int, shortest: int, chosen: Offsets
) -> int:
    size = 0
    for row in range(len(found)):
        if size == len(chosen):
            break
        start, end, weight = found[row, 0], found[row, 0] + found[row, 1], 0
        if found[row, 2] >= least and found[row, 1] >= shortest:
            for i in range(start, end):
                weight += 2 * (0 < marks[i] <= end - i) if len(marks) else 1 - stopped[ids[i]]
            chosen[size] = row
            size += weight >= 2
    return size
