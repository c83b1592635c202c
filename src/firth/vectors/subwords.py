"""fastText's character n-grams (Bojanowski and others, 2017)."""

from dataclasses import dataclass

import numpy as np

from firth._core.arrays import Array, Ids, Offsets, spans
from firth._core.intrinsics import pointer
from firth._core.jit import kernel
from firth.text.words import pack


@dataclass(frozen=True)
class Subwords:
    """A vector for each hash bucket. With `used`, only those buckets have a row; the rest are 0."""

    min_n: int
    max_n: int
    buckets: int
    table: Array
    used: Ids | None = None

    def rows(self, words: list[bytes]) -> tuple[Offsets, Ids]:
        """Where each word's n-grams start, and their rows in the table, or -1."""
        starts, buckets = ngram_buckets(words, self.min_n, self.max_n, self.buckets)
        if self.used is None:
            return starts, buckets
        rows = np.searchsorted(self.used, buckets).astype(np.int32)
        return starts, np.where(np.append(self.used, -1)[rows] == buckets, rows, np.int32(-1))

    def sums(self, words: list[bytes]) -> tuple[Array, Offsets]:
        """The sum of each word's n-gram vectors, and the number of its n-grams."""
        sums, counts = (
            np.zeros((len(words), self.table.shape[1]), np.float32),
            np.zeros(len(words), np.int64),
        )
        for start, stop in spans(len(words), 2048):
            starts, rows = self.rows(words[start:stop])
            counts[start:stop] = np.diff(starts)
            if len(rows) and len(self.table):
                picked = self.table[rows].astype(np.float32, copy=False)
                picked[rows < 0] = 0
                some = np.flatnonzero(counts[start:stop])
                sums[start + some] = np.add.reduceat(picked, starts[some])
        return sums, counts


def ngram_buckets(words: list[bytes], min_n: int, max_n: int, buckets: int) -> tuple[Offsets, Ids]:
    """Where each word's n-grams start, and the bucket of each."""
    wrapped = pack([b"<%b>" % word for word in words])
    starts = np.zeros(len(words) + 1, np.int64)
    found = np.empty(len(wrapped.text) * max(max_n - max(min_n, 1) + 1, 0), np.int32)
    _hash(wrapped.text, wrapped.starts, wrapped.ends, min_n, max_n, buckets, starts, found)
    return starts, found[: starts[-1]]


@kernel
def _hash(
    data: bytes,
    firsts: Ids,
    ends: Ids,
    min_n: int,
    max_n: int,
    buckets: int,
    starts: Offsets,
    found: Ids,
) -> None:
    """FNV-1a of each run of characters, with the bytes sign-extended as fastText does."""
    text, count = pointer(data, np.int8), 0
    for word in range(len(firsts)):
        for first in range(firsts[word], ends[word]):
            code, at, n = 2166136261, first, 0
            while text[first] >= -64 and at < ends[word] and n < max_n:
                while True:
                    code, at = (code ^ text[at]) * 16777619 & 0xFFFFFFFF, at + 1
                    if at == ends[word] or text[at] >= -64:
                        break
                n += 1
                if n >= min_n and not (n == 1 and (first == firsts[word] or at == ends[word])):
                    found[count] = code % buckets
                    count += 1
        starts[word + 1] = count
