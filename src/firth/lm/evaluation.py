"""Scoring many sentences, and perplexity."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from firth._core.arrays import Array, Floats, Ids, Offsets, cut, offsets_of
from firth._core.errors import warn
from firth._core.results import Record
from firth._core.threads import run
from firth.lm.lexicon import Encoded, Lexicon
from firth.lm.scorer import Scorer
from firth.lm.scoring import FEWEST_TO_JUDGE
from firth.lm.stream import STOP, Markers, Stream, mark
from firth.text.corpus import Corpus, Text, split_as
from firth.text.vocabulary import END, SPECIALS, START, UNKNOWN, decode

_EXAMPLES = 200  # unknown words kept to work out why they are unknown


@dataclass(frozen=True, repr=False)
class Evaluation(Record):
    """How well a model predicts a text. `tokens` counts </s> too; unknown words are among them."""

    perplexity: float
    perplexity_without_unknown: float
    tokens: int
    unknown: int
    sentences: int
    log10_probability: float
    bits_per_token: float
    first_impossible: str | None = None


class Scored(NamedTuple):
    """A stream with each id's score and matched length. <s> and STOP are not `predicted`."""

    stream: Stream
    scores: Floats
    lengths: Array
    predicted: Array


class Totals(NamedTuple):
    """For each text its log10 probability and its predicted tokens; and its unknown words."""

    scores: Floats
    tokens: Offsets
    unknown: "Unknown"


class Unknown(NamedTuple):
    """How many words of a text a model does not know, with some of them."""

    words: int = 0
    unknown: int = 0
    examples: tuple[str, ...] = ()

    def plus(self, other: "Unknown") -> "Unknown":
        examples = (self.examples + other.examples)[:_EXAMPLES]
        return Unknown(self.words + other.words, self.unknown + other.unknown, examples)

    def report(self, lexicon: Lexicon, fewest: int = FEWEST_TO_JUDGE) -> None:
        """Warn if most words are unknown."""
        if self.words >= fewest and 2 * self.unknown > self.words:
            shown = ", ".join(map(repr, list(dict.fromkeys(self.examples))[:3]))
            warn(
                f"Most words are unknown to the model: {self.unknown:,} of {self.words:,}, such "
                f"as {shown}. {lexicon.why_unknown(self.examples)}"
            )


def score_ids(scorer: Scorer, ids: Ids, offsets: Offsets, markers: Markers) -> Scored:
    """Score sentences of ids."""
    stream = mark(ids, offsets, markers)
    scores, lengths = scorer.score(stream.ids)
    predicted = stream.ids != STOP
    for given in range(markers.before):
        scores[stream.offsets[:-1] + given] = 0
        predicted[stream.offsets[:-1] + given] = False
    return Scored(stream, scores, lengths, predicted)


def spelt(text: Encoded, scored: Scored) -> list[str]:
    """The predicted tokens, as the text has them."""
    words, own = text.words, (text.ids != START) & (text.ids != END)
    spans = zip(words.starts[own], words.ends[own], strict=True)
    written = (decode(words.text[start:end]) for start, end in spans)
    return [
        SPECIALS[i] if i in (START, END) else next(written)
        for i in scored.stream.ids[scored.predicted].tolist()
    ]


def total(scorer: Scorer, text: Encoded, markers: Markers) -> Totals:
    """Score a batch of texts."""
    scored = score_ids(scorer, text.ids, text.offsets, markers)
    bounds = scored.stream.offsets[offsets_of(text.sentences)]
    tokens = np.diff(bounds) - text.sentences * (markers.before + 1)
    return Totals(np.add.reduceat(scored.scores, bounds[:-1]), tokens, unknown_in(text))


def unknown_in(text: Encoded) -> Unknown:
    """The words of encoded texts that the model does not know."""
    missing, words = np.flatnonzero(text.ids < 0), text.words
    some = missing[: _EXAMPLES if 2 * len(missing) > len(text.ids) else 0]
    examples = tuple(decode(words.text[words.starts[i] : words.ends[i]]) for i in some)
    return Unknown(len(text.ids), len(missing), examples)


