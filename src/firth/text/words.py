"""Kernels that cut text at white space and turn each word into its id.

The table is open-addressed. A slot is two 64-bit numbers: the word's first 8 bytes, then its
next 3 bytes, its length and its id + 1. Most words are thus matched exactly in one cache line.
A longer word has a hash in place of its first bytes, and is compared in full. Model files hold
this table, so the hash is part of their format.
"""

from typing import Any, NamedTuple

import numpy as np

from firth._core.arrays import Array, Ids, Offsets
from firth._core.intrinsics import (
    Pointer,
    address,
    find16,
    integer,
    load8,
    pointer,
    prefetch,
    stack,
)
from firth._core.jit import inline, kernel

PADDING = bytes(16)  # kernels read 16 bytes at a time, so every text ends with this
SEPARATORS = " \t\r\0\n"  # those of KenLM's lmplz

# A table is described to kernels by these numbers.
SLOTS, MASK, SPELLINGS, OFFSETS, SIZE, SPELLINGS_SIZE = range(6)

_INLINE = 11
_BATCH = 64
_KEEP = np.array([(1 << 8 * count) - 1 for count in range(9)], np.uint64)
_MIX = np.uint64(0x9E3779B97F4A7C15)
_STIR = np.uint64(0xD6E8FEB86659FD93)
_HALF = np.uint64(32)


class Words(NamedTuple):
    """A padded text, the bytes of each word in it, and the number of words before each LF."""

    text: bytes
    starts: Ids
    ends: Ids
    line_ends: Ids


def split(text: bytes) -> Words:
    """The words of a text whose every line ends in LF."""
    padded, most = text + PADDING, len(text) // 2 + 1
    starts, ends = np.empty(most, np.int32), np.empty(most, np.int32)
    line_ends = np.empty(len(text) + 1, np.int32)
    count, lines = _split(padded, starts, ends, line_ends)
    return Words(padded, starts[:count], ends[:count], line_ends[:lines])


def pack(words: list[bytes]) -> Words:
    """Words of any content, as one line."""
    lengths = np.fromiter(map(len, words), np.int32, len(words))
    ends = np.cumsum(lengths, dtype=np.int32)
    return Words(b"".join([*words, PADDING]), ends - lengths, ends, np.array([len(ends)], np.int32))


def scramble(head: Any, tail: Any) -> Any:
    """The hash of a key, or of arrays of them."""
    mixed = (head ^ tail * _STIR) * _MIX
    return (mixed ^ mixed >> _HALF) * _STIR


_scramble = inline(scramble)


@kernel
def _split(text: bytes, starts: Ids, ends: Ids, line_ends: Ids) -> Any:
    start, end = pointer(starts, np.int32), pointer(ends, np.int32)
    return split_into(address(text), len(text) - 16, start, end, pointer(line_ends, np.int32))


@inline
def split_into(text: int, size: int, starts: Pointer, ends: Pointer, line_ends: Pointer) -> Any:
    """Find the words and line ends of the `size` bytes at an address; return how many of each."""
    byte = pointer(text, np.uint8)
    at = count = lines = 0
    while at < size:
        step = find16(text + at, SEPARATORS)
        end = at + step
        while step == 16:
            step = find16(text + end, SEPARATORS)
            end += step
        starts[count], ends[count] = at, end
        count += end > at
        line_ends[lines] = count
        lines += byte[end] == 10
        at = end + 1
    return count, lines


@inline
def _key(word: int, length: int) -> Any:
    head = load8(word) & _KEEP[min(length, 8)]
    if length > _INLINE:
        for at in range(8, length, 8):
            head = _scramble(head, load8(word + at) & _KEEP[min(length - at, 8)])
    rest = load8(word + 8) & _KEEP[max(min(length, _INLINE) - 8, 0)]
    return head, rest | np.uint64(min(length, 255) << 24)


