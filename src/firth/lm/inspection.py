"""The stored counts by their words, and estimators written on them in plain Python."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

from firth._core.arrays import Array, Floats, Ids, Offsets
from firth._core.errors import InputError
from firth.lm.lexicon import Lexicon, Sentence
from firth.lm.scorer import Scorer
from firth.lm.stream import STOP
from firth.lm.table import NgramTable
from firth.text.vocabulary import END, START

PlainEstimator: TypeAlias = Callable[[str, tuple[str, ...], "NgramCounts"], float]
"""estimator(word, context, counts) returns P(word | context)."""


class NgramCounts:
    """How often each n-gram occurred in training: `counts["of the"]` or `counts["of", "the"]`."""

    def __init__(self, lexicon: Lexicon, table: NgramTable) -> None:
        if table.evidence is None:
            raise InputError("This model has no counts, as ARPA and mixtures have none. Train one.")
        self._lexicon, self._trie, self._evidence = lexicon, table.trie, table.evidence
        self._possible = table.possible
        self.order = table.order
        self.vocabulary_size = int(table.possible.sum())
        """The number of words that can come next, with <unk> and </s>."""

    def __getitem__(self, ngram: Sentence) -> int:
        ids = self._ids(ngram, self.order)
        if not len(ids):
            return self.total()
        return int(self.of_rows(ids[None])[0]) if ids.min() >= 0 else 0

    def of_rows(self, ngrams: Ids) -> Offsets:
        """The count of each row of word ids."""
        return self._evidence[int(ngrams.shape[1]) - 1].raw.at(self._trie.locate(ngrams))

    def total(self, context: Sentence = ()) -> int:
        """How often any word followed a context."""
        return self.total_after(self._ids(context, self.order - 1))

    def total_after(self, context: Ids) -> int:
        """`total` for word ids. Where successors were left out, the context's own count says."""
        listed, evidence = int(self.after(context)[1].sum()), self._evidence[len(context)]
        if evidence.discount and not evidence.pruned:
            return listed
        if not len(context) or context.min() < 0 or context[-1] == END:
            return listed
        return max(listed, int(self.of_rows(context[None])[0]))

    def successors(self, context: Sentence = ()) -> dict[str, int]:
        """The words that followed a context, with their counts, commonest first."""
        ids, counts = self.after(self._ids(context, self.order - 1))
        pairs = zip(self._lexicon.vocabulary.spell(ids.tolist()), counts.tolist(), strict=True)
        return dict(sorted(pairs, key=lambda pair: (-pair[1], pair[0])))

    def after(self, context: Ids) -> tuple[Ids, Offsets]:
        """The ids and counts of a context's successors."""
        where = self._trie.successors(context) if context.min(initial=0) >= 0 else slice(0, 0)
        ids, counts = (
            self._trie[len(context) + 1].words[where],
            self._evidence[len(context)].raw.between(where),
        )
        seen = (counts > 0) & self._possible.take(ids, mode="clip")
        return ids[seen], counts[seen]

    def _ids(self, ngram: Sentence, longest: int) -> Ids:
        ids = self._lexicon.vocabulary.ids(self._lexicon.tokens(ngram, last_sentence=False))
        if len(ids) > longest:
            raise InputError(
                f"{ngram!r} is too long: this model counts n-grams of up to {self.order} tokens. "
                "Train one of a higher order."
            )
        return ids

    def __repr__(self) -> str:
        return f"<NgramCounts up to order {self.order}>"


class PlainScorer(Scorer):
    """Asks a Python function for each probability."""

    def __init__(self, lexicon: Lexicon, counts: NgramCounts, estimator: PlainEstimator) -> None:
        self.order, self._counts, self._estimator = counts.order, counts, estimator
        self._words, self._possible = lexicon.vocabulary.words, lexicon.possible()

    def score(self, stream: Ids) -> tuple[Floats, Array]:
        chances, lengths = np.ones(len(stream)), np.ones(len(stream), np.uint8)
        history: list[int] = []
        for at, word in enumerate(stream.tolist()):
            context = history[max(len(history) + 1 - self.order, 0) :]
            if word != STOP and (word != START or self._possible[START]):
                chances[at], lengths[at] = self._ask(word, context), len(context) + 1
            history = [] if word == STOP else [*context, word]
        with np.errstate(divide="ignore"):
            return np.log10(chances), lengths

    def distribution(self, context: Ids) -> Floats:
        ids = context.tolist()
        return np.array([self._ask(w, ids) if can else 0.0 for w, can in enumerate(self._possible)])

    def _ask(self, word: int, context: Sequence[int]) -> float:
        words = self._words[word], tuple(self._words[i] for i in context)
        chance = self._estimator(*words, self._counts)
        if not isinstance(chance, int | float | np.number) or not 0 <= chance <= 1 + 1e-9:
            raise InputError(f"Your estimator gave {chance!r} for {words}. Return from 0 to 1.")
        return float(chance)
