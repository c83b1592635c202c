"""Keeping the best few of many scored words, inside kernels."""

from firth._core.intrinsics import Pointer
from firth._core.jit import inline


@inline
def beats(word: int, score: float, other: int, others_score: float) -> bool:
    """The order of words: by score, and among equals by id."""
    return score > others_score or (score == others_score and word < other)


@inline
def sink(words: Pointer, scores: Pointer, size: int, at: int, word: int, score: float) -> None:
    """Put an item at `at` of a heap whose worst item is first, and restore the order below it."""
    while 2 * at + 1 < size:
        child = 2 * at + 1
        if child + 1 < size:
            child += beats(words[child], scores[child], words[child + 1], scores[child + 1])
        if not beats(word, score, words[child], scores[child]):
            break
        words[at], scores[at] = words[child], scores[child]
        at = child
    words[at], scores[at] = word, score
