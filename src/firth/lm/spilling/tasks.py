"""The work on one chunk of text or one shard of n-grams. Each task reads and writes only the store.

A shard is the n-grams that start with a range of words, so it has whole contexts. Each position
comes with the word before it. From that a shard knows its own continuation counts, and which
n-grams elsewhere have one of its own as their suffix. Sorted by that word, those are in the very
order in which the other shards hold them, so probabilities pass between shards with no keys.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from firth._core.arrays import (
    Array,
    Ids,
    Offsets,
    cut,
    group,
    index_type,
    offsets_of,
    owners_of,
    tally,
)
from firth._core.intrinsics import address, pointer, prefetch
from firth._core.jit import kernel
from firth.lm.counting import NO_WEIGHTS, count_positions
from firth.lm.counts import Counts
from firth.lm.estimators import Discount
from firth.lm.search import FIRST_CHILD
from firth.lm.smoothing import Smoother, continuation_counts, count_frequencies
from firth.lm.spilling.store import Store
from firth.lm.stream import STOP, mark
from firth.lm.training import Recipe, outlive
from firth.lm.trie import SHARD
from firth.text.numbering import openings, without_markers
from firth.text.vocabulary import START

Ranges = list[tuple[str, int, int]]


def _chunk(store: Store, number: int, first_line: int) -> tuple[Ids, Offsets]:
    ids, lengths = store.get(f"text.{number}", np.int32), store.get(f"lengths.{number}", np.int32)
    return without_markers(
        ids, offsets_of(lengths), lambda line: f"Line {first_line + line + 1:,} of the text"
    )


def tally_chunk(store: Store, size: int, cased: bool, chunk: tuple[int, int]) -> list[Array]:
    """How often each written form occurs, and if asked how often it starts a sentence."""
    ids, offsets = _chunk(store, *chunk)
    return [
        tally(ids, size),
        *([openings(ids, offsets, store.get("cased", bool))] if cased else []),
    ]


class Counted(NamedTuple):
    """What the other steps need to know of a counted shard.

    frequencies: for each order from 2, how many n-grams have each small count.
    sent: for each order from 3, where the suffixes of each shard's n-grams start in its list.
    before: the words that end its 2-grams, and how many each ends.
    """

    frequencies: Offsets
    sent: Offsets
    before: tuple[Array, Array]


@dataclass(frozen=True)
class Shards:
    """Shard s has the n-grams that start with the words from `bounds[s]` up to `bounds[s + 1]`."""

    store: Store
    recipe: Recipe
    bounds: Offsets
    pruning: bool

    @property
    def _owners(self) -> Ids:
        return owners_of(self.bounds, np.int32)

    def scatter(self, chunk: tuple[int, int]) -> Offsets:
        """Write a row for each position, grouped by shard: the word before it, then its n-gram."""
        (ids, offsets), order = _chunk(self.store, *chunk), self.recipe.order
        stream = np.full(
            1 + len(ids) + (sum(self.recipe.markers) + 1) * (len(offsets) - 1) + order,
            STOP,
            np.int32,
        )
        mark(
            self.store.get("new_ids", np.int32).take(ids), offsets, self.recipe.markers, stream[1:]
        )
        positions, starts = group(
            np.append(self._owners, np.int32(STOP)).take(stream), len(self.bounds) - 1
        )
        rows = np.empty((len(positions), order + 1), np.int32)
        _copy_rows(stream, positions, rows)
        self.store.put(f"rows.{chunk[0]}", rows)
        return starts * (order + 1)

    def count(self, job: tuple[int, Ranges]) -> Counted:
        """Count a shard, and write its columns for each order from 2."""
        (shard, sources), order, store = job, self.recipe.order, self.store
        low, high, size = int(self.bounds[shard]), int(self.bounds[shard + 1]), int(self.bounds[-1])
        stream = store.gathered(sources, np.int32, (high - low) * (order + 1))
        rows = stream.reshape(-1, order + 1)
        rows[low - high :], rows[low - high :, 1] = STOP, np.arange(low, high)
        positions, starts = group(rows[:, 1] - np.int32(low), high - low)
        positions = positions.astype(index_type(len(stream)), copy=False) * (order + 1) + 1
        levels, raw, shared, lengths = count_positions(
            stream, NO_WEIGHTS, positions, starts, size, order, 1
        )
        by_previous, previous_starts = group(stream.take(positions - 1), size)
        del stream, rows, positions
        frequencies, sent = (
            np.zeros((order + 1, 9), np.int64),
            np.zeros((order + 1, len(self.bounds)), np.int64),
        )
        opening = slice(START - low, START - low + 1) if low <= START < high else slice(0, 0)
        words_kept = store.get("kept", bool) if self.pruning else np.zeros(0, bool)
        kept, sources_of = words_kept[low:high], np.zeros(0, np.int32)
        for n in range(2, order + 1):
            children = np.diff(levels[n - 2].records[:, FIRST_CHILD]).astype(np.int32)
            words, counts = levels[n - 1].words.copy(), raw[n - 1]
            opening = slice(
                int(children[: opening.start].sum()), int(children[: opening.stop].sum())
            )
            sources_of = self._owners.take(words) if n == 2 else np.repeat(sources_of, children)
            columns: dict[str, Array] = {
                "children": children,
                "words": words,
                "sources": sources_of.astype(np.uint16),
            }
            tallies = {"raw": counts}
            if n < order:
                numbers = np.cumsum((shared < n) & (lengths >= n), dtype=np.int32) * (
                    lengths >= n
                ) - np.int32(1)
                links = np.empty(len(by_previous) + 1, np.int32)
                links = links[
                    : _list_suffixes(
                        numbers, by_previous, previous_starts, self.bounds, links, sent[n + 1]
                    )
                ]
                columns["links"] = links
                if self.recipe.estimator.continuation:
                    counts = tallies["adjusted"] = continuation_counts(
                        tally(links, len(words)), counts, opening, self.recipe.nltk
                    )
            if self.pruning:
                kept = columns["kept"] = (
                    outlive(raw[n - 1], self.recipe, n)
                    & words_kept[words]
                    & np.repeat(kept, children)
                )
            frequencies[n] = count_frequencies(counts)
            for name, column in columns.items():
                store.put(f"{name}{n}.{shard}", column)
            for name, counted in tallies.items():
                self._put_counts(f"{name}{n}", shard, counted)
        ending = tally(levels[1].words.copy(), size)
        return Counted(
            frequencies,
            sent,
            (np.flatnonzero(ending), ending[ending > 0]),
        )

    def smooth(
        self, n: int, discount: Discount, smoother: Smoother, job: tuple[int, Ranges]
    ) -> dict[str, int]:
        """Smooth a shard's order n, given the lower probabilities.

        Return the sizes of its results.
        """
        (shard, sources), store, top = job, self.store, n == self.recipe.order

        def column(name: str, dtype: type, order: int = n) -> Array:
            return store.get(f"{name}{order}.{shard}", dtype)

        words, starts = column("words", np.int32), offsets_of(column("children", np.int32))
        names = ["raw", *["adjusted"] * (self.recipe.estimator.continuation and not top)]
        tallies = {name: self._get_counts(f"{name}{n}", shard) for name in names}
        if sources:
            arrivals = group(column("sources", np.uint16).astype(np.int32), len(sources))[0]
            lower, below = store.gathered(sources, np.float32), np.empty(len(words), np.int32)
            below[arrivals] = np.arange(len(words), dtype=np.int32)
        else:
            lower, below = store.get("words" if smoother.chained else "base", np.float32), words
        kept = column("kept", bool) if self.pruning else None
        out, logs, backoffs = (
            np.empty(size, np.float32) for size in (len(words), len(words), len(starts) - 1)
        )
        lost = np.zeros(len(backoffs), np.int64)
        for first, last in cut(starts, SHARD):
            ngrams = slice(int(starts[first]), int(starts[last]))
            counts = tallies[names[-1]].between(ngrams)
            if kept is not None:
                np.negative(counts, out=counts, where=~kept[ngrams])
            logs[ngrams], backoffs[first:last] = smoother.contexts(
                discount,
                starts[first : last + 1],
                counts,
                lower,
                below[ngrams],
                out[ngrams],
                lost[first:last],
            )
        if smoother.chained and not top:
            store.put(f"lower{n + 1}.{shard}", out.take(column("links", np.int32)))
        starts = starts[:-1]
        if kept is not None:
            words_kept = store.get("kept", bool)
            parents = (
                column("kept", bool, n - 1)
                if n > 2
                else words_kept[slice(*self.bounds[shard : shard + 2])]
            )
            words, logs = (np.cumsum(words_kept, dtype=np.int32) - 1)[words[kept]], logs[kept]
            starts, backoffs = offsets_of(kept)[starts[parents]], backoffs[parents]
            tallies = {name: counted.keep(kept) for name, counted in tallies.items()}
            tallies["pruned"] = Counts.of(lost[parents])
        store.put(f"=words{n}.{shard}", words)
        store.put(f"=logs{n}.{shard}", logs)
        store.put(f"=backoffs{n - 1}.{shard}", backoffs)
        store.put(f"=starts{n - 1}.{shard}", starts.astype(np.uint32))
        for name, counted in tallies.items():
            self._put_counts(f"={name}{n}", shard, counted)
        return {"ngrams": len(words), "contexts": len(starts)} | {
            name: c.large.shape[1] for name, c in tallies.items()
        }

    def _put_counts(self, name: str, shard: int, counts: Counts) -> None:
        for ending, array in zip(("", "-at", "-large"), (counts.small, *counts.large), strict=True):
            self.store.put(f"{name}{ending}.{shard}", array)

    def _get_counts(self, name: str, shard: int) -> Counts:
        large = [
            self.store.get(f"{name}{ending}.{shard}", np.int64) for ending in ("-at", "-large")
        ]
        return Counts(self.store.get(f"{name}.{shard}", np.uint8), np.array(large))


@kernel
def _copy_rows(stream: Ids, positions: Array, rows: Ids) -> None:
    text, out, width = pointer(stream, np.int32), pointer(rows, np.int32), rows.shape[1]
    for i in range(len(positions)):
        for j in range(width):
            out[i * width + j] = text[positions[i] - 1 + j]


@kernel
def _list_suffixes(
    numbers: Ids, positions: Array, starts: Offsets, bounds: Offsets, links: Ids, sent: Offsets
) -> int:
    """For each word in turn, the distinct n-grams that follow it. -1 is no n-gram."""
    size, last = 0, len(positions) - 1
    for shard in range(len(bounds) - 1):
        for word in range(bounds[shard], bounds[shard + 1]):
            before = -1
            for i in range(starts[word], starts[word + 1]):
                prefetch(address(numbers) + 4 * positions[min(i + 32, last)])
                links[size] = number = numbers[positions[i]]
                size += number > before
                before = max(before, number)
        sent[shard + 1] = size
    return size
