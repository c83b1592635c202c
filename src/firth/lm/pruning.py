"""Pruning by relative entropy (Stolcke 1998)."""

import math
from functools import partial

import numpy as np

from firth._core.arrays import Array
from firth._core.errors import InputError, whole_number
from firth._core.threads import run
from firth.lm.renormalising import masses, renormalise, require_back_off
from firth.lm.smoothing import Evidence, suffix_links
from firth.lm.table import NgramTable
from firth.text.vocabulary import END, START


def prune(
    table: NgramTable, threshold: float | None, size: int | None, threads: int | None
) -> NgramTable:
    """Drop the n-grams that matter least, until `size` are left or the rest pass `threshold`."""
    require_back_off(table, "prune")
    trie, words = table.trie, table.trie[1].size
    if (threshold is None) == (size is None):
        raise InputError("Give either a threshold, such as 1e-8, or a size in n-grams.")
    if threshold is not None and not 0 <= threshold < math.inf:
        raise InputError(f"threshold is {threshold}. Use a small positive number, such as 1e-8.")
    if size is not None:
        whole_number(f"With {words:,} words that all stay, size", size, words)
    worth = _worth(table, threads)
    if threshold is not None:
        kept = [values >= math.log1p(threshold) for values in worth]
    else:
        kept = _largest(worth, (size or 0) - words)
    kept.insert(0, np.ones(words, bool))
    evidence = [Evidence(e.raw.keep(m)) for e, m in zip(table.evidence or (), kept, strict=False)]
    pruned = NgramTable(trie.keep(kept, threads), table.possible, evidence or None)
    renormalise(pruned, threads)
    return pruned


def _worth(table: NgramTable, threads: int | None) -> list[Array]:
    """For orders 2 and up, how much the model's entropy grows without each n-gram, in nats.

    A context is worth at least as much as its successors, so that it stays while they do.
    """
    trie, links = table.trie, suffix_links(table.trie, threads)
    worth = [np.empty(size, np.float32) for size in trie.sizes[1:]]
    history = _word_chances(table)

    def judge(n: int, contexts: tuple[int, int]) -> None:
        shard = trie.shard(n, contexts)
        p, q, u, v = masses(table, n, contexts, links[n - 1])
        owners = shard.owners()
        u, v, chance = u[owners - contexts[0]], v[owners - contexts[0]], history[owners]
        with np.errstate(all="ignore"):
            weight = (u + p) / (v + q)
            change = p * np.log(p / (q * weight)) + u * np.log(u / (v * weight))
        worth[n - 2][shard.ngrams] = np.nan_to_num(chance * change, posinf=1e30).clip(0, 1e30)
        if n < trie.order:
            following[shard.ngrams] = chance * p

    def protect(n: int, contexts: tuple[int, int]) -> None:
        shard = trie.shard(n, contexts)
        np.maximum.at(worth[n - 3], shard.owners(), worth[n - 2][shard.ngrams])

    for n in range(2, trie.order + 1):
        if table.evidence:  # Kneser-Ney's lower orders would misjudge how common a context is
            history = table.evidence[n - 2].raw.between(slice(None)) / _tokens(table)
        following = np.empty(trie[n].size if n < trie.order else 0, np.float32)
        run(f"Judging {n}-grams", partial(judge, n), trie.shards(n), threads)
        history = following
    for n in range(trie.order, 2, -1):
        run("Keeping contexts", partial(protect, n), trie.shards(n), threads)
    return worth


def _tokens(table: NgramTable) -> int:
    assert table.evidence
    return int(table.evidence[0].raw.between(slice(None))[table.possible].sum())


def _word_chances(table: NgramTable) -> Array:
    chances = 10.0 ** table.trie[1].log_probabilities.astype(np.float64)
    chances[START] = chances[END]
    return chances


def _largest(worth: list[Array], count: int) -> list[Array]:
    """Masks of the `count` largest values. Among equals, lower orders come first."""
    if count <= 0 or count >= sum(map(len, worth)):
        return [np.full(len(values), count > 0) for values in worth]
    everything = np.concatenate(worth)
    everything.partition(-count)
    kept = [values > everything[-count] for values in worth]
    room = count - sum(int(np.count_nonzero(mask)) for mask in kept)
    for values, mask in zip(worth, kept, strict=True):
        tied = np.flatnonzero(values == everything[-count])[:room]
        mask[tied], room = True, room - len(tied)
    return kept
