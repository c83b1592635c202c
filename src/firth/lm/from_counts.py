"""Training from counts of n-grams in place of text."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from firth._core.arrays import Array, Ids, Offsets, offsets_of
from firth._core.errors import InputError, warn
from firth._core.files import PathLike, label
from firth.lm.counting import count
from firth.lm.counts import Counts
from firth.lm.smoothing import suffix_links
from firth.lm.stream import Markers
from firth.lm.training import HIGHEST_ORDER, Options, Parts, Recipe, choose_words, estimate
from firth.lm.trie import Trie
from firth.text.corpus import Corpus, checked_weights
from firth.text.counted import counted_lines
from firth.text.numbering import number, stray_markers
from firth.text.sources import find_files, read_lines
from firth.text.tokenizer import Tokenizer, pack_sentences
from firth.text.vocabulary import END, START
from firth.text.words import split

GivenCounts: TypeAlias = (
    PathLike | Sequence[PathLike] | Mapping[str, int] | Mapping[tuple[str, ...], int]
)


def train_on_counts(
    given: GivenCounts,
    order: int | None,
    options: Options,
    encoding: str | None,
    threads: int | None,
) -> tuple[Parts, Sequence[str]]:
    """A model, and the files it was read from. Counts that are not given are worked out."""
    Recipe.of(HIGHEST_ORDER if order is None else order, **options)
    listed = _read(given, encoding, threads)
    listed.require_words()
    assert listed.weights is not None
    listed = listed.select((listed.weights > 0) & (np.diff(listed.offsets) > 0))
    lengths = np.diff(listed.offsets)
    longest = int(lengths.max())
    recipe = Recipe.of(longest if order is None else order, **options)
    if recipe.order > longest or recipe.nltk:
        raise InputError(
            f"The counts are of n-grams up to order {longest}, padded as they were counted. "
            "Choose no higher order, and not nltk."
        )
    if len(inside := stray_markers(listed.ids, listed.offsets)[1]):
        ngram = " ".join(listed[int(np.searchsorted(listed.offsets, inside[0], "right")) - 1])
        raise InputError(f"{ngram!r} has a sentence marker inside it. Count with one at each end.")
    marked = int((listed.ids == START).any()), int((listed.ids == END).any())
    recipe = replace(recipe, markers=Markers(*marked))
    orders = {n: _of_length(listed, lengths, n) for n in range(1, longest + 1)}
    size = len(listed.vocabulary)
    ends = (
        np.bincount(rows[:, at], counts, size) for rows, counts in orders.values() for at in (0, -1)
    )
    lexicon, new_ids = choose_words(listed, recipe, np.max(list(ends), axis=0))
    if absent := [n for n, (rows, _) in orders.items() if not len(rows)]:
        warn(
            f"There are no counts of order {', '.join(map(str, absent))}, so they were worked out "
            f"from the longer n-grams. That loses sentences shorter than {longest} tokens with "
            "their markers. Give counts of every order to keep them."
        )
    orders = {n: (new_ids[rows], counts) for n, (rows, counts) in orders.items()}
    trie = _closure(listed, orders, len(lexicon.vocabulary), threads)
    raw, unlisted = _all_counts(trie, orders, threads)
    parts = estimate(
        lexicon, trie.up_to(recipe.order), raw[: recipe.order], recipe, threads, unlisted
    )
    return parts, listed.paths


def _read(given: GivenCounts, encoding: str | None, threads: int | None) -> Corpus:
    """The n-grams as weighted sentences."""
    one = np.ones(1, np.int64)
    if isinstance(given, Mapping):
        ngrams = [key.split() if isinstance(key, str) else key for key in given]
        text, paths = number([ngrams], lambda batch: (pack_sentences(batch), one), 1), []
        weights = checked_weights(list(given.values()), len(given))
    else:
        paths, found = [os.fspath(source.path) for source in find_files(given)], [one[:0]]

        def parts() -> Iterator[bytes]:
            for path in paths:
                for part, counts in counted_lines(
                    read_lines(path, encoding, raw=True), label(path)
                ):
                    found.append(counts)
                    yield part

        text = number(parts(), lambda part: (split(part), one), threads)
        weights = np.concatenate(found)
    whole = np.array([0, len(weights)])
    return Corpus(Tokenizer(pretokenized=True), *text[:3], whole, weights=weights, paths=paths)


def _of_length(listed: Corpus, lengths: Offsets, n: int) -> tuple[Ids, Offsets]:
    assert listed.weights is not None
    chosen = lengths == n
    return listed.ids[np.repeat(chosen, lengths)].reshape(-1, n), listed.weights[chosen]


def _closure(
    listed: Corpus, orders: dict[int, tuple[Ids, Offsets]], size: int, threads: int | None
) -> Trie:
    """The n-grams and every part of each. The longest ones usually contain nearly all the rest."""

    def parts_of(groups: list[Ids]) -> Trie:
        ids = np.concatenate([rows.reshape(-1) for rows in groups])
        offsets = offsets_of(np.concatenate([np.full(*rows.shape) for rows in groups]))
        corpus = replace(listed, ids=ids, offsets=offsets, weights=None)
        return count(
            corpus, np.arange(size, dtype=np.int32), size, len(orders), Markers(0, 0), threads
        )[0]

    longest = orders[len(orders)][0]
    trie = parts_of([longest])
    others = [rows[trie.locate(rows) < 0] for rows, _ in list(orders.values())[:-1]]
    return parts_of([longest, *others]) if any(map(len, others)) else trie


def _all_counts(
    trie: Trie, orders: dict[int, tuple[Ids, Offsets]], threads: int | None
) -> tuple[list[Counts], list[Counts | None]]:
    """Each order's counts; and how much of its contexts' counts their successors leave over.

    An n-gram with no count of its own occurs as often as it is continued, or preceded.
    """
    links, raw, unlisted = suffix_links(trie, threads), [], []
    above: Array = np.zeros(0)
    for n in range(trie.order, 0, -1):
        counts: Array = np.bincount(trie.locate(orders[n][0]), orders[n][1], trie[n].size)
        if n < trie.order:
            contexts = np.concatenate([trie.shard(n + 1, c).owners() for c in trie.shards(n + 1)])
            continued, preceded = (
                np.bincount(ends, above, len(counts)) for ends in (contexts, links[n])
            )
            left = (np.maximum(counts - continued, 0) * (trie[n].words != END)).astype(np.int64)
            unlisted.append(Counts.of(left) if left.any() else None)
            counts = np.where(counts > 0, counts, np.maximum(continued, preceded))
        raw.append(Counts.of((above := counts).astype(np.int64)))
    return raw[::-1], [None, *unlisted[::-1]]
