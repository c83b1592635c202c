"""Shannon's guessing game (Prediction and Entropy of Printed English, 1951)."""

import copy
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from firth._core.errors import InputError, whole_number
from firth._core.randomness import seeded
from firth._core.results import Record, Table
from firth.hmm.letters import letters_only
from firth.lm.model import LanguageModel
from firth.text.corpus import Corpus, Text, as_corpus
from firth.text.tokenizer import SPACE_TOKEN

_LENGTHS = 30, 70  # of a sentence that is good to hide
_ROUNDS = 200  # sentences that the model is not shown
_MOST_TOKENS = 500_000  # that the model learns from


class Score(NamedTuple):
    """Shannon's bounds on the entropy, in bits for each letter."""

    player: str
    letters: int
    guesses: int
    first_time: float
    lower_bound: float
    upper_bound: float


@dataclass(frozen=True, repr=False)
class Outcome(Record):
    """The scores on the letters played, and the guesses that each letter took."""

    scores: Table[Score]
    sentence: str
    your_guesses: tuple[int, ...]
    model_guesses: tuple[int, ...]


def bounds(guesses: Sequence[int]) -> tuple[float, float]:
    """Shannon's eq. 17, from the shares q of letters that took 1, 2, ... guesses.

    It holds for a player whose q never rises, so the shares are put in falling order.
    """
    q = [count / len(guesses) for _, count in Counter(guesses).most_common()]
    steps = enumerate(zip(q, [*q[1:], 0], strict=True), 1)
    lower = sum(i * (share - following) * math.log2(i) for i, (share, following) in steps)
    return lower, sum(share * math.log2(1 / share) for share in q)


class GuessingGame:
    """A hidden sentence of a text, in letters and spaces, and a model that has not seen it.

    text: as for training a language model; by default the sample corpus.
    sentence: hide this one instead. order: the model's, in letters.
    """

    def __init__(
        self,
        text: "Text | None" = None,
        *,
        sentence: str | None = None,
        order: int = 6,
        seed: int | None = None,
    ) -> None:
        corpus = Corpus.sample() if text is None else as_corpus(text)
        corpus.require_words()
        random = seeded(seed)
        if len(corpus.ids) > _MOST_TOKENS:
            corpus = corpus.select(random.random(len(corpus)) < _MOST_TOKENS / len(corpus.ids))
        gap = "" if corpus.tokenizer.unit == "char" else " "
        spelt = {word: letters_only(word.replace("'", "")) or " " for word in corpus.vocabulary}
        lines = [
            line
            for words in corpus
            if (line := " ".join(gap.join(map(spelt.__getitem__, words)).split()))
        ]
        hidden = [letters_only((sentence or "").replace("'", "").replace("’", ""))]
        if sentence is None and lines:
            fitting = [line for line in lines if _LENGTHS[0] <= len(line) <= _LENGTHS[1]] or lines
            hidden = [
                fitting[i]
                for i in random.permutation(len(fitting))[: min(1 + len(lines) // 20, _ROUNDS)]
            ]
        self._hidden, self.sentence, unseen = hidden, hidden[0], set(hidden)
        lines = [line for line in lines if line not in unseen]
        if not (lines and self.sentence):
            raise InputError(
                "The game needs letters to hide and others to learn. Give a longer text."
            )
        self.alphabet = sorted(set("".join([*lines, *hidden, " "])))
        self._model = LanguageModel.train(
            lines,
            whole_number("order", order, 1, 20),
            unit="char",
            pretokenized=True,
            smoothing="witten-bell",
        )
        self.guesses: list[int] = []  # how many each letter took
        self.wrong: list[str] = []  # guesses at the present letter

    def round(self, number: int) -> "GuessingGame":
        """A fresh game with the same model. This game is round 1, and after many they repeat."""
        other = copy.copy(self)
        other.sentence = self._hidden[(whole_number("round", number, 1) - 1) % len(self._hidden)]
        other.guesses, other.wrong = [], []
        return other

    @property
    def revealed(self) -> str:
        return self.sentence[: len(self.guesses)]

    @property
    def finished(self) -> bool:
        return len(self.guesses) == len(self.sentence)

    def guess(self, letter: str) -> bool:
        """Guess the next letter or a space. Repeating a wrong guess costs nothing."""
        if self.finished:
            raise InputError("The sentence is complete. Start another game.")
        if (letter := letter.lower()) not in self.alphabet:
            raise InputError(
                f"{letter!r} is not in play. Guess a space or one of: "
                f"{''.join(self.alphabet[1:100])}"
            )
        if letter == self.sentence[len(self.guesses)]:
            self.guesses.append(len(self.wrong) + 1)
            self.wrong = []
            return True
        if letter not in self.wrong:
            self.wrong.append(letter)
        return False

    def model_guesses(self) -> list[int]:
        """How many guesses the model needs for each letter, trying the likeliest first."""
        tokens, model = list(self.sentence.replace(" ", SPACE_TOKEN)), self._model
        ids = model.lexicon.ids([letter.replace(" ", SPACE_TOKEN) for letter in self.alphabet])
        needed = []
        for at, letter in enumerate(self.sentence):
            chances = model.distribution(tokens[:at][-model.order :], start=True).probabilities[ids]
            needed.append(
                np.argsort(-chances, kind="stable").tolist().index(self.alphabet.index(letter)) + 1
            )
        return needed

    def outcome(self) -> Outcome:
        """Both players' bounds on the letters found so far; with none, the model's on all."""
        players = {"you": self.guesses, "model": self.model_guesses()[: len(self.guesses) or None]}
        scores = (
            Score(name, len(counts), sum(counts), counts.count(1) / len(counts), *bounds(counts))
            for name, counts in players.items()
            if counts
        )
        return Outcome(Table(scores), self.sentence, tuple(self.guesses), tuple(players["model"]))

    def __repr__(self) -> str:
        return f"<GuessingGame: {self.revealed!r} of {len(self.sentence)} letters>"
