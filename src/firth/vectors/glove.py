"""GloVe (Pennington, Socher and Manning, 2014), with the AdaGrad steps of its authors' program.

The co-occurrence matrix is cut into square blocks. Blocks on one diagonal share no row and no
column, so threads never touch the same vector and the result does not depend on their number.
"""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from firth._core.arrays import Array, Ids, Offsets, group, spans
from firth._core.intrinsics import address, prefetch
from firth._core.jit import inline, kernel
from firth._core.memory import require_memory
from firth._core.progress import stage
from firth._core.simd import (
    LANES,
    LINE,
    Lanes,
    clip,
    fma,
    load,
    padded_rows,
    splat,
    sqrt,
    store,
    total,
)
from firth._core.threads import in_order, run, thread_count
from firth.vectors.settings import Settings
from firth.vectors.trained import OnEpoch, Trained, random_rows, require_finite
from firth.vectors.windows import Cooccurrence, Material

_BLOCK_CELLS = 20_000  # about; few enough that a block's vectors stay in the cache
_SIDES = ("words", "contexts")


class Stripe(NamedTuple):
    """The cells of some rows, in random order within each block, and where each block starts."""

    starts: Offsets
    rows: Ids
    columns: Ids
    logs: Array


def train(
    material: Material,
    settings: Settings,
    earlier: Trained | None,
    on_epoch: OnEpoch,
    threads: int | None,
) -> Trained:
    """A word's vector is the sum of its vectors as a word and as a context."""
    words, dim, random = len(material.words), settings.dim, np.random.default_rng(settings.seed)
    stripes = count(material, settings, threads)
    sides = [start(words, dim, random) for _ in _SIDES]
    for name, (vectors, biases) in zip(_SIDES, sides if earlier else (), strict=False):
        assert earlier
        old = earlier.state[name]
        vectors[: len(old), :dim], biases[: len(old), 0] = old[:, :dim], old[:, dim]
    cells, blocks = sum(len(stripe.rows) for stripe in stripes), len(stripes)

    def task(shift: int, some: tuple[int, int]) -> list[float]:
        losses, constants = [], (settings.learning_rate, settings.x_max)
        for index in range(*some):
            starts, rows, columns, logs = stripes[index]
            first, last = starts[(index + shift) % blocks :][:2]
            losses.append(_fit(rows, columns, logs, first, last, *sides[0], *sides[1], *constants))
        return losses

    losses, shares = [], spans(blocks, -(-blocks // thread_count(threads)))
    for epoch in range(1, settings.epochs + 1):
        parts: list[float] = []
        with stage(f"Epoch {epoch} of {settings.epochs}", blocks) as advance:
            for shift in random.permutation(blocks).tolist():
                parts += [
                    loss
                    for found in in_order(partial(task, shift), shares, threads)
                    for loss in found
                ]
                advance(1)
        losses.append(math.fsum(parts) / max(cells, 1) if np.isfinite(parts).all() else math.inf)
        require_finite(losses[-1], sides[0][0], epoch)
        on_epoch(epoch, settings.epochs, losses[-1])
    state = {
        name: np.hstack([v[:, :dim], b[:, :1]]) for name, (v, b) in zip(_SIDES, sides, strict=True)
    }
    return Trained(sides[0][0][:, :dim] + sides[1][0][:, :dim], state, None, tuple(losses))


def count(material: Material, settings: Settings, threads: int | None) -> list[Stripe]:
    """The cells by block. Word w belongs to the stripe, and the block, w mod their number."""
    words = len(material.words)
    counter = Cooccurrence(material, 1 / np.arange(1, settings.window + 1))
    cells = counter.most_cells(np.arange(words)) // 3  # the usual share of the bound
    need = 12 * cells + 24 * words * (settings.dim + LANES)
    require_memory(need, "GloVe", "Lower dim or window, raise min_count, or use sgns.")
    blocks = max(min(math.isqrt(cells // _BLOCK_CELLS), 1024) // 2 * 2, 1)

    def stripe(index: int) -> Stripe:
        own = np.arange(index, words, blocks)
        found = counter.rows(own)
        order = np.random.default_rng([settings.seed, index]).permutation(len(found.columns))
        positions, starts = group(found.columns[order] % np.int32(blocks), blocks)
        order = order[positions]
        rows = np.repeat(own.astype(np.int32), np.diff(found.starts))
        return Stripe(starts, rows[order], found.columns[order], np.log(found.values[order]))

    return run("Counting co-occurrences", stripe, range(blocks), threads)


def start(words: int, dim: int, random: np.random.Generator) -> tuple[Array, Array]:
    """Random vectors and biases, each followed by its sums of squared steps, which start at 1."""
    values = random_rows(words, dim, 0.5 / dim, random)
    vectors, biases = padded_rows(words, 2 * values.shape[1]), np.ones((words, 2))
    vectors[:, : values.shape[1]], vectors[:, values.shape[1] :] = values, 1
    biases[:, 0] = (random.random(words) - 0.5) / dim
    return vectors, biases


@inline
def _adagrad(at: int, size: int, value: Lanes, step: Lanes) -> None:
    squares = load(at + size)
    store(at, value - step / sqrt(squares))
    store(at + size, fma(step, step, squares))


@kernel
def _fit(
    rows: Ids,
    columns: Ids,
    logs: Array,
    first: int,
    last: int,
    words: Array,
    word_biases: Array,
    contexts: Array,
    context_biases: Array,
    rate: float,
    x_max: float,
) -> float:
    """One step for each cell. Returns the sum of f(X) (w·c + b + b' - ln X)² / 2."""
    size, ceiling, loss = 2 * words.shape[1], math.log(x_max), 0.0
    for cell in range(first, last):
        ahead = min(cell + 3, last - 1)
        for at in range(0, 2 * size, LINE):
            prefetch(address(words) + 2 * size * rows[ahead] + at)
            prefetch(address(contexts) + 2 * size * columns[ahead] + at)
        i, j = rows[cell], columns[cell]
        word, context, dot = (
            address(words) + 2 * size * i,
            address(contexts) + 2 * size * j,
            splat(0),
        )
        for at in range(0, size, LINE):
            dot = fma(load(word + at), load(context + at), dot)
        error = total(dot) + word_biases[i, 0] + context_biases[j, 0] - logs[cell]
        weighted = error * math.exp(0.75 * min(logs[cell] - ceiling, 0.0))
        loss += 0.5 * weighted * error
        scale, limit = splat(rate * weighted), splat(rate * 100)
        for at in range(0, size, LINE):
            w, c = load(word + at), load(context + at)
            _adagrad(word + at, size, w, clip(scale * c, limit))
            _adagrad(context + at, size, c, clip(scale * w, limit))
        word_biases[i, 0] -= weighted / math.sqrt(word_biases[i, 1])
        context_biases[j, 0] -= weighted / math.sqrt(context_biases[j, 1])
        word_biases[i, 1] += weighted * weighted
        context_biases[j, 1] += weighted * weighted
    return loss
