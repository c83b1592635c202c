"""Sentences end to end with their markers: the form in which they are counted and scored."""

from typing import NamedTuple

import numpy as np

from firth._core.arrays import Ids, Offsets
from firth._core.intrinsics import Pointer, pointer
from firth._core.jit import inline, kernel
from firth.text.vocabulary import END, START, UNKNOWN

STOP = -1  # follows each sentence; no n-gram crosses it


class Markers(NamedTuple):
    """How many <s> go before a sentence, and how many </s> after it."""

    before: int = 1
    after: int = 1


class Stream(NamedTuple):
    """Marked sentences, each followed by STOP, and where each starts."""

    ids: Ids
    offsets: Offsets


def mark(ids: Ids, offsets: Offsets, markers: Markers, out: Ids | None = None) -> Stream:
    """The sentences `ids[offsets[i]:offsets[i + 1]]` as a stream. An id of -1 becomes <unk>."""
    if out is None:
        out = np.empty(len(ids) + (len(offsets) - 1) * (sum(markers) + 1), np.int32)
    starts = np.empty_like(offsets)
    _mark(ids, offsets, *markers, out, starts)
    return Stream(out[: starts[-1]], starts)


@kernel
def _mark(ids: Ids, offsets: Offsets, before: int, after: int, out: Ids, starts: Offsets) -> None:
    words, stream = pointer(ids, np.int32), pointer(out, np.int32)
    starts[0] = 0
    for i in range(len(offsets) - 1):
        start, stop = offsets[i], offsets[i + 1]
        starts[i + 1] = mark_sentence(words, start, stop, before, after, stream, starts[i])


@inline
def mark_sentence(
    ids: Pointer, start: int, stop: int, before: int, after: int, out: Pointer, at: int
) -> int:
    """Write one sentence at `at` and return its end. Markers that it has are not doubled."""
    if before and start < stop and ids[start] == START:
        start += 1
    if after and start < stop and ids[stop - 1] == END:
        stop -= 1
    for i in range(start - before, stop + after):
        out[at] = START if i < start else END if i >= stop else max(ids[i], UNKNOWN)
        at += 1
    out[at] = STOP
    return at + 1
