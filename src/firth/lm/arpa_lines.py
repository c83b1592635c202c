"""Kernels that read and write the lines of an ARPA file."""

import numpy as np

from firth._core.arrays import Array, Ids, Offsets
from firth._core.intrinsics import (
    address,
    copy16,
    find16,
    integer,
    pointer,
    prefetch,
)
from firth._core.jit import inline, kernel
from firth.lm.search import BACKOFF, LOG_PROBABILITY
from firth.text.decimals import LONGEST_NUMBER, read_number, write_number

LOG_ZERO = -99.0  # what ARPA files write for log 0


@kernel
def find_heading(text: bytes) -> int:
    """Where the first line that starts with a backslash starts, or -1."""
    byte, at = pointer(text, np.uint8), 0
    while at < len(text):
        if at + 16 <= len(text) and find16(address(text) + at, "\\") == 16:
            at += 16
            continue
        for here in range(at, min(at + 16, len(text))):
            if byte[here] == 92:
                start = here
                while start and (byte[start - 1] == 32 or byte[start - 1] == 9):
                    start -= 1
                if not start or byte[start - 1] == 10:
                    return start
        at += 16
    return -1


@kernel
def parse(
    text: bytes, starts: Ids, ends: Ids, line_ends: Ids, n: int, values: Array, lines: Ids
) -> tuple[int, int]:
    """Read the numbers of the n-grams into `values`, and move their words' spans to the front.

    Returns how many there are, and the first line that is not an n-gram, or -1.
    """
    byte, first, count = pointer(text, np.uint8), 0, 0
    for line in range(len(line_ends)):
        fields = line_ends[line] - first
        if not fields:
            continue
        if fields != n + 1 and fields != n + 2:
            return count, line
        probability = read_number(byte, integer(starts[first]), integer(ends[first]))
        weight, last = 0.0, first + n + 1
        if fields == n + 2:
            weight = read_number(byte, integer(starts[last]), integer(ends[last]))
        if not (probability < 1e38 and weight < 1e38):
            return count, line
        values[count, LOG_PROBABILITY], values[count, BACKOFF] = probability, weight
        for j in range(n):
            starts[n * count + j], ends[n * count + j] = starts[first + 1 + j], ends[first + 1 + j]
        lines[count] = line
        first, count = first + fields, count + 1
    return count, -1


@inline
def _finite(value: float) -> float:
    return np.float64(value) if abs(value) < np.inf else LOG_ZERO


@kernel
def write(
    ngrams: Ids, values: Array, spellings: Array, offsets: Offsets, out: Array
) -> tuple[int, int]:
    """Write lines while `out` has room. `ngrams` has a column for each. Returns lines and bytes."""
    text, at = pointer(out, np.uint8), 0
    n, count = ngrams.shape
    for i in range(count):
        prefetch(address(offsets) + 8 * ngrams[n - 1, min(i + 16, count - 1)])
        prefetch(address(spellings) + offsets[ngrams[n - 1, min(i + 8, count - 1)]])
        line = at
        at = write_number(text, at, _finite(values[i, LOG_PROBABILITY]))
        for j in range(n):
            start, end = offsets[ngrams[j, i]], offsets[ngrams[j, i] + 1]
            if at + end - start + 3 * LONGEST_NUMBER > len(out):
                return i, line
            text[at] = 32 if j else 9
            for done in range(0, end - start, 16):
                copy16(address(out) + at + 1 + done, address(spellings) + start + done)
            at += 1 + end - start
        if values.shape[1] > BACKOFF:
            text[at] = 9
            at = write_number(text, at + 1, _finite(values[i, BACKOFF]))
        text[at] = 10
        at += 1
    return count, at
