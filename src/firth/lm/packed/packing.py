"""Writing a model in KenLM's layouts."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from firth._core.arrays import Array, Ids, Offsets, group, owners_of, ranges, spans
from firth._core.errors import InputError
from firth._core.intrinsics import address, load8, pointer, prefetch
from firth._core.jit import kernel
from firth._core.memory import require_memory
from firth._core.threads import run
from firth.lm.arpa_lines import LOG_ZERO
from firth.lm.building import TrieBuilder
from firth.lm.packed.binary import hashes
from firth.lm.packed.layout import TRIE, Section, Shape
from firth.lm.packed.lookup import bucket_of, extend, probe
from firth.lm.smoothing import suffix_links
from firth.lm.trie import Level, Trie
from firth.text.vocabulary import Vocabulary

_SIGN = np.uint32(0x80000000)
_PIECE = 1 << 18


def pack(
    vocabulary: Vocabulary,
    trie: Trie,
    shape: Shape,
    threads: int | None,
    listed: Ids | None = None,
    refined: bool = False,
) -> Array:
    """The bytes of a binary of this shape, whose counts are filled in here.

    listed: for probing, the words in the order of their ids. refined: fit the quantiser closer.
    """
    if trie.order < 2:
        raise InputError("KenLM's layouts need an order of 2 or more. Keep this model as it is.")
    if not vocabulary.data[: vocabulary.offsets[-1]].all():
        raise InputError("KenLM's layouts cannot hold a word with a NUL in it. Remove those words.")
    trie, links = _with_all_suffixes(trie, threads)
    shape, keys = (
        replace(shape, counts=tuple(trie.sizes)),
        hashes(vocabulary.packed(np.arange(len(vocabulary)))),
    )
    if shape.kind >= TRIE:
        listed = np.append(0, 1 + keys[1:].argsort()).astype(np.int32)
    elif listed is None:
        listed = np.arange(len(keys), dtype=np.int32)
    (sections, end), (letters, bounds) = shape.sections(), ranges(vocabulary.offsets, listed)
    strings = np.insert(vocabulary.data[letters], bounds[1:], 0)[: None if shape.strings else 0]
    require_memory(end, "This binary", "Use a trie, a lower -p, or a pruned model.")
    out = np.zeros(end + len(strings) + 8, np.uint8)
    out[: shape.vocabulary], out[end:-8] = np.frombuffer(shape.header(), np.uint8), strings
    if shape.kind >= TRIE:
        _put(out, shape.vocabulary, np.append(np.uint64(len(keys) - 1), keys[listed[1:]]))
        _Reverser(out, shape, sections, trie, links, threads, refined).write(listed)
    else:
        _put(out, shape.vocabulary, np.array([0, len(keys)], np.uint32))
        table = Section(shape.vocabulary + 8, shape.buckets(len(keys)), 12)
        _insert(
            out, *table[:3], keys[listed[1:]], np.arange(1, len(keys), dtype=np.uint32)[:, None]
        )
        _write_hashed(out, sections, trie, links, listed, threads)
    return out[:-8]


def _put(out: Array, at: int, values: Array) -> None:
    out[at : at + values.nbytes] = np.ascontiguousarray(values).reshape(-1).view(np.uint8)


def _with_all_suffixes(trie: Trie, threads: int | None) -> tuple[Trie, list[Array]]:
    """A search from the last word leftwards stops at a gap, so each is filled with its
    own score.
    """
    while True:
        links = suffix_links(trie, threads)
        if not (gaps := [n for n in range(3, trie.order + 1) if links[n - 1].min(initial=0) < 0]):
            return trie, links
        builder = TrieBuilder(trie.order, 1, threads)
        builder.trie = Trie([Level(*(array.copy() for array in level)) for level in trie.levels])
        builder.ensure(trie.all_ngrams(gaps[0])[links[gaps[0] - 1] < 0, 1:])
        trie = builder.trie


def _values(trie: Trie, n: int, children: Array | None) -> Array:
    """Each n-gram's log probability and back-off, as bits. -0.0 marks one that starts no other."""
    values = trie[n].records[:-1, 1 : 2 if children is None else 3].copy()
    _mark_values(
        values,
        values.view(np.float32),
        values[:0, 0].astype(np.int64) if children is None else children,
    )
    return values


