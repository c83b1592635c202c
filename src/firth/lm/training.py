"""The steps from a corpus to a model: choose the words, count, smooth, prune."""

import logging
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypedDict

import numpy as np

from firth._core.arrays import Array, Ids
from firth._core.errors import InputError, one_of, whole_number
from firth.lm.counting import count
from firth.lm.counts import Counts
from firth.lm.estimators import DEFAULT, ESTIMATORS, Discount, Estimator
from firth.lm.lexicon import Lexicon
from firth.lm.smoothing import Smoother, smooth, without_pruned
from firth.lm.stream import Markers
from firth.lm.table import NgramTable
from firth.lm.trie import Trie
from firth.text.corpus import Corpus
from firth.text.tokenizer import TextOptions
from firth.text.vocabulary import END, SPECIALS, START, UNKNOWN, Spellings, Vocabulary, encode
from firth.text.words import pack

HIGHEST_ORDER = 20

Parts = tuple[Lexicon, NgramTable, dict[str, Any]]
"""What a LanguageModel is made of: its words, its n-grams, and how it was made."""


class Options(TypedDict, total=False):
    """The keywords of training. `Recipe.of` gives their meanings."""

    smoothing: str | Estimator
    k: float | None
    discount: float | None
    alpha: float | None
    prune: int | Sequence[int] | None
    vocabulary: Iterable[str] | None
    max_vocabulary: int | None
    min_count: int
    markers: bool
    nltk: bool


class TrainingOptions(Options, TextOptions, total=False):
    """The keywords of training on text."""


@dataclass(frozen=True)
class Recipe:
    """The settings of training, checked."""

    order: int
    estimator: Estimator
    prune: tuple[int, ...]
    vocabulary: list[str] | None
    max_vocabulary: int | None
    min_count: int
    markers: Markers
    nltk: bool
    # lmplz's own: n-grams with other words are pruned; the least size of the vocabulary that the
    # 1-grams' left-over mass is shared by; and whether it is shared, or all goes to <unk>.
    allowed: Sequence[str] | None = None
    pad: int = 0
    interpolate_unigrams: bool = True

    @classmethod
    def of(
        cls,
        order: int,
        *,
        smoothing: str | Estimator = DEFAULT,
        k: float | None = None,
        discount: float | None = None,
        alpha: float | None = None,
        prune: int | Sequence[int] | None = None,
        vocabulary: Iterable[str] | None = None,
        max_vocabulary: int | None = None,
        min_count: int = 1,
        markers: bool = True,
        nltk: bool = False,
    ) -> "Recipe":
        order = whole_number("order", order, 1, HIGHEST_ORDER)
        if max_vocabulary is not None:
            max_vocabulary = whole_number("max_vocabulary", max_vocabulary, 1)
        if isinstance(vocabulary, str):
            raise InputError("vocabulary is one string. Give a list of words.")
        padding = (order - 1 if nltk else 1) if markers else 0
        return cls(
            order,
            _estimator(smoothing, {"k": k, "discount": discount, "alpha": alpha}, nltk),
            _thresholds(prune, order),
            None if vocabulary is None else list(vocabulary),
            max_vocabulary,
            whole_number("min_count", min_count, 1),
            Markers(padding, padding),
            nltk,
        )


def _estimator(smoothing: str | Estimator, given: dict[str, float | None], nltk: bool) -> Estimator:
    if not isinstance(smoothing, Estimator):
        smoothing = ESTIMATORS[one_of("smoothing", smoothing, ESTIMATORS)]
    if nltk and smoothing.name == "kneser-ney":
        smoothing = replace(smoothing, parameter=0.1)
    for name, value in given.items():
        if value is None:
            continue
        if name != smoothing.parameter_name:
            users = " or ".join(e.name for e in ESTIMATORS.values() if e.parameter_name == name)
            raise InputError(f"{smoothing.name} takes no {name}. Drop it, or smooth with {users}.")
        if not 0 < value <= (1e9 if name == "k" else 1):
            span = "above 0" + " and at most 1" * (name != "k")
            raise InputError(f"{name} is {value}. Use a number {span}.")
        smoothing = replace(smoothing, parameter=float(value))
    return smoothing


def _thresholds(prune: int | Sequence[int] | None, order: int) -> tuple[int, ...]:
    given = list(prune) if isinstance(prune, Iterable) else [] if prune is None else [prune]
    values = [whole_number("A pruning threshold", value, 0) for value in given]
    if len(values) > order or values != sorted(values):
        raise InputError(
            f"prune is {values}. Give at most one threshold for each of the {order} orders, "
            "none below the one before, such as 0 0 1."
        )
    return (*values, *values[-1:] * (order - len(values))) if any(values) else ()


def train(corpus: Corpus, recipe: Recipe, threads: int | None) -> Parts:
    """A model of a corpus."""
    return estimate(*count_corpus(corpus, recipe, threads), recipe, threads)


def count_corpus(
    corpus: Corpus, recipe: Recipe, threads: int | None
) -> tuple[Lexicon, Trie, list[Counts]]:
    """The words and raw counts that any estimator starts from."""
    corpus.require_words()
    if corpus.weights is not None and not corpus.weights.all():
        corpus = corpus.select(corpus.weights > 0)
    lexicon, new_ids = choose_words(corpus, recipe, corpus.frequencies())
    size = len(lexicon.vocabulary)
    return lexicon, *count(corpus, new_ids, size, recipe.order, recipe.markers, threads)


