"""From counts to probabilities and back-off weights, for any estimator."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from firth._core.arrays import Array, Floats, Offsets, index_type, tally
from firth._core.intrinsics import address, prefetch
from firth._core.jit import kernel
from firth._core.threads import run
from firth.lm.counts import Counts, store
from firth.lm.estimators import RULES, Discount, Estimator, Statistics
from firth.lm.trie import Trie
from firth.text.vocabulary import SPECIALS, START

_BACK_OFF = RULES.index("back-off")
_UNIFORM = RULES.index("uniform")
_STUPID = RULES.index("stupid")


@dataclass(frozen=True)
class Evidence:
    """What one order's probabilities were worked out from.

    adjusted: the continuation counts that stood in for the raw ones.
    pruned: for each context, the part of its total that pruned or unlisted n-grams held.
    """

    raw: Counts
    adjusted: Counts | None = None
    pruned: Counts | None = None
    discount: Discount | None = None

    def arrays(self, n: int) -> dict[str, Array]:
        """The counts, as a model file names them for order n."""
        held = {"raw": self.raw, "adjusted": self.adjusted, "pruned": self.pruned}
        return {
            key: a
            for name, c in held.items()
            if c
            for key, a in c.arrays(f"order{n}.{name}").items()
        }


def suffix_links(trie: Trie, threads: int | None) -> list[Array]:
    """For each n-gram, the index of the same words without the first; -1 if that is not listed."""
    links: list[Array] = [np.zeros(trie[1].size, np.int32)]

    def link(n: int, contexts: tuple[int, int]) -> None:
        shard = trie.shard(n, contexts)
        found: Array = trie[n].words[shard.ngrams]
        if n > 2:
            found = trie.find(n - 1, links[n - 2].take(shard.owners()), found)
        links[n - 1][shard.ngrams] = found

    for n in range(2, trie.order + 1):
        links.append(np.empty(trie[n].size, index_type(trie[n - 1].size)))
        run(f"Linking {n}-grams", partial(link, n), trie.shards(n), threads)
    return links


def continuation_counts(before: Array, raw: Counts, opening: slice, nltk: bool) -> Counts:
    """Kneser-Ney's counts, from how many distinct words come before each n-gram.

    None can come before the `opening` n-grams, which start with <s>, so their raw counts stay.
    """
    if nltk:
        return Counts.of(before)
    starting = raw.between(opening)
    if starting.max(initial=0) > np.iinfo(before.dtype).max:
        before = before.astype(np.int64)
    np.maximum(before, raw.small > 0, out=before)  # without markers, the start counts as a word
    before[opening] = starting
    return Counts.of(before)


def count_frequencies(counts: Counts) -> Offsets:
    """At each c from 1 to 8, how many n-grams have that count."""
    return np.array([0, *map(counts.frequency_of, range(1, 9))])


@dataclass(frozen=True)
class Smoother:
    """An estimator, with what it needs to know of the vocabulary.

    possible: which words can come next at all. base: each word's probability beneath the 1-grams.
    """

    estimator: Estimator
    possible: Array
    base: Array
    nltk: bool

    @property
    def chained(self) -> bool:
        """Whether each order builds on the one below, and not on `base`."""
        return self.estimator.rule in ("interpolate", "back-off")

    def discount(self, n: int, frequencies: Offsets) -> Discount:
        estimator = self.estimator
        if self.nltk and n == 1 and estimator.name in ("witten-bell", "absolute", "kneser-ney"):
            return Discount()
        return estimator.discount(
            Statistics(n, frequencies.tolist(), int(self.possible.sum()), estimator.parameter)
        )

    def contexts(
        self,
        discount: Discount,
        starts: Offsets,
        counts: Offsets,
        lower: Array,
        below: Array,
        out: Array,
        lost: Offsets,
    ) -> tuple[Array, Array]:
        """Write some contexts' probabilities to `out`. Return their logarithms and the back-offs'.

        A pruned n-gram has its count negated, and that is added to its context's `lost`. N-gram i
        builds on `lower[below[i]]`.
        """
        estimator, weights = self.estimator, np.empty(len(starts) - 1, np.float32)
        from_zero = discount.subtract[0] if self.nltk and estimator.name == "kneser-ney" else 0.0
        subtract, rule = np.array([from_zero, *discount.subtract]), RULES.index(estimator.rule)
        settings = rule, float(discount.reserve), int(discount.reserve_per_word)
        _smooth(starts, counts, subtract, *settings, lower, below, out, weights, lost)
        if rule == _STUPID:
            weights[:] = estimator.parameter or 1
        with np.errstate(divide="ignore"):
            return np.log10(out), np.log10(weights)

    def words(
        self, raw: Counts, before: Array | None, kept: Array | None, unlisted: Counts | None = None
    ) -> tuple[Array, Array, Evidence]:
        """The 1-grams' probabilities, their logarithms as they are stored, and their evidence."""
        adjusted = (
            None
            if before is None
            else continuation_counts(before, raw, slice(START, START + 1), self.nltk)
        )
        counts, possible = (adjusted or raw).between(slice(None)), self.possible
        counts[: len(SPECIALS)] *= possible[: len(SPECIALS)]
        discount = self.discount(1, count_frequencies(Counts.of(counts)))
        if kept is not None:
            np.negative(counts, out=counts, where=~kept)
        unlisted = None if adjusted else unlisted
        lost, out = (
            unlisted.between(slice(None)) if unlisted else np.zeros(1, np.int64),
            np.empty(len(counts), np.float32),
        )
        logs = self.contexts(
            discount,
            np.array([0, len(counts)]),
            counts,
            self.base,
            np.arange(len(counts), dtype=np.int32),
            out,
            lost,
        )[0]
        if (
            self.estimator.rule == "stupid" and not self.nltk
        ):  # unseen: as if seen once, an order down
            total = raw.between(slice(None))[possible].sum()
            logs[possible & (raw.small == 0)] = np.log10((self.estimator.parameter or 1) / total)
        if not possible[START]:
            logs[START] = 0  # as lmplz writes it; <s> is given, never predicted
        pruned = None if kept is None and not unlisted else Counts.of(lost)
        return out, logs, Evidence(raw, adjusted, pruned, discount)


