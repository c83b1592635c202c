"""The output of KenLM's `query`."""

from collections.abc import Collection, Iterable, Iterator

import numpy as np

from firth._core.arrays import Array, Floats, Ids, Offsets
from firth._core.intrinsics import Pointer, integer, pointer
from firth._core.jit import inline, kernel
from firth._core.threads import in_order
from firth.lm.evaluation import perplexity
from firth.lm.packed import lookup
from firth.lm.packed.binary import Binary, hashes
from firth.lm.stream import STOP
from firth.text.decimals import LONGEST_NUMBER, write_number
from firth.text.words import split

_SPACES = bytes.maketrans(b"\v\f", b"  ")
_CLOSING, _TOTAL, _OOV = (
    np.frombuffer(text, np.uint8) for text in (b"</s>", b"Total: ", b" OOV: ")
)


def report(
    binary: Binary,
    parts: Iterable[bytes],
    markers: bool,
    levels: Collection[str],
    threads: int | None,
) -> Iterator[bytes]:
    """For runs of whole lines, what is printed of each "word" and "sentence", then the
    "summary".
    """
    opening, closing = binary.table[0, lookup.OPENING :][:2]

    def task(part: bytes) -> tuple[bytes, Floats]:
        words = split(part.translate(_SPACES))
        ids, ends = binary.find(hashes(words)), words.line_ends.astype(np.int64)
        between = [closing, STOP, opening] if markers else [STOP]
        stream = np.concatenate(
            [
                np.full(int(markers), opening, np.int32),
                np.insert(ids, np.repeat(ends, len(between)), np.tile(between, len(ends))),
            ]
        )
        out, sums = (
            np.empty(len(part) + 3 * LONGEST_NUMBER * (len(stream) + len(ends)), np.uint8),
            np.zeros(4),
        )
        size = _write(
            *words[:3],
            ends,
            stream,
            *binary.score(stream),
            markers,
            "word" in levels,
            "sentence" in levels,
            out,
            sums,
        )
        return out[:size].tobytes(), sums

    totals = np.zeros(4)
    for text, sums in in_order(task, parts, threads):
        totals += sums
        yield text
    if "summary" in levels:
        total, of_unknown, tokens, unknown = totals.tolist()
        yield (
            f"Perplexity including OOVs:\t{perplexity(total, tokens)}\n"
            f"Perplexity excluding OOVs:\t{perplexity(total - of_unknown, tokens - unknown)}\n"
            f"OOVs:\t{unknown:.0f}\nTokens:\t{tokens:.0f}\n"
        ).encode()


@inline
def _copy(out: Pointer, at: int, source: Pointer, start: int, end: int) -> int:
    for i in range(start, end):
        out[at + i - start] = source[i]
    return at + end - start


@inline
def _write_count(out: Pointer, at: int, count: int) -> int:
    width = 1
    while count >= 10**width:
        width += 1
    for i in range(width - 1, -1, -1):
        out[at + i], count = 48 + count % 10, count // 10
    return at + width


@kernel
def _write(
    text: bytes,
    starts: Ids,
    ends: Ids,
    line_ends: Offsets,
    stream: Ids,
    scores: Floats,
    lengths: Array,
    markers: bool,
    words: bool,
    sentences: bool,
    buffer: Array,
    sums: Floats,
) -> int:
    out, at, word, i = pointer(buffer, np.uint8), 0, 0, 0
    for line_end in line_ends:
        total, unknown = np.float32(0), 0
        i += markers
        while stream[i] != STOP:
            if words:
                if word < line_end:
                    at = _copy(
                        out, at, pointer(text, np.uint8), integer(starts[word]), integer(ends[word])
                    )
                else:
                    at = _copy(out, at, pointer(_CLOSING, np.uint8), integer(0), integer(4))
                out[at] = 61
                at = _write_count(out, at + 1, integer(stream[i]))
                out[at] = 32
                at = _write_count(out, at + 1, integer(lengths[i]))
                out[at] = 32
                at = write_number(out, at + 1, scores[i]) + 1
                out[at - 1] = 9
            if stream[i] == 0 and word < line_end:
                unknown, sums[1] = unknown + 1, sums[1] + scores[i]
            total, word, i = total + np.float32(scores[i]), min(word + 1, line_end), i + 1
            sums[2] += 1
        sums[0], sums[3], i = sums[0] + total, sums[3] + unknown, i + 1
        if sentences:
            at = write_number(
                out,
                _copy(out, at, pointer(_TOTAL, np.uint8), integer(0), integer(7)),
                np.float64(total),
            )
            at = (
                _write_count(
                    out, _copy(out, at, pointer(_OOV, np.uint8), integer(0), integer(6)), unknown
                )
                + 1
            )
            out[at - 1] = 10
    return at
