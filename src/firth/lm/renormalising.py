"""Back-off weights for a model whose n-grams or probabilities have changed."""

from collections.abc import Callable
from functools import partial

import numpy as np

from firth._core.arrays import Array, Floats, Ids
from firth._core.errors import InputError
from firth._core.threads import run
from firth.lm.building import score_ngrams
from firth.lm.smoothing import suffix_links
from firth.lm.table import NgramTable
from firth.lm.trie import Trie
from firth.text.vocabulary import START

LEAST_MASS = 1e-7  # less than this is rounding error in 32-bit values


def require_back_off(table: NgramTable, action: str) -> None:
    """Refuse a model that is not a set of back-off distributions."""
    if table.rule in ("uniform", "stupid"):
        raise InputError(
            f"Cannot {action} a model smoothed by mle, add-k or stupid-backoff, which have no "
            "back-off distributions. Train it with another smoothing."
        )


def without_first_word(
    trie: Trie,
    n: int,
    contexts: tuple[int, int],
    links: Array,
    lower: Array,
    score: Callable[[Ids], Floats],
) -> Floats:
    """For a shard's n-grams, the `lower` value of each suffix, or its `score` if it is unlisted."""
    found = links[trie.shard(n, contexts).ngrams]
    values = lower[found].astype(np.float64) if len(lower) else np.zeros(len(found))
    if found.min(initial=0) < 0:
        values[found < 0] = score(trie.ngrams(n, contexts)[found < 0, 1:])
    return values


def masses(
    table: NgramTable, n: int, contexts: tuple[int, int], links: Array
) -> tuple[Floats, Floats, Floats, Floats]:
    """p(w | h) and p(w | h') for a shard's n-grams; and what each leaves over in each context."""
    trie, shard = table.trie, table.trie.shard(n, contexts)
    lower = trie[n - 1].log_probabilities
    shorter = without_first_word(trie, n, contexts, links, lower, partial(score_ngrams, table))
    counted = table.possible[START] | (trie[n].words[shard.ngrams] != START)
    own = trie[n].log_probabilities[shard.ngrams].astype(np.float64)
    p, q = (np.exp(logs * np.log(10)) * counted for logs in (own, shorter))
    owners, size = shard.owners() - contexts[0], contexts[1] - contexts[0]
    u, v = (np.maximum(1 - np.bincount(owners, x, size), LEAST_MASS) for x in (p, q))
    return p, q, u, v


def renormalise(table: NgramTable, threads: int | None, links: list[Array] | None = None) -> None:
    """Set each context's weight so that its distribution sums to 1, lowest order first."""
    trie = table.trie
    suffixes = links or suffix_links(trie, threads)

    def task(n: int, contexts: tuple[int, int]) -> None:
        _, _, u, v = masses(table, n, contexts, suffixes[n - 1])
        trie[n - 1].backoffs[slice(*contexts)] = np.log10(np.where(v > LEAST_MASS, u / v, 1))

    for n in range(2, trie.order + 1):
        run(f"Normalising {n}-grams", partial(task, n), trie.shards(n), threads)
