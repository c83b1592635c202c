"""Seeded random numbers."""

import numpy as np

from firth._core.arrays import Array
from firth._core.errors import whole_number
from firth._core.jit import inline


def seeded(seed: int | None) -> "np.random.Generator":
    """A source of random numbers that repeats exactly for one seed."""
    return np.random.default_rng(None if seed is None else whole_number("seed", seed, 0))


@inline
def uniform(state: Array) -> float:
    """SplitMix64, as a number in [0, 1)."""
    state[0] += np.uint64(0x9E3779B97F4A7C15)
    x = (state[0] ^ state[0] >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ x >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return float((x ^ x >> np.uint64(31)) >> np.uint64(11)) / 9007199254740992.0
