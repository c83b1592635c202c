"""Kernels that choose next words: the best few, or one at random.

Both work on a context's chain: for each listed ending of the context, longest first, the range
of its successors and the log weight that backing off so far has cost. A word's score comes from
the first link that lists it.
"""

import math

import numpy as np

from firth._core.arrays import Array, Floats, Ids, Offsets
from firth._core.intrinsics import Pointer, integer, pointer, stack
from firth._core.jit import inline, kernel
from firth._core.randomness import uniform
from firth._core.ranking import beats, sink
from firth.lm.search import (
    BACKOFF,
    FIRST_BLOCK,
    FLAT,
    INTERPOLATED,
    LOG_PROBABILITY,
    ORDER,
    PEAKS,
    PENALTY,
    RECORDS,
    SIZE,
    WIDTH,
    children,
    find_among,
    level_of,
)
from firth.lm.trie import HIGHEST_ORDER
from firth.text.vocabulary import END, START

BLOCK_BITS = 4  # for each 16 records, a running sum and the highest value are kept

_BLOCK = 1 << BLOCK_BITS
_N, _LOW, _HIGH, _WEIGHT, _LINK = range(5)  # a link; its weight is a float64
_CHAIN = _LINK * HIGHEST_ORDER
_NODES = HIGHEST_ORDER + 1  # the context's length, then the record of its last 1, 2, ... words
_TRIES = 200
_LN10 = math.log(10)


@inline
def _advance(layout: Pointer, nodes: Pointer, word: int) -> None:
    """Add a word to the context."""
    nodes[0] = min(nodes[0] + 1, layout[ORDER] - 1)
    for n in range(nodes[0], 1, -1):
        nodes[n] = -1
        if nodes[n - 1] >= 0:
            low, high = children(level_of(layout, n - 1), nodes[n - 1])
            nodes[n] = find_among(level_of(layout, n), low, high, word)
    nodes[1] = word


@inline
def _start(layout: Pointer, context: Ids, nodes: Pointer) -> None:
    nodes[0] = 0
    for i in range(len(context)):
        _advance(layout, nodes, integer(context[i]))


@inline
def _link(layout: Pointer, nodes: Pointer, chain: Pointer) -> int:
    """Fill in the chain, and return where its last link is. That one lists every word."""
    weights, penalty = pointer(chain, np.float64), pointer(layout, np.float64)[PENALTY]
    at, weight, bottom = 0, 0.0, 1
    for n in range(nodes[0], 0, -1):
        level = level_of(layout, n)
        if nodes[n] >= 0:
            chain[at + _N], weights[at + _WEIGHT] = n + 1, weight
            chain[at + _LOW], chain[at + _HIGH] = children(level, nodes[n])
            weight += pointer(level[RECORDS], np.float32)[4 * nodes[n] + BACKOFF]
            at += _LINK
        if layout[FLAT] or nodes[n] < 0:
            weight += penalty
        if layout[FLAT]:
            bottom = 0
            break
    chain[at + _N], weights[at + _WEIGHT] = bottom, weight
    chain[at + _LOW], chain[at + _HIGH] = 0, level_of(layout, bottom)[SIZE]
    return at


@inline
def _is_choice(layout: Pointer, chain: Pointer, link: int, word: int) -> bool:
    """Whether a word may be chosen, and takes its score from this link."""
    if not START < word < level_of(layout, integer(1))[SIZE]:
        return False
    for at in range(0, link, _LINK):
        level = level_of(layout, chain[at + _N])
        if find_among(level, chain[at + _LOW], chain[at + _HIGH], word) >= 0:
            return False
    return True


@inline
def _skip(level: Pointer, at: int, high: int, floor: float) -> int:
    """Pass over whole blocks of records whose log probabilities are all below `floor`.

    A block's highest value, less 1 so that 0 means unknown, is noted on the first visit.
    """
    peaks, values = pointer(level[PEAKS], np.float32), pointer(level[RECORDS], np.float32)
    while at & (_BLOCK - 1) == 0 and at + _BLOCK <= high:
        if peaks[at >> BLOCK_BITS] == 0:
            peak = -np.inf
            for i in range(at, at + _BLOCK):
                peak = max(peak, values[level[WIDTH] * i + LOG_PROBABILITY])
            peaks[at >> BLOCK_BITS] = peak - 0.999  # rounded up, to stay a bound
        if peaks[at >> BLOCK_BITS] + 1 >= floor:
            break
        at += _BLOCK
    return at


