"""Turning a stream of text into integer ids, on several threads."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple, TypeVar

import numpy as np

from firth._core.arrays import Array, Ids, Offsets, offsets_of, spans, tally
from firth._core.errors import InputError
from firth._core.threads import in_order
from firth.text.tokenizer import Tokenizer
from firth.text.vocabulary import (
    END,
    SPECIALS,
    START,
    Spellings,
    Vocabulary,
    VocabularyBuilder,
    encode,
)
from firth.text.words import PADDING, Words, pack

T = TypeVar("T")


class Numbered(NamedTuple):
    """Tokens as ids, where each sentence starts, and how many sentences each piece of text had."""

    vocabulary: Vocabulary
    ids: Ids
    offsets: Offsets
    sentences: Offsets
    casing: Spellings | None = None


def batched(items: Iterable[T], size_of: Callable[[T], int], size: int) -> Iterator[list[T]]:
    """Lists of neighbouring items whose sizes add up to about `size`."""
    batch, total = [], 0
    for item in items:
        batch.append(item)
        total += size_of(item) + 1
        if total >= size:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch


class Batch(NamedTuple):
    """Some tokens' ids, the length of each sentence, and the sentences of each piece of text."""

    ids: Ids
    lengths: Ids
    sentences: Offsets


def number(
    batches: Iterable[T], split: Callable[[T], tuple[Words, Offsets]], threads: int | None
) -> Numbered:
    """Give each token an id, in order of first appearance whatever the number of threads."""
    builder = VocabularyBuilder()
    return joined(numbered(builder, batches, split, threads), builder)


def numbered(
    builder: VocabularyBuilder,
    batches: Iterable[T],
    split: Callable[[T], tuple[Words, Offsets]],
    threads: int | None,
) -> Iterator[Batch]:
    """Threads look words up in a copy of the vocabulary so far; this thread adds those
    they miss.
    """
    known, missed = builder.snapshot(), 0

    def look_up(batch: T) -> tuple[Words, Offsets, Ids]:
        words, sentences = split(batch)
        return words, sentences, known.find(words)

    for words, sentences, found in in_order(look_up, batches, threads):
        missed += builder.add_missing(words, found)
        if missed > len(builder) // 2:
            known, missed = builder.snapshot(), 0
        yield Batch(found, np.diff(words.line_ends, prepend=np.int32(0)), sentences)


def joined(batches: Iterable[Batch], builder: VocabularyBuilder) -> Numbered:
    """Batches end to end, with the vocabulary that `builder` has after them."""
    ids, lengths, counts = np.empty(1 << 16, np.int32), [np.zeros(0, np.int32)], [np.zeros(0, int)]
    used = 0
    for batch in batches:
        if used + len(batch.ids) > len(ids):
            ids.resize((used + len(batch.ids)) * 3 // 2, refcheck=False)
        ids[used : used + len(batch.ids)] = batch.ids
        used += len(batch.ids)
        lengths.append(batch.lengths)
        counts.append(batch.sentences)
    ids.resize(used, refcheck=False)
    offsets = offsets_of(np.concatenate(lengths))
    return Numbered(builder.snapshot(), ids, offsets, np.concatenate(counts))


class Forms:
    """The ways in which prose writes its words. Form i is the word `word_of[i]` of `vocabulary`."""

    def __init__(self, written: Vocabulary, tokenizer: Tokenizer) -> None:
        forms = tokenizer.normalise(" ".join(written), keep_case=True)
        words = encode(tokenizer.normalise(forms)).split(b" ")
        self.vocabulary, self.word_of = Vocabulary.numbering(pack(words))
        self.folds_case = not tokenizer.keep_case and tokenizer.unit == "word"
        self._forms = forms.split(" ") if self.folds_case else []
        self.cased = np.array([form[0].isalnum() for form in self._forms], bool)

    def usual(self, everywhere: Array, opening: Array) -> Spellings:
        """Each word's commonest form, not counting capitals that only start a sentence."""
        forms, word_of = self._forms, self.word_of
        capital = np.array([form != form.lower() for form in forms])
        ranked = np.lexsort((everywhere, ~capital, everywhere - capital * opening, word_of))
        best = ranked[np.diff(word_of[ranked], append=-1) != 0]
        data = np.frombuffer(
            encode(" ".join([*map(forms.__getitem__, best.tolist()), ""])), np.uint8
        )
        ends = np.flatnonzero(data == 32)
        letters = np.append(data[data != 32], np.frombuffer(PADDING, np.uint8))
        return Spellings(letters, np.append(0, ends - np.arange(len(ends))))


def openings(ids: Ids, offsets: Offsets, cased: Array) -> Array:
    """How often each form is the first word of a sentence."""
    first, last = offsets[:-1], offsets[1:] - 1
    for _ in range(2):  # past an opening quote or bracket
        first = np.where(cased[ids[first]], first, np.minimum(first + 1, last))
    return tally(ids[first], len(cased))


def merge_forms(text: Numbered, tokenizer: Tokenizer) -> Numbered:
    """Give all the written forms of a word one id, and note which form is the usual one."""
    forms, casing = Forms(text.vocabulary, tokenizer), None
    if forms.folds_case:
        everywhere = tally(text.ids, len(text.vocabulary))
        casing = forms.usual(everywhere, openings(text.ids, text.offsets, forms.cased))
    for start, stop in spans(len(text.ids), 1 << 20):
        text.ids[start:stop] = forms.word_of.take(text.ids[start:stop])
    return text._replace(vocabulary=forms.vocabulary, casing=casing)


def without_markers(
    ids: Ids, offsets: Offsets, place_of: Callable[[int], str]
) -> tuple[Ids, Offsets]:
    """Drop a literal <s> that starts a sentence and a </s> that ends one; refuse any other."""
    wrapping, inside = stray_markers(ids, offsets)
    if len(inside):
        raise InputError(
            f"{place_of(int(np.searchsorted(offsets, inside[0], 'right')) - 1)}: "
            f"{SPECIALS[ids[inside[0]]]} stands inside a sentence, but it is "
            "reserved for marking where sentences start and end. Remove it or rename it."
        )
    if not len(wrapping):
        return ids, offsets
    return np.delete(ids, wrapping), offsets - np.searchsorted(wrapping, offsets)


def stray_markers(ids: Ids, offsets: Offsets) -> tuple[Array, Array]:
    """The positions of literal <s> and </s>: those that wrap their sentence, and the others."""
    found = [
        start + np.flatnonzero(ids[start:stop] < len(SPECIALS))
        for start, stop in spans(len(ids), 1 << 22)
    ]
    places = np.concatenate([np.zeros(0, np.int64), *found])
    places = places[ids[places] >= START]
    sentence = np.searchsorted(offsets, places, "right") - 1
    edge = np.where(ids[places] == END, offsets[sentence + 1] - 1, offsets[sentence])
    return places[places == edge], places[places != edge]
