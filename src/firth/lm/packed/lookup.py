"""Kernels that find words and n-grams in a KenLM binary, in place, and score as KenLM does.

A binary is described to them by a table of numbers: a row of settings, then a row for each order,
which is its Section with addresses for offsets. Every index from the file is clamped. Paths run
from the last word leftwards, and sums are in float32 and in KenLM's order.
"""

from typing import Any

import numpy as np

from firth._core.arrays import Array, Floats, Ids, Offsets
from firth._core.intrinsics import Pointer, address, integer, load8, pointer, prefetch, stack
from firth._core.jit import inline, kernel
from firth.lm.stream import STOP

IS_TRIE, ORDER, VOCABULARY, VOCABULARY_SIZE, IDS, WORD_BITS, OPENING, CLOSING = range(8)
(
    DATA,
    SIZE,
    STRIDE,
    PROBABILITY_BITS,
    BACKOFF_BITS,
    NEXT_BITS,
    CENTRES,
    OFFSETS,
    OFFSET_COUNT,
    GUIDE,
) = range(10)
ROW = 10
GUIDE_BITS = 7  # a guide has, for every 128th record, its place in the table of offsets

_BATCH = 256
_MURMUR, _SHIFT = np.uint64(0xC6A4A7935BD1E995), np.uint64(47)
_LEFT, _WORD = np.uint64(8978948897894561157), np.uint64(17894857484156487943)
_SIGN = 0x80000000


@inline
def extend(key: Any, word: Any) -> Any:
    """The key of an n-gram with one more word on its left. Both are uint64."""
    return key * _LEFT ^ (word + np.uint64(1)) * _WORD


@inline
def murmur(text: int, length: int) -> Any:
    """MurmurHash64A, with the seed 0."""
    code, tail = np.uint64(length) * _MURMUR, np.uint64(0)
    for at in range(0, length - 7, 8):
        block = load8(text + at) * _MURMUR
        code = (code ^ (block ^ block >> _SHIFT) * _MURMUR) * _MURMUR
    for at in range(length - 1, (length & ~7) - 1, -1):
        tail = tail << np.uint64(8) | np.uint64(pointer(text, np.uint8)[at])
    if length & 7:
        code = (code ^ tail) * _MURMUR
    code = (code ^ code >> _SHIFT) * _MURMUR
    return code ^ code >> _SHIFT


@inline
def row_of(table: Pointer, n: int) -> Pointer:
    return pointer(address(table) + 8 * ROW * n, np.int64)


@inline
def bucket_of(data: int, size: int, stride: int, key: Any) -> int:
    return data + stride * integer(key % np.uint64(size))


@inline
def probe(data: int, size: int, stride: int, at: int, key: Any) -> int:
    """From the address of a key's bucket on: that of its entry, or of the first empty one."""
    for _ in range(size):
        found = load8(at)
        if found == key or found == np.uint64(0):
            break
        at = at + stride if at + stride < data + size * stride else data
    return at


@inline
def id_of(table: Pointer, key: Any) -> int:
    """The id of the word with this hash; 0 if there is none."""
    data, low, high = table[VOCABULARY], 0, table[VOCABULARY_SIZE]
    if not table[IS_TRIE]:
        at = probe(data, high, 12, bucket_of(data, high, 12, key), key)
        found = integer(load8(at + 4) >> np.uint64(32))
        return found if load8(at) == key and found < table[IDS] else 0
    least, most = 0.0, 2.0**64
    while low < high:
        at = _between(low, high, (float(key) - least) / (most - least + 1))
        here = load8(data + 8 * at)
        if here == key:
            return at + 1
        if here < key:
            low, least = at + 1, float(here)
        else:
            high, most = at, float(here)
    return 0


@inline
def _between(low: int, high: int, share: float) -> int:
    return min(low + integer(min(max(share, 0.0), 1.0) * (high - low)), high - 1)


@inline
def field(row: Pointer, bit: int, width: int) -> int:
    """Some bits of a packed array."""
    return integer(load8(row[DATA] + (bit >> 3)) >> np.uint64(bit & 7)) & (1 << width) - 1


@inline
def as_float(bits: int) -> Any:
    return np.uint32(bits).view(np.float32)


@inline
def entry_values(at: int) -> tuple[int, int]:
    """The bits of the log probability and the back-off at an address.

    The first's sign is a flag.
    """
    both = load8(at)
    return integer(both) & 0x7FFFFFFF | _SIGN, integer(both >> np.uint64(32))


