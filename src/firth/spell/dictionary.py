"""What a speller knows of single words."""

import zlib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from firth._core.arrays import Array, Ids, offsets_of
from firth._core.errors import InputError, one_of
from firth._core.modelfile import Contents
from firth.spell import channel
from firth.spell.alphabet import KEYBOARDS, MOST_LETTERS, Alphabet
from firth.spell.candidates import Index
from firth.text.vocabulary import Vocabulary, decode, encode

CAPITAL, VARIANT = 1, 2  # flags: a name; one of several accepted spellings, such as colour


def is_word(token: str) -> bool:
    """Whether a token is made of letters, and so can be misspelt."""
    plain = token.replace("'", "")
    return plain.isalpha() or (
        plain[:1].isalpha() and not any(c.isascii() and not c.isalpha() for c in plain)
    )


@dataclass(frozen=True, eq=False)
class Dictionary:
    """The words that can be suggested, commonest first, as ids of a language model's vocabulary.

    frequencies: log10 of C(w) / N. homophones: equal for words that are said alike.
    accepted: the sorted CRC-32s of further words, which are right but are never suggested. One
        with a capital is a name, and right only so.
    """

    vocabulary: Vocabulary
    letters: str
    ids: Ids
    frequencies: Array
    flags: Array
    homophones: Ids
    accepted: Array
    table: Array

    @classmethod
    def build(
        cls,
        vocabulary: Vocabulary,
        shares: Mapping[str, float],
        *,
        flags: Mapping[str, int],
        pairs: Iterable[tuple[str, str]] = (),
        pronunciations: Mapping[str, str] | None = None,
        accepted: Iterable[str] = (),
        keyboard: str | None = None,
    ) -> Self:
        """`shares` has the relative frequency of each word, all of which are in the vocabulary."""
        words = sorted(
            (w for w in shares if is_word(w) and len(w) <= channel.LONGEST),
            key=lambda w: (-shares[w], w),
        )
        if not words:
            raise InputError("The text has no words made of letters. Train on prose.")
        letters = "".join(letter for letter, _ in Counter("".join(words)).most_common(MOST_LETTERS))
        keyboard = one_of(
            "keyboard",
            keyboard or ("jcuken" if letters[0] in KEYBOARDS["jcuken"] else "qwerty"),
            KEYBOARDS,
        )
        said, groups = pronunciations or {}, dict[str, int]()
        return cls(
            vocabulary,
            letters,
            vocabulary.ids(words),
            np.log10([shares[word] for word in words]).astype(np.float32),
            np.array([flags.get(word, 0) for word in words], np.uint8),
            np.array(
                [groups.setdefault(said.get(word) or "=" + word, len(groups)) for word in words],
                np.int32,
            ),
            np.unique(checksums(accepted)),
            channel.learn(Alphabet(letters), pairs, keyboard),
        )

    @classmethod
    def from_contents(cls, contents: Contents, vocabulary: Vocabulary) -> Self:
        ids, size, letters = (
            contents.array("ids", "i4"),
            len(contents.arrays["rules"]),
            contents.settings["letters"],
        )
        if not (
            0 <= ids.min() <= ids.max() < len(vocabulary)
            and size > 3
            and len(letters) <= MOST_LETTERS
        ):
            raise ValueError("its words are out of place")
        columns = (contents.array(name, kind, ids.shape) for name, kind in _COLUMNS.items())
        return cls(
            vocabulary,
            letters,
            ids,
            *columns,
            contents.array("accepted", "u4"),
            contents.array("rules", "u1", (size,) * 4),
        )  # type: ignore[call-arg]

    def arrays(self) -> dict[str, Array]:
        return {name: getattr(self, name) for name in ("ids", "accepted", *_COLUMNS)} | {
            "rules": self.table
        }

    @cached_property
    def alphabet(self) -> Alphabet:
        return Alphabet(self.letters)

    @cached_property
    def numbers(self) -> Ids:
        """For each id of the vocabulary, and then for -1, the word's number here or -1."""
        numbers = np.full(len(self.vocabulary) + 1, -1, np.int32)
        numbers[self.ids] = np.arange(len(self.ids))
        return numbers

    @cached_property
    def index(self) -> Index:
        data, offsets = self.vocabulary.data, self.vocabulary.offsets
        text = decode(data.tobytes())
        if len(text) < len(data):  # from bytes to letters
            offsets = offsets_of(data.view(np.int8) >= -64)[offsets]
        lengths = np.minimum(offsets[self.ids + 1] - offsets[self.ids], channel.LONGEST)
        starts = offsets_of(lengths)
        places = np.repeat(offsets[self.ids] - starts[:-1], lengths) + np.arange(starts[-1])
        letters = self.alphabet.numbers(text).take(places, mode="clip")
        return Index(self.alphabet, letters, starts, self.frequencies, self.homophones, self.table)

    def find(self, words: Sequence[str]) -> Ids:
        """Each word's number, or -1."""
        return self.numbers[self.vocabulary.ids(words)]

    def knows(self, words: Sequence[str]) -> Array:
        """Which words are right. So is any right word with 's after it."""
        known = self.find(words) >= 0
        if len(self.accepted):
            sums = checksums(words)
            known |= self.accepted.take(self.accepted.searchsorted(sums), mode="clip") == sums
        if owners := [
            i for i, word in enumerate(words) if word[-2:] == "'s" and word[-4:-2] != "'s"
        ]:
            known[owners] |= self.knows([words[i][:-2] for i in owners])
        return known

    def written(self, numbers: Array) -> list[str]:
        """Words, with a capital if they are names."""
        words = self.vocabulary.spell(self.ids[numbers].tolist())
        for at in np.flatnonzero(self.flags[numbers] & CAPITAL).tolist():
            words[at] = words[at].capitalize()
        return words


_COLUMNS = {"frequencies": "f4", "flags": "u1", "homophones": "i4"}


def checksums(words: Iterable[str]) -> Array:
    return np.fromiter(map(zlib.crc32, map(encode, words)), np.uint32)


def in_case_of(typed: str, word: str) -> str:
    """A word with the capitals of the string that it replaces."""
    if len(typed) > 1 and typed.isupper():
        return word.upper()
    return word[:1].upper() + word[1:] if typed[:1].isupper() else word
