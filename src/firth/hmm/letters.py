"""Text as Markov and Shannon counted it: lower-case letters, with one space for all else."""

import unicodedata
from collections.abc import Iterable

import numpy as np

from firth._core.arrays import Array, Offsets
from firth.text import characters
from firth.text.characters import LETTER, LOWER, MARK, SOLO
from firth.text.corpus import Corpus
from firth.text.tokenizer import Tokenizer
from firth.text.vocabulary import SPECIALS, Vocabulary
from firth.text.words import pack


def letter_codes(text: str) -> Array:
    """The code points of a text in which each run of non-letters has become one space."""
    lower = unicodedata.normalize("NFC", text).replace("İ", "i").lower()
    codes = np.frombuffer(lower.encode("utf-32-le", "replace"), np.uint32)
    kinds = characters.classes()[codes]
    letter = ((kinds >= LOWER) & (kinds <= LETTER)) | (kinds == SOLO) | (kinds == MARK)
    kept = letter.copy()
    kept[1:] |= letter[:-1]
    return np.compress(kept, np.where(letter, codes, np.uint32(32)))


def letters_only(text: str) -> str:
    """`letter_codes` as a string, with no space at either end."""
    return letter_codes(text).tobytes().decode("utf-32-le").strip()


def numbered_corpus(ids: Array, offsets: Offsets, names: Iterable[str]) -> Corpus:
    """Sequences of numbers from 0, as a corpus in which each number has its name."""
    vocabulary = Vocabulary.numbering(pack(list(map(str.encode, names))))[0]
    shifted, documents = (ids + len(SPECIALS)).astype(np.int32), np.array([0, len(offsets) - 1])
    return Corpus(Tokenizer(pretokenized=True), vocabulary, shifted, offsets, documents)