@inline
def record_values(row: Pointer, bit: int) -> tuple[int, int]:
    """The same for a packed record, given where its values start."""
    widths = row[PROBABILITY_BITS], row[BACKOFF_BITS]
    if not row[CENTRES]:
        return field(row, bit, 31) | _SIGN, field(row, bit + 31, widths[1])
    centres = pointer(row[CENTRES], np.uint32)
    backoff = integer(centres[(1 << widths[0]) + field(row, bit, widths[1])]) if widths[1] else 0
    return integer(centres[field(row, bit + widths[1], widths[0])]), backoff


@inline
def first_child(row: Pointer, n: int, record: int) -> int:
    """Where the n-grams start that have a record of order n as their suffix."""
    if n == 1:
        found = integer(load8(row[DATA] + 16 * record + 8))
    else:
        found = field(row, (record + 1) * row[STRIDE] - row[NEXT_BITS], row[NEXT_BITS])
        if row[OFFSETS]:
            guide = pointer(row[GUIDE] + 8 * (record >> GUIDE_BITS), np.int64)
            low, count = guide[0], guide[1] - guide[0] + 1
            while count > 1:  # the last entry that is not above the record
                half = count >> 1
                low += half * (integer(load8(row[OFFSETS] + 8 * (low + half))) <= record)
                count -= half
            found |= low << row[NEXT_BITS]
    return max(min(found, row[ROW + SIZE]), 0)


@inline
def _find_hashed(
    row: Pointer, top: bool, count: int, words: Pointer, nodes: Pointer, values: Pointer
) -> None:
    """Extend each key by its word. Its values are -1 if that is not listed."""
    starts = stack(_BATCH, np.int64)
    for k in range(count):
        nodes[k] = extend(np.uint64(nodes[k]), np.uint64(words[k]))
        starts[k] = bucket_of(row[DATA], row[SIZE], row[STRIDE], np.uint64(nodes[k]))
        prefetch(starts[k])
        prefetch(starts[k] + 31)
    for k in range(count):
        at = probe(row[DATA], row[SIZE], row[STRIDE], starts[k], np.uint64(nodes[k]))
        first, second = entry_values(at + 8 - 4 * top)
        hit = load8(at) == np.uint64(nodes[k])
        values[2 * k], values[2 * k + 1] = (
            ((second | _SIGN if top else first) if hit else -1),
            second,
        )


@inline
def _find_packed(
    table: Pointer, n: int, count: int, words: Pointer, nodes: Pointer, values: Pointer
) -> None:
    """The same in a trie. Ids are in hash order, so each search interpolates; all step together."""
    parent, row, bits = row_of(table, n - 1), row_of(table, n), table[WORD_BITS]
    lows, highs, open_ = stack(_BATCH, np.int64), stack(_BATCH, np.int64), stack(_BATCH, np.int64)
    least, most, pending = stack(_BATCH, np.int64), stack(_BATCH, np.int64), 0
    for k in range(count):
        lows[k], highs[k] = (
            first_child(parent, n - 1, nodes[k]),
            first_child(parent, n - 1, nodes[k] + 1),
        )
        least[k], most[k], values[2 * k], open_[pending] = 0, table[IDS], -1, k
        pending += lows[k] < highs[k]
    while pending:
        for j in range(pending):
            k = open_[j]
            nodes[k] = _between(
                lows[k], highs[k], (words[k] - least[k] + 0.5) / (most[k] - least[k])
            )
            prefetch(row[DATA] + (nodes[k] * row[STRIDE] >> 3))
            prefetch(row[DATA] + (nodes[k] * row[STRIDE] >> 3) + 20)
        searched, pending = pending, 0
        for j in range(searched):
            k = open_[j]
            at = nodes[k]
            word = field(row, at * row[STRIDE], bits)
            below, above = integer(word < words[k]), integer(word > words[k])
            lows[k] += below * (at + 1 - lows[k])
            least[k] += below * (word + 1 - least[k])
            highs[k] += above * (at - highs[k])
            most[k] += above * (word - most[k])
            values[2 * k], open_[pending] = -(below | above), k
            pending += (below | above) & (lows[k] < highs[k])
    for k in range(count):
        first, values[2 * k + 1] = record_values(
            row, nodes[k] * row[STRIDE] * (values[2 * k] == 0) + bits
        )
        values[2 * k] |= first


