"""The error model: how likely a misspelling is, given the word that was meant.

After Brill and Moore (2000), a rule turns up to two letters into up to two others (ph to f, nn to
n), and a misspelling costs its cheapest set of rules. A cost is -log10 of a probability.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import product

import numpy as np
from rapidfuzz.distance import Levenshtein, Prefix

from firth._core.arrays import Array, Floats
from firth._core.intrinsics import Pointer, integer, stack
from firth._core.jit import inline
from firth.spell.alphabet import EDGE, SILENT, VOWELS, Alphabet, neighbours, plain

UNIT = 0.05  # costs are stored as bytes, in these units
LONGEST = 40  # letters in a word that can be corrected

_MOST_CLASSES = 48  # rarer letters share the last class
_SIDE = LONGEST + 3
_CELLS = _SIDE * _SIDE
_PRIOR_STRENGTH = 200  # as many sightings of a rule's letters
_ANY_SLIP = 4e-4  # however many pairs lack it, a slip of one letter stays possible
_EDGE = "\0"


def learn(alphabet: Alphabet, pairs: Iterable[tuple[str, str]], keyboard: str) -> Array:
    """The table of costs, from (misspelling, word) pairs on top of the prior.

    `table[a1, a2, b1, b2]` is the cost of typing b1 b2 for a1 a2, where 0 is no letter.
    """
    size = min(len(alphabet.letters) + 3, _MOST_CLASSES)
    chances = _prior(alphabet, size, keyboard)
    rules, words = Counter[tuple[str, str]](), Counter[str]()
    for typed, meant in pairs:
        if (
            max(len(typed), len(meant)) <= LONGEST
            and 0 < Levenshtein.distance(typed, meant) <= 1 + len(meant) // 2
        ):
            rules.update(_rules(_EDGE + meant + _EDGE, _EDGE + typed + _EDGE))
            words[_EDGE + meant + _EDGE] += 1
    classes = {
        letter: min(alphabet.number(letter), size - 1)
        for letter in set().union(*words, *map("".join, rules))
    }
    classes[_EDGE] = EDGE

    def place(letters: str) -> tuple[int, ...]:
        return (0, 0, *map(classes.__getitem__, letters))[-2:]

    seen, counts = np.zeros((size, size, 1, 1)), np.zeros_like(chances)
    for word, times in words.items():
        for n in range(3):
            for at in range(len(word) - max(n, 1) + 1):
                seen[place(word[at : at + n])] += times
    for (meant, typed), times in rules.items():
        counts[*place(meant), *place(typed)] += times - 0.5  # one sighting proves little
    slips = np.minimum(chances[0, :, 0], _ANY_SLIP)
    chances = (counts + _PRIOR_STRENGTH * chances) / (seen + _PRIOR_STRENGTH)
    chances[0, :, 0] = np.maximum(chances[0, :, 0], slips)
    return np.asarray((-np.log10(chances.clip(1e-30, 0.3)) / UNIT).round().clip(0, 255), np.uint8)


def _rules(meant: str, typed: str) -> Iterator[tuple[str, str]]:
    """Every stretch of the alignment that holds an edit and has up to two letters on each side."""
    start = Prefix.similarity(meant, typed)  # so that of two equal letters, the second goes
    columns = [(meant[start - 1], meant[start - 1])]
    meant, typed = meant[start:], typed[start:]
    for _, a, b, c, d in Levenshtein.opcodes(meant, typed).as_list():
        columns += [
            (meant[a:b][i : i + 1], typed[c:d][i : i + 1]) for i in range(max(b - a, d - c))
        ]
    for first in range(len(columns)):
        source = target = ""
        for letter, other in columns[first : first + 4]:
            source, target = source + letter, target + other
            if source != target and len(source) <= 2 and len(target) <= 2:
                yield source, target


def _prior(alphabet: Alphabet, size: int, keyboard: str) -> Floats:
    """Slips of the finger, and letters that sound or look alike."""
    chances, letters, near = np.zeros((size,) * 4), np.arange(2, size), neighbours(keyboard)
    chances[0, 2:, 0, 2:], chances[0, 0, 0, 2:], chances[0, 2:, 0, 0] = 4e-4, 3e-4, 2e-2
    chances[letters, letters, 0, letters], chances[0, letters, letters, letters] = 0.15, 1e-2
    a, b = np.meshgrid(letters, letters)
    chances[a, b, b, a] = 2e-2
    for (i, meant), (j, typed) in product(enumerate(alphabet.letters[: size - 3], 3), repeat=2):
        if (meant, typed) in near:
            chances[0, i, 0, j] += 4e-3
            chances[0, i, i, j] = chances[0, i, j, i] = 2e-3
        if plain(meant) == plain(typed):
            chances[0, i, 0, j] += 0.1
        elif {plain(meant), plain(typed)} <= set(VOWELS) or SILENT != alphabet.sounds[
            i, 0, 0
        ] == alphabet.sounds[j, 0, 0]:
            chances[0, i, 0, j] += 1e-2
        if alphabet.sounds[i, j, 1] == 2 and (sound := alphabet.sounds[i, j, 0]) < size:
            chances[i, j, 0, sound], chances[0, sound, i, j] = 5e-2, 3e-3
    return chances


@inline
def cost(table: Pointer, size: int, meant: Pointer, m: int, typed: Pointer, n: int) -> float:
    """The cheapest way from one word to another. Shared ends are cut off, but for one letter."""
    head = tail = 0
    while head < min(m, n) and meant[head] == typed[head]:
        head += 1
    while head + tail < min(m, n) and meant[m - 1 - tail] == typed[n - 1 - tail]:
        tail += 1
    a, b, cells = stack(_SIDE, np.int64), stack(_SIDE, np.int64), stack(_CELLS, np.int32)
    rows, columns = m - head - tail + 2, n - head - tail + 2
    a[0] = b[0] = 0
    for i in range(1, rows + 1):
        a[i] = min(integer(meant[head + i - 2]), size - 1) if 0 <= head + i - 2 < m else EDGE
    for j in range(1, columns + 1):
        b[j] = min(integer(typed[head + j - 2]), size - 1) if 0 <= head + j - 2 < n else EDGE
    for i in range(rows + 1):
        for j in range(columns + 1):
            best = 0 if i + j == 0 else 9999
            if (
                i
                and j
                and a[i] == b[j]
                and (
                    a[i] < size - 1
                    or i in (1, rows)
                    or meant[head + i - 2] == typed[min(max(head + j - 2, 0), n - 1)]
                )
            ):
                best = cells[(i - 1) * _SIDE + j - 1]
            for down in range(min(i, 2) + 1):
                rule = (a[i - 1] * size + a[i] if down == 2 else a[i] * down) * size * size
                at = (i - down) * _SIDE + j
                if down:
                    best = min(best, cells[at] + table[rule])
                if j:
                    best = min(best, cells[at - 1] + table[rule + b[j]])
                if j > 1:
                    best = min(best, cells[at - 2] + table[rule + b[j - 1] * size + b[j]])
            cells[i * _SIDE + j] = best
    return float(UNIT * cells[rows * _SIDE + columns])
