"""Kernels that find n-grams in the trie. docs/model-format.md describes the arrays.

A trie is described to kernels by one array of numbers, its layout: a row of settings, a row for
the uniform distribution, then a row for each order. Every index that comes from a file is
clamped here, so a damaged model cannot make a kernel read outside it.
"""

from typing import Any

import numpy as np

from firth._core.arrays import Ids, Offsets
from firth._core.intrinsics import Pointer, address, count_below, integer, pointer, prefetch, stack
from firth._core.jit import inline, kernel

WORD, LOG_PROBABILITY, BACKOFF, FIRST_CHILD = range(4)  # the columns of a record
RECORDS, SIZE, WIDTH, HINTS, BASES, SCALE, FIRST_BLOCK, PEAKS = range(8)  # the row of an order
ORDER, FLAT, PENALTY, INTERPOLATED = range(4)  # the row of settings; PENALTY is a float64
ROW = 8

BASE_BITS = 12  # every 4,096th record has its 64-bit child offset stored
HINT_BITS = 2  # one hint for four records
WINDOW = 8  # records compared at once; a context with no more successors needs no hint
BATCH = 256
_AHEAD = 24


@inline
def level_of(layout: Pointer, n: int) -> Pointer:
    """The row of order n."""
    return pointer(address(layout) + 8 * ROW * (n + 1), np.int64)


@inline
def children(level: Pointer, context: int) -> tuple[int, int]:
    """The range of a record's successors in the next order."""
    records = pointer(level[RECORDS], np.uint32)
    base = pointer(level[BASES], np.int64)[context >> BASE_BITS]
    first = integer(records[4 * context + FIRST_CHILD])
    count = (integer(records[4 * context + 4 + FIRST_CHILD]) - first) & 0xFFFFFFFF
    low = max(min(base + ((first - base) & 0xFFFFFFFF), level[ROW + SIZE]), 0)
    return low, min(low + count, level[ROW + SIZE])


@inline
def guess(scale: int, low: int, high: int, word: int) -> int:
    """Where a word should be among successors. Ids are in hash order, so they spread evenly."""
    return low + (((word * scale & 0xFFFFFFFF) >> 1) * (high - low) >> 31)


@inline
def _window(level: Pointer, low: int, high: int, guessed: int) -> int:
    """Where the WINDOW records start that should hold a word guessed to be at `guessed`."""
    wide = high - low > WINDOW  # multiplied in, because a branch on it would often be mispredicted
    hint = pointer(level[HINTS], np.int16)[wide * guessed >> HINT_BITS]
    return max(min(guessed + hint - WINDOW // 2, high - WINDOW), low)


@inline
def _search(level: Pointer, low: int, high: int, start: int, word: int) -> int:
    """Compare a window of records with the word at once, and move it in the rare case of a miss."""
    records, width = level[RECORDS], level[WIDTH]
    for _ in range(high - low + 1):
        if width == 4:
            below = count_below(records + 16 * start, 4, min(high - start, WINDOW), word)
        else:
            below = count_below(records + 8 * start, 2, min(high - start, WINDOW), word)
        at = start + below
        hit = (at < high) & (pointer(records, np.int32)[at * width] == word)
        too_far, too_near = (below == 0) & (start > low), (below == WINDOW) & (at < high)
        if hit | (not (too_far | too_near)):
            return integer((at + 1) * hit - 1)
        start = max(start + 1 - WINDOW, low) if too_far else at - 1
    return -1


@inline
def find_among(level: Pointer, low: int, high: int, word: int) -> int:
    """The index of `word` in a range of successors, or -1."""
    start = _window(level, low, high, guess(level[SCALE], low, high, word))
    return _search(level, low, high, start, word)


@inline
def find_batch(
    layout: Pointer, n: int, contexts: Pointer, words: Pointer, count: int, found: Pointer
) -> None:
    """The index in order n of each context's word, or -1, for up to BATCH of them.

    The context, its hint and its successors each wait on memory, so they are fetched ahead.
    """
    parent, level = level_of(layout, n - 1), level_of(layout, n)
    lows, highs, starts = stack(BATCH, np.int64), stack(BATCH, np.int64), stack(BATCH, np.int64)
    records, size, hints = level[RECORDS], 4 * level[WIDTH], level[HINTS]
    for k in range(count):
        prefetch(parent[RECORDS] + 16 * contexts[min(k + _AHEAD, count - 1)] + 20)
        low, high = children(parent, max(contexts[k], 0))
        high = low + (high - low) * (contexts[k] >= 0)
        lows[k], highs[k], starts[k] = low, high, guess(level[SCALE], low, high, integer(words[k]))
        prefetch(hints + 2 * ((high - low > WINDOW) * starts[k] >> HINT_BITS))
    for k in range(count + _AHEAD):
        if k < count:
            start = starts[k] = _window(level, lows[k], highs[k], starts[k])
            prefetch(records + size * start)
            prefetch(records + size * (start + WINDOW // 2))
            prefetch(records + size * (start + WINDOW))
        if k >= _AHEAD:
            j = k - _AHEAD
            found[j] = _search(level, lows[j], highs[j], starts[j], integer(words[j]))


@kernel
def find(layout: Offsets, n: int, contexts: Offsets, words: Ids, found: Offsets) -> None:
    """`find_batch` for any number. A context of -1 has no successors."""
    for first in range(0, len(found), BATCH):
        find_batch(
            pointer(layout, np.int64),
            n,
            pointer(address(contexts) + 8 * first, np.int64),
            pointer(address(words) + 4 * first, np.int32),
            min(BATCH, len(found) - first),
            pointer(address(found) + 8 * first, np.int64),
        )


@kernel
def write_hints(records: Any, starts: Offsets, scale: int, hints: Any) -> None:
    """Note how far the successors of these contexts are from where `guess` puts them."""
    first, last = (starts[0] + 3) >> HINT_BITS, (starts[-1] - 1) >> HINT_BITS
    for context in range(len(starts) - 1):
        low, high = starts[context], starts[context + 1]
        if high - low > WINDOW:
            for at in range(low, high):
                guessed = guess(scale, low, high, integer(records[at, WORD]))
                for hint in range(2):  # the next as well, in case no word is guessed there
                    slot = (guessed >> HINT_BITS) + hint
                    if first <= slot <= last:  # the others belong to other threads
                        hints[slot] = max(min(at - guessed, 32767), -32768)


@kernel
def owners(starts: Offsets, first: int, out: Offsets) -> None:
    """The context of each successor, given where the contexts' successors start."""
    for i in range(len(out)):
        out[i] = 0
    for context in range(1, len(starts)):
        if 0 <= starts[context] - starts[0] < len(out):
            out[starts[context] - starts[0]] += 1
    for i in range(len(out)):
        first += out[i]
        out[i] = first
