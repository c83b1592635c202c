"""Words and their integer ids."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any, Self

import numpy as np

from firth._core.arrays import Array, Ids, Offsets, offsets_of
from firth._core.modelfile import Contents
from firth.text import words as kernels
from firth.text.words import PADDING, Words

UNKNOWN, START, END = 0, 1, 2
SPECIALS = ("<unk>", "<s>", "</s>")


def encode(text: str) -> bytes:
    """UTF-8, with the bytes that `decode` could not read put back."""
    try:
        return text.encode("utf-8", "surrogateescape")
    except UnicodeEncodeError:  # half of a surrogate pair, as cut-off JSON leaves
        return text.encode("utf-8", "replace")


def decode(data: bytes) -> str:
    """Text from any bytes, losing none of them."""
    return data.decode("utf-8", "surrogateescape")


class Spellings:
    """A list of strings, held as their bytes end to end and the offset of each."""

    def __init__(self, data: Array, offsets: Offsets) -> None:
        self.data, self.offsets = data, offsets

    @classmethod
    def of(cls, words: Iterable[str]) -> "Spellings":
        packed = kernels.pack(list(map(encode, words)))
        return Spellings(
            np.frombuffer(packed.text, np.uint8), offsets_of(packed.ends - packed.starts)
        )

    @classmethod
    def from_contents(cls, contents: Contents, name: str) -> "Spellings":
        data, offsets = contents.array(name, "u1"), contents.array(f"{name}.offsets", "i8")
        if (
            offsets[0]
            or offsets[-1] + len(PADDING) != len(data)
            or (offsets[1:] < offsets[:-1]).any()
        ):
            raise ValueError("its words are out of place")
        return Spellings(data, offsets)

    def arrays(self, name: str) -> dict[str, Array]:
        return {name: self.data, f"{name}.offsets": self.offsets}

    def packed(self, ids: Array) -> Words:
        """The chosen words, in the form that kernels take."""
        starts, ends = self.offsets[ids].astype(np.int32), self.offsets[ids + 1].astype(np.int32)
        return Words(self.data.tobytes(), starts, ends, np.array([len(ids)], np.int32))

    @cached_property
    def words(self) -> list[str]:
        """Every word, in the order of the ids."""
        data = self.data[: self.offsets[-1]]
        if data.all():  # no word has a NUL, so one can stand between them
            return decode(np.insert(data, self.offsets[1:], 0).tobytes()).split("\0")[:-1]
        return [decode(data[start:end].tobytes()) for start, end in pairwise(self.offsets.tolist())]

    def spell(self, ids: Sequence[int]) -> list[str]:
        """The words that have these ids."""
        if "words" in self.__dict__ or 8 * len(ids) > len(self):
            return list(map(self.words.__getitem__, ids))
        data, offsets = self.data.data, self.offsets.data
        return [decode(data[offsets[i] : offsets[i + 1]].tobytes()) for i in ids]

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, index: int) -> str:
        return self.spell([range(len(self))[index]])[0]

    def __iter__(self) -> Iterator[str]:
        return iter(self.words)


class Vocabulary(Spellings):
    """Distinct words with the ids 0, 1, 2, ... The first three are <unk>, <s> and </s>."""

    def __init__(self, data: Array, offsets: Offsets, slots: Array) -> None:
        super().__init__(data, offsets)
        self.slots = slots
        places = [slots.ctypes.data, len(slots) - 1, data.ctypes.data, offsets.ctypes.data]
        self.table = np.array([*places, len(offsets) - 1, offsets[-1]], np.int64)

    @classmethod
    def numbering(cls, words: Words) -> tuple["Vocabulary", Ids]:
        """A vocabulary of the distinct words in the order given, and the id of each word."""
        builder, ids = VocabularyBuilder(), np.full(len(words.starts), -1, np.int32)
        builder.add_missing(words, ids)
        return builder.snapshot(), ids

    @classmethod
    def from_contents(cls, contents: Contents, name: str = "words") -> Self:
        words, size = Spellings.from_contents(contents, name), len(contents.arrays[f"{name}.slots"])
        if size & (size - 1) or not len(SPECIALS) <= len(words) < size:
            raise ValueError("its table of words has the wrong size")
        return cls(words.data, words.offsets, contents.array(f"{name}.slots", "u8", (size, 2)))

    def arrays(self, name: str = "words") -> dict[str, Array]:
        return {**super().arrays(name), f"{name}.slots": self.slots}

    def find(self, words: Words) -> Ids:
        """The id of each word, or -1."""
        ids = np.empty(len(words.starts), np.int32)
        kernels.look_up(self.table, words.text, words.starts, words.ends, ids)
        return ids

    def ids(self, words: Iterable[str]) -> Ids:
        """The id of each word, or -1."""
        return self.find(kernels.pack(list(map(encode, words))))

    def shuffled(self, kept: Array) -> "Vocabulary":
        """The words marked in `kept`, numbered in the order of their hashes."""
        used = self.slots[self.slots[:, 1] != 0]
        ids = used[:, 1].astype(np.uint32).astype(np.int32) - 1
        hashes = kernels.scramble(used[:, 0], used[:, 1] >> np.uint64(32))
        ids = ids[np.argsort(hashes)]
        ids = np.concatenate(
            [np.arange(len(SPECIALS), dtype=np.int32), ids[kept[ids] & (ids > END)]]
        )
        return self.numbering(self.packed(ids))[0]

    def __contains__(self, word: object) -> bool:
        return isinstance(word, str) and bool(self.ids([word])[0] >= 0)

    def __reduce__(self) -> Any:  # `table` holds addresses, which mean nothing elsewhere
        return Vocabulary, (self.data, self.offsets, self.slots)

    def __repr__(self) -> str:
        return f"<Vocabulary of {len(self):,} words>"


class VocabularyBuilder:
    """Gives each new word the next id."""

    def __init__(self) -> None:
        self._slots = np.zeros((8, 2), np.uint64)
        self._data, self._offsets = np.zeros(0, np.uint8), np.zeros(1, np.int64)
        self._size = 0
        self.add_missing(kernels.pack(list(map(encode, SPECIALS))), np.full(3, -1, np.int32))

    def __len__(self) -> int:
        return self._size

    def add_missing(self, words: Words, ids: Ids) -> int:
        """Replace each -1 in `ids` by its word's id, new if need be. Return how many there were."""
        missing = np.flatnonzero(ids < 0)
        done = 0
        while done < len(missing):  # most are repeats, so room is made for a few at a time
            batch = missing[done : done + max(self._size // 4, 8192)]
            starts, ends, found = words.starts[batch], words.ends[batch], ids[batch]
            table = self._with_room(len(batch), int((ends - starts).sum()))
            kernels.add_missing(table, words.text, starts, ends, found)
            ids[batch], self._size, done = found, int(table[kernels.SIZE]), done + len(batch)
        return len(missing)

    def snapshot(self) -> Vocabulary:
        """The words so far. Other threads may read it while this builder goes on."""
        offsets = self._offsets[: self._size + 1].copy()
        data = np.concatenate([self._data[: offsets[-1]], np.frombuffer(PADDING, np.uint8)])
        return Vocabulary(data, offsets, self._slots.copy())

    def _with_room(self, words: int, size: int) -> Offsets:
        used, most = int(self._offsets[self._size]), self._size + words
        if 3 * most > 2 * len(self._slots):
            old, self._slots = (
                self._slots,
                np.zeros((1 << (3 * most // 2).bit_length(), 2), np.uint64),
            )
            kernels.rehash(old, self._slots)
        if most >= len(self._offsets):
            self._offsets = np.resize(self._offsets, 2 * most + 1)
        if used + size + len(PADDING) > len(self._data):
            self._data = np.resize(self._data, 2 * (used + size + len(PADDING)))
        return Vocabulary(self._data, self._offsets[: self._size + 1], self._slots).table
