"""The n-gram counter.

Every position of the text is sorted by the words that start there. Equal n-grams are then
neighbours, in the trie's own order. A shard is the positions that start with a range of words:
it is sorted and counted with no knowledge of the others, and gives one slice of every order.
"""

import numpy as np

from firth._core.arrays import Array, Ids, Offsets, cut, group
from firth._core.intrinsics import address, integer, pointer, prefetch
from firth._core.jit import kernel
from firth._core.threads import run
from firth.lm.counts import Counts, store
from firth.lm.search import FIRST_CHILD, WORD
from firth.lm.stream import STOP, Markers, mark
from firth.lm.trie import Level, Trie
from firth.text.corpus import Corpus

_SHARD = 1 << 15  # positions; small enough that their text stays in the processor's cache
NO_WEIGHTS = np.zeros(0, np.int64)


def count(
    corpus: Corpus, new_ids: Ids, size: int, order: int, markers: Markers, threads: int | None
) -> tuple[Trie, list[Counts]]:
    """Count the n-grams of a corpus whose word i has the id `new_ids[i]`, which is below `size`."""
    stream, weights = _stream(corpus, new_ids, size, order, markers, threads)
    positions, starts = group(stream, size)
    levels, counts, *_ = count_positions(stream, weights, positions, starts, size, order, threads)
    trie = Trie(levels)
    for n in range(2, order + 1):
        trie.index(n, threads)
    return trie, counts


def count_positions(
    stream: Ids,
    weights: Offsets,
    positions: Array,
    starts: Offsets,
    size: int,
    order: int,
    threads: int | None,
) -> tuple[list[Level], list[Counts], Array, Array]:
    """Sort positions that are grouped by first word, in place, and count the n-grams at them.

    Each first word has one extra position, where it stands alone. Also returns how many words
    each position shares with the one before, and how many it has, up to `order`.
    """
    shared, shards = _runs(starts)
    lengths = np.empty_like(shared)

    def sort(shard: slice) -> Offsets:
        _sort(stream, positions[shard], shared[shard], 1, order, size.bit_length())
        sizes = np.zeros(order + 1, np.int64)
        _measure(stream, positions[shard], shared[shard], order, lengths[shard], sizes)
        return sizes.cumsum()

    sizes = np.array(run("Sorting", sort, shards, threads))
    totals, firsts = sizes.sum(axis=0), sizes.cumsum(axis=0) - sizes
    levels = [Level.empty(totals[n], top=n + 1 == order) for n in range(order)]
    small = [np.empty(total, np.uint8) for total in totals[:order]]

    def write(index: int) -> list[Offsets]:
        shard, large = shards[index], []
        sorted_text = stream, weights, positions[shard], shared[shard], lengths[shard]
        for n, level in enumerate(levels):
            first, counts = firsts[index, n], np.zeros(sizes[index, n], np.int64)
            _write(*sorted_text, n, firsts[index, n + 1], level.records[first:], counts)
            large.append(store(small[n], first, counts if n else counts - 1))
        return large

    large = run("Counting", write, range(len(shards)), threads)
    for n in range(1, order):
        levels[n - 1].records[-1, FIRST_CHILD] = totals[n] & 0xFFFFFFFF
    return levels, list(map(Counts.joined, small, zip(*large, strict=True))), shared, lengths


def sorted_positions(
    stream: Ids, size: int, order: int, threads: int | None
) -> tuple[Array, Array]:
    """The positions of a stream that ends in `order` STOPs, sorted by the words that start there.

    With them comes how many words each has in common with the one before. Every id must occur.
    """
    positions, starts = group(stream, size)
    shared, shards = _runs(starts)
    bits = size.bit_length()
    run(
        "Sorting", lambda s: _sort(stream, positions[s], shared[s], 1, order, bits), shards, threads
    )
    return positions, shared


def _runs(starts: Offsets) -> tuple[Array, list[slice]]:
    """For positions grouped by first word: the words that each shares with the last, and shards."""
    shared = np.ones(starts[-1], np.uint8)
    shared[starts[:-1]] = 0
    return shared, [slice(int(starts[a]), int(starts[b])) for a, b in cut(starts, _SHARD)]


def _stream(
    corpus: Corpus, new_ids: Ids, size: int, order: int, markers: Markers, threads: int | None
) -> tuple[Ids, Offsets]:
    """The marked sentences, and then each word alone, so that even an unseen one has a 1-gram."""
    extra = sum(markers) + 1
    end = len(corpus.ids) + extra * len(corpus)
    stream = np.empty(end + 2 * size + order, np.int32)
    stream[end:] = STOP
    stream[end : end + 2 * size : 2] = np.arange(size)

    def fill(sentences: tuple[int, int]) -> None:
        offsets = corpus.offsets[sentences[0] : sentences[1] + 1]
        ids = new_ids.take(corpus.ids[offsets[0] : offsets[-1]])
        mark(ids, offsets - offsets[0], markers, stream[offsets[0] + extra * sentences[0] :])

    run("Marking sentences", fill, cut(corpus.offsets, 1 << 17), threads)
    if corpus.weights is None:
        return stream, NO_WEIGHTS
    lengths = np.append(np.diff(corpus.offsets) + extra, len(stream) - end)
    return stream, np.repeat(np.append(corpus.weights, 1), lengths)


