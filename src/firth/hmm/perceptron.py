"""The discriminative tagger: an averaged structured perceptron (Collins, 2002).

Three things make it generalise. The right path must win by a margin for each wrong tag. Features
are dropped at random. And what the lexicon says of a training word comes from the other parts of
the treebank, so that it is as unreliable as it will be on new text.
"""

from itertools import pairwise
from typing import Any

import numpy as np

from firth._core.arrays import Array, Ids, Offsets, cut
from firth._core.intrinsics import Pointer, address, integer, pointer, prefetch
from firth._core.jit import inline, kernel
from firth._core.memory import require_memory
from firth._core.progress import stage
from firth._core.simd import LINE, load, padded_rows, splat, store
from firth.hmm.features import (
    BEST_TAG,
    CASE,
    FORM,
    FORM_TAGS,
    LENGTH,
    NOTHING,
    PREFIX1,
    PREFIX2,
    PREFIX3,
    PREFIX4,
    SHAPE,
    STEM,
    STYLE,
    SUFFIX1,
    SUFFIX2,
    SUFFIX3,
    SUFFIX4,
    SUFFIX5,
    TAG_BITS,
    TAIL,
    WORD,
    WORD_TAGS,
    Sentences,
    describe,
    number_features,
    template_table,
)
from firth.hmm.index import Index
from firth.hmm.lattice import RECORD, Transitions, contexts_of, decode, keep_best, scratch
from firth.hmm.parameters import Parameters

EPOCHS = 10
MARGIN = 40.0
DROPOUT = 0.15
TRAINING_BEAM = 1.5  # margins below a word's best tag, beyond which a tag is no candidate
TEMPERATURE = 0.9  # margins; scores are divided by it, so that they act as log probabilities
BEAM = 4.5
SMALLEST = 0.01  # weight that is kept
FOLDS = 10


def _near(attribute: int, *offsets: int) -> list[tuple[int, int]]:
    return [(attribute, offset) for offset in offsets]


TEMPLATES = [
    *(
        [(attribute, 0)]
        for attribute in (NOTHING, FORM, WORD, SHAPE, FORM_TAGS, WORD_TAGS, STEM, TAIL)
    ),
    *([(attribute, 0)] for attribute in (SUFFIX1, SUFFIX2, SUFFIX3, SUFFIX4, SUFFIX5)),
    *([(attribute, 0)] for attribute in (PREFIX1, PREFIX2, PREFIX3, PREFIX4)),
    *([(attribute, at)] for attribute in (WORD, WORD_TAGS, SHAPE, SUFFIX3) for at in (-1, 1)),
    *([(attribute, at)] for attribute in (WORD, BEST_TAG) for at in (-2, 2)),
    *(_near(attribute, 0, at) for attribute in (WORD, WORD_TAGS) for at in (-1, 1)),
    *([(WORD, 0), (BEST_TAG, at)] for at in (-1, 1, 2)),
    *([(WORD, at), (BEST_TAG, 0)] for at in (-1, 1)),
    *([(SUFFIX2, 0), (BEST_TAG, at)] for at in (-1, 1)),
    _near(WORD, -1, 1),
    _near(CASE, -1, 0, 1),
    _near(BEST_TAG, -1, 0, 1),
    _near(BEST_TAG, 0, 1, 2),
    _near(BEST_TAG, -2, -1, 0),
    _near(BEST_TAG, 1, 2, 3),
    [(WORD, 0), *_near(BEST_TAG, 1, 2)],
    [(WORD, 0), *_near(BEST_TAG, -1, 1)],
    [(WORD, 0), *_near(BEST_TAG, -2, -1)],
    [(CASE, 0), (STYLE, 0)],
    [(CASE, 0), (STYLE, 0), (BEST_TAG, 0)],
    [(CASE, 0), (WORD_TAGS, 0)],
    [(CASE, 0), (LENGTH, 0), (BEST_TAG, 0)],
    [(CASE, 0), (SUFFIX2, 0), (BEST_TAG, 0)],
]


def train(
    words: Sentences, tags: Ids, count: int, epochs: int, random: np.random.Generator
) -> Parameters:
    """Learn weights for `count` tags."""
    templates, text = template_table(TEMPLATES), describe(words)
    forms, ids = np.unique(text.attributes[:, [FORM, WORD]], return_inverse=True)
    cells = ids.reshape(-1, 2) * count + tags[:, None]
    everywhere = np.bincount(cells.ravel(), minlength=len(forms) * count)
    folds = text.offsets[np.linspace(0, len(text.offsets) - 1, FOLDS + 1).astype(int)]
    for first, last in pairwise(folds.tolist()):
        others = everywhere - np.bincount(cells[first:last].ravel(), minlength=len(everywhere))
        text.consult(_lexicon(forms, others.reshape(-1, count)), slice(first, last))
    keys, rows = number_features(text.features(templates), 2 if len(tags) > 5000 else 1)
    require_memory(
        12 * len(keys) * (count + 16), f"Training on {count:,} tags", "Use --method hmm."
    )
    contexts, pairs = contexts_of(tags, text.offsets, count + 1)
    by_last = np.searchsorted(pairs[:, 1], np.arange(count + 2))
    weights, moves = (
        padded_rows(len(keys) + 1, count),
        np.zeros((len(pairs), count + 1), np.float32),
    )
    weight_sums, move_sums = np.zeros_like(weights), np.zeros_like(moves)
    sentences, (scores, back) = len(text.offsets) - 1, scratch(text.offsets)
    longest = int(np.diff(text.offsets).max())
    room = (
        np.empty((longest, RECORD), np.float32), scores, back, np.empty(longest, np.int32),
        np.empty((longest, len(templates)), np.int32), padded_rows(1, count)[0],
    )  # fmt: skip
    with stage("Training", epochs) as advance:
        for epoch in range(epochs):
            _epoch(
                rows, tags, text.offsets, random.permutation(sentences), random.integers(1 << 62),
                epoch / epochs, 1 / (epochs * sentences), contexts, by_last,
                weights, weight_sums, moves, move_sums, *room,
            )  # fmt: skip
            advance(1)
    mean = (weights - weight_sums)[1:, :count] / (MARGIN * TEMPERATURE)
    mean[abs(mean) < SMALLEST] = 0
    return Parameters(
        templates,
        _lexicon(forms, everywhere.reshape(-1, count)),
        *Parameters.sparse(keys, mean),
        Transitions(contexts, (moves - move_sums) / (MARGIN * TEMPERATURE)),
        np.arange(count, dtype=np.int32),
        np.zeros((2, count), np.int32),
        np.ones(count, np.float32),
    )


