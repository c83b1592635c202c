"""A hash table from odd 64-bit hashes to 32-bit values.

A bucket is one cache line: the low halves of eight keys, then their values. Buckets are seldom
full, so a search is one vector comparison, with no branch to mispredict.
"""

from typing import Any

import numpy as np

from firth._core.arrays import Array, Ids
from firth._core.intrinsics import address, find8, integer, pointer, prefetch
from firth._core.jit import inline, kernel
from firth._core.simd import LINE, padded_rows


class Index:
    """`values[i]` for `keys[i]`, and 0 for any other key. By default the values count from 1."""

    def __init__(self, keys: Array, values: Array | None = None) -> None:
        self.keys = keys
        self.values = (np.arange(len(keys)) + 1 if values is None else values).astype(np.int32)
        self.buckets = padded_rows(1 << (len(keys) // 4).bit_length(), 16, np.int32)
        _fill(self.buckets, keys | np.uint64(1), self.values)

    def find(self, keys: Array) -> Ids:
        """The value of each key."""
        values = np.empty(keys.shape, np.int32)
        _find(self.buckets, keys.reshape(-1), values.reshape(-1))
        return values


@inline
def _bucket(buckets: Array, key: Any, tries: int) -> int:
    return int(address(buckets) + LINE * (integer(key >> np.uint64(32)) + tries & len(buckets) - 1))


@inline
def value_of(buckets: Array, key: Any) -> int:
    """One key's value."""
    tries = integer(0)
    while True:
        bucket = pointer(_bucket(buckets, key, tries), np.int32)
        at = find8(bucket, key)
        value = bucket[8 + (at & 7)] & (at >> 3) - 1
        if bucket[7] == 0 or value:
            return integer(value)
        tries += 1


@kernel
def _fill(buckets: Array, keys: Array, values: Ids) -> None:
    for i in range(len(keys)):
        prefetch(_bucket(buckets, keys[min(i + 24, len(keys) - 1)], integer(0)))
        for tries in range(len(buckets)):
            bucket = pointer(_bucket(buckets, keys[i], tries), np.int32)
            at = find8(bucket, integer(0))
            if at < 8:
                bucket[at], bucket[8 + at] = keys[i], values[i]
                break


@kernel
def _find(buckets: Array, keys: Array, values: Ids) -> None:
    key, value = pointer(keys, np.uint64), pointer(values, np.int32)
    for i in range(len(keys)):
        prefetch(_bucket(buckets, key[min(i + 32, len(keys) - 1)], integer(0)))
        value[i] = value_of(buckets, key[i])
