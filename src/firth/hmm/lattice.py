"""The one decoder of both taggers: second-order Viterbi over each word's few candidates.

A path scores the sum of its candidates' own scores and of `moves[contexts[a, b], c]` for each
three states in a row. The last state stands for the edge of the sentence.
"""

import math
from typing import NamedTuple

import numpy as np

from firth._core.arrays import Array, Ids, Offsets
from firth._core.intrinsics import Pointer, address, integer, pointer, stack
from firth._core.jit import inline, kernel

WIDTH = 8  # candidates for one word, at most
COUNT, STATES, SCORES, RECORD = 0, 1, 1 + WIDTH, 1 + 2 * WIDTH  # a word's record, in float32
PAIRS = WIDTH * WIDTH


class Transitions(NamedTuple):
    contexts: Ids
    moves: Array


def contexts_of(states: Ids, offsets: Offsets, size: int) -> tuple[Ids, Ids]:
    """A row number for each two states, and each row's two states, ordered by the second.

    Pairs that never occur share a row for their second state, whose first state is given as -1.
    """
    before = np.roll(states, 1).astype(np.int64)
    before[offsets[:-1]] = size - 1
    seen = np.unique(
        np.append(states * np.int64(size + 1) + before + 1, np.arange(size) * (size + 1))
    )
    pairs = np.column_stack([seen % (size + 1) - 1, seen // (size + 1)]).astype(np.int32)
    own = pairs[:, 0] >= 0
    contexts = np.tile(np.flatnonzero(~own), (size, 1)).astype(np.int32)
    contexts[pairs[own, 0], pairs[own, 1]] = np.flatnonzero(own)
    return contexts, pairs


def scratch(offsets: Offsets) -> tuple[Array, Array]:
    """Room for the scores and the back-pointers of the longest sentence."""
    size = (int(np.diff(offsets).max(initial=0)) + 1) * PAIRS
    return np.empty(size), np.empty(size, np.uint8)


def table(
    records: Array, transitions: Transitions, state_tags: Ids, tags: int
) -> tuple[Array, Array, Ids]:
    """A sentence's best score to each [word, tag], the tag before it, and the best tags."""
    offsets, states = np.array([0, len(records)]), np.empty(len(records), np.int32)
    deltas, back = scratch(offsets)
    decode_all(records, offsets, *transitions, deltas, back, states)
    scores, sources = np.full((len(records), tags), -np.inf), np.zeros((len(records), tags), int)
    path, before = state_tags[states], np.zeros(1, np.int32)
    for t, record in enumerate(records):
        here = state_tags[record[STATES : STATES + int(record[COUNT])].astype(int)]
        pairs = deltas[t * PAIRS : (t + 1) * PAIRS].reshape(WIDTH, WIDTH)[
            : len(here), : len(before)
        ]
        scores[t, here], sources[t, here], before = (
            pairs.max(axis=1),
            before[pairs.argmax(axis=1)],
            here,
        )
        if t:  # the next word may favour a pair that is not the best so far
            sources[t, path[t]] = path[t - 1]
    return scores, sources, path


@inline
def keep_best(scores: Pointer, count: int, floor: float, record: Pointer) -> None:
    """Make a record of the highest scores above `floor`, best first, with their indices."""
    kept = 0
    record[STATES], record[SCORES] = 0, 0
    for k in range(count):
        if scores[k] > floor and (kept < WIDTH or scores[k] > record[SCORES + WIDTH - 1]):
            at = min(kept, WIDTH - 1)
            while at and record[SCORES + at - 1] < scores[k]:
                record[STATES + at], record[SCORES + at] = (
                    record[STATES + at - 1],
                    record[SCORES + at - 1],
                )
                at -= 1
            record[STATES + at], record[SCORES + at] = k, scores[k]
            kept = min(kept + 1, WIDTH)
    record[COUNT] = max(kept, 1)


@inline
def _word(records: int, t: int, length: int, edge: Pointer) -> Pointer:
    return pointer(records + 4 * RECORD * t, np.float32) if 0 <= t < length else edge


@inline
def _move(contexts: Ids, moves: Array, a: float, b: float, c: float) -> float:
    context = pointer(contexts, np.int32)[integer(a) * len(contexts) + integer(b)]
    return float(pointer(moves, np.float32)[context * len(contexts) + integer(c)])


@inline
def decode(
    records: int,
    length: int,
    contexts: Ids,
    moves: Array,
    scores: Array,
    back: Array,
    path: Pointer,
) -> None:
    """Write the states of the best path. scores[t, k, j] is for candidate k after candidate j."""
    edge, delta, source = (
        stack(RECORD, np.float32),
        pointer(scores, np.float64),
        pointer(back, np.uint8),
    )
    edge[COUNT], edge[STATES], edge[SCORES] = 1, len(contexts) - 1, 0
    for t in range(length + 1):
        a, b, c = (
            _word(records, t - 2, length, edge),
            _word(records, t - 1, length, edge),
            _word(records, t, length, edge),
        )
        for k in range(integer(c[COUNT])):
            for j in range(integer(b[COUNT])):
                best, chosen = -math.inf, 0
                for i in range(integer(a[COUNT])):
                    score = delta[(t - 1) * PAIRS + j * WIDTH + i] if t else 0.0
                    score += _move(contexts, moves, a[STATES + i], b[STATES + j], c[STATES + k])
                    if score > best:
                        best, chosen = score, i
                delta[t * PAIRS + k * WIDTH + j] = best + c[SCORES + k]
                source[t * PAIRS + k * WIDTH + j] = chosen
    k = j = 0
    for i in range(integer(_word(records, length - 1, length, edge)[COUNT])):
        if delta[length * PAIRS + i] > delta[length * PAIRS + j]:
            j = i
    for t in range(length, 0, -1):
        k, j = j, source[t * PAIRS + k * WIDTH + j]
        path[t - 1] = _word(records, t - 1, length, edge)[STATES + k]


@kernel
def decode_all(
    records: Array,
    offsets: Offsets,
    contexts: Ids,
    moves: Array,
    scores: Array,
    back: Array,
    states: Ids,
) -> None:
    """`decode` for each sentence."""
    for s in range(len(offsets) - 1):
        first, length = offsets[s], offsets[s + 1] - offsets[s]
        path = pointer(states[first:], np.int32)
        decode(address(records) + 4 * RECORD * first, length, contexts, moves, scores, back, path)


@kernel
def weigh_all(
    records: Array,
    offsets: Offsets,
    contexts: Ids,
    moves: Array,
    alpha: Array,
    states: Ids,
    shares: Array,
) -> None:
    """The share of all paths, each weighted by exp(score), that goes through each given state."""
    edge, beta, spare = (
        stack(RECORD, np.float32),
        stack(PAIRS, np.float64),
        stack(PAIRS, np.float64),
    )
    edge[COUNT], edge[STATES], edge[SCORES] = 1, len(contexts) - 1, 0
    for s in range(len(offsets) - 1):
        first, length = offsets[s], offsets[s + 1] - offsets[s]
        words = address(records) + 4 * RECORD * first
        for turn in range(2 * length + 1):  # forwards to the last word, then back from the edge
            forwards = turn < length
            t = turn if forwards else 2 * length - turn
            a, b, c = (
                _word(words, t - 2, length, edge),
                _word(words, t - 1, length, edge),
                _word(words, t, length, edge),
            )
            into = pointer(address(alpha) + 8 * PAIRS * t, np.float64) if forwards else spare
            for pair in range(PAIRS):
                into[pair] = 0.0
            mass = chosen = every = 0.0
            for k in range(integer(c[COUNT])):
                for j in range(integer(b[COUNT])):
                    for i in range(integer(a[COUNT])):
                        move = _move(contexts, moves, a[STATES + i], b[STATES + j], c[STATES + k])
                        step = math.exp(min(max(move + c[SCORES + k] - c[SCORES], -100.0), 100.0))
                        before = alpha[(t - 1) * PAIRS + j * WIDTH + i] if t else 1.0
                        if forwards:
                            step *= before
                        elif t < length:
                            step *= beta[k * WIDTH + j]
                        into[k * WIDTH + j if forwards else j * WIDTH + i] += step
                        mass += step
                        if t and not forwards:
                            every += before * step
                            chosen += before * step * (b[STATES + j] == states[first + t - 1])
            for pair in range(PAIRS):
                into[pair] /= mass
            if t and not forwards:
                shares[first + t - 1] = chosen / every
                beta, spare = spare, beta
