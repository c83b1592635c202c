"""The corrector of the textbooks, one step to a method."""

from collections.abc import Iterable, Mapping

from firth._core.errors import InputError
from firth._core.results import Table

_LONGEST = 40  # letters; the strings two edits from a longer word run to many millions


class Textbook:
    """Of the known words fewest edits away, take the commonest. It ignores context."""

    def __init__(self, probabilities: Mapping[str, float], letters: str) -> None:
        self._probabilities, self.letters = probabilities, letters

    def is_word(self, word: str) -> bool:
        return word.lower() in self._probabilities

    def probability(self, word: str) -> float:
        """C(w) / N"""
        return self._probabilities.get(word.lower(), 0.0)

    def edits1(self, word: str) -> set[str]:
        """Every string made by one deletion, switch, replacement or insertion."""
        if len(word) > _LONGEST + 1:
            raise InputError(
                f"The word has {len(word):,} letters. The textbook method takes {_LONGEST}."
            )
        word, found = word.lower(), set()
        for at in range(len(word) + 1):
            head, tail = word[:at], word[at:]
            found |= {head + tail[1:], head + tail[1:2] + tail[:1] + tail[2:]}
            found |= {head + letter + tail[skip:] for letter in self.letters for skip in (0, 1)}
        return found - {word}

    def edits2(self, word: str) -> set[str]:
        """Every string made by two edits."""
        return {far for near in self.edits1(word) for far in self.edits1(near)} - {word.lower()}

    def known(self, strings: Iterable[str]) -> set[str]:
        """Those that are words."""
        return set(filter(self.is_word, strings))

    def candidates(self, word: str) -> Table[tuple[str, float]]:
        """The word if it is known, else the words one edit away, else two; commonest first."""
        found = self.known([word.lower()])
        if len(word) <= _LONGEST:
            found = found or self.known(self.edits1(word)) or self.known(self.edits2(word))
        rows = sorted(((w, self.probability(w)) for w in found), key=lambda row: (-row[1], row[0]))
        return Table(rows, ("word", "probability"))

    def correct(self, word: str) -> str:
        return next((best for best, _ in self.candidates(word)), word)
