"""Finding the words that a string may be a misspelling of.

Two indexes list each word under its first letters with up to two left out (as SymSpell does), and
under its sound-alike key with up to one left out. Words are numbered commonest first, so a list
can be left as soon as its words are too rare to win.
"""

from typing import Any, NamedTuple

import numpy as np

from firth._core.arrays import Array, Floats, Ids, Offsets, group, spans
from firth._core.intrinsics import Pointer, address, integer, pointer, prefetch, stack
from firth._core.jit import inline, kernel
from firth._core.ranking import sink
from firth._core.threads import in_order
from firth.spell.alphabet import EDGE, FOREIGN, SILENT, Alphabet
from firth.spell.channel import LONGEST, cost

_PREFIX = 7
_VARIANTS, _KEY_VARIANTS = 1 + 7 + 21, 1 + 7
# Taken as the least that 0, 1, 2, ... edits cost, to skip hopeless words.
_LEAST_COSTS = np.append([0, 0.75, 1.5], 1.2 * np.arange(3, 20))
_BATCH = 256

# The rows of addresses by which kernels know an index.
_LETTERS, _STARTS, _BUCKETS, _ENTRIES, _MASK, _ROW = range(6)


class Search(NamedTuple):
    """What to look for. A word scores `prior` times its log frequency, less its cost.

    sound: the cost of each edit between the two sound-alike keys.
    split: the cost of a missing space. homophone: the most that a word said alike costs.
    slack: how far behind the best, or the string itself, a word may score.
    """

    prior: float
    sound: float
    split: float
    homophone: float
    most_cost: float
    most_edits: float
    slack: float = np.inf


class Found(NamedTuple):
    """For each string a row of words, best first, or -1; `seconds` where it is split in two."""

    words: Ids
    seconds: Ids
    costs: Floats


