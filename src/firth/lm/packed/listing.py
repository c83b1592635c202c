"""Getting the n-grams back out of a KenLM binary."""

from typing import Any

import numpy as np

from firth._core.arrays import Array, Ids, Offsets, cut, group, offsets_of, owners_of
from firth._core.errors import InputError
from firth._core.intrinsics import integer, load8, pointer
from firth._core.jit import kernel
from firth._core.threads import run
from firth.lm.building import TrieBuilder
from firth.lm.packed import lookup
from firth.lm.packed.binary import Binary
from firth.lm.packed.layout import damaged
from firth.lm.packed.lookup import (
    DATA,
    SIZE,
    STRIDE,
    WORD_BITS,
    bucket_of,
    entry_values,
    extend,
    field,
    first_child,
    probe,
    record_values,
    row_of,
)
from firth.lm.search import BACKOFF, LOG_PROBABILITY, WORD
from firth.lm.smoothing import suffix_links
from firth.lm.trie import Trie

MOST_TRIALS = 2 * 10**11  # for one order of a probing model; a few minutes


def listed(binary: Binary, own_ids: Ids, new_ids: Ids, threads: int | None = None) -> Trie:
    """The forward trie. Word i is `own_ids[i]` in the binary, whose id j is word `new_ids[j]`."""
    builder, first = TrieBuilder(binary.order, len(own_ids), threads), binary.sections[0]
    values = (
        binary.data[first.data :][: first.size * first.stride]
        .reshape(-1, first.stride)[own_ids, :8]
        .copy()
        .view(np.uint32)
    )
    values[:, 0] |= 0x80000000
    builder.trie[1].records[:-1, LOG_PROBABILITY : BACKOFF + 1] = values
    if binary.is_trie:
        _walk(binary, builder, np.pad(new_ids, (0, first.size - len(new_ids))))
    else:
        _search(binary, builder, own_ids.astype(np.uint64), threads)
    for level in builder.trie.levels:
        numbers = level.records[:-1, LOG_PROBABILITY : BACKOFF + 1].view(np.float32)
        if np.isnan(numbers).any():
            raise damaged(binary.name, "some of its numbers are not numbers")
        numbers += 0  # -0.0 was a flag
    return builder.trie


def _walk(binary: Binary, builder: TrieBuilder, new_ids: Ids) -> None:
    ngrams = new_ids[:, None]
    for n, section in enumerate(binary.sections[1:], 2):
        records, starts = (
            np.zeros((section.size, 4), np.uint32),
            np.empty(len(ngrams) + 1, np.int64),
        )
        _read_order(binary.table, n, starts, records)
        if starts[0] or starts[-1] != section.size or (np.diff(starts) < 0).any():
            raise damaged(binary.name, f"its {n}-grams are out of place")
        firsts = new_ids.take(records[:, WORD], mode="clip")
        ngrams = np.column_stack([firsts, np.repeat(ngrams, np.diff(starts), axis=0)])
        records[:, WORD] = ngrams[:, -1]
        builder.add_ngrams(ngrams, records)


@kernel
def _read_order(table: Offsets, n: int, starts: Offsets, records: Array) -> None:
    parent, row, bits = (
        row_of(pointer(table, np.int64), n - 1),
        row_of(pointer(table, np.int64), n),
        table[0, WORD_BITS],
    )
    for i in range(len(starts)):
        starts[i] = first_child(parent, n - 1, i)
    for i in range(len(records)):
        records[i, WORD] = field(row, i * row[STRIDE], bits)
        records[i, LOG_PROBABILITY], records[i, BACKOFF] = record_values(
            row, i * row[STRIDE] + bits
        )


def _search(binary: Binary, builder: TrieBuilder, ids: Array, threads: int | None) -> None:
    """Hash tables hold no words, so try each `u g v` whose `u g` and `g v` are both listed."""
    keys, firsts = ids, ids
    for n, section in enumerate(binary.sections[1:], 2):
        trie = builder.trie
        middles = owners_of(trie.starts(n - 1)) if n > 2 else np.zeros(len(ids), np.int64)
        lefts, starts = group(suffix_links(trie, threads)[-1], trie[n - 2].size if n > 2 else 1)
        work = offsets_of(np.diff(starts)[middles])
        if work[-1] > MOST_TRIALS:
            raise InputError(
                f"{binary.name} is a probing binary, which holds hashes and not words. Finding its "
                f"{n}-grams would take "
                f"{work[-1]:.1e} trials, and the limit is {MOST_TRIALS:.0e}. Use the ARPA file "
                "behind it."
            )
        stored = (
            binary.data[section.data :][: section.size * section.stride]
            .reshape(-1, section.stride)[:, :8]
            .copy()
            .view(np.uint64)
        )
        bits = min(section.size.bit_length() + 4, 32)
        marks = np.zeros(1 << bits, bool)
        marks[stored[stored != 0] >> np.uint64(64 - bits)] = True
        given = (
            np.packbits(marks, bitorder="little"),
            64 - bits,
            keys,
            middles,
            starts,
            firsts[lefts],
        )

        def task(
            piece: tuple[int, int], n: int = n, given: tuple[Any, ...] = given, work: Offsets = work
        ) -> Array:
            found = np.empty(
                (min(work[piece[1]] - work[piece[0]], binary.sections[n - 1].size), 4), np.int64
            )
            arguments: tuple[Any, ...] = binary.table, n, *given, *piece, found
            return found[: _try_all(*arguments)].copy()

        found = np.concatenate(
            [
                np.zeros((0, 4), np.int64),
                *run(f"Finding {n}-grams", task, cut(work, 1 << 26), threads),
            ]
        )
        records = np.zeros((len(found), 4), np.uint32)
        records[:, WORD], records[:, LOG_PROBABILITY : BACKOFF + 1] = (
            trie[n - 1].words[found[:, 1]],
            found[:, 2:],
        )
        builder.add(lefts[found[:, 0]], records)
        if n < binary.order:
            firsts = np.repeat(firsts, np.diff(builder.trie.starts(n)))
            keys = lookup.extend.py_func(keys[suffix_links(builder.trie, threads)[-1]], firsts)  # type: ignore[attr-defined]


@kernel
def _try_all(
    table: Offsets,
    n: int,
    marks: Array,
    shift: int,
    keys: Array,
    middles: Offsets,
    starts: Offsets,
    words: Array,
    first: int,
    last: int,
    found: Offsets,
) -> int:
    """Write the left, the right and the values of each hit. `marks` rules most misses out."""
    row, top, size = row_of(pointer(table, np.int64), n), n == table[0, lookup.ORDER], 0
    marked = pointer(marks, np.uint8)
    for right in range(first, last):
        for left in range(starts[middles[right]], starts[middles[right] + 1]):
            key = extend(keys[right], pointer(words, np.uint64)[left])
            mark = integer(key >> np.uint64(shift))
            if marked[mark >> 3] >> (mark & 7) & 1:
                at = probe(
                    row[DATA],
                    row[SIZE],
                    row[STRIDE],
                    bucket_of(row[DATA], row[SIZE], row[STRIDE], key),
                    key,
                )
                if load8(at) == key and size < len(found):
                    values = entry_values(at + 8 - 4 * top)
                    found[size, 0], found[size, 1] = left, right
                    found[size, 2], found[size, 3] = (values[1] | 0x80000000, 0) if top else values
                    size += 1
    return size