def _lexicon(words: Array, counts: Array) -> Index:
    """For each word: its commonest tag, a hash of its other usual tags, and whether it is rare."""
    totals = counts.sum(axis=1)
    words, counts, totals = words[totals > 0], counts[totals > 0], totals[totals > 0]
    codes = np.random.default_rng(0).integers(1 << 19, size=counts.shape[1])
    usual = (counts * 20 >= totals[:, None]) @ codes % (1 << 19) * 2 + (totals < 3)
    return Index(words, usual << TAG_BITS | counts.argmax(axis=1) + 1)


class Scorer:
    """Gives each word its likely tags and their scores, as the decoder's records."""

    def __init__(self, model: Parameters, _: object) -> None:
        self._model, (self._index, self._weights) = model, model.tables()

    def __call__(self, sentences: Sentences) -> Array:
        text, model = describe(sentences), self._model
        text.consult(model.lexicon)
        records, scores = (
            np.empty((len(text.attributes), RECORD), np.float32),
            self._weights[0].copy(),
        )
        for first, last in cut(text.offsets, 1024):  # few enough for the keys to stay in the cache
            rows = self._index.find(text.features(model.templates, slice(first, last + 1)))
            _candidates(
                rows, self._weights, len(model.state_tags), scores, records[text.offsets[first] :]
            )
        return records


@inline
def _add_rows(weights: Array, rows: Pointer, size: int, scores: Array) -> None:
    for at in range(0, weights.strides[0], LINE):
        total = splat(0)
        for f in range(size):
            total += load(address(weights) + weights.strides[0] * rows[f] + at)
        store(address(scores) + at, total)


@inline
def _keep_near_best(scores: Array, count: int, beam: float, record: Pointer) -> None:
    best = scores[0]
    for k in range(count):
        best = max(best, scores[k])
    keep_best(pointer(scores, np.float32), count, best - beam, record)


@kernel
def _candidates(rows: Ids, weights: Array, count: int, scores: Array, records: Array) -> None:
    for t in range(len(rows)):
        for row in rows[min(t + 1, len(rows) - 1)]:
            prefetch(address(weights) + weights.strides[0] * row)
            prefetch(address(weights) + weights.strides[0] * row + LINE)
        _add_rows(weights, pointer(rows[t], np.int32), rows.shape[1], scores)
        _keep_near_best(scores, count, BEAM, pointer(records[t], np.float32))


@inline
def _state(path: Pointer, t: int, length: int, edge: int) -> int:
    return integer(path[t]) if 0 <= t < length else edge


@kernel
def _epoch(
    rows: Ids,
    tags: Ids,
    offsets: Offsets,
    order: Offsets,
    seed: Any,
    time: float,
    tick: float,
    contexts: Ids,
    by_last: Offsets,
    weights: Array,
    weight_sums: Array,
    moves: Array,
    move_sums: Array,
    records: Array,
    deltas: Array,
    back: Array,
    path: Ids,
    active: Ids,
    scores: Array,
) -> None:
    """One pass. Each change is also summed times `time`, from 0 to 1, which gives the average."""
    edge, size = len(contexts) - 1, rows.shape[1]
    for s in order:
        first, length = offsets[s], offsets[s + 1] - offsets[s]
        gold, guess = pointer(tags[first:], np.int32), pointer(path, np.int32)
        for t in range(length):
            for f in range(size):
                seed = seed * 6364136223846793005 + 1442695040888963407
                active[t, f] = rows[first + t, f] * (
                    (seed >> 40 & 0xFFFF) >= integer(DROPOUT * 0x10000)
                )
                prefetch(address(weights) + weights.strides[0] * active[t, f])
        for t in range(length):
            _add_rows(weights, pointer(active[t], np.int32), size, scores)
            scores[gold[t]] -= MARGIN
            _keep_near_best(scores, edge, TRAINING_BEAM * MARGIN, pointer(records[t], np.float32))
        decode(address(records), length, contexts, moves, deltas, back, guess)
        for t in range(length + 1):
            same = True
            for back_by in range(min(t + 1, 3)):
                same &= t - back_by == length or gold[t - back_by] == guess[t - back_by]
            for step in range(-1, -1 if same else 2, 2):
                states = gold if step > 0 else guess
                a, b, c = (
                    _state(states, t - 2, length, edge),
                    _state(states, t - 1, length, edge),
                    _state(states, t, length, edge),
                )
                for context in range(by_last[b], by_last[b + 1]):  # the last two tags; all three
                    change = step * (1 + (context == contexts[a, b]))
                    moves[context, c] += change
                    move_sums[context, c] += change * time
                for f in range(size if t < length and gold[t] != guess[t] else 0):
                    if active[t, f]:
                        weights[active[t, f], c] += step
                        weight_sums[active[t, f], c] += step * time
        time += tick
