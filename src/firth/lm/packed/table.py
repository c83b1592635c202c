"""A language model that is scored in place from a KenLM binary, or from firth's compact file."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NoReturn

import numpy as np

from firth._core.arrays import Array, Floats, Ids, spans
from firth._core.errors import InputError
from firth._core.modelfile import Contents
from firth.lm.building import score_ngrams
from firth.lm.lexicon import Lexicon
from firth.lm.packed.binary import Binary, hashes
from firth.lm.packed.layout import TRIE, Shape
from firth.lm.packed.listing import listed
from firth.lm.packed.packing import pack
from firth.lm.scorer import Sampling, Scorer
from firth.lm.stream import STOP
from firth.lm.table import NgramTable
from firth.text.tokenizer import Splitter, Tokenizer
from firth.text.vocabulary import SPECIALS, Spellings, Vocabulary, decode, encode
from firth.text.words import PADDING, Words
from firth.text.words import pack as pack_words

KIND = "compact-language-model"
_COMPACT = Shape(TRIE + 3, (), bits=(8, 7), pointer_bits=255)


class Unspelt(Vocabulary):
    """The words of a binary that has only their hashes. They can be found, but not listed."""

    def find(self, words: Words) -> Ids:
        keys = hashes(words)
        ids = super().find(_as_words(keys))
        for special, key in enumerate(_special_keys()):
            ids[keys == key] = special
        return ids

    @property
    def words(self) -> NoReturn:
        raise InputError(
            "This KenLM binary was built with -v, so it has no words and can only score. Use the "
            "ARPA file behind it."
        )

    def spell(self, ids: Sequence[int]) -> list[str]:
        return [SPECIALS[i] if i < len(SPECIALS) else self.words for i in ids]

    def __reduce__(self) -> Any:
        return Unspelt, (self.data, self.offsets, self.slots)


def _as_words(keys: Array) -> Words:
    starts = np.arange(len(keys), dtype=np.int32) * 8
    return Words(keys.tobytes() + PADDING, starts, starts + 8, starts[:0])


def _special_keys() -> Array:
    return hashes(pack_words([word.encode() for word in SPECIALS]))


class PackedTable(Scorer):
    """Scores in the model's own ids. `own_ids` has the binary's id of each, and then STOP."""

    def __init__(self, binary: Binary) -> None:
        self.binary, self.order, self.sizes = binary, binary.order, list(binary.shape.counts)
        if binary.words is None:
            keys = np.setdiff1d(binary.keys(), _special_keys())
            found = Vocabulary.numbering(_as_words(keys))[0]
            self.vocabulary: Vocabulary = Unspelt(found.data, found.offsets, found.slots)
            keys = np.append(_special_keys(), keys)
        else:
            found = Vocabulary.numbering(binary.words)[0]
            self.vocabulary = found.shuffled(np.ones(len(found), bool))
            keys = hashes(self.vocabulary.packed(np.arange(len(found))))
        self.own_ids = np.append(binary.find(keys), np.int32(STOP))
        self.lexicon = Lexicon(Tokenizer(pretokenized=True), self.vocabulary)

    @classmethod
    def of(cls, lexicon: Lexicon, table: NgramTable, threads: int | None) -> "PackedTable":
        """A compact copy of a model."""
        packed = cls(
            Binary(
                pack(lexicon.vocabulary, table.trie, _COMPACT, threads, refined=True), "The model"
            )
        )
        old = lexicon.vocabulary.find(packed.vocabulary.packed(np.arange(len(packed.vocabulary))))
        casing = lexicon.casing and Spellings.of(lexicon.casing.spell(old.tolist()))
        packed.lexicon = replace(lexicon, vocabulary=packed.vocabulary, casing=casing)
        return packed

    @classmethod
    def from_contents(cls, contents: Contents, custom: Splitter | None) -> "PackedTable":
        packed, casing = cls(Binary(contents.array("trie", "u1"), "The model")), None
        if "casing" in contents.arrays:
            forms = decode(contents.array("casing", "u1").tobytes()).split("\0")
            casing = Spellings.of(
                form or word for form, word in zip(forms, packed.vocabulary, strict=True)
            )
        packed.lexicon = Lexicon.from_settings(
            contents.settings["text"], packed.vocabulary, casing, custom
        )
        return packed

    def contents(self, about: dict[str, Any]) -> Contents:
        arrays = {"trie": self.binary.data}
        if casing := self.lexicon.casing:
            forms = (
                form * (form != word) for form, word in zip(casing, self.vocabulary, strict=True)
            )
            arrays["casing"] = np.frombuffer(encode("\0".join(forms)), np.uint8)
        return Contents(KIND, {"text": self.lexicon.settings(), "about": about}, arrays)

    @cached_property
    def unpacked(self) -> NgramTable:
        """The same n-grams, listed."""
        words = self.binary.words or self.vocabulary.words
        assert isinstance(words, Words)
        return NgramTable(
            listed(self.binary, self.own_ids[:-1], self.vocabulary.find(words)),
            self.lexicon.possible(),
        )

    def score(self, stream: Ids) -> tuple[Floats, Array]:
        return self.binary.score(self.own_ids.take(stream))

    def distribution(self, context: Ids) -> Floats:
        if "unpacked" in self.__dict__:
            return self.unpacked.distribution(context)
        logs = np.empty(len(self.vocabulary))
        for first, last in spans(len(logs), 1 << 14):
            words = np.arange(first, last, dtype=np.int32)
            logs[first:last] = score_ngrams(
                self, np.column_stack([np.tile(context, (len(words), 1)), words])
            )
        chances: Floats = np.nan_to_num(10 ** logs.clip(None, 0)) * self.lexicon.possible()
        return chances

    def sample(
        self, context: Ids, count: int, how: Sampling, random: np.random.Generator
    ) -> Iterator[list[int]]:
        """Each word drawn in place costs a score for every word, so a trie is listed first."""
        draw = self.unpacked.sample if self.binary.is_trie else super().sample
        return draw(context, count, how, random)
