"""The stored n-gram model: a trie of probabilities and back-off weights, with its counts."""

import math
import threading
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from functools import cached_property
from typing import Any, Self

import numpy as np

from firth._core.arrays import Array, Floats, Ids, Offsets
from firth._core.modelfile import Contents
from firth.lm import choosing, scoring, search
from firth.lm.counts import Counts
from firth.lm.estimators import RULES, Discount
from firth.lm.scorer import Candidates, Sampling, Scorer
from firth.lm.smoothing import Evidence
from firth.lm.stream import Markers
from firth.lm.trie import Level, Trie

KIND = "language-model"

_COUNTS = ("raw", "adjusted", "pruned")
_NO_IDS = np.zeros(0, np.int32)
_SLICE = 1 << 12  # words generated in one kernel call


def table_settings(
    sizes: list[int], rule: str, penalty: float, discounts: Sequence[Discount | None]
) -> dict[str, Any]:
    """What a model file says of its n-grams."""
    return {
        "sizes": sizes,
        "rule": rule,
        "penalty": repr(penalty),  # JSON has no -inf
        "discounts": [discount and asdict(discount) for discount in discounts],
    }


class NgramTable(Scorer):
    """Scores by the back-off rule, and by its two variants that ARPA cannot express.

    Under the rule "stupid", each unlisted context costs `penalty`. Under "uniform", there are no
    lower orders: in their place every word has the log probability `penalty`.
    """

    def __init__(
        self,
        trie: Trie,
        possible: Array,
        evidence: list[Evidence] | None = None,
        rule: str = "back-off",
        penalty: float = 0.0,
    ) -> None:
        self.trie, self.order, self.possible = trie, trie.order, possible
        self.evidence, self.rule, self.penalty = evidence, rule, penalty
        self._layout = layout = trie.layout.copy()
        layout[0, search.FLAT] = rule == "uniform"
        layout[0, search.INTERPOLATED] = rule == "interpolate"
        layout.view(np.float64)[0, search.PENALTY] = penalty
        if rule == "uniform":
            self._uniform = Level.empty(len(possible), top=True)
            self._uniform.words[:] = np.arange(len(possible))
            self._uniform.log_probabilities[~possible] = -np.inf
            layout[1, :3] = self._uniform.records.ctypes.data, len(possible), 2
        blocks = (layout[1:, search.SIZE] >> choosing.BLOCK_BITS) + 1
        layout[1:, search.FIRST_BLOCK], self._blocks = blocks.cumsum() - blocks, int(blocks.sum())
        self._peaks = np.zeros(self._blocks, np.float32)  # filled in as blocks are visited
        layout[1:, search.PEAKS] = self._peaks.ctypes.data + 4 * layout[1:, search.FIRST_BLOCK]
        self._sums: tuple[float, Floats] = 0.0, np.zeros(0)  # the sampler's, for one temperature
        self._sums_lock = threading.Lock()

    @property
    def sizes(self) -> list[int]:
        return self.trie.sizes

    @classmethod
    def from_contents(cls, contents: Contents, possible: Array) -> Self:
        settings = contents.settings["ngrams"]
        trie, evidence = Trie.from_contents(contents, settings["sizes"]), []
        if trie[1].size != len(possible) or settings["rule"] not in RULES:
            raise ValueError("its n-grams do not fit its words")
        for n in range(1, trie.order + 1) if "order1.raw" in contents.arrays else ():
            sizes = trie[n].size, trie[n].size, trie[n - 1].size if n > 1 else 1
            counts: dict[str, Any] = {
                name: Counts.from_contents(contents, f"order{n}.{name}", size)
                for name, size in zip(_COUNTS, sizes, strict=True)
                if f"order{n}.{name}" in contents.arrays
            }
            discount = settings["discounts"][n - 1]
            evidence.append(Evidence(**counts, discount=discount and Discount(**discount)))
        return cls(trie, possible, evidence or None, settings["rule"], float(settings["penalty"]))

    def settings(self) -> dict[str, Any]:
        discounts = [order.discount for order in self.evidence or ()]
        return table_settings(self.trie.sizes, self.rule, self.penalty, discounts)

    def arrays(self) -> dict[str, Array]:
        arrays = self.trie.arrays()
        for n, evidence in enumerate(self.evidence or (), 1):
            arrays |= evidence.arrays(n)
        return arrays

    def score(self, stream: Ids) -> tuple[Floats, Array]:
        scores, lengths = np.empty(len(stream)), np.empty(len(stream), np.uint8)
        scoring.score_stream(self._layout, stream, scores, lengths)
        return scores, lengths

    def score_text(self, words: Offsets, text: bytes, markers: Markers, flags: int) -> float:
        return scoring.score_text(self._layout, words, text, markers[0], markers[1], flags)

    def distribution(self, context: Ids) -> Floats:
        flat = self.rule == "uniform" and len(context)
        chances = self.possible.astype(np.float64) if flat else self._unigrams.copy()
        choosing.distribution(self._layout, context, chances)
        chances[:3] *= self.possible[:3]
        return chances

    def best(self, context: Ids, k: int, among: Candidates | None = None) -> tuple[Ids, Floats]:
        k = min(k, len(self.possible))
        words, scores = np.empty(k, np.int32), np.empty(k)
        listing, rank, first, ranks = self._listing(context), _NO_IDS, 0, 0
        if among:
            rank, first, ranks = among.rank, among.first, among.last - among.first
            if 100 * ranks < len(listing):  # else the best of them come early among all words
                listing = among.by_rank[first : among.last]
        found = choosing.best(self._layout, context, listing, rank, first, ranks, words, scores)
        return words[:found], scores[:found]

    def sample(
        self, context: Ids, count: int, how: Sampling, random: np.random.Generator
    ) -> Iterator[list[int]]:
        size, temperature = len(self.possible), float(how.temperature)
        cuts = min(how.top_k or size, size), float(how.top_p)
        state = random.integers(2**64, size=1, dtype=np.uint64)
        step = _SLICE if how.top_p == 1 and not how.top_k else _SLICE // 16
        scratch = np.zeros(size), np.empty(size, np.int32), np.empty(size)
        out = np.empty(min(how.max_tokens, step), np.int32)
        for _ in range(count):
            words: list[int] = []
            recent = context
            # The first word alone where there is no context yet, as its listing may differ.
            while room := min(how.max_tokens - len(words), step if len(recent) else 1):
                with self._sums_lock:
                    if self._sums[0] != temperature:
                        self._sums = temperature, np.zeros(self._blocks)
                    made = choosing.sample(
                        *(self._layout, recent, self._listing(recent), temperature, *cuts),
                        *(self._sums[1], state, *scratch, out[:room]),
                    )
                words += out[:made].tolist()
                if made < room:
                    break
                recent = np.concatenate([recent, out[:made]])[-self.order :]
            yield words

    def _listing(self, context: Ids) -> Ids:
        """Every word, best first at the end of a context's chain."""
        flat = self.rule == "uniform" and self.order > 1 and len(context)
        return self._by_id if flat else self._likeliest

    @cached_property
    def _by_id(self) -> Ids:
        return np.arange(len(self.possible), dtype=np.int32)

    @cached_property
    def _unigrams(self) -> Floats:
        with np.errstate(all="ignore"):
            return np.exp(self.trie[1].log_probabilities.astype(np.float64) * math.log(10))

    @cached_property
    def _likeliest(self) -> Ids:
        bits = self.trie[1].log_probabilities.view(np.uint32).astype(np.uint64)
        keys = (bits & np.uint64(0x7FFFFFFF)) << np.uint64(32) | self._by_id.astype(np.uint64)
        return np.sort(keys).astype(np.int32)  # the size of a log probability sorts as its bits do
