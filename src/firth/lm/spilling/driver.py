"""The steps of training on a corpus that memory cannot hold, in order."""

import logging
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain

import numpy as np

from firth._core import modelfile
from firth._core.arrays import Array, Offsets, cut, offsets_of
from firth._core.cluster import Workers
from firth._core.errors import InputError
from firth._core.files import PathLike
from firth._core.modelfile import Contents
from firth.lm.counts import Counts
from firth.lm.lexicon import Lexicon
from firth.lm.smoothing import without_pruned
from firth.lm.spilling import assembling
from firth.lm.spilling.store import Store
from firth.lm.spilling.tasks import Ranges, Shards, tally_chunk
from firth.lm.table import KIND, table_settings
from firth.lm.training import Recipe, choose_words, describe, smoother_for
from firth.text.corpus import Corpus
from firth.text.numbering import Batch, Forms
from firth.text.tokenizer import Tokenizer
from firth.text.vocabulary import END, START, Spellings, Vocabulary

PROCESS = 190 << 20  # bytes that Python, NumPy and the kernels take, with the text being read
_PER_WORD = 300  # bytes for each word of the vocabulary
_MOST_SHARDS = 65_535
_USUAL_SHARD = 1 << 21  # positions; more would leave the processor's cache for no gain
_USUAL_SHARDS = 128  # each two shards exchange data, so beyond this many they grow instead


def position_cost(order: int) -> int:
    """The most bytes that a token takes while it is counted, which is when no n-gram repeats."""
    return 20 * order + 14


@dataclass(frozen=True)
class Text:
    """Sentences in batches. `words` gives their vocabulary once all have been taken.

    as_written: whether its forms of prose are still to be merged. casing: that of a Corpus.
    """

    batches: Iterable[Batch]
    words: Callable[[], Vocabulary]
    tokenizer: Tokenizer
    as_written: bool
    casing: Spellings | None = None


def train(
    text: Text, recipe: Recipe, output: PathLike, store: Store, workers: Workers, budget: int
) -> None:
    """Write the model file that training in memory would give. `budget` is each machine's."""
    logging.getLogger("firth").warning(
        "Spilling to %s, which is removed afterwards.", store.address
    )
    share = max(budget - PROCESS, 0) // workers.per_machine // position_cost(recipe.order)
    chunks, sentences = _write_chunks(text.batches, store, int(np.clip(share, 1 << 10, 1 << 26)))
    lexicon, counts = _words(text, recipe, store, workers, chunks, sentences)
    raw = Counts.of(counts)
    smoother, kept = smoother_for(lexicon, raw, recipe)
    bounds, workers = _plan(counts, lexicon, recipe.order, workers, budget)
    shards = Shards(store, replace(recipe, vocabulary=None, allowed=None), bounds, kept is not None)
    if kept is not None:
        store.put("kept", kept)
    written = list(workers.map("Sorting into shards", shards.scatter, chunks))
    store.drop("text.*", "lengths.*")
    counted, before = [], np.zeros(len(counts), np.int64)
    for result in workers.map("Counting", shards.count, _addressed("rows", written)):
        before[result.before[0]] += result.before[1]
        counted.append(result._replace(before=(before[:0], before[:0])))
    store.drop("rows.*")
    lower, logs, evidence = smoother.words(
        raw, before if recipe.estimator.continuation else None, kept
    )
    store.put("words", lower)
    store.put("base", smoother.base)
    discounts, results = [evidence.discount], []
    light = replace(smoother, possible=smoother.possible[:0], base=smoother.base[:0])
    for n in range(2, recipe.order + 1):
        discounts.append(
            discount := smoother.discount(n, np.sum([shard.frequencies[n] for shard in counted], 0))
        )
        jobs = _addressed(
            f"lower{n}",
            [shard.sent[n] for shard in counted] * (n > 2 and smoother.chained),
            len(counted),
        )
        results.append(
            list(
                workers.map(
                    f"Smoothing {n}-grams", partial(shards.smooth, n, discount, light), jobs
                )
            )
        )
        store.drop(
            *(
                f"{name}{n}[.-]*"
                for name in ("lower", "words", "children", "sources", "links", "raw", "adjusted")
            )
        )
    if kept is not None:
        logs, (evidence,), lexicon = (
            logs[kept],
            without_pruned([evidence], [kept]),
            lexicon.keep(kept),
        )
    penalty, about = describe(recipe, smoother, raw, discounts)
    sizes, streamed = assembling.arrays(store, results, logs)
    settings = {
        "text": lexicon.settings(),
        "ngrams": table_settings(sizes, recipe.estimator.rule, penalty, discounts),
        "about": about,
    }
    modelfile.write(
        output, Contents(KIND, settings, lexicon.arrays() | evidence.arrays(1)), streamed
    )


