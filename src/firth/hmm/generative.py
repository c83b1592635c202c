"""The tagger that is a second-order hidden Markov model, after TnT (Brants, 2000).

A state is a tag and a kind of word: one of the commonest words, or any other with or without a
capital. Transitions are a trigram language model of states. By Bayes' rule, P(word | state) is
proportional to P(tag | word) / P(state), and P(tag | word) backs off from the word as written to
its lower case and then to ever shorter suffixes of rare words in the same case.
"""

import math

import numpy as np

from firth._core.arrays import Array, Ids, Offsets
from firth._core.intrinsics import address, integer, pointer
from firth._core.jit import kernel
from firth._core.progress import quiet
from firth._core.simd import LINE, fma, load, splat, store
from firth.hmm.features import (
    CAPITAL,
    CAPITALS,
    CASE,
    FIRST,
    FORM,
    NOTHING,
    SHAPE,
    SUFFIX1,
    SUFFIX2,
    SUFFIX3,
    SUFFIX4,
    WORD,
    Described,
    Sentences,
    describe,
    number_features,
    template_table,
)
from firth.hmm.index import Index
from firth.hmm.lattice import COUNT, RECORD, SCORES, STATES, Transitions, contexts_of, keep_best
from firth.hmm.letters import numbered_corpus
from firth.hmm.parameters import Parameters
from firth.lm.model import LanguageModel
from firth.text.tokenizer import pack_sentences
from firth.text.vocabulary import END, START, Vocabulary

OWN_STATES = 60  # words, at most
RARE = 10  # suffixes are counted in words seen this often or less
BEAM = 3e-3
# Each level of evidence, with the counts that it leaves to the next for each tag that it has seen.
LEVELS = [
    ([(FORM, 0)], 0.3),
    ([(WORD, 0)], 0.5),
    *(([(CASE, 0), (suffix, 0)], 3.0) for suffix in (SUFFIX4, SUFFIX3, SUFFIX2, SUFFIX1)),
    ([(SHAPE, 0)], 3.0),
    ([(CASE, 0)], 1.0),
    ([(NOTHING, 0)], 0.0),
]


def train(sentences: Sentences, tags: Ids, count: int, *_: object) -> Parameters:
    """Count the states and the evidence for `count` tags."""
    text = describe(sentences)
    words, word_of, frequency = np.unique(
        text.attributes[:, WORD], return_inverse=True, return_counts=True
    )
    common = np.argsort(-frequency, kind="stable")[: OWN_STATES if count < 100 else 0]
    common = common[frequency[common] >= 100]
    lexicon = Index(words[common])
    kind = _kinds(text, lexicon)
    seen = np.bincount(kind * count + tags, minlength=(len(common) + 2) * count).reshape(-1, count)
    exists = seen > 0
    exists[:2] = True
    word_states = np.where(exists, np.cumsum(exists).reshape(exists.shape) - 1, -1).astype(np.int32)

    templates = template_table([parts for parts, _ in LEVELS])
    keys, rows = number_features(text.features(templates), 1)
    rows[frequency[word_of] > RARE, 2:-1] = 0
    cells = (rows * np.int64(count + 1) + tags[:, None]).ravel()
    counts = (
        np.bincount(cells, minlength=(len(keys) + 1) * (count + 1))
        .reshape(-1, count + 1)
        .astype(np.float32)
    )
    left = np.zeros(len(counts))
    left[rows] = [weight for _, weight in LEVELS]
    counts[:, count] = left * np.count_nonzero(counts, axis=1)
    counts /= np.maximum(counts.sum(axis=1, keepdims=True), 1)
    return Parameters(
        templates,
        lexicon,
        *Parameters.sparse(keys, counts[1:]),
        _transitions(word_states[kind, tags], text.offsets, int(exists.sum())),
        np.nonzero(exists)[1].astype(np.int32),
        word_states,
        (np.maximum(seen[exists], 1) / len(tags)).astype(np.float32),
    )


def _transitions(states: Ids, offsets: Offsets, count: int) -> Transitions:
    names = list(map(str, range(count)))
    with quiet():
        model = LanguageModel.train(
            numbered_corpus(states, offsets, names), 3, smoothing="kneser-ney", vocabulary=names
        )
    ids = model.lexicon.ids(names)
    before, after = np.append(ids, START).astype(np.int32), np.append(ids, END)
    contexts, pairs = contexts_of(states, offsets, count + 1)
    moves = np.empty((len(pairs), count + 1), np.float32)
    for row, pair in zip(moves, pairs, strict=True):
        row[:] = model.scorer.distribution(before[pair[pair >= 0]])[after]
    return Transitions(contexts, np.log(np.maximum(moves, 1e-30)))


def _kinds(text: Described, common: Index) -> Offsets:
    """For each word 0, or 1 if it has a capital, or more if it is one of the common words."""
    own, case = common.find(text.attributes[:, WORD].copy()), text.attributes[:, CASE] % FIRST
    return np.where(own, own + 1, (case == CAPITAL) | (case == CAPITALS)).astype(np.int64)


class Scorer:
    """Gives each word its likely states and ln P(word | state), as the decoder's records."""

    def __init__(self, model: Parameters, known: Vocabulary) -> None:
        self._model, self._known, (self._index, self._weights) = model, known, model.tables()
        self._records = self._score([["the", *known]])[1:]

    def __call__(self, sentences: Sentences) -> Array:
        words = pack_sentences(sentences)
        ids = self._known.find(words)
        records: Array = self._records.take(ids, axis=0)
        if len(new := np.flatnonzero(ids < 0)):
            opens = np.zeros(len(ids) + 1, bool)
            opens[words.line_ends] = opens[0] = True
            first, inner = new[opens[new]], new[~opens[new]]
            new = np.append(inner, first)
            places = map(slice, words.starts[new].tolist(), words.ends[new].tolist())
            spelt = [
                word.decode("utf-8", "replace") for word in map(words.text.__getitem__, places)
            ]
            records[new] = self._score([["the", *spelt[: len(inner)]], *zip(spelt[len(inner) :])])[
                1:
            ]
        return records

    def _score(self, sentences: Sentences) -> Array:
        text, model = describe(sentences), self._model
        rows = self._index.find(text.features(model.templates))
        kinds = _kinds(text, model.lexicon).clip(0, len(model.word_states) - 1)
        records, chances = np.empty((len(rows), RECORD), np.float32), self._weights[0].copy()
        _candidates(
            rows, self._weights, kinds, model.word_states, model.state_shares, chances, records
        )
        return records


@kernel
def _candidates(
    rows: Ids,
    weights: Array,
    kinds: Offsets,
    word_states: Ids,
    shares: Array,
    chances: Array,
    records: Array,
) -> None:
    count = word_states.shape[1]
    for t in range(len(rows)):
        for at in range(0, weights.strides[0], LINE):
            mixed, rest = splat(0), 1.0
            for row in rows[t]:
                mixed = fma(
                    splat(rest), load(address(weights) + weights.strides[0] * row + at), mixed
                )
                rest *= weights[row, count] + (row == 0)
            store(address(chances) + at, mixed)
        best, states, record = 0.0, word_states[kinds[t]], pointer(records[t], np.float32)
        for k in range(count):
            chances[k] = (chances[k] + 1e-9) * (states[k] >= 0)
            best = max(best, chances[k])
        keep_best(pointer(chances, np.float32), count, best * BEAM, record)
        for k in range(integer(record[COUNT])):
            state = max(states[integer(record[STATES + k])], 0)
            record[STATES + k], record[SCORES + k] = (
                state,
                math.log(record[SCORES + k] / shares[state]),
            )
