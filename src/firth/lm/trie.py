"""The forward trie: for each order, the n-grams sorted by their words, with their values."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from firth._core.arrays import Array, Ids, Offsets, cut, offsets_of
from firth._core.modelfile import Contents
from firth._core.threads import run
from firth.lm import search
from firth.lm.search import BACKOFF, BASE_BITS, FIRST_CHILD, HINT_BITS, LOG_PROBABILITY, WORD

HIGHEST_ORDER = 64  # of a stored model
SHARD = 1 << 16  # about this many n-grams are one task for a thread
SPARE = search.WINDOW


class Level(NamedTuple):
    """The n-grams of one order. Spare records follow them, so that a search may overshoot."""

    padded: Array
    hints: Array
    bases: Offsets

    @classmethod
    def empty(cls, size: int, *, top: bool) -> "Level":
        return cls(
            np.zeros((size + SPARE, 2 if top else 4), np.uint32),
            np.zeros((size >> HINT_BITS) + 1, np.int16),
            np.zeros(0 if top else (size >> BASE_BITS) + 1, np.int64),
        )

    @property
    def size(self) -> int:
        return len(self.padded) - SPARE

    @property
    def records(self) -> Array:
        """A row for each n-gram, and one more that marks the end of the last successors."""
        return self.padded[: 1 - SPARE]

    @property
    def words(self) -> Ids:
        return self.records[:-1, WORD].view(np.int32)

    @property
    def log_probabilities(self) -> Array:
        return self.records[:-1, LOG_PROBABILITY].view(np.float32)

    @property
    def backoffs(self) -> Array:
        return self.records[:-1, BACKOFF].view(np.float32)


class Shard(NamedTuple):
    """Neighbouring contexts, their n-grams, and where each context's n-grams start."""

    contexts: slice
    ngrams: slice
    starts: Offsets

    def owners(self) -> Offsets:
        """The context of each n-gram."""
        found = np.empty(self.ngrams.stop - self.ngrams.start, np.int64)
        search.owners(self.starts, self.contexts.start, found)
        return found


def pieces_of(bases: Offsets, contexts: int, ngrams: int) -> list[tuple[int, int]]:
    """Ranges of contexts, at whole bases, that have about SHARD n-grams each."""
    work = np.append(bases, ngrams) + (np.arange(len(bases) + 1) << 10)
    pieces = cut(np.maximum.accumulate(work.clip(0, ngrams + contexts + 1024)), SHARD)
    return [(a << BASE_BITS, min(b << BASE_BITS, contexts)) for a, b in pieces]


