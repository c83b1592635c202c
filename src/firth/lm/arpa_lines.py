"""Kernels that read and write the lines of an ARPA file."""

import numpy as np

from firth._core.arrays import Array, Ids, Offsets
from firth._core.intrinsics import (
    Pointer,
    address,
    copy16,
    find16,
    integer,
    load8,
    pointer,
    prefetch,
)
from firth._core.jit import inline, kernel
from firth.lm.search import BACKOFF, LOG_PROBABILITY

LOG_ZERO = -99.0  # what ARPA files write for log 0
LONGEST_NUMBER = 32  # bytes

_POWERS = 10.0 ** np.arange(-64, 65)
_TENS = 10 ** np.arange(19)
_INF = int.from_bytes(b"inf", "little")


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


@inline
def _number(text: Pointer, at: int, end: int) -> float:
    """The decimal number in a range of bytes, or NaN."""
    sign = -1.0 if text[at] == 45 else 1.0
    at += text[at] == 45 or text[at] == 43
    if (load8(address(text) + at) | 0x202020) & 0xFFFFFF == _INF and end - at in (3, 8):
        return sign * np.inf
    value, digits, exponent, fraction = 0, 0, 0, 0
    while at < end:
        digit = text[at] - 48
        if 0 <= digit <= 9:
            if value < 10**17:
                value, exponent = 10 * value + digit, exponent - fraction
            else:
                exponent += 1 - fraction
            digits += 1
        elif text[at] == 46 and not fraction:
            fraction = 1
        else:
            break
        at += 1
    if at + 1 < end and text[at] | 32 == 101:
        direction, power = -1 if text[at + 1] == 45 else 1, 0
        at += 2 if at + 2 < end and (text[at + 1] == 45 or text[at + 1] == 43) else 1
        while at < end and 48 <= text[at] <= 57:
            power, at = min(10 * power + text[at] - 48, 9999), at + 1
        exponent += direction * power
    if at < end or not digits:
        return np.nan
    return sign * value * float(_POWERS[64 + max(min(exponent, 64), -64)])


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
        probability = _number(byte, integer(starts[first]), integer(ends[first]))
        weight, last = 0.0, first + n + 1
        if fields == n + 2:
            weight = _number(byte, integer(starts[last]), integer(ends[last]))
        if not (probability < 1e38 and weight < 1e38):
            return count, line
        values[count, LOG_PROBABILITY], values[count, BACKOFF] = probability, weight
        for j in range(n):
            starts[n * count + j], ends[n * count + j] = starts[first + 1 + j], ends[first + 1 + j]
        lines[count] = line
        first, count = first + fields, count + 1
    return count, -1


@inline
def _write_number(out: Pointer, at: int, value: float) -> int:
    """Write a float32 with the fewest digits, of 7, 8 and 9, that give it back."""
    if not abs(value) < 1e15:
        value = LOG_ZERO
    out[at] = 45
    at += value <= -1e-9
    size = abs(value) if abs(value) >= 1e-9 else 0.0
    places = 6
    while places > 0 and size >= _POWERS[71 - places]:
        places -= 1
    while 0 < size < _POWERS[70 - places]:
        places += 1
    scaled = int(size * _POWERS[64 + places] + 0.5)
    for _ in range(2):
        if np.float32(scaled * _POWERS[64 - places]) != np.float32(size):
            places += 1
            scaled = int(size * _POWERS[64 + places] + 0.5)
    whole = int(size + 1e-9)
    rest = scaled - whole * _TENS[places]
    width = 1
    while whole >= _TENS[width]:
        width += 1
    for i in range(width - 1, -1, -1):
        out[at + i], whole = 48 + np.uint64(whole) % np.uint64(10), whole // 10
    at += width
    if rest <= 0:
        return at
    out[at], digits = 46, np.uint64(rest)
    for i in range(places, 0, -1):
        out[at + i], digits = np.uint64(48) + digits % np.uint64(10), digits // np.uint64(10)
    while out[at + places] == 48:
        places -= 1
    return at + places + 1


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
        at = _write_number(text, at, np.float64(values[i, LOG_PROBABILITY]))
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
            at = _write_number(text, at + 1, np.float64(values[i, BACKOFF]))
        text[at] = 10
        at += 1
    return count, at
