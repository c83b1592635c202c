"""The shards' columns as the arrays of a model file, a piece at a time."""

from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np

from firth._core.arrays import Array, Offsets, spans
from firth._core.modelfile import Streamed
from firth.lm import search
from firth.lm.search import BACKOFF, BASE_BITS, FIRST_CHILD, HINT_BITS, LOG_PROBABILITY, WORD
from firth.lm.spilling.store import Column, Store
from firth.lm.trie import SPARE, pieces_of

_ROWS = 1 << 18  # made at once; a multiple of the records that share a base

Sizes = Sequence[dict[str, int]]


def arrays(
    store: Store, results: Sequence[Sizes], logs: Array
) -> tuple[list[int], dict[str, Streamed]]:
    """Each order's size, and its arrays. `results` are those of smoothing the orders from 2."""
    store.put("=words1.0", np.arange(len(logs), dtype=np.int32))
    store.put("=logs1.0", logs)
    orders = [_Order(store, 1, [len(logs)], results[0])]
    orders += (
        _Order(store, n, [r["ngrams"] for r in own], above)
        for n, (own, above) in enumerate(zip(results, [*results[1:], None], strict=True), 2)
    )
    made = {}
    for order, parent, own in zip(orders, [None, *orders], [(), *results], strict=False):
        n, size = order.n, order.words.size
        hints = (
            order.hints(parent, 2**32 // len(logs))
            if parent
            else [np.zeros((size >> HINT_BITS) + 1, np.int16)]
        )
        made[f"order{n}.records"] = Streamed(
            np.dtype("u4"), (size + SPARE, order.width), order.records()
        )
        made[f"order{n}.hints"] = Streamed(np.dtype("i2"), ((size >> HINT_BITS) + 1,), hints)
        made[f"order{n}.bases"] = Streamed(np.dtype("i8"), order.bases.shape, [order.bases])
        for name in {"raw", "adjusted", "pruned"}.intersection(*own[:1]) if own else ():
            small = Column(
                store,
                f"={name}{n}",
                "u1",
                [r["contexts" if name == "pruned" else "ngrams"] for r in own],
            )
            at, large = (
                Column(store, f"={name}{n}{ending}", "i8", [r[name] for r in own])
                for ending in ("-at", "-large")
            )
            made[f"order{n}.{name}"] = Streamed(small.dtype, (small.size,), small.parts())
            made[f"order{n}.{name}.large"] = Streamed(
                at.dtype, (2, at.size), chain(at.parts(small.offsets), large.parts())
            )
    return [order.words.size for order in orders], made


class _Order:
    def __init__(self, store: Store, n: int, sizes: list[int], above: Sizes | None) -> None:
        self.n, self.width, self.bases = n, 4 if above else 2, np.zeros(0, np.int64)
        self.words, self._logs = (
            Column(store, f"={name}{n}", "u4", sizes) for name in ("words", "logs")
        )
        if above:
            contexts = [result["contexts"] for result in above]
            self._backoffs, self._starts = (
                Column(store, f"={name}{n}", "u4", contexts) for name in ("backoffs", "starts")
            )
            self._shifts = np.cumsum([0, *(result["ngrams"] for result in above)])
            pieces = spans(self.words.size + 1, _ROWS)
            self.bases = np.concatenate(
                [self.starts(a, b)[:: 1 << BASE_BITS].copy() for a, b in pieces]
            )

    def starts(self, first: int, stop: int) -> Offsets:
        """The first successor of a range of records, which may include the one past the last."""
        size = self.words.size
        inside = (
            self._starts.between(first, min(stop, size), self._shifts)
            if first < size
            else self._shifts[:0]
        )
        return np.append(inside, self._shifts[-1]) if stop > size else inside

    def records(self) -> Iterator[Array]:
        size = self.words.size
        for first, stop in spans(size, _ROWS):
            rows = np.empty((stop - first, self.width), np.uint32)
            rows[:, WORD], rows[:, LOG_PROBABILITY] = (
                self.words.between(first, stop),
                self._logs.between(first, stop),
            )
            if self.width > BACKOFF:
                rows[:, BACKOFF], rows[:, FIRST_CHILD] = (
                    self._backoffs.between(first, stop),
                    self.starts(first, stop),
                )
            yield rows
        spare = np.zeros((SPARE, self.width), np.uint32)
        if self.width > BACKOFF:
            spare[0, FIRST_CHILD] = self._shifts[-1] & 0xFFFFFFFF
        yield spare

    def hints(self, parent: "_Order", scale: int) -> Iterator[Array]:
        """In the pieces that `Trie.index` takes, each of which owns the hints of its
        own records.
        """
        done = 0
        for first, last in pieces_of(parent.bases, parent.words.size, self.words.size):
            starts = parent.starts(first, last + 1)
            if starts[-1] > starts[0]:
                slot, end = int(starts[0]) >> HINT_BITS, int(starts[-1] + 3) >> HINT_BITS
                hints, words = (
                    np.zeros(end - slot, np.int16),
                    self.words.between(slot << HINT_BITS, int(starts[-1])),
                )
                search.write_hints(
                    words[:, None].copy(), starts - (slot << HINT_BITS), scale, hints
                )
                yield hints[done - slot :]
                done = end
        yield np.zeros((self.words.size >> HINT_BITS) + 1 - done, np.int16)
