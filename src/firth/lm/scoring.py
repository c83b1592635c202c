"""Kernels that score text by the back-off rule."""

import numpy as np

from firth._core.arrays import Array, Floats, Ids, Offsets
from firth._core.intrinsics import Pointer, address, integer, pointer, prefetch, select, stack
from firth._core.jit import inline, kernel
from firth.lm.search import (
    BACKOFF,
    BATCH,
    FLAT,
    LOG_PROBABILITY,
    ORDER,
    PENALTY,
    RECORDS,
    WIDTH,
    find_batch,
    level_of,
)
from firth.lm.stream import STOP, mark_sentence
from firth.text.vocabulary import UNKNOWN
from firth.text.words import look_up_into, split_into

ONE_SENTENCE, DECLINE_UNKNOWN = 1, 2  # flags of score_text
FEWEST_TO_JUDGE = 5  # words, before a text can be called mostly unknown

_SHORT = 2048  # bytes


@inline
def _score_block(
    layout: Pointer, ids: Pointer, count: int, scores: Pointer, lengths: Pointer
) -> None:
    """Take up to BATCH positions through one order at a time, so their cache misses overlap."""
    places, contexts = stack(BATCH, np.int64), stack(BATCH, np.int64)
    words, found = stack(BATCH, np.int32), stack(BATCH, np.int64)
    listed = stack(BATCH, np.int64)  # the length of each position's longest listed context
    level = level_of(layout, integer(1))
    values, width = pointer(level[RECORDS], np.float32), level[WIDTH]
    flat, penalty = layout[FLAT], pointer(layout, np.float64)[PENALTY]
    active = 0
    for i in range(count):
        prefetch(level[RECORDS] + 4 * width * ids[i])
    for i in range(count):
        scores[i] = 0.0 if ids[i] == STOP else values[width * ids[i] + LOG_PROBABILITY]
        lengths[i], listed[i] = 1, 0
        if i and ids[i] != STOP and ids[i - 1] != STOP:
            places[active], contexts[active], words[active] = i, ids[i - 1], ids[i]
            active += 1
    for n in range(2, layout[ORDER] + 1):
        find_batch(layout, n, contexts, words, active, found)
        backoffs, level = values, level_of(layout, n)
        values, width = pointer(level[RECORDS], np.float32), level[WIDTH]
        searched, active = active, 0
        for k in range(searched):
            i = places[k]
            listed[i] = n - 1
            hit, after = found[k] >= 0, ids[min(i + 1, count - 1)]
            own = np.float64(values[width * max(found[k], 0) + LOG_PROBABILITY])
            lower = backoffs[4 * contexts[k] + BACKOFF] + (penalty if flat else scores[i])
            scores[i] = select(hit, own, lower)
            lengths[i] = max(lengths[i], n * hit)
            places[active], contexts[active], words[active] = i + 1, found[k], after
            active += hit & (i + 1 < count) & (after != STOP)
    if penalty != 0:  # estimators for which an unlisted context is not simply passed over
        history = 0
        for i in range(count):
            if ids[i] != STOP and listed[i] < history:
                scores[i] = penalty if flat else scores[i] + penalty * (history - listed[i])
            history = 0 if ids[i] == STOP else min(history + 1, layout[ORDER] - 1)


@inline
def _score(layout: Pointer, stream: int, count: int, scores: Pointer, lengths: Pointer) -> None:
    block_scores, block_lengths = stack(BATCH, np.float64), stack(BATCH, np.uint8)
    done = 0
    while done < count:
        first = max(done + 1 - layout[ORDER], 0)  # go back for the context
        size = min(BATCH, count - first)
        ids = pointer(stream + 4 * first, np.int32)
        _score_block(layout, ids, size, block_scores, block_lengths)
        for i in range(done, first + size):
            scores[i], lengths[i] = block_scores[i - first], block_lengths[i - first]
        done = first + size


@kernel
def score_stream(layout: Offsets, stream: Ids, scores: Floats, lengths: Array) -> None:
    """See Scorer.score."""
    out, sizes = pointer(scores, np.float64), pointer(lengths, np.uint8)
    _score(pointer(layout, np.int64), address(stream), len(stream), out, sizes)


@kernel
def score_text(
    layout: Offsets, vocabulary: Offsets, text: bytes, before: int, after: int, flags: int
) -> float:
    """The score of a padded text of a sentence a line, from its bytes in one call.

    NaN if it is long, or with DECLINE_UNKNOWN if most of its words are unknown.
    """
    starts, ends, ids = stack(_SHORT, np.int32), stack(_SHORT, np.int32), stack(_SHORT, np.int32)
    line_ends, stream = stack(_SHORT, np.int32), stack(_SHORT, np.int32)
    scores, lengths = stack(_SHORT, np.float64), stack(_SHORT, np.uint8)
    size = len(text) - 16
    if size >= _SHORT or before + after > _SHORT // 4:
        return np.nan
    count, lines = split_into(address(text), size, starts, ends, line_ends)
    look_up_into(pointer(vocabulary, np.int64), address(text), starts, ends, count, ids)
    unknown = 0
    for i in range(count):
        unknown += ids[i] < UNKNOWN
    if flags & DECLINE_UNKNOWN and count >= FEWEST_TO_JUDGE and 2 * unknown > count:
        return np.nan
    if flags & ONE_SENTENCE or not lines:
        line_ends[0], lines = count, 1
    total = 0.0
    for line in range(lines):
        first, last = integer(line_ends[line - 1] if line else 0), integer(line_ends[line])
        end = mark_sentence(ids, first, last, before, after, stream, integer(0))
        _score(pointer(layout, np.int64), address(stream), end, scores, lengths)
        for i in range(before, end):
            total += scores[i]
    return total
