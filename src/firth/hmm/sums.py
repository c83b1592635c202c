"""Sums over all paths of a hidden Markov model: the forward and backward passes.

Rabiner (1989), eqs. 19-21, 24-25 and 37-38, with the scaling of his section V. A row is scaled
only when it grows small. Scaling cannot save a state whose share of a row falls below 1e-308, and
that state may matter later. So where the model allows that, the pass is run again with a floor
under every share, and a sequence whose likelihood this changes is done in logarithms.
"""

import math
from typing import NamedTuple

import numpy as np

from firth._core.arrays import Array, Floats, Ids, Offsets
from firth._core.intrinsics import Pointer, address, pointer
from firth._core.jit import inline, kernel
from firth._core.simd import (
    DOUBLES,
    LINE,
    Lanes,
    fma,
    load_doubles,
    padded_rows,
    splat_double,
    store,
    total,
)

_SMALL = 1e-100  # a row is scaled when its sum is below this
_FLOOR = 1e-300


def padded(matrix: Floats, filler: float = 0.0) -> Floats:
    """A matrix with rows of whole vectors."""
    rows = padded_rows(len(matrix), matrix.shape[1], np.float64)
    rows[:] = filler
    rows[:, : matrix.shape[1]] = matrix
    return rows


def strips(matrix: Floats, filler: float = 0.0) -> Floats:
    """A square matrix as strips of eight columns, one below another."""
    return padded(
        padded(matrix, filler).reshape(len(matrix), -1, DOUBLES).swapaxes(0, 1).reshape(-1, DOUBLES)
    )


class Expected(NamedTuple):
    """The log likelihood of each sequence; expected counts; the posteriors of the last one."""

    log_likelihoods: Floats
    starts: Floats
    transitions: Floats
    emissions: Floats
    posteriors: Floats


class Sums:
    """A model laid out for the kernels."""

    def __init__(self, start: Floats, transitions: Floats, emissions: Floats) -> None:
        self._transitions, self._emitted = transitions, padded(emissions.T)
        self._forward = len(start), padded(start[None]), strips(transitions), self._emitted
        self._backward = strips(transitions.T)
        self._mixes = min(start.min(), transitions.min()) * emissions.max(axis=0).min() > 1e-60
        self._given = start, transitions, emissions.T

    def log_likelihoods(self, symbols: Ids, offsets: Offsets) -> Floats:
        """ln P(sequence) for each one."""
        found, doubtful = self._checked(symbols, offsets)
        for i in doubtful:
            found[i] = self._in_logs(symbols[offsets[i] : offsets[i + 1]], None)
        return found

    def expected(self, symbols: Ids, offsets: Offsets) -> Expected:
        """Baum-Welch's expected counts, with emissions as [symbol, state]."""
        n, longest = len(self._transitions), int(np.diff(offsets).max(initial=0))
        found, doubtful = np.zeros(len(offsets) - 1), np.zeros(0, np.int64)
        if not self._mixes:
            doubtful = self._checked(symbols, offsets)[1]
        found[doubtful] = np.nan
        rows, scales = np.empty(longest * n + DOUBLES), np.empty(longest)
        starts, moves = np.zeros(n), padded_rows(n, n, np.float64)
        emitted, spare = np.zeros((len(self._emitted), n)), padded_rows(2, n, np.float64)
        _expect(
            *self._forward, self._backward, symbols, offsets, rows, scales, spare,
            found, starts, moves, emitted,
        )  # fmt: skip
        last = rows[: n * (offsets[-1] - offsets[-2])].reshape(-1, n)
        result = Expected(found, starts, moves[:, :n] * self._transitions, emitted, last)
        for i in doubtful:
            part = symbols[offsets[i] : offsets[i + 1]]
            out = last if i == len(found) - 1 else np.empty((len(part), n))
            found[i] = self._in_logs(part, result._replace(posteriors=out))
        return result

    def _checked(self, symbols: Ids, offsets: Offsets) -> tuple[Floats, Offsets]:
        """Likelihoods by the scaled pass, and the sequences for which they may be wrong."""
        bounds = np.empty((2 - self._mixes, len(offsets) - 1))
        rows = padded_rows(2, len(self._transitions), np.float64)
        for bound, floor in zip(bounds, (0.0, _FLOOR), strict=False):
            _likelihoods(*self._forward, floor, symbols, offsets, rows, bound)
        return bounds[0], np.flatnonzero(bounds[-1] > bounds[0] + 1e-11)

    def _in_logs(self, symbols: Ids, counts: Expected | None) -> float:
        with np.errstate(divide="ignore"):
            start, moves, emitted = (np.log(matrix, order="C") for matrix in self._given)
        local = emitted[symbols]
        alpha, beta = np.empty_like(local), np.empty_like(local)
        _sweep_logs(start, moves, local, alpha)
        found = float(np.logaddexp.reduce(alpha[-1]))
        if counts is not None and found > -math.inf:
            # The same pass over the reversed model gives beta times the emission.
            _sweep_logs(np.zeros_like(start), moves.T.copy(), local[::-1].copy(), beta)
            beta = beta[::-1] - found
            _count_in_logs(alpha, moves, beta, counts.transitions)
            np.exp(alpha + beta - np.where(np.isfinite(local), local, 0), out=counts.posteriors)
            counts.starts[:] += counts.posteriors[0]
            np.add.at(counts.emissions, symbols, counts.posteriors)
        return found


