"""Counts at one byte each. The few of 255 and more are listed apart, in 64 bits."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from firth._core.arrays import Array, Offsets, spans
from firth._core.modelfile import Contents

_LARGE = 255


class Counts(NamedTuple):
    """A count for each n-gram of one order. `large` has a row of indices and a row of values."""

    small: Array
    large: Offsets

    @classmethod
    def of(cls, values: Array) -> "Counts":
        small = np.empty(len(values), np.uint8)
        pieces = spans(len(values), 1 << 18)
        return cls.joined(
            small, [store(small, start, values[start:stop]) for start, stop in pieces]
        )

    @classmethod
    def joined(cls, small: Array, large: Iterable[Offsets]) -> "Counts":
        """Counts from the pieces that `store` returned, in order."""
        return cls(small, np.concatenate([np.zeros((2, 0), np.int64), *large], axis=1))

    @classmethod
    def from_contents(cls, contents: Contents, name: str, size: int) -> "Counts":
        shape = 2, contents.arrays[f"{name}.large"].size // 2
        return cls(
            contents.array(name, "u1", (size,)), contents.array(f"{name}.large", "i8", shape)
        )

    def arrays(self, name: str) -> dict[str, Array]:
        return {name: self.small, f"{name}.large": self.large}

    def between(self, where: slice) -> Offsets:
        """The counts of a range of n-grams."""
        start, stop, _ = where.indices(len(self.small))
        values = self.small[start:stop].astype(np.int64)
        first, last = self.large[0].searchsorted((start, stop))
        if first < last:
            values.put(self.large[0, first:last] - start, self.large[1, first:last], mode="clip")
        return values

    def at(self, indices: Array) -> Offsets:
        """The counts of chosen n-grams. An index of -1 has the count 0."""
        values = np.zeros(len(indices), np.int64)
        values[indices >= 0] = self.small[indices[indices >= 0]]
        if self.large.size:
            large = values == _LARGE
            values[large] = self.large[1].take(
                self.large[0].searchsorted(indices[large]), mode="clip"
            )
        return values

    def keep(self, kept: Array) -> "Counts":
        """The counts of the n-grams marked in `kept`."""
        small = self.small[kept]
        return Counts(
            small, np.array([np.flatnonzero(small == _LARGE), self.large[1, kept[self.large[0]]]])
        )

    def frequency_of(self, count: int) -> int:
        """How many n-grams have this count, which is below 255."""
        pieces = spans(len(self.small), 1 << 18)
        return sum(int(np.count_nonzero(self.small[start:stop] == count)) for start, stop in pieces)


def store(small: Array, start: int, values: Array) -> Offsets:
    """Write counts into `small` from `start` on, and return those too large for it."""
    small[start : start + len(values)] = values
    large = np.flatnonzero(values >= _LARGE)
    small[start + large] = _LARGE
    return np.array([start + large, values[large]], np.int64)
