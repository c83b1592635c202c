"""A KenLM binary, open for lookups."""

import os
from functools import cached_property
from typing import Any

import numpy as np

from firth._core.arrays import Array, Floats, Ids
from firth._core.files import PathLike, first_bytes, label
from firth._core.modelfile import mapped
from firth.lm.packed import lookup
from firth.lm.packed.layout import MAGIC, TRIE, Shape, damaged
from firth.text.vocabulary import SPECIALS
from firth.text.words import PADDING, Words, pack


def is_binary(path: PathLike) -> bool:
    """Whether a file starts as KenLM's do."""
    return first_bytes(path).startswith(MAGIC)


def hashes(words: Words) -> Array:
    keys = np.empty(len(words.starts), np.uint64)
    lookup.hash_words(words.text, words.starts, words.ends, keys)
    return keys


class Binary:
    """`data` is the whole file, and `table` describes it to the kernels.

    `ids` is how many it has.
    """

    def __init__(self, data: Array, name: str) -> None:
        try:
            self.data, self.name, self.shape = data, name, Shape.of(data)
        except ValueError as error:
            raise damaged(name, error) from None
        shape, base = self.shape, data.ctypes.data
        self.sections, self._strings = shape.sections()
        self.order, self.is_trie = len(shape.counts), shape.kind >= TRIE
        stated = data[shape.vocabulary : shape.vocabulary + 8].tobytes()
        self.ids = (
            int.from_bytes(stated, "little") + 1
            if self.is_trie
            else int.from_bytes(stated[4:], "little")
        )
        if not 1 <= self.ids <= self.sections[0].size:
            raise damaged(name, "its number of words is impossible")
        if shape.strings and data[self._strings : self._strings + 6].tobytes() != b"<unk>\0":
            raise damaged(name, "its words are not where its header puts them")
        size = self.ids - 1 if self.is_trie else shape.buckets(shape.counts[0])
        self.table = table = np.zeros((self.order + 2, lookup.ROW), np.int64)
        table[0, :6] = (
            self.is_trie,
            self.order,
            base + shape.vocabulary + 8,
            size,
            self.ids,
            shape.counts[0].bit_length(),
        )
        self._guides, self._path = [], ""
        for row, section in zip(table[1:], self.sections, strict=False):
            row[: lookup.GUIDE] = section[: lookup.GUIDE]
            for column in lookup.DATA, lookup.CENTRES, lookup.OFFSETS:
                row[column] += base * bool(row[column])
            if section.offsets:
                firsts = data[section.offsets :][: 8 * section.offset_count].view("<i8")
                records = np.arange((section.size >> lookup.GUIDE_BITS) + 2) << lookup.GUIDE_BITS
                self._guides.append(
                    np.maximum.accumulate((firsts.searchsorted(records, "right") - 1).clip(0))
                )
                row[lookup.GUIDE] = self._guides[-1].ctypes.data
        self.address = table.ctypes.data
        table[0, lookup.OPENING :][:2] = self.find(
            hashes(pack([word.encode() for word in SPECIALS[1:]]))
        )

    @classmethod
    def open(cls, path: PathLike) -> "Binary":
        binary = cls(mapped(path), label(path))
        binary._path = os.path.abspath(path)
        return binary

    def find(self, keys: Array) -> Ids:
        """The id of the word with each hash; 0 if there is none."""
        ids = np.empty(len(keys), np.int32)
        lookup.find_words(self.table, keys, ids)
        return ids

    def score(self, stream: Ids) -> tuple[Floats, Array]:
        """See Scorer.score."""
        scores, lengths = np.empty(len(stream)), np.empty(len(stream), np.uint8)
        lookup.score_stream(self.table, stream, scores, lengths)
        return scores, lengths

    @cached_property
    def words(self) -> Words | None:
        """The strings in the order of their ids, unless they were left out."""
        if not self.shape.strings:
            return None
        text = self.data[self._strings :][: 2**31 - 64]
        ends = np.flatnonzero(text == 0)[: self.ids].astype(np.int32)
        if len(ends) < self.ids:
            raise damaged(self.name, "it ends inside its words")
        starts = np.append(np.int32(0), ends[:-1] + 1)
        return Words(text[: ends[-1]].tobytes() + PADDING, starts, ends, ends[:0])

    def keys(self) -> Array:
        """The hashes of all the words but <unk>."""
        size, table = (
            int(self.table[0, lookup.VOCABULARY_SIZE]),
            self.data[self.shape.vocabulary + 8 :],
        )
        stride = 8 if self.is_trie else 12
        found = table[: size * stride].reshape(size, stride)[:, :8].copy().view("<u8").ravel()
        return np.compress(found != 0, found)

    def __reduce__(self) -> Any:  # `table` holds addresses, which mean nothing elsewhere
        return (Binary.open, (self._path,)) if self._path else (Binary, (self.data, self.name))