def ids_for(lexicon: Lexicon, corpus: Corpus) -> Ids:
    """The model's id of each of a corpus's words, or -1."""
    words = corpus.vocabulary
    if corpus.given_as_tokens and lexicon.tokenizer.is_prose:
        return lexicon.vocabulary.ids(map(lexicon.normalise, words))
    return lexicon.vocabulary.find(words.packed(np.arange(len(words))))


def over_corpus(
    lexicon: Lexicon,
    scorer: Scorer,
    corpus: Corpus,
    summarise: Callable[[Scored, int], Array],
    threads: int | None,
) -> list[Array]:
    """Score a corpus in pieces, and summarise each, given the number of its first sentence."""
    corpus.require_words()
    new_ids = ids_for(lexicon, corpus)

    def task(sentences: tuple[int, int]) -> tuple[Array, int]:
        offsets = corpus.offsets[sentences[0] : sentences[1] + 1]
        ids = new_ids.take(corpus.ids[offsets[0] : offsets[-1]])
        scored = score_ids(scorer, ids, offsets - offsets[0], lexicon.markers)
        return summarise(scored, sentences[0]), int(np.count_nonzero(ids < 0))

    parts = run("Scoring", task, cut(corpus.offsets, 1 << 16), threads)
    if 2 * (unknown := sum(count for _, count in parts)) > len(corpus.ids):
        head = corpus.ids[:100_000]
        some = head[new_ids[head] < 0] if (new_ids[head] < 0).any() else np.flatnonzero(new_ids < 0)
        examples = tuple(corpus.vocabulary.spell(some[:_EXAMPLES].tolist()))
        Unknown(len(corpus.ids), unknown, examples).report(lexicon, fewest=1)
    return [summary for summary, _ in parts]


def evaluate(lexicon: Lexicon, scorer: Scorer, text: Text, threads: int | None) -> Evaluation:
    """Perplexity with and without the unknown words. Sentence weights count."""
    corpus = split_as(lexicon.tokenizer, text, threads)

    def summarise(scored: Scored, first: int) -> Array:
        ids, offsets = scored.stream
        weights = scored.predicted.astype(np.int64)
        if corpus.weights is not None:
            weights *= np.repeat(corpus.weights[first : first + len(offsets) - 1], np.diff(offsets))
        scores, unknown = np.where(weights > 0, scored.scores, 0) * weights, ids == UNKNOWN
        sentence, place = len(corpus), 0.0
        if len(zeros := np.flatnonzero(scores == -np.inf)):
            index = int(np.searchsorted(offsets, zeros[0], "right")) - 1
            sentence, place = first + index, zeros[0] - offsets[index] - lexicon.markers.before
        sums = scores[~unknown].sum(), scores[unknown].sum(), weights.sum(), weights[unknown].sum()
        return np.array([*sums, sentence, place])

    parts = np.array(over_corpus(lexicon, scorer, corpus, summarise, threads))
    of_known, of_unknown, tokens, unknown = parts[:, :4].sum(axis=0).tolist()
    sentence, place = map(int, parts[parts[:, 4].argmin(), 4:])
    impossible = None
    if sentence < len(corpus):
        words = ["<s>", *corpus[sentence], *["</s>"] * lexicon.markers.after]
        context = " ".join(
            words[max(place + 2 - scorer.order, not lexicon.markers.before) : place + 1]
        )
        after = f" after {context!r}" if context else ""
        impossible = f"{words[place + 1]!r}{after} in sentence {sentence + 1:,}"
    return Evaluation(
        perplexity(of_known + of_unknown, tokens),
        perplexity(of_known, tokens - unknown),
        int(tokens),
        int(unknown),
        len(corpus) if corpus.weights is None else int(corpus.weights.sum()),
        of_known + of_unknown,
        -(of_known + of_unknown) / tokens * math.log2(10),
        impossible,
    )


def perplexity(log10_probability: float, tokens: float) -> float:
    """10 to the mean of -log10 p."""
    if not tokens:
        return math.nan
    return math.inf if log10_probability < -308 * tokens else 10 ** (-log10_probability / tokens)
