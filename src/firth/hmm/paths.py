"""The best paths through a hidden Markov model, in natural logarithms (Viterbi, 1967)."""

import math

import numpy as np

from firth._core.arrays import Array, Floats, Ids, Offsets
from firth._core.intrinsics import address, pointer
from firth._core.jit import kernel
from firth._core.memory import require_memory
from firth._core.simd import (
    DOUBLES,
    LINE,
    load_doubles,
    padded_rows,
    splat_double,
    store,
    store_int16,
    where_above,
)
from firth.hmm.sums import padded, strips


class Paths:
    """A model's logarithms, laid out for the kernels."""

    def __init__(self, start: Floats, transitions: Floats, emissions: Floats) -> None:
        with np.errstate(divide="ignore"):
            self._start, self._moves = np.log(start), np.log(transitions)
            self._emitted = padded(np.log(emissions.T))
        self._model = len(start), padded(self._start[None]), strips(self._moves), self._emitted

    def best(self, symbols: Ids, offsets: Offsets, states: Ids, scores: Floats) -> None:
        """Write each sequence's likeliest states and their log probability."""
        n, longest = len(self._start), int(np.diff(offsets).max(initial=0))
        rows, back = padded_rows(2, n, np.float64), np.empty(longest * n + DOUBLES, np.int16)
        _viterbi(*self._model, symbols, offsets, rows, 1, back, states, scores)

    def trellis(self, symbols: Ids) -> tuple[Floats, Array, Ids]:
        """The best score and the back-pointer of each [position, state], and the best path."""
        n, length = len(self._start), len(symbols)
        rows, back = padded_rows(length, n, np.float64), np.zeros(length * n + DOUBLES, np.int16)
        states = np.empty(length, np.int32)
        _viterbi(*self._model, symbols, np.array([0, length]), rows, -1, back, states, np.empty(1))
        return rows[:, :n], back[: length * n].reshape(length, n), states

    def ranked(self, symbols: Ids, k: int) -> tuple[Ids, Floats]:
        """The k likeliest paths, one a row, or as many as are possible."""
        n, length = len(self._start), len(symbols)
        k = min(k, n ** min(length, 64))
        require_memory(8 * (length + 2) * (n + 1) * k, f"Finding {k:,} paths", "Ask for fewer.")
        scores, back = np.full((2, n, k + 1), -np.inf), np.zeros((length + 1, n, k), np.int32)
        scores[0, :, 0] = self._start + self._emitted[symbols[0], :n]
        paths = np.empty((k, length), np.int32)
        _ranked(self._moves, self._emitted, symbols, scores, back, np.empty(n, np.int64), paths)
        final = scores[length & 1, 0, :k]
        return paths[final > -np.inf], final[final > -np.inf]


@kernel
def _viterbi(
    n: int,
    start: Floats,
    moves: Floats,
    emitted: Floats,
    symbols: Ids,
    offsets: Offsets,
    rows: Floats,
    mask: int,
    back: Array,
    states: Ids,
    scores: Floats,
) -> None:
    """delta[t, j] = max_i (delta[t-1, i] + a[i, j]) + b[j, symbol t], kept in row `t & mask`."""
    pointers = pointer(back, np.int16)
    for s in range(len(scores)):
        first, length = offsets[s], offsets[s + 1] - offsets[s]
        scores[s] = 0.0
        if not length:
            continue
        text, path = pointer(symbols[first:], np.int32), pointer(states[first:], np.int32)
        before = pointer(rows, np.float64)
        for j in range(n):
            before[j] = start[0, j] + emitted[text[0], j]
        for t in range(1, length):
            row = address(rows) + rows.strides[0] * (t & mask)
            emission, at = address(emitted) + emitted.strides[0] * text[t], 0
            while at < 8 * n:
                strip = address(moves) + at * n
                best = splat_double(before[0]) + load_doubles(strip)
                source = index = splat_double(0.0)
                for i in range(1, n):
                    score = splat_double(before[i]) + load_doubles(strip + LINE * i)
                    index += splat_double(1.0)
                    source = where_above(score, best, index, source)
                    best = where_above(score, best, score, best)
                store(row + at, best + load_doubles(emission + at))
                store_int16(address(back) + 2 * n * t + at // 4, source)
                at += LINE
            before = pointer(row, np.float64)
        state = 0
        for j in range(n):
            if before[j] > before[state]:
                state = j
        scores[s] = before[state]
        for t in range(length - 1, 0, -1):
            path[t] = state
            state = pointers[n * t + state]
        path[0] = state


@kernel
def _ranked(
    moves: Floats,
    emitted: Floats,
    symbols: Ids,
    scores: Floats,
    back: Ids,
    taken: Offsets,
    paths: Ids,
) -> None:
    """Each cell merges the sorted lists of the cells before it. One last cell merges them all."""
    n, k, length = len(moves), len(paths), len(symbols)
    for t in range(1, length + 1):
        for j in range(n if t < length else 1):
            for i in range(n):
                taken[i] = 0
            for rank in range(k):
                best, source = -math.inf, 0
                for i in range(n):
                    score = scores[t - 1 & 1, i, taken[i]] + (moves[i, j] if t < length else 0.0)
                    if score > best:
                        best, source = score, i
                scores[t & 1, j, rank] = best + (emitted[symbols[t], j] if t < length else 0.0)
                back[t, j, rank] = source * k + taken[source]
                taken[source] += 1
    for rank in range(k):
        link = back[length, 0, rank]
        for t in range(length - 1, -1, -1):
            paths[rank, t] = link // k
            link = back[t, link // k, link % k]