def smooth(
    trie: Trie,
    raw: list[Counts],
    smoother: Smoother,
    kept: list[Array] | None,
    threads: int | None,
    unlisted: list[Counts | None] | None = None,
) -> list[Evidence]:
    """Write the probabilities and weights into the trie, lowest order first.

    kept: which n-grams outlive pruning, if any go.
    unlisted: for each order's contexts, how often a word followed that the counts leave out.
    """
    continuation, absent = smoother.estimator.continuation, unlisted or [None] * trie.order
    links = suffix_links(trie, threads) if smoother.chained or continuation else []
    before = tally(links[1], trie[1].size) if continuation and trie.order > 1 else None
    lower, trie[1].log_probabilities[:], first = smoother.words(
        raw[0], before, kept[0] if kept else None, absent[0]
    )
    evidence, opening = [first], slice(START, START + 1)
    for n in range(2, trie.order + 1):
        adjusted, opening = None, trie.shard(n, (opening.start, opening.stop)).ngrams
        if continuation and n < trie.order:
            adjusted = continuation_counts(
                tally(links[n], trie[n].size), raw[n - 1], opening, smoother.nltk
            )
        discount = smoother.discount(n, count_frequencies(counts := adjusted or raw[n - 1]))
        job = _Job(
            trie,
            n,
            counts,
            kept[n - 1] if kept else None,
            smoother,
            discount,
            None if adjusted else absent[n - 1],
        )
        if smoother.chained:
            lower, pruned = job.run(lower, links[n - 1], threads)
            links[n - 1] = links[0]  # no longer needed
        else:
            lower, pruned = job.run(smoother.base, None, threads)
        evidence.append(Evidence(raw[n - 1], adjusted, pruned, discount))
    return evidence