def _write_chunks(
    batches: Iterable[Batch], store: Store, most: int
) -> tuple[list[tuple[int, int]], int]:
    """Each chunk's number and first sentence, and the number of sentences."""
    chunks, sentences, held, size = list[tuple[int, int]](), 0, list[Batch](), 0
    for batch in chain(batches, [None]):
        if batch is not None:
            held.append(batch)
            size += len(batch.ids) + 3 * len(batch.lengths)
        # Chunks start small, so that a small text has work for every worker, and then grow.
        if held and (batch is None or size >= min(most, _USUAL_SHARD * (1 + len(chunks) // 32))):
            store.put(f"text.{len(chunks)}", *(part.ids for part in held))
            store.put(f"lengths.{len(chunks)}", *(part.lengths for part in held))
            chunks.append((len(chunks), sentences))
            sentences, held, size = sentences + sum(len(part.lengths) for part in held), [], 0
    return chunks, sentences


def _words(
    text: Text,
    recipe: Recipe,
    store: Store,
    workers: Workers,
    chunks: list[tuple[int, int]],
    sentences: int,
) -> tuple[Lexicon, Offsets]:
    """The model's words and their counts.

    The store gets the model's id of each id in the chunks.
    """
    vocabulary, casing = text.words(), text.casing
    forms = (
        Forms(vocabulary, text.tokenizer) if text.as_written and text.tokenizer.is_prose else None
    )
    if cased := bool(forms and forms.folds_case):
        store.put("cased", forms.cased)  # type: ignore[union-attr]
    tallies = np.zeros((1 + cased, len(vocabulary)), np.int64)
    for result in workers.map(
        "Counting words", partial(tally_chunk, store, len(vocabulary), cased), chunks
    ):
        tallies += result
    if not tallies.any():
        raise InputError("The text is empty: it has no words. Give a text that has some.")
    word_of: Array = np.arange(len(vocabulary))
    if forms:
        vocabulary, word_of, casing = (
            forms.vocabulary,
            forms.word_of,
            forms.usual(*tallies) if cased else None,
        )
    none = np.zeros(1, np.int64)
    outline = Corpus(text.tokenizer, vocabulary, np.zeros(0, np.int32), none, none, casing)
    lexicon, new_ids = choose_words(
        outline, recipe, np.bincount(word_of, tallies[0]).astype(np.int64)
    )
    store.put("new_ids", new_ids := new_ids[word_of].astype(np.int32))
    counts = np.bincount(new_ids, tallies[0], len(lexicon.vocabulary)).astype(np.int64)
    counts[[START, END]] = np.multiply(recipe.markers, sentences)
    return lexicon, counts


def _plan(
    counts: Offsets, lexicon: Lexicon, order: int, workers: Workers, budget: int
) -> tuple[Offsets, Workers]:
    """The words at which shards start, and as many workers as the largest shard leaves room for."""
    fixed, cost, total = PROCESS + _PER_WORD * len(counts), position_cost(order), int(counts.sum())
    room, largest = (
        (budget - fixed) // cost,
        max(int(counts.max()) + 1, 2 * total // _MOST_SHARDS, 1 << 10),
    )
    if room < largest or largest >= 2**31:
        raise InputError(
            f"This text needs --memory {(fixed + largest * cost >> 20) + 1:,}M".replace(",", "")
            + f" or more: it has {len(counts):,} distinct words, and the {counts.max():,} "
            f"occurrences of {lexicon.vocabulary[int(counts.argmax())]!r} are counted together, as "
            "up to 2**31 can be."
        )
    usual = max(min(_USUAL_SHARD, total // (2 * workers.count) + 1), total // _USUAL_SHARDS)
    # Whole words make a shard up to twice the size asked for.
    size = max(min(usual, room // workers.per_machine // 2, 1 << 29), total // _MOST_SHARDS * 3, 1)
    pieces = cut(ends := offsets_of(counts + 1), size)
    bounds = np.array([0, *(last for _, last in pieces)])
    return bounds, workers.at_most(max(room // int(np.diff(ends[bounds]).max()), 1))


def _addressed(
    name: str, offsets: Sequence[Offsets], count: int | None = None
) -> list[tuple[int, Ranges]]:
    """For each shard, its range of each of the arrays that others wrote under a name."""
    shards = range(len(offsets[0]) - 1 if count is None else count)
    return [
        (s, [(f"{name}.{i}", int(own[s]), int(own[s + 1])) for i, own in enumerate(offsets)])
        for s in shards
    ]
