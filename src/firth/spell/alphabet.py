"""Letters as small numbers, how they sound, and where they are on the keyboard."""

import unicodedata
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from firth._core.arrays import Array, Offsets, offsets_of

EDGE, FOREIGN = 1, 2  # the start or end of a word; a letter outside the alphabet
MOST_LETTERS = 250
SILENT = 255

KEYBOARDS = {
    "qwerty": "qwertyuiop asdfghjkl zxcvbnm",
    "azerty": "azertyuiop qsdfghjklm wxcvbn",
    "qwertz": "qwertzuiopü asdfghjklöä yxcvbnm",
    "jcuken": "йцукенгшщзхъ фывапролджэ ячсмитьбю",
}
VOWELS = "aeiouyæœøаеёиоуыэюяαεηιουω"

# Spellings and the sound that stands for them. A letter after ">" is context, and is not used up.
_SOUNDS = {
    "k": "c q g ck",
    "s": "z ç c>e c>i c>y ps",
    "j": "g>e g>i g>y dg sh ch",
    "f": "v ph",
    "t": "d",
    "n": "kn gn",
    "r": "wr",
    "m": "mb mn",
    "": "h w gh ' ь ъ й",
    **{voiceless: voiced for voiced, voiceless in zip("бвгдзжщц", "пфктсшшс", strict=True)},
}


class Alphabet:
    """A language's letters, commonest first. They are numbered from 3."""

    def __init__(self, letters: str) -> None:
        self.letters = letters
        self._numbers = np.full(max(map(ord, letters), default=0) + 2, FOREIGN, np.uint8)
        self._numbers[list(map(ord, letters))] = np.arange(3, 3 + len(letters))

    def number(self, letter: str) -> int:
        return int(self._numbers[min(ord(letter), len(self._numbers) - 1)])

    def numbers(self, text: str) -> Array:
        points = np.frombuffer(text.encode("utf-32-le", "replace"), np.uint32)
        return self._numbers.take(points, mode="clip")

    def spell(self, words: Sequence[str]) -> tuple[Array, Offsets]:
        """The words' letters end to end, and where each starts."""
        return self.numbers("".join(words)), offsets_of(
            np.fromiter(map(len, words), np.int64, len(words))
        )

    @cached_property
    def sounds(self) -> Array:
        """For a letter and the next: their sound, and how many letters that uses up."""
        table = np.ones((256, 256, 2), np.uint8)
        table[..., 0] = np.arange(256)[:, None]
        rules = {
            spelling: sound
            for sound, spellings in _SOUNDS.items()
            for spelling in spellings.split()
        }
        codes = {letter: self.number(letter) for letter in self.letters}
        for letter, number in codes.items():
            sound = (
                ""
                if plain(letter) in VOWELS
                else rules.get(letter, rules.get(plain(letter), plain(letter)))
            )
            table[number, :, 0] = codes.get(sound, number) if sound else SILENT
        for spelling, sound in rules.items():
            pair = spelling.replace(">", "")
            if len(pair) == 2 and set(pair) <= set(codes):
                table[codes[pair[0]], codes[pair[1]]] = (
                    codes.get(sound, SILENT),
                    1 + (">" not in spelling),
                )
        return table


def plain(letter: str) -> str:
    """A letter without its accents."""
    return unicodedata.normalize("NFD", letter)[0]


def neighbours(keyboard: str) -> set[tuple[str, str]]:
    """The pairs of keys that touch."""
    keys = [
        (key, x + y / 3, y)
        for y, row in enumerate(KEYBOARDS[keyboard].split())
        for x, key in enumerate(row)
    ]
    return {
        (a, b)
        for a, x, y in keys
        for b, u, v in keys
        if a != b and abs(x - u) < 1.1 and abs(y - v) <= 1
    }