@kernel
def _mark_values(bits: Array, values: Array, starts: Offsets) -> None:
    for i in range(len(bits)):
        bits[i, 0] |= _SIGN
        if len(starts):
            values[i, 1] = LOG_ZERO if values[i, 1] == -np.inf else values[i, 1]
            bits[i, 1] = _SIGN * (starts[i] == starts[i + 1]) if values[i, 1] == 0 else bits[i, 1]


def _write_hashed(
    out: Array,
    sections: list[Section],
    trie: Trie,
    links: list[Array],
    listed: Ids,
    threads: int | None,
) -> None:
    ids = np.argsort(listed).astype(np.uint64)
    firsts, keys = [np.arange(len(ids) + 1)], [ids]  # where each first word's n-grams start
    starts = run("Indexing", trie.starts, range(2, trie.order + 1), threads)
    for n in range(2, trie.order + 1):
        firsts.append(starts[n - 2][firsts[-1]])
        keys.append(np.empty(trie[n].size, np.uint64))
        _extend_all(keys[-2], links[n - 1], firsts[-1], ids, keys[-1])

    def write(n: int) -> None:
        values = _values(trie, n, starts[n - 1] if n < trie.order else None)
        if n < trie.order:  # the sign is clear where a longer n-gram ends with this one
            _clear_signs(values, links[n])
        if n == 1:
            _put(out, sections[0].data, values[listed])
        else:
            _insert(out, *sections[n - 1][:3], keys[n - 1], values)

    run("Hashing", write, range(trie.order, 0, -1), threads)


@kernel
def _extend_all(shorter: Array, links: Array, firsts: Offsets, ids: Array, keys: Array) -> None:
    for word in range(len(ids)):
        for i in range(firsts[word], firsts[word + 1]):
            prefetch(address(shorter) + 8 * links[min(i + 32, len(links) - 1)])
            keys[i] = extend(shorter[links[i]], ids[word])


@kernel
def _clear_signs(values: Array, links: Array) -> None:
    for i in range(len(links)):
        prefetch(address(values) + 8 * links[min(i + 32, len(links) - 1)])
        values[links[i], 0] &= ~_SIGN


@kernel
def _insert(out: Array, data: int, size: int, stride: int, keys: Array, values: Array) -> None:
    data += address(out)
    for i in range(len(keys)):
        prefetch(bucket_of(data, size, stride, keys[min(i + 24, len(keys) - 1)]))
        entry = pointer(
            probe(data, size, stride, bucket_of(data, size, stride, keys[i]), keys[i]), np.uint32
        )
        entry[0], entry[1] = keys[i], keys[i] >> np.uint64(32)
        for j in range(values.shape[1]):
            entry[2 + j] = values[i, j]