def choose_words(corpus: Corpus, recipe: Recipe, frequencies: Array) -> tuple[Lexicon, Ids]:
    """The model's vocabulary, and the id in it of each of the corpus's words."""
    words = corpus.vocabulary
    frequencies[: len(SPECIALS)] = 0
    if recipe.nltk and (own := words.ids(["<UNK>"])[0]) >= 0:
        frequencies[own] = 0
    kept = frequencies >= recipe.min_count
    if recipe.vocabulary is not None:
        listed = [encode(corpus.tokenizer.normalise(word)) for word in recipe.vocabulary if word]
        words, ids = Vocabulary.numbering(pack(listed))
        known = corpus.vocabulary.find(words.packed(np.arange(len(words))))
        frequencies = np.where(known >= 0, frequencies[known], 0)
        kept = frequencies >= (recipe.min_count if recipe.min_count > 1 else 0)
        if not frequencies[ids].any():
            raise InputError(
                "No word of the vocabulary is in the text. Check its case and its form."
            )
    kept[: len(SPECIALS)] = False
    if recipe.max_vocabulary and kept.sum() > recipe.max_vocabulary:
        least = np.sort(frequencies[kept])[-recipe.max_vocabulary]
        tied = sorted(
            np.flatnonzero(kept & (frequencies == least)).tolist(), key=words.words.__getitem__
        )
        kept &= frequencies > least
        kept[tied[: recipe.max_vocabulary - kept.sum()]] = True
    vocabulary = words.shuffled(kept)
    new_ids = vocabulary.find(corpus.vocabulary.packed(np.arange(len(corpus.vocabulary))))
    casing = None
    if corpus.casing is not None:
        forms = dict(zip(new_ids.tolist(), corpus.casing, strict=True))
        casing = Spellings.of(forms.get(i, word) for i, word in enumerate(vocabulary))
    lexicon = Lexicon(corpus.tokenizer, vocabulary, casing, recipe.markers, recipe.nltk)
    return lexicon, np.maximum(new_ids, 0)


def estimate(
    lexicon: Lexicon,
    trie: Trie,
    raw: list[Counts],
    recipe: Recipe,
    threads: int | None,
    unlisted: list[Counts | None] | None = None,
) -> Parts:
    """Smooth and prune counted n-grams. This writes into the trie."""
    smoother, kept_words = smoother_for(lexicon, raw[0], recipe)
    kept = None
    if kept_words is not None:
        kept = [kept_words, *(outlive(counts, recipe, n) for n, counts in enumerate(raw[1:], 2))]
        if recipe.allowed is not None:
            kept = list(map(np.logical_and, kept, trie.within(kept_words)))
    evidence = smooth(trie, raw, smoother, kept, threads, unlisted)
    if kept:
        trie, evidence = trie.keep(kept, threads), without_pruned(evidence, kept)
        lexicon = lexicon.keep(kept[0])
    penalty, about = describe(recipe, smoother, raw[0], [order.discount for order in evidence])
    return (
        lexicon,
        NgramTable(trie, lexicon.possible(), evidence, recipe.estimator.rule, penalty),
        about,
    )


def smoother_for(lexicon: Lexicon, words: Counts, recipe: Recipe) -> tuple[Smoother, Array | None]:
    """The smoother, and which words outlive pruning, if the recipe prunes."""
    possible, kept = lexicon.possible(), None
    if recipe.prune or recipe.allowed is not None:
        kept = outlive(words, recipe, 1) | (words.small == 0)
        if recipe.allowed is not None:
            kept &= np.isin(np.arange(len(kept)), lexicon.vocabulary.ids(recipe.allowed))
        kept[: len(SPECIALS)] = True
        possible &= kept
    base = possible / max(possible.sum(), recipe.pad)
    if not recipe.interpolate_unigrams:
        base = np.arange(len(base)) == UNKNOWN
    return Smoother(recipe.estimator, possible, base.astype(np.float32), recipe.nltk), kept


def describe(
    recipe: Recipe, smoother: Smoother, words: Counts, discounts: Sequence[Discount | None]
) -> tuple[float, dict[str, Any]]:
    """A model's penalty, and what it says of how it was made.

    Notes any discount that is a guess.
    """
    estimator, frequencies = recipe.estimator, words.between(slice(None))
    guessed = [n for n, e in enumerate(discounts, 1) if e and not e.estimated]
    if guessed:
        logging.getLogger("firth").warning(
            "Too few rare n-grams to estimate the discounts of order %s, so the usual defaults "
            "stand in. That is normal for a small text or for letters.",
            ", ".join(map(str, guessed)),
        )
    penalty = 0.0
    if estimator.rule == "stupid":
        penalty = math.log10(estimator.parameter or 1)
    elif estimator.rule == "uniform":
        smoothed = recipe.prune or discounts[-1] != Discount()
        penalty = -math.log10(smoother.possible.sum()) if smoothed else -math.inf
    about = {
        "smoothing": estimator.name,
        "parameters": {estimator.parameter_name: estimator.parameter}
        if estimator.parameter_name and estimator.parameter
        else {},
        "prune": list(recipe.prune),
        "sentences": int(frequencies[END]) // recipe.markers.after
        if recipe.markers.after
        else None,
        "tokens": int(frequencies.sum() - frequencies[START] - frequencies[END]),
    }
    return penalty, about


def outlive(counts: Counts, recipe: Recipe, n: int) -> Array:
    """Which n-grams of order n are common enough to be kept."""
    threshold = recipe.prune[n - 1] if recipe.prune else 0
    return (counts.small if threshold < 255 else counts.between(slice(None))) > threshold
