"""The gradient steps of skip-gram, CBOW and fastText, with negative sampling.

All the words of a window share one set of negatives (Ji and others, 2016). A step is then three
small matrix products between the window's rows and six output rows, which stay in registers.
"""

import math

import numpy as np

from firth._core.arrays import Array, Floats, Ids, Offsets
from firth._core.intrinsics import Pointer, address, integer, pointer, prefetch
from firth._core.jit import inline, kernel
from firth._core.simd import LANES, LINE, Lanes, clip, fma, fold, load, splat, store

SKIP_GRAM, CBOW, FASTTEXT = range(3)
GROUP = 6  # output rows in one step

_AHEAD = 2  # positions


@inline
def _sigmoid(x: Lanes) -> Lanes:
    """(1 + tanh(x / 2)) / 2, by a Padé approximant that is good to 1e-4."""
    y = clip(x * splat(0.5), splat(4.9))
    square = y * y
    above = fma(fma(square + splat(378), square, splat(17325)), square, splat(135135))
    below = fma(
        fma(fma(square, splat(28), splat(3150)), square, splat(62370)), square, splat(135135)
    )
    return fma(y * above / below, splat(0.5), splat(0.5))


@inline
def _step(
    inputs: Pointer,
    count: int,
    outputs: Pointer,
    size: int,
    labels: Lanes,
    rates: Lanes,
    steps: Pointer,
) -> None:
    """Move `count` input rows and GROUP output rows, of `size` bytes, towards their labels."""
    p0, p1, p2, p3, p4, p5 = outputs[0], outputs[1], outputs[2], outputs[3], outputs[4], outputs[5]
    for i in range(count):
        s0 = s1 = s2 = s3 = s4 = s5 = splat(0)
        row = inputs[i]
        for at in range(0, size, LINE):
            x = load(row + at)
            s0, s1, s2 = (
                fma(x, load(p0 + at), s0),
                fma(x, load(p1 + at), s1),
                fma(x, load(p2 + at), s2),
            )
            s3, s4, s5 = (
                fma(x, load(p3 + at), s3),
                fma(x, load(p4 + at), s4),
                fma(x, load(p5 + at), s5),
            )
        rest = fold(s4, s5)
        dots = fold(fold(fold(s0, s1), fold(s2, s3)), fold(rest, rest))
        store(address(steps) + LINE * i, (labels - _sigmoid(fold(dots, dots))) * rates)
    for at in range(0, size, LINE):
        u0, u1, u2 = load(p0 + at), load(p1 + at), load(p2 + at)
        u3, u4, u5 = load(p3 + at), load(p4 + at), load(p5 + at)
        s0 = s1 = s2 = s3 = s4 = s5 = splat(0)
        for i in range(count):
            x, g = load(inputs[i] + at), LANES * i
            g0, g1, g2 = splat(steps[g]), splat(steps[g + 1]), splat(steps[g + 2])
            g3, g4, g5 = splat(steps[g + 3]), splat(steps[g + 4]), splat(steps[g + 5])
            s0, s1, s2 = fma(g0, x, s0), fma(g1, x, s1), fma(g2, x, s2)
            s3, s4, s5 = fma(g3, x, s3), fma(g4, x, s4), fma(g5, x, s5)
            x = fma(g0, u0, fma(g1, u1, fma(g2, u2, fma(g3, u3, fma(g4, u4, fma(g5, u5, x))))))
            store(inputs[i] + at, x)
        store(p0 + at, load(p0 + at) + s0)  # read again, because two outputs may be one row
        store(p1 + at, load(p1 + at) + s1)
        store(p2 + at, load(p2 + at) + s2)
        store(p3 + at, load(p3 + at) + s3)
        store(p4 + at, load(p4 + at) + s4)
        store(p5 + at, load(p5 + at) + s5)


@inline
def _fetch(row: int, size: int) -> None:
    for at in range(0, size, LINE):
        prefetch(row + at)


@inline
def _mean(rows: Pointer, count: int, size: int, target: int) -> None:
    """Write the mean of rows at `target`, and a copy after it."""
    for at in range(0, size, LINE):
        total = splat(0)
        for i in range(count):
            total = total + load(rows[i] + at)
        store(target + at, total * splat(1 / count))
        store(target + size + at, total * splat(1 / count))