@inline
def _times(row: Pointer, strip: int, n: int) -> Lanes:
    """Eight columns of row @ matrix. Two running sums hide the latency of each."""
    even, odd = splat_double(row[n - 1]) * load_doubles(strip + LINE * (n - 1)), splat_double(0.0)
    for i in range(0, n - 2, 2):
        odd = fma(splat_double(row[i]), load_doubles(strip + LINE * i), odd)
        even = fma(splat_double(row[i + 1]), load_doubles(strip + LINE * (i + 1)), even)
    if n & 1 == 0:
        odd = fma(splat_double(row[n - 2]), load_doubles(strip + LINE * (n - 2)), odd)
    return even + odd


@inline
def _step(n: int, before: int, moves: int, emitted: int, floor: float, row: int) -> float:
    """Write a row of alpha, from the row before or, if `moves` is 0, from the start; sum it."""
    mass = splat_double(0.0)
    for at in range(0, 8 * n, LINE):
        if moves:
            arrive = _times(pointer(before, np.float64), moves + at * n, n)
        else:
            arrive = load_doubles(before + at)
        alpha = fma(arrive, load_doubles(emitted + at), splat_double(floor))
        store(row + at, alpha)
        mass += alpha
    return float(total(mass))


@inline
def _forward(
    n: int,
    start: Floats,
    moves: Floats,
    emitted: Floats,
    floor: float,
    symbols: Ids,
    rows: int,
    stride: int,
    mask: int,
    scales: Pointer,
) -> tuple[float, float]:
    """ln P(symbols), and the sum of the last row. Row t is at `rows + stride * (t & mask)`."""
    before, matrix, logged, mass = address(start), 0, 0.0, 1.0
    for t in range(len(symbols)):
        row = rows + stride * (t & mask)
        mass = _step(
            n, before, matrix, address(emitted) + emitted.strides[0] * symbols[t], floor, row
        )
        if mask < 0:
            scales[t] = 1.0
        if mass < _SMALL:
            if mass < _FLOOR:
                return -math.inf if floor == 0 else math.inf, 0.0
            for j in range(n):
                pointer(row, np.float64)[j] /= mass
            if mask < 0:
                scales[t] = 1 / mass
            logged, mass = logged + math.log(mass), 1.0
        before, matrix = row, address(moves)
    return logged + math.log(mass), mass


@kernel
def _likelihoods(
    n: int,
    start: Floats,
    moves: Floats,
    emitted: Floats,
    floor: float,
    symbols: Ids,
    offsets: Offsets,
    rows: Floats,
    found: Floats,
) -> None:
    for s in range(len(found)):
        part, unused = symbols[offsets[s] : offsets[s + 1]], pointer(0, np.float64)
        found[s] = _forward(
            n, start, moves, emitted, floor, part, address(rows), rows.strides[0], 1, unused
        )[0]


@kernel
def _expect(
    n: int,
    start: Floats,
    moves: Floats,
    emitted: Floats,
    reverse: Floats,
    symbols: Ids,
    offsets: Offsets,
    rows: Floats,
    scales: Floats,
    spare: Floats,
    found: Floats,
    start_counts: Floats,
    move_counts: Floats,
    symbol_counts: Floats,
) -> None:
    """Add up the counts of the sequences whose `found` is not NaN. Moves lack their factor a_ij."""
    beta, ahead = pointer(spare[0], np.float64), pointer(spare[1], np.float64)
    for s in range(len(found)):
        part = symbols[offsets[s] : offsets[s + 1]]
        if math.isnan(found[s]) or not len(part):
            continue
        found[s], mass = _forward(
            n,
            start,
            moves,
            emitted,
            0.0,
            part,
            address(rows),
            8 * n,
            -1,
            pointer(scales, np.float64),
        )
        if not mass:
            continue
        for j in range(n):
            beta[j] = 1 / mass
        for t in range(len(part) - 1, -1, -1):
            alpha = pointer(address(rows) + 8 * n * t, np.float64)
            counts = pointer(address(symbol_counts) + 8 * n * part[t], np.float64)
            for j in range(n):
                alpha[j] *= beta[j]
                counts[j] += alpha[j]
            if not t:
                break
            emission = address(emitted) + emitted.strides[0] * part[t]
            for at in range(0, 8 * n, LINE):
                weight = load_doubles(emission + at) * splat_double(scales[t])
                store(address(ahead) + at, load_doubles(address(beta) + at) * weight)
            for at in range(0, 8 * n, LINE):
                store(address(beta) + at, _times(ahead, address(reverse) + at * n, n))
            for i in range(n):
                before, row = (
                    splat_double(alpha[i - n]),
                    address(move_counts) + move_counts.strides[0] * i,
                )
                for at in range(0, 8 * n, LINE):
                    store(
                        row + at,
                        fma(before, load_doubles(address(ahead) + at), load_doubles(row + at)),
                    )
        for j in range(n):
            start_counts[j] += rows[j]


@kernel
def _sweep_logs(start: Floats, moves: Floats, local: Floats, alpha: Floats) -> None:
    for j in range(len(start)):
        alpha[0, j] = start[j] + local[0, j]
    for t in range(1, len(local)):
        for j in range(len(start)):
            peak, rest = -math.inf, 0.0
            for i in range(len(start)):
                peak = max(peak, alpha[t - 1, i] + moves[i, j])
            for i in range(len(start)):
                if alpha[t - 1, i] + moves[i, j] > peak - 40:
                    rest += math.exp(alpha[t - 1, i] + moves[i, j] - peak)
            alpha[t, j] = peak + math.log(rest) + local[t, j]


@kernel
def _count_in_logs(alpha: Floats, moves: Floats, beta: Floats, counts: Array) -> None:
    for t in range(1, len(alpha)):
        for i in range(len(moves)):
            for j in range(len(moves)):
                counts[i, j] += math.exp(alpha[t - 1, i] + moves[i, j] + beta[t, j])
