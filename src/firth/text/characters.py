"""The classes of characters that the prose rules speak of, frozen with the rules' version."""

import functools
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

# Kernels compare ranges of these numbers, so their order matters.
SPACE, NEWLINE, HIDDEN, UNDERSCORE = 0, 1, 2, 3  # between tokens
LOWER, UPPER, LETTER, DIGIT = 4, 5, 6, 7  # inside words
SOLO = 8  # a letter of a script without spaces
MARK = 9  # belongs to the character before it
PERIOD, STOP, WIDE_STOP, ELLIPSIS = 10, 11, 12, 13  # may end a sentence
APOSTROPHE, QUOTE, CLOSE = 14, 15, 16  # may follow the end
COMMA, HYPHEN, OTHER = 17, 18, 19


@functools.cache
def classes() -> NDArray[np.uint8]:
    """The class of every code point, as written by scripts/character_classes.py."""
    runs = (Path(__file__).parent / "data" / "characters-1.txt").read_text("ascii").split()
    kinds = np.array([globals()[name] for name in runs[::2]], np.uint8)
    return np.repeat(kinds, list(map(int, runs[1::2])))
