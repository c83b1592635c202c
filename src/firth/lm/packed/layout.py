"""Where everything is in a KenLM binary, given its header."""

import struct
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from firth._core.arrays import Array
from firth._core.errors import InputError
from firth.lm.trie import HIGHEST_ORDER

MAGIC = b"mmap lm http://kheafield.com/code "
PROBING, REST, TRIE = 0, 1, 2  # a trie's type has 1 added if quantised, and 2 with offset tables

_START = (MAGIC + b"format version 5\n").ljust(56, b"\0")
_CHECKS = struct.pack("<3f3IQ", 0, 1, -0.5, 1, 0xFFFFFFFF, 0, 1)
_FIELDS = struct.Struct("<B3xfIB3xI")


class Section(NamedTuple):
    """One order. `stride` is a record's bytes or, in a packed array, its bits.

    size: its buckets or records. centres: where its quantiser's tables are. offsets: where its
    table of the pointers' high bits is, and `offset_count` how long; `next_bits` are the low ones.
    """

    data: int
    size: int
    stride: int
    probability_bits: int = 0
    backoff_bits: int = 0
    next_bits: int = 0
    centres: int = 0
    offsets: int = 0
    offset_count: int = 0
    start: int = 0


@dataclass(frozen=True)
class Shape:
    """What decides a file's layout.

    `bits` are those of probabilities and back-offs, if quantised.
    """

    kind: int
    counts: tuple[int, ...]
    multiplier: float = 1.5
    bits: tuple[int, int] = (31, 32)
    pointer_bits: int = 0
    strings: bool = True

    @classmethod
    def of(cls, data: Array) -> "Shape":
        """The shape that a file declares. A fault is a ValueError."""
        head = data[: 112 + 8 * 255].tobytes()
        if head.startswith(MAGIC + b"incomplete"):
            raise ValueError("build_binary did not finish it")
        if head[:56] != _START or head[56:88] != _CHECKS or len(head) < 112:
            raise ValueError("it is not format version 5 from a 64-bit little-endian machine")
        order, multiplier, kind, strings, version = _FIELDS.unpack_from(head, 88)
        if (
            not 2 <= order <= HIGHEST_ORDER
            or kind > 5
            or version != (kind >= TRIE)
            or len(head) < 112 + 8 * order
        ):
            raise ValueError("its header is impossible")
        counts = struct.unpack_from(f"<{order}Q", head, 108)
        if (
            not 0 < counts[0] < 2**31
            or max(counts) > 8 * len(data)
            or not (kind >= TRIE or 1 <= multiplier < 1e6)
        ):
            raise ValueError("its counts do not fit its size")
        shape = cls(kind, counts, multiplier, strings=bool(strings))
        if shape.quantised:
            version, *bits = (
                data[shape.after_vocabulary :][:3].tolist()
                + [0] * (shape.after_vocabulary + 3 > len(data)) * 3
            )
            if version != 2 or not all(1 <= width <= 25 for width in bits[:2]):
                raise ValueError("its quantiser is impossible")
            shape = replace(shape, bits=(bits[0], bits[1]))
        if kind > TRIE + 1 and order > 2:
            version, pointer_bits = [*data[shape.sections()[0][1].start :][:2].tolist(), 1, 1][:2]
            if version:
                raise ValueError("its offset tables are of another version")
            shape = replace(shape, pointer_bits=pointer_bits)
        if (end := shape.sections()[1]) > len(data):
            raise ValueError(f"it has {len(data):,} bytes and should have at least {end:,}")
        return shape

    def header(self) -> bytes:
        fields = _FIELDS.pack(
            len(self.counts), self.multiplier, self.kind, self.strings, self.kind >= TRIE
        )
        return _START + _CHECKS + fields + struct.pack(f"<{len(self.counts)}Q4x", *self.counts)

    @property
    def quantised(self) -> bool:
        return self.kind in (TRIE + 1, TRIE + 3)

    @property
    def vocabulary(self) -> int:
        return 112 + 8 * len(self.counts)

    @property
    def after_vocabulary(self) -> int:
        return (
            self.vocabulary
            + 8
            + (8 * self.counts[0] if self.kind >= TRIE else 12 * self.buckets(self.counts[0]))
        )

    def buckets(self, entries: int) -> int:
        return max(entries + 1, int(np.float32(self.multiplier) * np.float32(entries)))

    def sections(self) -> tuple[list[Section], int]:
        """Each order's section, and where the words' strings start."""
        at, order, words = self.after_vocabulary, len(self.counts), self.counts[0]
        if self.kind < TRIE:
            sections = [Section(at, words + 1, 8 + 4 * self.kind)]
            for n, count in enumerate(self.counts[1:], 2):
                at += sections[-1].size * sections[-1].stride
                sections.append(
                    Section(at, self.buckets(count), 12 if n == order else 16 + 4 * self.kind)
                )
            return sections, at + sections[-1].size * sections[-1].stride
        centres, step = at + 8, 4 * sum(2**width for width in self.bits)
        if self.quantised:
            at = centres + (order - 2) * step + 4 * 2 ** self.bits[0]
        sections, at = [Section(at, words, 16)], at + 16 * (words + 2)
        for n, count in enumerate(self.counts[1:], 2):
            start, above = at, self.counts[n] if n < order else 0
            next_bits, offsets, offset_count = above.bit_length(), 0, 0
            if self.kind > TRIE + 1 and n < order:
                next_bits -= _bits_moved(count, above, self.pointer_bits)
                offsets, offset_count = at + -at % 8 + 8, (above >> next_bits) + 1
                at += 8 * offset_count + 15
            bits = self.bits[0], self.bits[1] * (n < order)
            stride = words.bit_length() + sum(bits) + next_bits
            tables = (centres + (n - 2) * step) * self.quantised
            sections.append(
                Section(at, count, stride, *bits, next_bits, tables, offsets, offset_count, start)
            )
            at += ((count + 1) * stride + 7) // 8 + 8
        return sections, at


def _bits_moved(count: int, above: int, most: int) -> int:
    """How many high bits of the pointers it pays best to move to a table."""
    width = above.bit_length()
    return min(
        range(min(width, most) + 1), key=lambda k: 64 * (above >> (width - k)) - k * (count + 1)
    )


def damaged(name: str, cause: object) -> InputError:
    return InputError(
        f"{name} is a damaged or cut-off KenLM binary: {cause}. Copy it again or build it again."
    )
