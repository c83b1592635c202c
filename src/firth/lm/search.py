"""Kernels that find n-grams in the trie. docs/model-format.md describes the arrays.

A trie is described to kernels by one array of numbers, its layout: a row of settings, a row for
the uniform distribution, then a row for each order. Every index that comes from a file is
clamped here, so a damaged model cannot make a kernel read outside it.
"""

from typing import Any

import numpy as np

from firth._core.arrays import Ids, Offsets
from firth._core.intrinsics import Pointer, address, pointer, prefetch, stack
from firth._core.jit import inline, kernel

WORD, LOG_PROBABILITY, BACKOFF, FIRST_CHILD = range(4)  # the columns of a record
RECORDS, SIZE, WIDTH, HINTS, BASES, SCALE, FIRST_BLOCK = range(7)  # the row of an order
ORDER, FLAT, PENALTY = range(3)  # the row of settings; PENALTY is a float64
ROW = 8

BASE_BITS = 12  # every 4,096th record has its 64-bit child offset stored
HINT_BITS = 2  # one hint for four records
NARROW = 8  # a context with no more successors than this needs no hint
BATCH = 256


@inline
def level_of(layout: Pointer, n: int) -> Pointer:
    """The row of order n."""
    return pointer(address(layout) + 8 * ROW * (n + 1), np.int64)


@inline
def children(level: Pointer, context: int) -> tuple[int, int]:
    """The range of a record's successors in the next order."""
    records = pointer(level[RECORDS], np.uint32)
    base = pointer(level[BASES], np.int64)[context >> BASE_BITS]
    first = np.int64(records[4 * context + FIRST_CHILD])
    count = (np.int64(records[4 * context + 4 + FIRST_CHILD]) - first) & 0xFFFFFFFF
    low = max(min(base + ((first - base) & 0xFFFFFFFF), level[ROW + SIZE]), 0)
    return low, min(low + count, level[ROW + SIZE])


@inline
def guess(scale: int, low: int, high: int, word: int) -> int:
    """Where a word should be among successors. Ids are in hash order, so they spread evenly."""
    return low + ((word * scale >> 1) * (high - low) >> 31)


@inline
def _hinted(level: Pointer, low: int, high: int, at: int) -> int:
    if high - low > NARROW:
        at += pointer(level[HINTS], np.int16)[min(max(at, low), high - 1) >> HINT_BITS]
    return max(min(at, high - 1), low)


@inline
def _walk(level: Pointer, low: int, high: int, at: int, word: int) -> int:
    words, width = pointer(level[RECORDS], np.int32), level[WIDTH]
    while at > low and words[at * width] > word:
        at -= 1
    while at < high - 1 and words[at * width] < word:
        at += 1
    return at if low < high and words[at * width] == word else -1


@inline
def find_among(level: Pointer, low: int, high: int, word: int) -> int:
    """The index of `word` in a range of successors, or -1."""
    at = _hinted(level, low, high, guess(level[SCALE], low, high, word))
    return _walk(level, low, high, at, word)


@inline
def find_batch(
    layout: Pointer, n: int, contexts: Pointer, words: Pointer, count: int, found: Pointer
) -> None:
    """The index in order n of each context's word, or -1, for up to BATCH of them.

    Each of the three steps waits on memory, so each is started for all before any is used.
    """
    parent, level = level_of(layout, n - 1), level_of(layout, n)
    lows, highs = stack(BATCH, np.int64), stack(BATCH, np.int64)
    for k in range(count):
        prefetch(parent[RECORDS] + 16 * contexts[k] + 12)
        prefetch(parent[RECORDS] + 16 * contexts[k] + 28)
    for k in range(count):
        lows[k], highs[k] = children(parent, max(contexts[k], 0))
        if contexts[k] < 0:
            highs[k] = lows[k]
        found[k] = guess(level[SCALE], lows[k], highs[k], np.int64(words[k]))
        prefetch(level[HINTS] + 2 * (found[k] >> HINT_BITS) * (highs[k] - lows[k] > NARROW))
    for k in range(count):
        found[k] = _hinted(level, lows[k], highs[k], found[k])
        prefetch(level[RECORDS] + 4 * level[WIDTH] * max(found[k] - 1, lows[k]))
        prefetch(level[RECORDS] + 4 * level[WIDTH] * min(found[k] + 2, highs[k] - 1))
    for k in range(count):
        found[k] = _walk(level, lows[k], highs[k], found[k], np.int64(words[k]))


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
        if high - low > NARROW:
            for at in range(low, high):
                guessed = guess(scale, low, high, np.int64(records[at, WORD]))
                for hint in range(2):  # the next as well, in case no word is guessed there
                    slot = (guessed >> HINT_BITS) + hint
                    if first <= slot <= last:  # the others belong to other threads
                        hints[slot] = max(min(at - guessed - 1, 32767), -32768)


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