class Trie:
    """N-grams of the orders 1 to `order`. `trie[1]` has one record for each word id."""

    def __init__(self, levels: Sequence[Level]) -> None:
        self.levels, self.order = list(levels), len(levels)
        self.layout = np.zeros((self.order + 2, search.ROW), np.int64)
        self.layout[0, search.ORDER] = self.order
        for row, level in zip(self.layout[2:], levels, strict=True):
            row[search.RECORDS], row[search.HINTS], row[search.BASES] = (
                a.ctypes.data for a in level
            )
            row[search.SIZE], row[search.WIDTH] = level.size, level.records.shape[1]
        self.layout[1:, search.SCALE] = self._scale = 2**32 // self[1].size

    @classmethod
    def from_contents(cls, contents: Contents, sizes: list[int]) -> Self:
        if not 1 <= len(sizes) <= HIGHEST_ORDER or min(sizes) < 0:
            raise ValueError("its sizes are impossible")
        levels = []
        for n, size in enumerate(sizes, 1):
            top = n == len(sizes)
            records = contents.array(f"order{n}.records", "u4", (size + SPARE, 2 if top else 4))
            hints = contents.array(f"order{n}.hints", "i2", ((size >> HINT_BITS) + 1,))
            bases = contents.array(
                f"order{n}.bases", "i8", (0 if top else (size >> BASE_BITS) + 1,)
            )
            levels.append(Level(records, hints, bases))
        return cls(levels)

    def arrays(self) -> dict[str, Array]:
        return {
            f"order{n}.{name}": array
            for n, level in enumerate(self.levels, 1)
            for name, array in zip(("records", "hints", "bases"), level, strict=True)
        }

    def __getitem__(self, n: int) -> Level:
        return self.levels[n - 1]

    @property
    def sizes(self) -> list[int]:
        return [level.size for level in self.levels]

    def index(self, n: int, threads: int | None) -> None:
        """Make order n searchable, once its words and its contexts' child offsets are set."""
        parent, level = self[n - 1], self[n]
        coarse = parent.records[:: 1 << BASE_BITS, FIRST_CHILD]
        np.cumsum(np.diff(coarse), out=parent.bases[1:], dtype=np.int64)

        def task(contexts: tuple[int, int]) -> None:
            search.write_hints(
                level.records, self.shard(n, contexts).starts, self._scale, level.hints
            )

        run(f"Indexing {n}-grams", task, self.shards(n), threads)

    def shards(self, n: int) -> list[tuple[int, int]]:
        """Ranges of contexts that divide order n into tasks. They do not depend on the threads."""
        if n == 1:
            return [(0, 1)]
        return pieces_of(self[n - 1].bases, self[n - 1].size, self[n].size)

    def shard(self, n: int, contexts: tuple[int, int]) -> Shard:
        """The n-grams of a range of contexts. The 1-grams have one context, the empty one."""
        first, last = contexts
        starts = np.array([0, self[1].size])
        if n > 1:
            base = int(self[n - 1].bases[first >> BASE_BITS]) & (2**62 - 1)
            low = self[n - 1].records[first : last + 1, FIRST_CHILD]
            starts = (low - np.uint32(base & 0xFFFFFFFF)).astype(np.int64)
            starts += base
            np.minimum(starts, self[n].size, out=starts)
        return Shard(slice(first, last), slice(int(starts[0]), int(max(starts[[0, -1]]))), starts)

    def find(self, n: int, contexts: Array, words: Array) -> Offsets:
        """The index in order n of each context's word, or -1."""
        found = np.empty(len(words), np.int64)
        contexts, words = (
            np.require(contexts, np.int64, ["C", "W"]),
            np.require(words, np.int32, ["C", "W"]),
        )
        search.find(self.layout, n, contexts, words, found)
        return found

    def locate(self, ngrams: Array) -> Offsets:
        """The index of each row of word ids in its order, or -1."""
        found: Offsets = ngrams[:, 0].astype(np.int64)
        for n in range(2, ngrams.shape[1] + 1):
            found = self.find(n, found, ngrams[:, n - 1])
        return found

    def successors(self, context: Ids) -> slice:
        """Where a context's n-grams are in their order."""
        at = int(self.locate(context[None])[0]) if len(context) else 0
        return self.shard(len(context) + 1, (at, at + 1)).ngrams if at >= 0 else slice(0, 0)

    def up_to(self, order: int) -> "Trie":
        """The same n-grams without the orders above this one."""
        top = self[order]
        return Trie(
            [
                *self.levels[: order - 1],
                Level(np.ascontiguousarray(top.padded[:, :2]), top.hints, top.bases[:0]),
            ]
        )

    def ngrams(self, n: int, contexts: tuple[int, int]) -> Ids:
        """The word ids, one n-gram a row, of all the successors of a range of contexts."""
        shard = self.shard(n, contexts)
        rows = np.empty((n, shard.ngrams.stop - shard.ngrams.start), np.int32)
        rows[-1] = self[n].words[shard.ngrams]
        nodes = shard.owners()
        for m in range(n - 1, 0, -1) if len(nodes) else ():
            rows[m - 1] = self[m].words[nodes]
            if m > 1:
                ends = np.searchsorted(self[m - 1].bases, nodes[[0, -1]], "right") << BASE_BITS
                above = max(int(ends[0]) - (1 << BASE_BITS), 0), min(int(ends[1]), self[m - 1].size)
                parents = self.shard(m, above)
                nodes = parents.owners()[nodes - parents.ngrams.start]
        return rows.clip(0, self[1].size - 1, out=rows).T

    def all_ngrams(self, n: int) -> Ids:
        """`ngrams` for a whole order."""
        pieces = [self.ngrams(n, contexts) for contexts in self.shards(n)]
        return np.concatenate([np.zeros((0, n), np.int32), *pieces])

    def starts(self, n: int) -> Offsets:
        """Where each context's n-grams start in order n, and where the last ones end."""
        firsts = [self.shard(n, piece).starts[:-1] for piece in self.shards(n)]
        return np.concatenate([*firsts, [self[n].size]])

    def within(self, words: Array) -> list[Array]:
        """For each order, which n-grams have only words that are marked in `words`."""
        kept = [words]
        for n in range(2, self.order + 1):
            kept.append(np.repeat(kept[-1], np.diff(self.starts(n))) & words[self[n].words])
        return kept

    def keep(self, kept: Sequence[Array], threads: int | None) -> "Trie":
        """The n-grams marked in `kept`, which must include their own contexts and words."""
        trie = Trie([Level.empty(int(m.sum()), top=n == self.order) for n, m in enumerate(kept, 1)])
        new_ids = (np.cumsum(kept[0]) - 1).astype(np.uint32)

        def copy(n: int) -> None:
            old, new = self[n], trie[n]
            np.compress(kept[n - 1], old.records[:-1], axis=0, out=new.records[:-1])
            if trie[1].size < self[1].size:
                new.words[:] = new_ids[new.words]
            if n < self.order:
                starts = self.starts(n + 1)[np.append(kept[n - 1], True)]
                new.records[:, FIRST_CHILD] = offsets_of(kept[n])[starts]

        run("Pruning", copy, range(self.order, 0, -1), threads)
        for n in range(2, self.order + 1):
            trie.index(n, threads)
        return trie
