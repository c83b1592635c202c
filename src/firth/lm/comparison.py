"""Held-out perplexity of several orders and estimators."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Unpack

import numpy as np

from firth._core.errors import InputError
from firth._core.randomness import seeded
from firth._core.results import Record, Table
from firth.lm.estimators import ESTIMATORS, Estimator
from firth.lm.evaluation import evaluate
from firth.lm.training import Recipe, count_corpus, estimate
from firth.text.corpus import Corpus, Text, as_corpus, split_as
from firth.text.tokenizer import TextOptions

_RUN = 20  # neighbouring sentences held out together, so that a passage does not give itself away


class Trial(NamedTuple):
    """`zero` is the first token that had no probability, which makes the perplexity infinite."""

    smoothing: str
    order: int
    perplexity: float
    without_unknown: float
    zero: str | None


@dataclass(frozen=True, repr=False)
class Comparison(Record):
    """Every model has the same vocabulary and is tested on the same tokens."""

    trials: Table[Trial]
    best: str | None
    vocabulary: int
    training_tokens: int
    held_out_tokens: int
    unknown: int
    note: str | None


def compare(
    text: Text,
    *,
    orders: Sequence[int] = (1, 2, 3, 4),
    smoothings: Sequence[str | Estimator] = tuple(ESTIMATORS),
    held_out: "float | Text" = 0.1,
    min_count: int = 1,
    max_vocabulary: int | None = None,
    seed: int = 0,
    threads: int | None = None,
    **options: Unpack[TextOptions],
) -> Comparison:
    """Train each order with each smoothing, and measure each on a share of the text or another."""
    smoothings = [smoothings] if isinstance(smoothings, str) else smoothings
    recipes = [
        [
            Recipe.of(n, smoothing=s, min_count=min_count, max_vocabulary=max_vocabulary)
            for s in smoothings
        ]
        for n in orders
    ]
    if not (orders and smoothings):
        raise InputError("There is nothing to compare. Give at least one order and one smoothing.")
    training = as_corpus(text, threads, **options)
    if isinstance(held_out, int | float):
        training, held_out = _split(training, held_out, seed)
    trials, log = [], logging.getLogger("firth")
    muted, log.disabled = log.disabled, True  # the same note on discounts would come many times
    try:
        for same_order in recipes:
            lexicon, trie, raw = count_corpus(training, same_order[0], threads)
            held_out = split_as(lexicon.tokenizer, held_out, threads)
            for index, recipe in enumerate(same_order):
                result = evaluate(
                    *estimate(lexicon, trie, raw, recipe, threads)[:2], held_out, threads
                )
                figures = (
                    result.perplexity,
                    result.perplexity_without_unknown,
                    result.first_impossible,
                )
                trials.append((index, Trial(recipe.estimator.name, recipe.order, *figures)))
    finally:
        log.disabled = muted
    table = Table(trial for _, trial in sorted(trials, key=lambda pair: (pair[0], pair[1].order)))
    unnormalised = {r.estimator.name for r in recipes[0] if r.estimator.rule == "stupid"}
    ranked = [t for t in table if t.perplexity < np.inf and t.smoothing not in unnormalised]
    best = min(ranked, key=lambda trial: trial.perplexity, default=None)
    return Comparison(
        table,
        best and f"{best.smoothing}, order {best.order}",
        len(lexicon.vocabulary),
        len(training.ids),
        result.tokens,
        result.unknown,
        "stupid back-off's scores do not sum to 1, so its figure is not a true perplexity"
        if unnormalised
        else None,
    )


def _split(corpus: Corpus, share: float, seed: int) -> tuple[Corpus, Corpus]:
    if not 0 < share < 1:
        raise InputError(f"held_out is {share}. Give a share between 0 and 1, or a text.")
    corpus.require_words()
    if len(corpus) < 2:
        raise InputError("One sentence cannot be split. Give more text, or a text to hold out.")
    runs = np.arange(len(corpus)) // max(min(_RUN, len(corpus) // 200), 1)
    count = int(runs[-1]) + 1
    held = (seeded(seed).permutation(count) < min(max(round(share * count), 1), count - 1))[runs]
    return replace(corpus.select(~held), paths=()), replace(corpus.select(held), paths=())
