"""Reading and writing decimal numbers inside kernels."""

import numpy as np

from firth._core.intrinsics import Pointer, address, load8
from firth._core.jit import inline

LONGEST_NUMBER = 32  # bytes

_POWERS = 10.0 ** np.arange(-64, 65)
_TENS = 10 ** np.arange(19)
_INF = int.from_bytes(b"inf", "little")


@inline
def read_number(text: Pointer, at: int, end: int) -> float:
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


@inline
def write_number(out: Pointer, at: int, value: float) -> int:
    """Write a float32 with the fewest digits, of 7, 8 and 9, that give it back.

    Sizes below 1e-9 are written as 0, and those above 1e15 as that.
    """
    value = max(min(value, 1e15), -1e15)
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
