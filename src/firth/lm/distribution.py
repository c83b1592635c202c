"""The distribution of the next word."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from firth._core.arrays import Floats
from firth._core.errors import InputError, whole_number
from firth._core.randomness import seeded
from firth._core.results import Record, Table
from firth.lm.lexicon import Lexicon


class Prediction(NamedTuple):
    word: str
    probability: float


@dataclass(frozen=True, repr=False)
class Bernoulli(Record):
    """Whether the next word is one given word. The entropy is in bits."""

    word: str
    probability: float
    entropy: float

    def sample(self, count: int = 1, *, seed: int | None = None) -> NDArray[np.bool_]:
        """`count` draws: true where the word came."""
        return seeded(seed).random(whole_number("count", count, 0)) < self.probability


class Distribution:
    """A categorical distribution: `probabilities[i]` is that of `words[i]`.

    They add up to `total`, which is 1 except under stupid back-off, or under maximum likelihood
    after an unseen context. Entropy and draws use the probabilities divided by it.
    """

    def __init__(self, lexicon: Lexicon, probabilities: Floats) -> None:
        self._lexicon, self.probabilities = lexicon, probabilities

    @property
    def words(self) -> list[str]:
        return self._lexicon.vocabulary.words

    @property
    def total(self) -> float:
        return float(self.probabilities.sum())

    @property
    def entropy(self) -> float:
        """The expected surprise, in bits."""
        return _entropy(self._normalised())

    def __getitem__(self, word: str) -> float:
        return float(self.probabilities[self._lexicon.ids([self._lexicon.one_token(word)])[0]])

    def __len__(self) -> int:
        return len(self.probabilities)

    def top(self, k: int = 10) -> Table[Prediction]:
        """The k likeliest tokens."""
        k = min(whole_number("k", k, 1), int(np.count_nonzero(self.probabilities)))
        ids = np.argpartition(-self.probabilities, max(k - 1, 0))[:k]
        ids = ids[np.argsort(-self.probabilities[ids])]
        words = self._lexicon.vocabulary.spell(ids.tolist())
        return Table(map(Prediction, words, self.probabilities[ids].tolist()))

    def sample(self, count: int = 1, *, seed: int | None = None) -> list[str]:
        """`count` independent draws."""
        ids = seeded(seed).choice(len(self), whole_number("count", count, 0), p=self._normalised())
        return self._lexicon.vocabulary.spell(ids.tolist())

    def bernoulli(self, word: str) -> Bernoulli:
        """The distribution of whether the next word is this one."""
        chance = Distribution(self._lexicon, self._normalised())[word]
        return Bernoulli(word, chance, _entropy(np.array([chance, 1 - chance])))

    def _normalised(self) -> Floats:
        if not 0 < self.total < math.inf:
            raise InputError("No word ever followed this context. Use a model with smoothing.")
        return self.probabilities / self.total

    def _summary(self) -> str:
        possible = np.count_nonzero(self.probabilities)
        return f"{possible:,} possible tokens" + (
            f", entropy {self.entropy:.3f} bits" if possible else ""
        )

    def __repr__(self) -> str:
        return f"{self.top(5)}\n{self._summary()}"

    def _repr_html_(self) -> str:
        return self.top(10)._repr_html_() + self._summary()


def _entropy(chances: Floats) -> float:
    chances = chances[chances > 0]
    return 0 - float((chances * np.log2(chances)).sum())