@inline
def _best(
    layout: Pointer,
    chain: Pointer,
    last: int,
    k: int,
    listing: Ids,
    rank: Ids,
    first_rank: int,
    ranks: int,
    words: Pointer,
    scores: Pointer,
) -> int:
    """The k best words in order, and how many there are.

    With `rank`, only `ranks` words from `first_rank` on count. `listing` is just those words,
    or else every word, best first by the last link.
    """
    for i in range(k):
        words[i], scores[i] = -1, -np.inf
    few = len(rank) > 0 and len(listing) == ranks
    for link in range(0, last + 1, _LINK):
        level, weight = (
            level_of(layout, chain[link + _N]),
            pointer(chain, np.float64)[link + _WEIGHT],
        )
        ids, values = pointer(level[RECORDS], np.int32), pointer(level[RECORDS], np.float32)
        low, high, width = chain[link + _LOW], chain[link + _HIGH], level[WIDTH]
        by_word = link == last or (few and 24 * ranks < high - low)  # cheaper than a scan
        i, end = (0, len(listing)) if by_word else (low, high)
        while i < end and weight >= scores[0]:
            at = integer(listing[i]) if by_word else i
            if by_word and link < last:
                at = find_among(level, low, high, at)
            i += 1
            if at < 0:
                continue
            word, score = integer(ids[width * at]), weight + values[width * at + LOG_PROBABILITY]
            wanted = not len(rank) or (
                0 <= word < len(rank) and 0 <= rank[word] - first_rank < ranks
            )
            if wanted and beats(word, score, words[0], scores[0]):
                if _is_choice(layout, chain, link, word):
                    sink(words, scores, k, integer(0), word, score)
            elif link == last and wanted and not few and word > END:
                break
            if not by_word and i & (_BLOCK - 1) == 0:
                i = _skip(level, i, high, scores[0] - weight)
    for size in range(k - 1, 0, -1):
        word, score = integer(words[size]), scores[size]
        words[size], scores[size] = words[0], scores[0]
        sink(words, scores, size, integer(0), word, score)
    while k and words[k - 1] < 0:
        k -= 1
    return k


@kernel
def best(
    layout: Offsets,
    context: Ids,
    listing: Ids,
    rank: Ids,
    first: int,
    ranks: int,
    words: Ids,
    scores: Floats,
) -> int:
    """Fill `words` and `scores` with the best next words; return how many there are."""
    model, nodes, chain = (
        pointer(layout, np.int64),
        stack(_NODES, np.int64),
        stack(_CHAIN, np.int64),
    )
    _start(model, context, nodes)
    ids, logs = pointer(words, np.int32), pointer(scores, np.float64)
    return _best(
        model, chain, _link(model, nodes, chain), len(words), listing, rank, first, ranks, ids, logs
    )


@kernel
def distribution(layout: Offsets, context: Ids, chances: Floats) -> None:
    """Given the probabilities of the bottom of the chain, make them those after the context."""
    model, nodes, chain = (
        pointer(layout, np.int64),
        stack(_NODES, np.int64),
        stack(_CHAIN, np.int64),
    )
    _start(model, context, nodes)
    last, weights = _link(model, nodes, chain), pointer(chain, np.float64)
    scale = math.exp(_LN10 * weights[last + _WEIGHT])
    for word in range(len(chances)):
        chances[word] *= scale
    for link in range(last - _LINK, -1, -_LINK):
        level = level_of(model, chain[link + _N])
        ids, values = pointer(level[RECORDS], np.int32), pointer(level[RECORDS], np.float32)
        for i in range(chain[link + _LOW], chain[link + _HIGH]):
            at = level[WIDTH] * i
            if 0 <= ids[at] < len(chances):
                score = weights[link + _WEIGHT] + values[at + LOG_PROBABILITY]
                chances[ids[at]] = math.exp(_LN10 * score)


@inline
def _add_up(
    level: Pointer, low: int, high: int, power: float, total: float, enough: float
) -> tuple[int, float]:
    """Add the weights of successors to `total` until it passes `enough`; say where it did."""
    ids, values = pointer(level[RECORDS], np.int32), pointer(level[RECORDS], np.float32)
    for i in range(low, high):
        if ids[level[WIDTH] * i] > START:
            total += math.exp(power * values[level[WIDTH] * i + LOG_PROBABILITY])
            if total > enough:
                return i, total
    return high - 1, total


@inline
def _reach(
    level: Pointer, low: int, high: int, power: float, sums: Floats, enough: float
) -> tuple[int, float]:
    """`_add_up` from 0, by way of running sums that are worked out on a context's first visit."""
    first, last, own = (low >> BLOCK_BITS) + 1, high >> BLOCK_BITS, level[FIRST_BLOCK]
    if first <= last and sums[own + last] == 0:
        total = 0.0
        for block in range(first, last + 1):
            start = max((block - 1) << BLOCK_BITS, low)
            total = _add_up(level, start, block << BLOCK_BITS, power, total, np.inf)[1]
            sums[own + block] = total
    total = 0.0
    while first <= last:
        middle = last if enough == np.inf else (first + last) >> 1
        if sums[own + middle] > enough:
            last = middle - 1
        else:
            first, low, total = middle + 1, middle << BLOCK_BITS, sums[own + middle]
    return _add_up(level, low, high, power, total, enough)