class Index:
    """The words of a language, by their spelling and their sound."""

    def __init__(
        self,
        alphabet: Alphabet,
        letters: Array,
        starts: Offsets,
        frequencies: Array,
        homophones: Ids,
        table: Array,
    ) -> None:
        self._alphabet, self._size = alphabet, len(frequencies)
        self._model = (
            np.array(frequencies, np.float32),
            np.array(homophones, np.int32),
            np.array(table, np.uint8),
        )
        keys, key_starts = np.empty(len(letters) + 1, np.uint8), np.zeros_like(starts)
        _keys(letters, starts, alphabet.sounds, keys, key_starts)

        def build(part: tuple[Array, Offsets, int]) -> tuple[Array, ...]:
            mask, variants = (1 << (self._size * part[2] // 4).bit_length()) - 1, part[2]
            hashes = np.full((self._size, variants), -1, np.int32)
            _hash_all(*part[:2], mask, hashes)
            positions, buckets = group(hashes.reshape(-1), mask + 1)
            return *part[:2], buckets, (positions // variants).astype(np.int32, copy=False)

        self._arrays = list(
            in_order(build, [(letters, starts, _VARIANTS), (keys, key_starts, _KEY_VARIANTS)], None)
        )
        self._layout = np.array(
            [[*(a.ctypes.data for a in part), len(part[2]) - 2] for part in self._arrays]
        )

    def search(self, strings: list[str], k: int, how: Search, threads: int | None = None) -> Found:
        """The k best other words for each string. One that is long or foreign gets none."""
        letters, starts = self._alphabet.spell(strings)
        words, seconds = np.full((2, len(strings), k), -1, np.int32)
        costs, limits = np.full((len(strings), k), np.inf), np.array(how, float)

        def task(some: tuple[int, int]) -> None:
            rows, text = slice(*some), (letters, starts[some[0] : some[1] + 1])
            scratch = np.zeros(self._size, np.int16), np.empty(k, np.int64), np.empty(k)
            arrays: list[Any] = [self._layout, self._alphabet.sounds, *self._model, limits, *text]
            arrays += [*scratch, words[rows], seconds[rows], costs[rows]]
            _search(*arrays)

        # A short list is cut finer, or one thread would finish its last batch alone.
        batch = min(_BATCH, 32 + len(strings) // 16)
        list(in_order(task, spans(len(strings), batch), threads))
        return Found(words, seconds, costs)


@inline
def _key(word: Pointer, length: int, sounds: Pointer, key: Pointer) -> int:
    """The word's consonant sounds, without repeats. A first vowel leaves a mark."""
    at = size = 0
    while at < length:
        rule = 2 * (256 * word[at] + (word[at + 1] if at + 1 < length else 0))
        sound = sounds[rule] if at or sounds[rule] != SILENT else EDGE
        if sound != SILENT and not (size and key[size - 1] == sound):
            key[size] = sound
            size += 1
        at += sounds[rule + 1]
    return size


@kernel
def _keys(letters: Array, starts: Offsets, sounds: Array, keys: Array, key_starts: Offsets) -> None:
    for i in range(len(starts) - 1):
        word, key = (
            pointer(address(letters) + starts[i], np.uint8),
            pointer(address(keys) + key_starts[i], np.uint8),
        )
        key_starts[i + 1] = key_starts[i] + _key(
            word, starts[i + 1] - starts[i], pointer(sounds, np.uint8), key
        )


@inline
def _without(packed: int, at: int) -> int:
    return packed & ((1 << 8 * at) - 1) | packed >> 8 * (at + 1) << 8 * at


@inline
def _bucket(packed: int, mask: int) -> int:
    return integer(np.uint64(packed) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(33)) & mask


@inline
def _variants(word: Pointer, length: int, most: int, mask: int, out: Pointer) -> int:
    """The buckets of a word's prefix: whole, less one letter and, if `most` allows, less two."""
    length, packed, count = min(length, _PREFIX), integer(0), 1
    for at in range(length):
        packed |= integer(word[at]) << 8 * at
    out[0] = _bucket(packed, mask)
    for at in range(length if most > 1 else 0):
        out[count], count = _bucket(_without(packed, at), mask), count + 1
    for at in range(length if most == _VARIANTS else 0):
        for other in range(at):
            out[count], count = _bucket(_without(_without(packed, at), other), mask), count + 1
    return count


@kernel
def _hash_all(letters: Array, starts: Offsets, mask: int, hashes: Ids) -> None:
    for i in range(len(hashes)):
        word, out = (
            pointer(address(letters) + starts[i], np.uint8),
            pointer(address(hashes) + 4 * i * hashes.shape[1], np.int32),
        )
        _variants(word, starts[i + 1] - starts[i], hashes.shape[1], mask, out)


@inline
def _spelling(index: Pointer, word: int) -> Any:
    starts = pointer(index[_STARTS], np.int64)
    return pointer(index[_LETTERS] + starts[word], np.uint8), starts[word + 1] - starts[word]


@inline
def _edits(masks: Pointer, length: int, other: Pointer, size: int) -> int:
    """The edit distance with switches, a column of the table to a machine word (Hyyrö, 2003)."""
    plus, minus, zeros, before, distance = integer(-1), integer(0), integer(0), integer(0), length
    for at in range(size):
        match, last = masks[other[at]], 1 << max(length - 1, 0)
        switched = (~zeros & match) << 1 & before
        zeros = (
            ((match & plus & 0xFFFFFFFFFFFF) + (plus & 0xFFFFFFFFFFFF)) ^ plus
            | match
            | minus
            | switched
        )
        up, down = minus | ~(zeros | plus), zeros & plus
        distance += integer(up & last != 0) - integer(down & last != 0)
        up, before = up << 1 | 1, match
        plus, minus = down << 1 | ~(zeros | up), up & zeros
    return distance


@inline
def _exact(index: Pointer, word: Pointer, length: int) -> int:
    """The number of the word with these letters, or -1."""
    bucket, buckets = stack(1, np.int32), pointer(index[_BUCKETS], np.int64)
    _variants(word, length, integer(1), index[_MASK], bucket)
    for entry in range(buckets[bucket[0]], buckets[bucket[0] + 1]):
        number = integer(pointer(index[_ENTRIES], np.int32)[entry])
        other, size = _spelling(index, number)
        at = 0
        while size == length and at < length and other[at] == word[at]:
            at += 1
        if at == length:
            return number
    return -1


@kernel
def _search(
    layout: Offsets,
    sounds: Array,
    frequencies: Array,
    homophones: Ids,
    table: Array,
    how: Floats,
    letters: Array,
    starts: Offsets,
    seen: Array,
    best_ids: Offsets,
    best_scores: Floats,
    words: Ids,
    seconds: Ids,
    costs: Floats,
) -> None:
    prior, sound_cost, split_cost, homophone_cost = how[0], how[1], how[2], how[3]
    most_cost, most_edits, slack = how[4], how[5], how[6]
    spelt, said = pointer(layout, np.int64), pointer(address(layout) + 8 * _ROW, np.int64)
    ids, scores, k = pointer(best_ids, np.int64), pointer(best_scores, np.float64), len(best_ids)
    masks, key_masks = stack(256, np.int64), stack(256, np.int64)
    key, buckets = stack(LONGEST, np.uint8), stack(_VARIANTS, np.int32)
    for at in range(256):
        masks[at] = key_masks[at] = 0
    for query in range(len(words)):
        typed, length = (
            pointer(address(letters) + starts[query], np.uint8),
            starts[query + 1] - starts[query],
        )
        usable = 0 < length <= LONGEST
        for at in range(length if usable else 0):
            usable &= typed[at] != FOREIGN
        if not usable:
            continue
        key_length, itself = (
            _key(typed, length, pointer(sounds, np.uint8), key),
            _exact(spelt, typed, length),
        )
        for at in range(length):
            masks[typed[at]] |= 1 << at
        for at in range(key_length):
            key_masks[key[at]] |= 1 << at
        for at in range(k):
            ids[at], scores[at] = -1, -np.inf
        limit, floor = min(most_edits, 2 + length // 3), -np.inf
        own_sound = integer(-(1 << 40))  # no word's
        if itself >= 0:
            floor, own_sound = prior * frequencies[itself] - slack, integer(homophones[itself])
        for stage in range(2 if most_edits > 2 else 1):
            index = said if stage else spelt
            count = _variants(
                key if stage else typed,
                key_length if stage else length,
                integer(_KEY_VARIANTS if stage else _VARIANTS),
                index[_MASK],
                buckets,
            )
            bounds, entries = pointer(index[_BUCKETS], np.int64), pointer(index[_ENTRIES], np.int32)
            for at in range(count):
                prefetch(index[_ENTRIES] + 4 * bounds[buckets[at]])
            for at in range(count):
                least = _LEAST_COSTS[3 if stage else 1 if at <= min(length, _PREFIX) else 2]
                least += sound_cost * (stage and at > 0)
                for entry in range(bounds[buckets[at]], bounds[buckets[at] + 1]):
                    word = integer(entries[entry])
                    score = prior * frequencies[word]
                    if score - least <= floor:
                        break
                    if seen[word] == query + 1 or word == itself:
                        continue
                    seen[word] = query + 1
                    meant, size = _spelling(spelt, word)
                    if abs(size - length) > limit:
                        continue
                    edits = _edits(masks, length, meant, size)
                    room, alike = min(score - floor, most_cost), homophones[word] == own_sound
                    if edits > limit or not (alike or _LEAST_COSTS[edits] < room):
                        continue
                    other_key, other_size = _spelling(said, word)
                    price = sound_cost * _edits(key_masks, key_length, other_key, other_size)
                    if alike:
                        price = homophone_cost
                    elif _LEAST_COSTS[edits] + price < room:
                        price += cost(
                            pointer(table, np.uint8), len(table), meant, size, typed, length
                        )
                    else:
                        continue
                    if price <= most_cost and score - price > floor:
                        sink(ids, scores, k, integer(0), word, score - price)
                        floor = max(floor, scores[0], score - price - slack)
        for at in range(1, length if split_cost <= most_cost else 0):
            if prior * 2 * frequencies[0] - split_cost > floor:
                first = _exact(spelt, typed, at)
                second = (
                    _exact(spelt, pointer(address(typed) + at, np.uint8), length - at)
                    if first >= 0
                    else -1
                )
                if second >= 0:
                    score = prior * (frequencies[first] + frequencies[second]) - split_cost
                    if score > floor:
                        sink(ids, scores, k, integer(0), (second + 1) << 32 | first, score)
                        floor = max(floor, scores[0])
        for size in range(k - 1, -1, -1):  # the worst leaves the heap first
            if ids[0] >= 0:
                first, second = ids[0] & 0xFFFFFFFF, (ids[0] >> 32) - 1
                words[query, size], seconds[query, size] = first, second
                costs[query, size] = (
                    split_cost if second >= 0 else prior * frequencies[first] - scores[0]
                )
            sink(ids, scores, size, integer(0), ids[size], scores[size])
        for at in range(length):
            masks[typed[at]] = 0
        for at in range(key_length):
            key_masks[key[at]] = 0
