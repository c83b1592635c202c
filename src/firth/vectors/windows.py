"""The words that get vectors, the windows around them, and how often they share one."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from firth._core.arrays import Array, Floats, Ids, Offsets, group, offsets_of
from firth._core.errors import InputError
from firth._core.intrinsics import address, prefetch
from firth._core.jit import kernel
from firth._core.randomness import uniform
from firth.text.corpus import Corpus
from firth.text.vocabulary import SPECIALS


@dataclass(frozen=True)
class Material:
    """A corpus; the words that get a row, commonest first; and each corpus id's row, or -1."""

    corpus: Corpus
    words: list[str]
    counts: Offsets
    rows: Ids

    @classmethod
    def of(cls, corpus: Corpus, min_count: int, known: list[str] | None = None) -> "Material":
        """`known` words keep their rows, however rare. Punctuation in prose gets none."""
        frequencies, spellings = corpus.frequencies(), corpus.vocabulary.words
        frequencies[: len(SPECIALS)] = 0
        ranked = np.argsort(-frequencies, kind="stable")[
            : np.count_nonzero(frequencies >= min_count)
        ]
        fresh = [spellings[i] for i in ranked.tolist()]
        if corpus.tokenizer.is_prose:
            fresh = [word for word in fresh if any(map(str.isalnum, word))]
        words = list(dict.fromkeys([*(known or ()), *fresh]))
        ids = corpus.vocabulary.ids(words)
        counts = np.where(ids >= 0, frequencies[ids], 0).astype(np.int64)
        if np.count_nonzero(counts) < 2:
            raise InputError(
                f"Fewer than two words occur {min_count} times. Lower min_count, or give more text."
            )
        rows = np.full(len(spellings), -1, np.int32)
        rows[ids[ids >= 0]] = np.flatnonzero(ids >= 0)
        return cls(corpus, words, counts, rows)


class Windows(NamedTuple):
    """The rows of the tokens that are kept, and how far each one's window reaches either way."""

    words: Ids
    before: Array
    after: Array


def walk(
    material: Material, offsets: Offsets, window: int, keep: Floats | None = None, seed: int = 0
) -> Windows:
    """The windows of the sentences at `offsets`. Windows reach past dropped words.

    With `keep`, a word stays with that probability, and each window has a random radius.
    """
    size = int(offsets[-1] - offsets[0])
    found = Windows(np.empty(size, np.int32), np.empty(size, np.uint16), np.empty(size, np.uint16))
    chances, state = np.zeros(0) if keep is None else keep, np.array([seed], np.uint64)
    count = _walk(material.corpus.ids, offsets, material.rows, window, chances, state, *found)
    return Windows(*(array[:count] for array in found))


@kernel
def _walk(
    ids: Ids,
    offsets: Offsets,
    rows: Ids,
    window: int,
    keep: Floats,
    state: Array,
    words: Ids,
    before: Array,
    after: Array,
) -> int:
    count = 0
    for sentence in range(len(offsets) - 1):
        first = count
        for i in range(offsets[sentence], offsets[sentence + 1]):
            words[count] = row = rows[ids[i]]
            count += (row >= 0) & (not len(keep) or uniform(state) < keep[row])
        for i in range(first, count):
            radius = 1 + int(window * uniform(state)) if len(keep) else window
            before[i], after[i] = min(radius, i - first), min(radius, count - 1 - i)
    return count


class Rows(NamedTuple):
    """Rows of a sparse matrix: where each starts, and the columns and values of its cells."""

    starts: Offsets
    columns: Ids
    values: Array


class Cooccurrence:
    """Counts the words in each word's windows. A word at distance d adds `weights[d - 1]`."""

    def __init__(self, material: Material, weights: Floats) -> None:
        self._windows = walk(material, material.corpus.offsets, len(weights))
        self._size, self._weights = len(material.words), weights
        self._positions, self.starts = group(self._windows.words, self._size)

    def most_cells(self, words: Array) -> int:
        """A bound on the number of cells in these words' rows."""
        occurrences = self.starts[words + 1] - self.starts[words]
        return int(np.minimum(occurrences * 2 * len(self._weights), self._size).sum())

    def rows(self, words: Array) -> Rows:
        most = self.most_cells(words) + 1
        lengths, columns, values = (
            np.empty(len(words), np.int64),
            np.empty(most, np.int32),
            np.empty(most, np.float32),
        )
        scratch = np.zeros(self._size)
        _count(
            *self._windows,
            self._positions,
            self.starts,
            self._weights,
            words,
            scratch,
            lengths,
            columns,
            values,
        )
        starts = offsets_of(lengths)
        return Rows(starts, columns[: starts[-1]].copy(), values[: starts[-1]].copy())


@kernel
def _count(
    text: Ids,
    before: Array,
    after: Array,
    positions: Array,
    starts: Offsets,
    weights: Floats,
    words: Offsets,
    sums: Floats,
    lengths: Offsets,
    columns: Ids,
    values: Array,
) -> None:
    cell = 0
    for row in range(len(words)):
        first, last = cell, starts[words[row] + 1] - 1
        for k in range(starts[words[row]], last + 1):
            ahead, at = positions[min(k + 8, last)], positions[k]
            prefetch(address(text) + 4 * ahead)
            prefetch(address(before) + 2 * ahead)
            prefetch(address(after) + 2 * ahead)
            for other in range(at - before[at], at + after[at] + 1):
                if other != at:
                    columns[cell] = text[other]
                    cell += sums[text[other]] == 0
                    sums[text[other]] += weights[abs(other - at) - 1]
        for i in range(first, cell):
            values[i], sums[columns[i]] = sums[columns[i]], 0
        lengths[row] = cell - first
