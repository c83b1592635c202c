"""The one interface behind which every kind of language model answers in word ids."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from firth._core.arrays import Array, Floats, Ids, Offsets
from firth._core.errors import InputError, whole_number
from firth.lm.stream import Markers
from firth.text.vocabulary import END, START, UNKNOWN


class Candidates(NamedTuple):
    """The words whose `rank` is from `first` up to `last`; `by_rank` is the inverse of `rank`."""

    rank: Ids
    by_rank: Ids
    first: int
    last: int


@dataclass(frozen=True)
class Sampling:
    """How to choose each word. The cuts come first, and the temperature acts on what is left."""

    temperature: float = 1.0
    top_k: int | None = None
    top_p: float = 1.0
    max_tokens: int = 200

    def __post_init__(self) -> None:
        if not 0 <= self.temperature < 1e6:
            raise InputError(f"temperature is {self.temperature}. Use 0 (greedy) or more.")
        if not 0 < self.top_p <= 1:
            raise InputError(f"top_p is {self.top_p}. Use a number above 0 and at most 1.")
        if self.top_k is not None:
            whole_number("top_k", self.top_k, 1)
        whole_number("max_tokens", self.max_tokens, 1, 10_000_000)
        if self.temperature == 0:
            object.__setattr__(self, "top_k", 1)
            object.__setattr__(self, "temperature", 1.0)


class Scorer(ABC):
    """A subclass gives `score` and `distribution`, and may do the rest more quickly."""

    order: int

    @abstractmethod
    def score(self, stream: Ids) -> tuple[Floats, Array]:
        """Each id's log10 probability after those before it, back to the last STOP, which has 0.

        Also the length of the n-gram that supplied each.
        """

    @abstractmethod
    def distribution(self, context: Ids) -> Floats:
        """The probability of every word after a context of fewer than `order` words."""

    def score_text(self, words: Offsets, text: bytes, markers: Markers, flags: int) -> float:
        """A shortcut from a short text to its score, or NaN. See scoring.score_text."""
        return float("nan")

    def best(self, context: Ids, k: int, among: Candidates | None = None) -> tuple[Ids, Floats]:
        """The k likeliest next words but <unk> and <s>, best first, with log10 probabilities."""
        chances = self.distribution(context)
        chances[[UNKNOWN, START]] = 0
        if among:
            chances[(among.rank < among.first) | (among.rank >= among.last)] = 0
        words = np.argsort(-chances, kind="stable")[: min(k, int(np.count_nonzero(chances)))]
        return words.astype(np.int32), np.log10(chances[words])

    def sample(
        self, context: Ids, count: int, how: Sampling, random: np.random.Generator
    ) -> Iterator[list[int]]:
        """Continue a context `count` times, each time to the end of the sentence."""
        for _ in range(count):
            words = context.tolist()
            while len(words) < len(context) + how.max_tokens:
                recent = np.array(words[max(len(words) + 1 - self.order, 0) :], np.int32)
                ids, logs = self.best(recent, how.top_k or 2**31)
                if not len(ids):
                    break
                logs = logs[
                    : np.searchsorted(np.cumsum(10**logs), how.top_p if how.top_p < 1 else np.inf)
                    + 1
                ]
                weights = 10 ** ((logs - logs[0]) / how.temperature)
                word = int(random.choice(ids[: len(logs)], p=weights / weights.sum()))
                if word == END:
                    break
                words.append(word)
            yield words[len(context) :]