@inline
def _hand_back(rows: Pointer, count: int, size: int, mean: int) -> None:
    """Add to each row the whole of what its mean has moved since `_mean`."""
    for at in range(0, size, LINE):
        change = load(mean + at) - load(mean + size + at)
        for i in range(count):
            store(rows[i] + at, load(rows[i] + at) + change)


@kernel
def train(
    method: int,
    words: Ids,
    before: Array,
    after: Array,
    inputs: Offsets,
    outputs: Offsets,
    size: int,
    parts: Offsets,
    window: int,
    noise: Ids,
    negative: int,
    rate: float,
    means: Array,
    places: Offsets,
    steps: Array,
    every: int,
    loss: Floats,
) -> None:
    """Train on the windows of some text.

    inputs, outputs: the address of each row, of `size` bytes. For fastText, word w is the mean of
        inputs[parts[w]:parts[w + 1]], which lives in `means` while any window can reach it.
    noise: words drawn at random; enough for every position, and a few more.
    loss: gains the loss at each `every`th position, and the number of predictions there.
    """
    count, ring = len(words), 2 * window + 1
    rows, targets = pointer(address(places) + 8 * GROUP, np.int64), pointer(places, np.int64)
    masks, gradients = pointer(steps, np.float32), pointer(address(steps) + 4 * LINE, np.float32)
    for lane in range(LANES):  # the labels of the first and the later groups; the rates likewise
        masks[lane], masks[LANES + lane] = lane == 0, 0
        masks[2 * LANES + lane] = rate
        masks[3 * LANES + lane] = rate * (lane <= negative % GROUP)
    for i in range(-window, count + window):
        if method == FASTTEXT:
            if i + window + 1 < count:
                for part in range(parts[words[i + window + 1]], parts[words[i + window + 1] + 1]):
                    _fetch(inputs[part], size)
            if i + window < count:
                first, last = parts[words[i + window]], parts[words[i + window] + 1]
                mean = address(means) + 2 * size * ((i + window) % ring)
                _mean(pointer(address(inputs) + 8 * first, np.int64), last - first, size, mean)
        elif i + window + 1 < count:
            _fetch(inputs[words[i + window + 1]], size)
        if 0 <= i < count and before[i] + after[i]:
            _fetch(outputs[words[min(i + _AHEAD, count - 1)]], size)
            for k in range(negative):
                _fetch(outputs[noise[(i + _AHEAD) * negative + k]], size)
            near = integer(0)
            for j in range(i - before[i], i + after[i] + 1):
                rows[near] = (
                    address(means) + 2 * size * (j % ring)
                    if method == FASTTEXT
                    else inputs[words[j]]
                )
                near += j != i
            moving, moved = rows, near
            if method == CBOW:
                _mean(rows, near, size, address(means))
                rows[near] = address(means)
                moving, moved = pointer(address(rows) + 8 * near, np.int64), integer(1)
            for group in range(0, negative + 1, GROUP):
                for k in range(GROUP):
                    word = words[i]
                    if 0 < group + k <= negative:
                        drawn = i * negative + group + k - 1
                        word = (
                            noise[drawn] if noise[drawn] != word else noise[len(noise) - 1 - drawn]
                        )
                    targets[k] = outputs[word]
                labels = load(address(masks) + LINE * (group > 0))
                rates = load(address(masks) + LINE * (2 + (group + GROUP > negative)))
                _step(moving, moved, targets, size, labels, rates, gradients)
                for j in range(moved if i % every == 0 else 0):
                    for k in range(GROUP):
                        loss[0] -= math.log(max(1 - abs(gradients[LANES * j + k]) / rate, 5e-5))
                    loss[1] += group == 0
            if method == CBOW:
                _hand_back(rows, near, size, address(means))
        if method == FASTTEXT and i >= window:
            first, last = parts[words[i - window]], parts[words[i - window] + 1]
            mean = address(means) + 2 * size * ((i - window) % ring)
            _hand_back(pointer(address(inputs) + 8 * first, np.int64), last - first, size, mean)
