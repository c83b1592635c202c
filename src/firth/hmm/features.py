"""What a tagger sees of each word, as 64-bit hashes.

Model files hold these hashes, so the attributes and their hashing are part of the format.
A template is up to three (attribute, offset) pairs, and a feature is its values at one word.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from firth._core.arrays import Array, Ids, Offsets, offsets_of
from firth._core.intrinsics import Pointer, integer, pointer
from firth._core.jit import inline, kernel
from firth.hmm.index import Index, value_of
from firth.text import characters
from firth.text.characters import DIGIT, LETTER, LOWER, MARK, SOLO, UPPER
from firth.text.tokenizer import Tokenizer
from firth.text.words import scramble

Sentences: TypeAlias = Sequence[Sequence[str]]

# Attributes. The last five come from the lexicon, and are 0 for a word that it lacks.
(
    NOTHING, FORM, WORD, SHAPE, CASE, STYLE, LENGTH,
    SUFFIX1, SUFFIX2, SUFFIX3, SUFFIX4, SUFFIX5, PREFIX1, PREFIX2, PREFIX3, PREFIX4,
    FORM_TAGS, WORD_TAGS, BEST_TAG, STEM, TAIL, ATTRIBUTES,
) = range(22)  # fmt: skip
SMALL, CAPITAL, CAPITALS, NUMBER, SIGN, FIRST = 0, 1, 2, 3, 4, 8  # values of CASE
REACH = 3  # the largest offset
TAG_BITS = 11  # a lexicon's value has a word's best tag, from 1, in its lowest bits
BEST_TAG_MASK = (1 << TAG_BITS) - 1

_PLAIN = Tokenizer(keep_case=True)
_PRIME = np.uint64(0x100000001B3)
_SPREAD = np.uint64(0xD6E8FEB86659FD93)
_EDGE = np.uint64(0xED6E)
_scramble = inline(scramble)


class Described(NamedTuple):
    """A row of attributes for each word, and the first word of each sentence."""

    attributes: Array
    offsets: Offsets
    letters: Array  # in lower case, with 0 after each word
    starts: Offsets

    def consult(self, lexicon: Index, words: slice = slice(None)) -> None:
        """Fill in what a lexicon knows of a range of words, and of their parts."""
        _consult(lexicon.buckets, self.letters, self.starts[words.start :], self.attributes[words])

    def features(self, templates: Ids, sentences: slice = slice(None)) -> Array:
        """The key of each [word, template]."""
        offsets = self.offsets[sentences]
        keys = np.empty((offsets[-1] - offsets[0], len(templates)), np.uint64)
        near = np.empty((np.diff(offsets).max(initial=0) + 2 * REACH, ATTRIBUTES), np.uint64)
        _all_keys(self.attributes, offsets, templates, near, keys)
        return keys


def describe(sentences: Sentences) -> Described:
    """The attributes that need no lexicon."""
    offsets = offsets_of(np.fromiter(map(len, sentences), np.int64, len(sentences)))
    text = _PLAIN.normalise("\0".join(map("\0".join, filter(len, sentences)))) + "\0"
    cased, letters = (
        np.frombuffer(form.encode("utf-32-le", "replace"), np.uint32)
        for form in (text, text.replace("İ", "i").lower())
    )
    if len(cased) - np.count_nonzero(cased) > max(offsets[-1], 1):
        return describe([[word.replace("\0", " ") for word in words] for words in sentences])
    attributes, starts = (
        np.empty((offsets[-1], ATTRIBUTES), np.uint64),
        np.zeros(offsets[-1] + 1, np.int64),
    )
    _describe(cased, letters, characters.classes(), offsets, starts, attributes)
    return Described(attributes, offsets, letters, starts)


def template_table(templates: Sequence[Sequence[tuple[int, int]]]) -> Ids:
    """Templates as the places of their attributes, counted from the first of the word's own."""
    places = ([at * ATTRIBUTES + attribute for attribute, at in parts] for parts in templates)
    return np.array([[*three, NOTHING, NOTHING][:3] for three in places], np.int32)


@inline
def _add(code: Any, letter: int) -> Any:
    return (code ^ np.uint64(letter)) * _PRIME


@inline
def _word_key(letters: Pointer, start: int, stop: int) -> Any:
    code = np.uint64(WORD) * _PRIME
    for i in range(start, stop):
        code = _add(code, 48 if 48 <= letters[i] <= 57 else integer(letters[i]))  # digits are alike
    return _scramble(code, _EDGE) | np.uint64(1)


