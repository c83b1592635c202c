"""Seeded random numbers."""

import numpy as np

from firth._core.errors import whole_number


def seeded(seed: int | None) -> "np.random.Generator":
    """A source of random numbers that repeats exactly for one seed."""
    return np.random.default_rng(None if seed is None else whole_number("seed", seed, 0))