@inline
def _probe(table: Pointer, word: int, length: int, head: Any, tail: Any) -> Any:
    """The word's id, or -1, and the slot where it is or would be. Safe on a damaged table."""
    slots, offsets = pointer(table[SLOTS], np.uint64), pointer(table[OFFSETS], np.int64)
    slot = integer(_scramble(head, tail) >> _HALF) & table[MASK]
    for _ in range(table[MASK] + 1):
        found = integer(np.uint32(slots[2 * slot + 1])) - 1
        if found < 0 or found >= table[SIZE]:
            break
        if slots[2 * slot] == head and slots[2 * slot + 1] >> _HALF == tail:
            if length <= _INLINE:
                return found, slot
            start = offsets[found]
            same = offsets[found + 1] - start == length
            if same and 0 <= start <= table[SPELLINGS_SIZE] - length:
                for at in range(0, length, 8):
                    changed = load8(word + at) ^ load8(table[SPELLINGS] + start + at)
                    same &= changed & _KEEP[min(length - at, 8)] == 0
                if same:
                    return found, slot
        slot = (slot + 1) & table[MASK]
    return -1, slot


@inline
def look_up_into(
    table: Pointer, text: int, starts: Pointer, ends: Pointer, count: int, ids: Pointer
) -> None:
    """The id of each word, or -1. A batch of slots is fetched before any is read."""
    heads, tails = stack(_BATCH, np.uint64), stack(_BATCH, np.uint64)
    for first in range(0, count, _BATCH):
        batch = min(_BATCH, count - first)
        for k in range(batch):
            i = first + k
            heads[k], tails[k] = _key(text + starts[i], integer(ends[i] - starts[i]))
            slot = integer(_scramble(heads[k], tails[k]) >> _HALF) & table[MASK]
            prefetch(table[SLOTS] + 16 * slot)
        for k in range(batch):
            i = first + k
            length = integer(ends[i] - starts[i])
            ids[i] = _probe(table, text + starts[i], length, heads[k], tails[k])[0]


@kernel
def look_up(table: Offsets, text: bytes, starts: Ids, ends: Ids, ids: Ids) -> None:
    """Write the id of each word, or -1."""
    start, end, out = pointer(starts, np.int32), pointer(ends, np.int32), pointer(ids, np.int32)
    look_up_into(pointer(table, np.int64), address(text), start, end, len(ids), out)


@kernel
def add_missing(table: Offsets, text: bytes, starts: Ids, ends: Ids, ids: Ids) -> None:
    """Give an id to each word whose id is -1. The table must have room for all of them."""
    slots, offsets = pointer(table[SLOTS], np.uint64), pointer(table[OFFSETS], np.int64)
    spellings, source = pointer(table[SPELLINGS], np.uint8), pointer(text, np.uint8)
    for i in range(len(ids)):
        if ids[i] >= 0:
            continue
        word, length = address(text) + starts[i], integer(ends[i] - starts[i])
        head, tail = _key(word, length)
        ids[i], slot = _probe(pointer(table, np.int64), word, length, head, tail)
        if ids[i] < 0:
            ids[i] = table[SIZE]
            table[SIZE] += 1
            slots[2 * slot], slots[2 * slot + 1] = head, tail << _HALF | np.uint64(table[SIZE])
            for at in range(length):
                spellings[table[SPELLINGS_SIZE] + at] = source[starts[i] + at]
            table[SPELLINGS_SIZE] += length
            offsets[table[SIZE]] = table[SPELLINGS_SIZE]


@kernel
def rehash(old: Array, new: Array) -> None:
    """Move every entry of a table into a larger, empty one."""
    for i in range(len(old)):
        if old[i, 1]:
            slot = integer(_scramble(old[i, 0], old[i, 1] >> _HALF) >> _HALF) & len(new) - 1
            while new[slot, 1]:
                slot = (slot + 1) & len(new) - 1
            new[slot, 0], new[slot, 1] = old[i, 0], old[i, 1]