@inline
def _score_block(
    table: Pointer, ids: Pointer, count: int, scores: Pointer, lengths: Pointer
) -> int:
    """Score up to a batch, an order at a time. Return how many of the last words a state keeps."""
    places, words, nodes = stack(_BATCH, np.int64), stack(_BATCH, np.int64), stack(_BATCH, np.int64)
    values, backoffs, row = (
        stack(512, np.int64),
        stack(_BATCH, np.float32),
        row_of(table, integer(1)),
    )
    active = kept = 0
    for i in range(count):
        prefetch(row[DATA] + row[STRIDE] * ids[i])
    for i in range(count):
        first, second = entry_values(row[DATA] + row[STRIDE] * max(ids[i], 0))
        alive = ids[i] != STOP
        scores[i], backoffs[i], lengths[i] = as_float(first), as_float(second * alive), alive
        places[active], nodes[active], kept = i, ids[i], integer(second != _SIGN)
        active += alive
    for n in range(2, table[ORDER] + 1):
        matched, active, before = active, 0, -2
        for k in range(matched):  # an n-gram is listed only if its context is
            i = places[k]
            follows, before = before == i - 1, i
            places[active], nodes[active], words[active] = i, nodes[k], ids[max(i - n + 1, 0)]
            active += follows
        if table[IS_TRIE]:
            _find_packed(table, n, active, words, nodes, values)
        else:
            _find_hashed(row_of(table, n), n == table[ORDER], active, words, nodes, values)
        for i in range(count - 1, 0, -1):
            scores[i] += backoffs[i - 1]
            backoffs[i] = 0
        backoffs[0] = 0
        searched, active = active, 0
        for k in range(searched):
            i, hit = places[k], values[2 * k] >= 0
            scores[i] = as_float(values[2 * k]) if hit else scores[i]
            backoffs[i], lengths[i] = as_float(values[2 * k + 1] * hit), lengths[i] + hit
            if hit & (i == count - 1) & (n < table[ORDER]) & (values[2 * k + 1] != _SIGN):
                kept = n
            places[active], nodes[active] = i, nodes[k]
            active += hit
    return kept


@kernel
def score_stream(table: Offsets, stream: Ids, scores: Floats, lengths: Array) -> None:
    """See Scorer.score. The ids are the binary's own."""
    own, sizes, done = stack(_BATCH, np.float32), stack(_BATCH, np.uint8), 0
    while done < len(stream):
        first = max(done + 1 - table[0, ORDER], 0)  # go back for the context
        size = min(_BATCH, len(stream) - first)
        _score_block(pointer(table, np.int64), pointer(stream[first:], np.int32), size, own, sizes)
        for i in range(done, first + size):
            scores[i], lengths[i] = (
                own[i - first] if stream[i] != STOP else 0,
                max(sizes[i - first], 1),
            )
        done = first + size


@kernel
def step(table: int, ids: bytes) -> tuple[float, int, int]:
    """The last id's score, the length matched, and the bytes of ids that the next state drops."""
    scores, lengths, count = stack(_BATCH, np.float32), stack(_BATCH, np.uint8), len(ids) // 4
    settings, words = pointer(table, np.int64), pointer(ids, np.int32)
    for i in range(count):  # a state may come from another model
        if not 0 <= words[i] < settings[IDS] or count > _BATCH:
            return 0.0, 0, 0
    kept = _score_block(settings, words, count, scores, lengths)
    return np.float64(scores[count - 1]), integer(lengths[count - 1]), 4 * (count - kept)


@inline
def _is_space(byte: int) -> bool:
    return (byte == 32) | ((byte >= 9) & (byte <= 13))


@kernel
def score_sentence(table: int, text: bytes, opens: bool, closes: bool) -> float:
    """The sum for a text that is split at ASCII white space."""
    settings, byte = pointer(table, np.int64), pointer(text, np.uint8)
    ids, scores, lengths = (
        stack(_BATCH, np.int32),
        stack(_BATCH, np.float32),
        stack(_BATCH, np.uint8),
    )
    keys, ids[0], given, at, total = (
        stack(_BATCH, np.uint64),
        settings[OPENING],
        integer(opens),
        0,
        np.float32(0),
    )
    while True:
        count = given
        while at < len(text) and count < _BATCH - 1:
            end = at
            while end < len(text) and not _is_space(byte[end]):
                end += 1
            keys[count] = murmur(address(text) + at, end - at)
            count, at = count + (end > at), end + 1
        for i in range(given, count):
            ids[i] = id_of(settings, keys[i])
        ids[count] = settings[CLOSING]
        count += closes and at >= len(text)
        _score_block(settings, ids, count, scores, lengths)
        for i in range(given, count):
            total += scores[i]
        if at >= len(text):
            return float(np.float64(total))
        given = settings[ORDER] - 1
        for i in range(given):
            ids[i] = ids[count - given + i]


@kernel
def hash_words(text: bytes, starts: Ids, ends: Ids, keys: Array) -> None:
    for i in range(len(keys)):
        keys[i] = murmur(address(text) + starts[i], integer(ends[i] - starts[i]))


@kernel
def find_words(table: Offsets, keys: Array, ids: Ids) -> None:
    for i in range(len(keys)):
        ids[i] = id_of(pointer(table, np.int64), keys[i])


@kernel
def find_word(table: int, word: bytes) -> int:
    return id_of(pointer(table, np.int64), murmur(address(word), len(word)))