def without_pruned(evidence: list[Evidence], kept: list[Array]) -> list[Evidence]:
    """The evidence for the n-grams that are left."""
    contexts = [np.ones(1, bool), *kept]
    return [
        replace(
            order,
            raw=order.raw.keep(ngrams),
            adjusted=order.adjusted and order.adjusted.keep(ngrams),
            pruned=order.pruned and order.pruned.keep(parents),
        )
        for order, ngrams, parents in zip(evidence, kept, contexts, strict=False)
    ]


@dataclass(frozen=True)
class _Job:
    """The smoothing of one order above the first."""

    trie: Trie
    n: int
    counts: Counts
    kept: Array | None
    smoother: Smoother
    discount: Discount
    unlisted: Counts | None

    def run(
        self, lower: Array, links: Array | None, threads: int | None
    ) -> tuple[Array, Counts | None]:
        """This order's probabilities, given the lower order's or, with no links, each word's."""
        trie, n, discount = self.trie, self.n, self.discount
        probabilities = np.empty(trie[n].size if n < trie.order else 0, np.float32)
        pruned = np.zeros(trie[n - 1].size, np.uint8)

        def task(contexts: tuple[int, int]) -> Offsets:
            shard = trie.shard(n, contexts)
            counts = self.counts.between(shard.ngrams)
            if self.kept is not None:
                np.negative(counts, out=counts, where=~self.kept[shard.ngrams])
            below = trie[n].words[shard.ngrams].copy() if links is None else links[shard.ngrams]
            out = (
                probabilities[shard.ngrams] if n < trie.order else np.empty(len(below), np.float32)
            )
            lost = np.zeros(len(shard.starts) - 1, np.int64)
            if self.unlisted:
                lost += self.unlisted.between(shard.contexts)
            logs = self.smoother.contexts(discount, shard.starts, counts, lower, below, out, lost)
            trie[n].log_probabilities[shard.ngrams], trie[n - 1].backoffs[shard.contexts] = logs
            return store(pruned, contexts[0], lost)

        large = run(f"Smoothing {n}-grams", task, trie.shards(n), threads)
        whole = self.kept is None and not self.unlisted
        return probabilities, None if whole else Counts.joined(pruned, large)


@kernel
def _smooth(
    starts: Offsets,
    counts: Offsets,
    subtract: Floats,
    rule: int,
    reserve: float,
    reserve_per_word: int,
    lower: Array,
    links: Array,
    probabilities: Array,
    weights: Array,
    lost: Offsets,
) -> None:
    """The formula in estimators.py, for each context. A pruned n-gram has its count negated."""
    top, last = len(subtract) - 1, len(links) - 1
    for i in range(len(links)):  # in a loop of its own, many of these loads overlap
        prefetch(address(lower) + 4 * links[min(i + 32, last)])
        probabilities[i] = lower[links[i]]
    for context in range(len(weights)):
        low, high = starts[context] - starts[0], starts[context + 1] - starts[0]
        total, unseen, gone = reserve + lost[context], 1.0, 0
        left = reserve if rule == _UNIFORM else total
        for i in range(low, high):
            count = counts[i]
            share = abs(count) + reserve_per_word * (count != 0)
            total += share
            if count < 0:
                gone += share
            else:
                left += subtract[min(count, top)] + reserve_per_word * (count != 0)
                unseen -= probabilities[i] * (count != 0)
        lost[context] += gone
        left += gone
        backs_off = rule == _BACK_OFF and unseen > 1e-5  # else every word was seen: interpolate
        if total == 0 or (backs_off and left == 0):  # leave something, as SRILM does
            total, left = total + 1, 1.0
        weight = left / total / unseen if backs_off else left / total
        weights[context], alone = weight, backs_off or rule == _STUPID
        for i in range(low, high):
            own = max(counts[i] - subtract[min(max(counts[i], 0), top)], 0.0) / total
            borrowed = 0.0 if alone and counts[i] > 0 else weight * probabilities[i]
            probabilities[i] = min(own + borrowed, 1.0)
