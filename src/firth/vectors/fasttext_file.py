"""Reading fastText's .bin, in its old layout and in versions 11 and 12."""

import struct
from collections.abc import Iterator
from typing import Any

import numpy as np

from firth._core.arrays import Array, Offsets
from firth._core.errors import InputError
from firth._core.memory import require_memory
from firth.vectors.subwords import Subwords

_MAGIC = struct.pack("<i", 793712314)
_SUPERVISED = 3


def is_fasttext(head: bytes) -> bool:
    """The old layout has no magic number, so its settings must look like settings."""
    if head.startswith(_MAGIC) or len(head) < 48:
        return head.startswith(_MAGIC)
    dim, window, *_, loss, model, buckets, min_n, max_n, _ = struct.unpack_from("<12i", head)
    sizes = 0 < dim < 1 << 16 and 0 < window < 1 << 16 and buckets >= 0
    return bool(
        sizes and 1 <= loss <= 4 and 1 <= model <= 3 and 0 <= min_n < 256 and 0 <= max_n < 256
    )


class _Cursor:
    def __init__(self, name: str, blocks: Iterator[bytes]) -> None:
        self._name, self._blocks, self._held, self._at = name, blocks, b"", 0
        self.place = "its header"

    def damaged(self) -> InputError:
        return InputError(
            f"{self._name} is fastText, but cut off or damaged in {self.place}. Copy it again."
        )

    def _more(self) -> None:
        if not (block := next(self._blocks, b"")):
            raise self.damaged()
        self._held, self._at = self._held[self._at :] + block, 0

    def take(self, layout: str) -> tuple[Any, ...]:
        while self._at + (size := struct.calcsize(layout)) > len(self._held):
            self._more()
        self._at += size
        return struct.unpack_from(layout, self._held, self._at - size)

    def word(self) -> bytes:
        while (end := self._held.find(b"\0", self._at)) < 0:
            self._more()
        word, self._at = self._held[self._at : end], end + 1
        return word

    def fill(self, matrix: Array) -> None:
        target, done = matrix.reshape(-1).view(np.uint8), 0
        while done < len(target):
            self.place = f"row {done // matrix.strides[0] + 1:,}"
            if self._at == len(self._held):
                self._more()
            size = min(len(self._held) - self._at, len(target) - done)
            target[done : done + size] = np.frombuffer(self._held, np.uint8, size, self._at)
            done, self._at = done + size, self._at + size


def read(
    name: str, blocks: Iterator[bytes], limit: int | None
) -> tuple[list[bytes], Array, Offsets, Subwords | None]:
    """The words, each one's mean of its own and its n-grams' rows, counts, and the n-grams."""
    file = _Cursor(name, blocks)
    (first,), version = file.take("<4s"), 0
    if first == _MAGIC:
        version, first = file.take("<i4s")
    dim = int.from_bytes(first, "little")
    *_, model, buckets, min_n, max_n, _, _, size, count, _, _ = file.take("<11id3iq")
    pruned = file.take("<q")[0] if version else -1
    if version not in (0, 11, 12) or not (
        0 <= count <= size and buckets >= 0 and 0 <= min_n < 256 and 0 <= max_n < 256
    ):
        raise file.damaged()
    file.place = "its words"
    entries = [(file.word(), file.take("<qb")[0]) for _ in range(size)][
        : min(count, limit or count)
    ]
    if pruned >= 0 or (version and file.take("<?")[0]):
        raise InputError(f"{name} is a quantised fastText model (.ftz). Use its .bin or .vec.")
    if file.take("<2q") != (count + buckets, dim) or not dim:
        raise file.damaged()
    require_memory(
        4 * dim * (3 * count + buckets), f"Reading {name}", "Read its .vec file instead."
    )
    rows = np.empty((count + buckets, dim), "<f4")
    file.fill(rows)
    words, counts = (
        [word for word, _ in entries],
        np.array([times for _, times in entries], np.int64),
    )
    matrix = rows[: len(words)]
    if not buckets or max_n < max(min_n, 1) or (version == 11 and model == _SUPERVISED):
        return words, matrix, counts, None
    subwords = Subwords(min_n, max_n, buckets, rows[count:])
    sums, parts = subwords.sums(words)
    return words, (matrix + sums) / (parts[:, None] + 1).astype(np.float32), counts, subwords
