"""Reading the trigram model that PocketSphinx ships, whose own ARPA export stops halfway."""

import struct
from pathlib import Path

import numpy as np

LOG_BASE = np.log10(1.0001)
LEVELS = 1 << 16  # values are quantised to this many


def read(path: Path) -> tuple[list[str], list[tuple[np.ndarray, ...]]]:
    """The words, and for each order: rows of word ids, log10 probabilities and back-offs."""
    data = path.read_bytes()
    magic, order, *counts = struct.unpack_from("<19sB3I", data)
    assert (magic, order) == (b"Trie Language Model", 3)
    at = 32 + 4  # past the counts and the kind of quantiser
    tables = np.frombuffer(data, "<f4", 3 * LEVELS, at).reshape(3, LEVELS) * LOG_BASE
    at += 12 * LEVELS
    unigrams = np.frombuffer(data, "<f4,<f4,<u4", counts[0] + 1, at)
    at += unigrams.nbytes

    def records(count, *widths):
        nonlocal at
        size = ((count + 1) * sum(widths) + 7) // 8 + 8
        windows = np.ndarray(size - 7, "<u8", data, at, (1,))
        at += size
        for offset, width in zip(np.cumsum([0, *widths]), widths, strict=False):
            bits = np.arange(count + 1) * sum(widths) + offset
            yield (windows[bits >> 3] >> (bits & 7).astype(np.uint64)).astype(int) & (
                1 << width
            ) - 1

    # The trie runs from an n-gram's last word back to its first.
    word_bits = counts[0].bit_length()
    second, backoff, chance, children = records(
        counts[1], word_bits, 16, 16, counts[2].bit_length()
    )
    third, last_chance = records(counts[2], word_bits, 16)
    words = data[at + 4 :].decode().split("\0")[: counts[0]]
    last = np.repeat(np.arange(counts[0]), np.diff(unigrams["f2"]))
    bigrams = np.stack([second[: len(last)], last], axis=1)
    suffixes = np.repeat(bigrams, np.diff(children[: len(last) + 1]), axis=0)
    trigrams = np.column_stack([third[: len(suffixes)], suffixes])
    return words, [
        (
            np.arange(counts[0])[:, None],
            unigrams["f0"][:-1] * LOG_BASE,
            unigrams["f1"][:-1] * LOG_BASE,
        ),
        (bigrams, tables[0][chance[: len(last)]], tables[1][backoff[: len(last)]]),
        (trigrams, tables[2][last_chance[: len(trigrams)]], np.zeros(len(trigrams))),
    ]
