"""Making a trie from lists of n-grams in any order, as ARPA and count files give them."""

import numpy as np

from firth._core.arrays import Array, Floats, Ids, cut, group
from firth._core.threads import run
from firth.lm.scorer import Scorer
from firth.lm.search import FIRST_CHILD, LOG_PROBABILITY, WORD
from firth.lm.stream import STOP
from firth.lm.table import NgramTable
from firth.lm.trie import SHARD, Level, Shard, Trie


def score_ngrams(scorer: Scorer, ngrams: Ids) -> Floats:
    """log10 P(last word | the others) for each row of word ids."""
    stream = np.full((len(ngrams), ngrams.shape[1] + 1), STOP, np.int32)
    stream[:, :-1] = ngrams
    return scorer.score(stream.reshape(-1))[0].reshape(stream.shape)[:, -2]


def blank_records(words: Array) -> Array:
    """Records for these last words, with no values yet."""
    records = np.zeros((len(words), 4), np.uint32)
    records[:, WORD] = words
    return records


class TrieBuilder:
    """Takes the orders one by one, lowest first. `trie` is what it has so far."""

    def __init__(self, order: int, vocabulary_size: int, threads: int | None) -> None:
        self._order, self._threads = order, threads
        self.trie = Trie([Level.empty(vocabulary_size, top=order == 1)])
        self.trie[1].words[:] = np.arange(vocabulary_size)

    def add(self, contexts: Array, records: Array) -> int:
        """Add the next order, given the index of each record's context.

        Of equal n-grams the first stays. Returns how many were dropped.
        """
        n, parent = self.trie.order + 1, self.trie.levels[-1]
        level = Level.empty(len(records), top=n == self._order)
        positions, starts = group(contexts, parent.size)
        bits = self.trie[1].size.bit_length()

        def sort(piece: tuple[int, int]) -> Array:
            bounds = starts[piece[0] : piece[1] + 1]
            ngrams = slice(int(bounds[0]), int(bounds[-1]))
            rows = records.take(positions[ngrams], axis=0)
            keys = Shard(slice(0, 0), ngrams, bounds).owners() << bits | rows[:, WORD]
            index_bits = len(keys).bit_length()
            if (len(bounds).bit_length() + bits + index_bits) < 64:
                order = np.sort(keys << index_bits | np.arange(len(keys))) & (1 << index_bits) - 1
            else:
                order = np.argsort(keys, kind="stable")
            level.records[ngrams] = rows.take(order, axis=0)[:, : level.records.shape[1]]
            keys = keys.take(order)
            repeated: Array = positions[ngrams][order[1:][keys[1:] == keys[:-1]]]
            return repeated

        repeats = run(f"Sorting {n}-grams", sort, cut(starts, SHARD), self._threads)
        if dropped := sum(map(len, repeats)):
            gone = np.concatenate(repeats)
            return dropped + self.add(np.delete(contexts, gone), np.delete(records, gone, axis=0))
        parent.records[:, FIRST_CHILD] = starts
        self.trie = Trie([*self.trie.levels, level])
        self.trie.index(n, self._threads)
        return 0

    def add_ngrams(self, ngrams: Ids, records: Array) -> int:
        """`add`, given the words of each n-gram. Contexts that are missing are put in."""
        return self.add(self.ensure(ngrams[:, :-1]), records)

    def ensure(self, ngrams: Ids) -> Array:
        """The index of each n-gram, after putting in the missing ones so that no score changes."""
        found = self.trie.locate(ngrams)
        if (found >= 0).all():
            return found
        missing, n, old = np.unique(ngrams[found < 0], axis=0), ngrams.shape[1], self.trie
        added = blank_records(missing[:, -1])
        table = NgramTable(old, np.ones(old[1].size, bool))
        added.view(np.float32)[:, LOG_PROBABILITY] = score_ngrams(table, missing)
        orders = [(old.all_ngrams(m), old[m].records[:-1]) for m in range(n, old.order + 1)]
        orders[0] = np.concatenate([orders[0][0], missing]), np.concatenate([orders[0][1], added])
        self.trie = Trie(old.levels[: n - 1])
        for rows, records in orders:
            self.add_ngrams(rows, records)
        return self.trie.locate(ngrams)