@dataclass(frozen=True)
class _Reverser:
    """Writes a trie whose paths run from the last word leftwards."""

    out: Array
    shape: Shape
    sections: list[Section]
    trie: Trie
    links: list[Array]
    threads: int | None
    refined: bool

    def write(self, listed: Ids) -> None:
        """Taken by first word and then grouped by suffix, an order falls into its new places."""
        trie, firsts, order, words = self.trie, np.arange(len(listed) + 1), listed, listed
        jobs = []
        for n in range(1, trie.order):
            starts = trie.starts(n + 1)
            places, firsts = np.empty(len(order), self.links[n].dtype), starts[firsts]
            places[order] = np.arange(len(order), dtype=places.dtype)
            by_first, bounds = ranges(firsts, listed)
            by_suffix, pointers = group(places.take(self.links[n].take(by_first)), len(order))
            jobs.append((n, order, words, pointers, starts))
            ids = owners_of(bounds, np.int32)
            order, words = by_first.take(by_suffix).astype(by_suffix.dtype), ids.take(by_suffix)
        if self.shape.quantised:
            self.out[self.shape.after_vocabulary :][:3] = 2, *self.shape.bits
        run(
            "Packing",
            lambda job: self._order(*job),
            [(trie.order, order, words, None, None), *jobs[::-1]],
            self.threads,
        )

    def _order(
        self, n: int, order: Array, words: Ids, pointers: Any, starts: Offsets | None
    ) -> None:
        section, values = self.sections[n - 1], _values(self.trie, n, starts).take(order, axis=0)
        if n == 1:
            _put(
                self.out,
                section.data,
                np.column_stack([np.append(values.view(np.int64), 0), pointers]),
            )
            return
        widths = [self.shape.counts[0].bit_length(), *section[3:6]]
        fields = [words, *values.T]
        if self.shape.quantised:
            fields[1:] = self._quantised(section, values)[::-1]
            widths[1 : len(fields)] = widths[1 : len(fields)][::-1]
        if section.offsets:
            self.out[section.start + 1] = self.shape.pointer_bits
            _put(
                self.out,
                section.offsets,
                pointers.searchsorted(np.arange(section.offset_count) << section.next_bits),
            )
        bit = 8 * section.data
        for column, width in zip(
            [*fields, *[pointers] * (pointers is not None)], widths, strict=False
        ):
            for first, last in spans(len(column), _PIECE):
                _write_field(
                    self.out,
                    bit + first * section.stride,
                    section.stride,
                    width,
                    column[first:last].astype(np.int64),
                )
            bit += width

    def _quantised(self, section: Section, values: Array) -> list[Array]:
        """The codes of the probabilities and of any back-offs. Their tables are written."""
        numbers = values.view(np.float32).T
        tables = [_centres(numbers[0].clip(LOG_ZERO), 2**section.probability_bits, self.refined)]
        codes = [_nearest(tables[0], numbers[0].copy())]
        if section.backoff_bits:
            weighted = numbers[1] != 0
            own = _centres(
                numbers[1][weighted].clip(LOG_ZERO, -LOG_ZERO),
                2**section.backoff_bits - 2,
                self.refined,
            )
            tables.append(np.append(np.array([-0.0, 0.0], np.float32), own))
            codes.append((values[:, 1] == 0).astype(np.int32))
            codes[1][weighted] = 2 + _nearest(own, numbers[1][weighted]) if len(own) else 1
        _put(self.out, section.centres, np.concatenate(tables))
        return codes


def _centres(values: Array, count: int, refined: bool) -> Array:
    """The means of equally full bins, as KenLM has, or if `refined` those of Lloyd's method."""
    values, edges = np.sort(values), np.arange(count + 1) * len(values) // max(count, 1)
    sums, centres = np.append(0, values.cumsum(dtype=float)), np.full(count, -np.inf, np.float32)
    if refined and len(values):  # squared error is least with centres as dense as the cube root
        grid = np.linspace(values[0], values[-1], 16 * count + 1, dtype=np.float32)
        density = np.cbrt(np.diff(values.searchsorted(grid, "right"), prepend=0)).cumsum()
        centres = grid[density.searchsorted((np.arange(count) + 0.5) * density[-1] / count)]
        edges[1:-1] = values.searchsorted((centres[:-1] + centres[1:]) / 2)
    for _ in range(1 + 30 * refined):
        full = np.diff(edges) > 0
        centres[full] = np.diff(sums[edges])[full] / np.diff(edges)[full]
        centres = np.maximum.accumulate(centres)
        edges[1:-1] = (
            values.searchsorted((centres[:-1] + centres[1:]) / 2) if refined else edges[1:-1]
        )
    return centres


def _nearest(centres: Array, values: Array) -> Ids:
    codes = np.empty(len(values), np.int32)
    _find_nearest(centres, values, codes)
    return codes


@kernel
def _find_nearest(centres: Array, values: Array, codes: Ids) -> None:
    for i in range(len(values)):
        low, count = 0, len(centres)
        while count > 1:  # the last centre that is below the value, or the first
            half = count >> 1
            low, count = low + half * (centres[low + half] < values[i]), count - half
        above = min(low + 1, len(centres) - 1)
        codes[i] = low if values[i] - centres[low] < centres[above] - values[i] else above


@kernel
def _write_field(out: Array, bit: int, stride: int, width: int, values: Offsets) -> None:
    for value in values:
        place = address(out) + (bit >> 3)
        pointer(place, np.uint64)[0] = load8(place) | np.uint64(
            (value & (1 << width) - 1) << (bit & 7)
        )
        bit += stride