@kernel
def _describe(
    cased: Array, letters: Array, kinds: Array, offsets: Offsets, starts: Offsets, attributes: Array
) -> None:
    text, at = pointer(letters, np.uint32), 0
    for s in range(len(offsets) - 1):
        words = capitals = 0
        opening = FIRST
        for t in range(offsets[s], offsets[s + 1]):
            row, end = pointer(attributes[t], np.uint64), at
            form, shape, before, upper, lower, digits = _EDGE, _PRIME, -1, 0, 0, 0
            while cased[end]:
                kind = integer(kinds[cased[end]])
                form, mark = (
                    _add(form, integer(cased[end])),
                    kind if LOWER <= kind <= MARK else integer(cased[end]),
                )
                if mark != before and mark != MARK:
                    shape = _add(shape, mark)
                upper += kind == UPPER
                lower += (kind == LOWER) | (kind == LETTER) | (kind == SOLO)
                digits += kind == DIGIT
                before, end = mark, end + 1
            case = NUMBER if digits else SMALL if lower else SIGN
            if kinds[cased[at]] == UPPER:
                case = CAPITAL if lower or upper == 1 else CAPITALS
            if not opening and end - at > 2:
                words, capitals = (
                    words + (case <= CAPITALS),
                    capitals + (CAPITAL <= case <= CAPITALS),
                )
            row[NOTHING], row[FORM] = 0, _scramble(form, _PRIME) | np.uint64(1)
            row[WORD], row[SHAPE], row[CASE] = _word_key(text, at, end), shape, case | opening
            row[LENGTH] = min(end - at, 10)
            suffix = prefix = _PRIME
            for k in range(5):
                suffix = _add(suffix, integer(text[end - 1 - k]) if k < end - at else 0)
                row[SUFFIX1 + k] = suffix
            for k in range(4):
                prefix = _add(prefix, integer(text[at + k]) if k < end - at else 0)
                row[PREFIX1 + k] = prefix
            opening, at = opening * (case == SIGN), end + 1
            starts[t + 1] = at
        for t in range(offsets[s], offsets[s + 1]):  # whether capitals say much in this sentence
            usual = 1 + (2 * capitals > words) + (capitals == words) if capitals else 0
            attributes[t, STYLE] = usual + 4 * (attributes[offsets[s], CASE] == SMALL | FIRST)


@kernel
def _consult(lexicon: Array, letters: Array, starts: Offsets, attributes: Array) -> None:
    text = pointer(letters, np.uint32)
    for t in range(len(attributes)):
        row, start, end = pointer(attributes[t], np.uint64), starts[t], starts[t + 1] - 1
        form, word = value_of(lexicon, row[FORM]), value_of(lexicon, row[WORD])
        row[FORM_TAGS], row[WORD_TAGS], row[BEST_TAG] = (
            form,
            word,
            (form if form else word) & BEST_TAG_MASK,
        )
        row[STEM] = row[TAIL] = 0
        if not 3 < end - start < 40:
            continue
        for cut in range(1, min(5, end - start - 2)):  # the longest known start, and what is left
            found = value_of(lexicon, _word_key(text, start, end - cut)) & BEST_TAG_MASK
            if found:
                row[STEM] = _add(row[SUFFIX1 + cut - 1], integer(found))
                break
        for cut in range(1, end - start - 3):  # the longest known end of an unknown word
            if row[WORD_TAGS] or row[TAIL]:
                break
            row[TAIL] = value_of(lexicon, _word_key(text, start + cut, end)) & BEST_TAG_MASK


@inline
def key_at(row: Pointer, places: Pointer, f: int) -> Any:
    """Feature f of the word whose attributes are at `row`, with its neighbours' around them."""
    code = np.uint64(f + 1)
    for p in range(3):
        code = code * _SPREAD + row[places[3 * f + p]]
    return (code ^ code >> np.uint64(32)) * _SPREAD | np.uint64(1)


@kernel
def _all_keys(attributes: Array, offsets: Offsets, places: Ids, near: Array, keys: Array) -> None:
    out, window, size = pointer(keys, np.uint64), pointer(near, np.uint64), len(places)
    for s in range(len(offsets) - 1):
        words, length = pointer(attributes[offsets[s] :], np.uint64), offsets[s + 1] - offsets[s]
        for i in range(length * ATTRIBUTES):
            window[REACH * ATTRIBUTES + i] = words[i]
        for i in range(REACH * ATTRIBUTES):
            window[i] = window[(REACH + length) * ATTRIBUTES + i] = _EDGE
        for t in range(length):
            row, at = pointer(near[REACH + t], np.uint64), (offsets[s] - offsets[0] + t) * size
            for f in range(size):
                out[at + f] = key_at(row, pointer(places, np.int32), f)


def number_features(keys: Array, least: int) -> tuple[Array, Ids]:
    """The keys that occur `least` times, and for each given key its place among them, from 1."""
    ordered = np.sort(keys, axis=None)
    firsts = np.flatnonzero(np.concatenate([[True], ordered[1:] != ordered[:-1]]))
    kept = ordered[firsts[np.diff(firsts, append=len(ordered)) >= least]]
    return kept, Index(kept).find(keys)