def _sort(stream: Ids, positions: Array, shared: Array, depth: int, order: int, bits: int) -> None:
    """Finish sorting positions that are in order by their first `depth` words.

    Each round packs, for the positions still tied, their run, their next words and their index
    into one 64-bit key, which NumPy's vectorised sort then puts in order.
    """
    while depth < order:
        if len(positions) > 2 * _SHARD and (shared[1:] < depth).any():
            runs = np.concatenate([[0], np.flatnonzero(shared[1:] < depth) + 1, [len(shared)]])
            for a, b in cut(runs, _SHARD):
                piece = slice(runs[a], runs[b])
                _sort(stream, positions[piece], shared[piece], depth, order, bits)
            return
        slots, keys = np.empty_like(positions), np.empty(len(positions), np.int64)
        tied, run_count = _find_ties(shared, depth, slots, keys)
        if not tied:
            return
        slots, keys, index_bits = slots[:tied], keys[:tied], (tied - 1).bit_length()
        words = min((63 - (run_count - 1).bit_length() - index_bits) // bits, order - depth)
        unsorted = positions.take(slots)
        _pack(stream[depth:], unsorted, words, bits, index_bits, keys)
        keys.sort()
        _unpack(keys, words, bits, index_bits, unsorted, slots, positions, shared)
        depth += words


@kernel
def _find_ties(shared: Array, depth: int, slots: Array, runs: Offsets) -> tuple[int, int]:
    """List the positions that share `depth` words with a neighbour, and number their runs."""
    tied = run_count = 0
    last = len(shared) - 1
    for i in range(len(shared)):
        continues = shared[i] == depth
        starts = (shared[min(i + 1, last)] == depth) & (not continues)
        run_count += starts
        slots[tied], runs[tied] = i, run_count - 1
        tied += continues | starts
    return tied, run_count


@kernel
def _pack(
    stream: Ids, positions: Array, words: int, bits: int, index_bits: int, keys: Offsets
) -> None:
    text, last = pointer(stream, np.int32), len(keys) - 1
    for i in range(len(keys)):
        prefetch(address(stream) + 4 * positions[min(i + 32, last)])
        key, alive = keys[i], 1
        for j in range(words):
            word = (text[positions[i] + j] + 1) * alive  # STOP and all after it are 0
            key, alive = key << bits | word, integer(word != 0)
        keys[i] = key << index_bits | i


@kernel
def _unpack(
    keys: Offsets,
    words: int,
    bits: int,
    index_bits: int,
    unsorted: Array,
    slots: Array,
    positions: Array,
    shared: Array,
) -> None:
    before = -1
    for i in range(len(keys)):
        positions[slots[i]] = unsorted[keys[i] & ((1 << index_bits) - 1)]
        key, common = keys[i] >> index_bits, 0
        for j in range(words):
            head = key >> bits * j
            common += (head == before >> bits * j) & (head & ((1 << bits) - 1) != 0)
        shared[slots[i]] += common
        before = key


@kernel
def _measure(
    stream: Ids, positions: Array, shared: Array, order: int, lengths: Array, sizes: Offsets
) -> None:
    """Find each position's length; and the number of n-grams by order, as differences."""
    text, last = pointer(stream, np.int32), len(positions) - 1
    for i in range(len(positions)):
        prefetch(address(stream) + 4 * positions[min(i + 32, last)] + 4 * order - 4)
        prefetch(address(stream) + 4 * positions[min(i + 32, last)])
        length, alive = 0, True
        for j in range(order):
            alive &= text[positions[i] + j] != STOP
            length += alive
        lengths[i] = length
        sizes[shared[i]] += 1
        sizes[length] -= 1


@kernel
def _write(
    stream: Ids,
    weights: Offsets,
    positions: Array,
    shared: Array,
    lengths: Array,
    depth: int,
    child: int,
    records: Array,
    counts: Offsets,
) -> None:
    """Write the n-grams of `depth` + 1 words, whose first successor has the index `child`."""
    at, last = -1, len(positions) - 1
    for i in range(len(positions)):
        prefetch(address(stream) + 4 * (positions[min(i + 32, last)] + depth))
        if lengths[i] > depth:
            if shared[i] <= depth:
                at += 1
                records[at, WORD] = stream[positions[i] + depth]
                if records.shape[1] > FIRST_CHILD:
                    records[at, FIRST_CHILD] = child
            counts[at] += weights[positions[i]] if len(weights) else 1
            child += (lengths[i] > depth + 1) & (shared[i] <= depth + 1)
