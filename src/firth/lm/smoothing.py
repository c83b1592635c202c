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


def continuation_counts(trie: Trie, n: int, raw: Counts, links: Array, nltk: bool) -> Counts:
    """How many distinct words come before each n-gram. After <s> none can, so raw counts stay."""
    counts = tally(links, trie[n].size)
    if nltk:
        return Counts.of(counts)
    first, last = START, START + 1
    for m in range(2, n + 1):
        shard = trie.shard(m, (first, last))
        first, last = shard.ngrams.start, shard.ngrams.stop
    starting = raw.between(slice(first, last))
    if starting.max(initial=0) > np.iinfo(counts.dtype).max:
        counts = counts.astype(np.int64)
    np.maximum(counts, raw.small > 0, out=counts)  # without markers, the start counts as a word
    counts[first:last] = starting
    return Counts.of(counts)


def smooth(
    trie: Trie,
    raw: list[Counts],
    estimator: Estimator,
    possible: Array,
    kept: list[Array] | None,
    nltk: bool,
    threads: int | None,
    unlisted: list[Counts | None] | None = None,
) -> list[Evidence]:
    """Write the probabilities and weights into the trie, lowest order first.

    possible: which words can come next at all. kept: which n-grams outlive pruning, if any go.
    unlisted: for each order's contexts, how often a word followed that the counts leave out.
    """
    chained = estimator.rule in ("interpolate", "back-off")
    links = suffix_links(trie, threads) if chained or estimator.continuation else []
    uniform = (possible / possible.sum()).astype(np.float32)
    lower, evidence = uniform, []
    for n in range(1, trie.order + 1):
        counts, adjusted = raw[n - 1], None
        if estimator.continuation and n < trie.order:
            counts = adjusted = continuation_counts(trie, n, counts, links[n], nltk)
        if n == 1:
            values = counts.between(slice(None))
            values[: len(SPECIALS)] *= possible[: len(SPECIALS)]
            counts = Counts.of(values)
        t = [0, *map(counts.frequency_of, range(1, 9))]
        discount = estimator.discount(Statistics(n, t, int(possible.sum()), estimator.parameter))
        if nltk and n == 1 and estimator.name in ("witten-bell", "absolute", "kneser-ney"):
            discount = Discount()
        from_zero = discount.subtract[0] if nltk and estimator.name == "kneser-ney" else 0.0
        absent = unlisted[n - 1] if unlisted and not adjusted else None
        job = _Job(
            trie, n, counts, kept[n - 1] if kept else None, estimator, discount, from_zero, absent
        )
        if n > 1 and chained:
            lower, pruned = job.run(lower, links[n - 1], threads)
            links[n - 1] = links[0]  # no longer needed
        else:
            lower, pruned = job.run(uniform, None, threads)
        evidence.append(Evidence(raw[n - 1], adjusted, pruned, discount))
    if estimator.rule == "stupid" and not nltk:  # an unseen word: as if seen once, one order down
        unseen = possible & (raw[0].small == 0)
        total = raw[0].between(slice(None))[possible].sum()
        trie[1].log_probabilities[unseen] = np.log10((estimator.parameter or 1) / total)
    if not possible[START]:
        trie[1].log_probabilities[START] = 0  # as lmplz writes it; <s> is given, never predicted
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
    """The smoothing of one order."""

    trie: Trie
    n: int
    counts: Counts
    kept: Array | None
    estimator: Estimator
    discount: Discount
    from_zero: float
    unlisted: Counts | None

    def run(
        self, lower: Array, links: Array | None, threads: int | None
    ) -> tuple[Array, Counts | None]:
        """This order's probabilities, given the lower order's or, with no links, each word's."""
        trie, n, discount = self.trie, self.n, self.discount
        probabilities = np.empty(trie[n].size if n < trie.order else 0, np.float32)
        pruned = np.zeros(trie[n - 1].size if n > 1 else 1, np.uint8)
        subtract = np.array([self.from_zero, *discount.subtract])
        rule = RULES.index(self.estimator.rule)
        settings = rule, float(discount.reserve), int(discount.reserve_per_word)

        def task(contexts: tuple[int, int]) -> Offsets:
            shard = trie.shard(n, contexts)
            counts = self.counts.between(shard.ngrams)
            if self.kept is not None:
                np.negative(counts, out=counts, where=~self.kept[shard.ngrams])
            below = trie[n].words[shard.ngrams].copy() if links is None else links[shard.ngrams]
            out = (
                probabilities[shard.ngrams] if n < trie.order else np.empty(len(below), np.float32)
            )
            weights = np.empty(len(shard.starts) - 1, np.float32)
            lost = np.zeros(len(weights), np.int64)
            if self.unlisted:
                lost += self.unlisted.between(shard.contexts)
            _smooth(shard.starts, counts, subtract, *settings, lower, below, out, weights, lost)
            if rule == _STUPID:
                weights[:] = self.estimator.parameter or 1
            with np.errstate(divide="ignore"):
                trie[n].log_probabilities[shard.ngrams] = np.log10(out)
                if n > 1:
                    trie[n - 1].backoffs[shard.contexts] = np.log10(weights)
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