@inline
def _makes_the_cut(
    layout: Pointer,
    chain: Pointer,
    last: int,
    listing: Ids,
    word: int,
    score: float,
    top_k: int,
    top_p: float,
    met: Floats,
    stamp: float,
) -> bool:
    """Whether the words that beat this one are fewer than top_k and hold less than top_p.

    `met` has `stamp` for the words counted so far. In an interpolated model a word's score only
    falls along the chain, so those are all that an earlier link can hide.
    """
    count, mass = 0, 0.0
    for link in range(0, last + 1, _LINK):
        level, weight = (
            level_of(layout, chain[link + _N]),
            pointer(chain, np.float64)[link + _WEIGHT],
        )
        ids, values = pointer(level[RECORDS], np.int32), pointer(level[RECORDS], np.float32)
        bottom = link == last
        i, high = chain[link + _LOW], chain[link + _HIGH]
        while i < high and weight >= score:
            at = level[WIDTH] * (listing[i] if bottom else i)
            other, others_score = integer(ids[at]), weight + values[at + LOG_PROBABILITY]
            if not beats(other, others_score, word, score):
                if bottom and other > END:
                    break
            elif START < other < len(met) and met[other] != stamp:
                met[other] = stamp
                if layout[INTERPOLATED] or _is_choice(layout, chain, link, other):
                    count += 1
                    mass += math.exp(_LN10 * others_score) if top_p < 1 else 0.0
                    if count >= top_k or mass >= top_p:
                        return False
            i = i + 1 if bottom else _skip(level, i + 1, high, score - weight)
    return True


@inline
def _draw(
    layout: Pointer,
    chain: Pointer,
    last: int,
    listing: Ids,
    power: float,
    top_k: int,
    top_p: float,
    sums: Floats,
    met: Floats,
    state: Array,
) -> int:
    """Draw from all links at once, and again if the word is hidden or cut. That is exact.

    Returns -1 after too many tries.
    """
    masses, scales = stack(_CHAIN, np.float64), stack(_CHAIN, np.float64)
    weights, total = pointer(chain, np.float64), 0.0
    for link in range(0, last + 1, _LINK):
        level, low, high = (
            level_of(layout, chain[link + _N]),
            chain[link + _LOW],
            chain[link + _HIGH],
        )
        scales[link] = math.exp(power * weights[link + _WEIGHT])
        masses[link] = scales[link] * _reach(level, low, high, power, sums, np.inf)[1]
        total += masses[link]
    uncut = top_k >= len(listing) and top_p >= 1
    for _ in range(0 if not 1e-250 < total < 1e250 else _TRIES if uncut else _TRIES // 16):
        point, link = total * uniform(state), 0
        while link < last and point >= masses[link]:
            point -= masses[link]
            link += _LINK
        if point < masses[link]:
            level = level_of(layout, chain[link + _N])
            low, high = chain[link + _LOW], chain[link + _HIGH]
            at = level[WIDTH] * _reach(level, low, high, power, sums, point / scales[link])[0]
            word = integer(pointer(level[RECORDS], np.int32)[at])
            score = (
                weights[link + _WEIGHT] + pointer(level[RECORDS], np.float32)[at + LOG_PROBABILITY]
            )
            met[START] += 1  # a new stamp, kept in a place that no choice needs
            if _is_choice(layout, chain, link, word) and (
                uncut
                or _makes_the_cut(
                    layout, chain, last, listing, word, score, top_k, top_p, met, met[START]
                )
            ):
                return word
    return -1


@inline
def _draw_from_best(words: Ids, scores: Floats, count: int, power: float, state: Array) -> int:
    top, total = scores[0], 0.0
    for i in range(count):
        total += math.exp(power * (scores[i] - top))
        scores[i] = total
    point = total * uniform(state)
    for i in range(count):
        if scores[i] > point:
            return int(words[i])
    return END


@kernel
def sample(
    layout: Offsets,
    context: Ids,
    listing: Ids,
    temperature: float,
    top_k: int,
    top_p: float,
    sums: Floats,
    state: Array,
    met: Floats,
    words: Ids,
    scores: Floats,
    out: Ids,
) -> int:
    """Continue a context until </s> or until `out` is full; return the number of words."""
    model, nodes, chain = (
        pointer(layout, np.int64),
        stack(_NODES, np.int64),
        stack(_CHAIN, np.int64),
    )
    ids, logs = pointer(words, np.int32), pointer(scores, np.float64)
    power = _LN10 / temperature
    _start(model, context, nodes)
    for done in range(len(out)):
        last, word = _link(model, nodes, chain), -1
        if top_k > 3 and top_p > 0.2:  # else too few draws would make the cut
            word = _draw(model, chain, last, listing, power, top_k, top_p, sums, met, state)
        k = top_k if top_p >= 1 else min(top_k, 8)
        while word < 0:  # look at more of the best words until they make up top_p
            found = _best(
                model, chain, last, k, listing, listing[:0], integer(0), integer(0), ids, logs
            )
            count, mass = 0, 0.0
            while count < found and (mass < top_p or top_p >= 1):
                mass += math.exp(_LN10 * scores[count])
                count += 1
            if mass >= top_p or found < k or k == top_k:
                word = _draw_from_best(words, scores, count, power, state)
            k = min(8 * k, top_k)
        if word == END:
            return done
        out[done] = word
        _advance(model, nodes, word)
    return len(out)
