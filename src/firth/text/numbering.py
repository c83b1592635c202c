"""Turning a stream of text into integer ids, on several threads."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple, TypeVar

import numpy as np

from firth._core.arrays import Array, Ids, Offsets, offsets_of, spans, tally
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


def number(
    batches: Iterable[T], split: Callable[[T], tuple[Words, Offsets]], threads: int | None
) -> Numbered:
    """Give each token an id, in order of first appearance whatever the number of threads.

    Threads look words up in a copy of the vocabulary so far; this thread adds the few they miss.
    """
    builder = VocabularyBuilder()
    known, missed = builder.snapshot(), 0

    def look_up(batch: T) -> tuple[Words, Offsets, Ids]:
        words, sentences = split(batch)
        return words, sentences, known.find(words)

    ids, lengths, counts = np.empty(1 << 16, np.int32), [np.zeros(0, np.int32)], [np.zeros(0, int)]
    used = 0
    for words, sentences, found in in_order(look_up, batches, threads):
        missed += builder.add_missing(words, found)
        if missed > len(builder) // 2:
            known, missed = builder.snapshot(), 0
        if used + len(found) > len(ids):
            ids.resize((used + len(found)) * 3 // 2, refcheck=False)
        ids[used : used + len(found)] = found
        used += len(found)
        lengths.append(np.diff(words.line_ends, prepend=np.int32(0)))
        counts.append(sentences)
    ids.resize(used, refcheck=False)
    offsets = offsets_of(np.concatenate(lengths))
    return Numbered(builder.snapshot(), ids, offsets, np.concatenate(counts))


def merge_forms(text: Numbered, tokenizer: Tokenizer) -> Numbered:
    """Give all the written forms of a word one id, and note which form is the usual one."""
    forms = tokenizer.normalise(" ".join(text.vocabulary), keep_case=True)
    words = encode(tokenizer.normalise(forms)).split(b" ")
    vocabulary, word_of = Vocabulary.numbering(pack(words))
    casing = None
    if not tokenizer.keep_case and tokenizer.unit == "word":
        casing = _usual_forms(text, forms.split(" "), word_of)
    for start, stop in spans(len(text.ids), 1 << 20):
        text.ids[start:stop] = word_of.take(text.ids[start:stop])
    return text._replace(vocabulary=vocabulary, casing=casing)


def _usual_forms(text: Numbered, forms: list[str], word_of: Ids) -> Spellings:
    """Each word's commonest form, not counting capitals that only start a sentence."""
    cased = np.array([form[0].isalnum() for form in forms])
    capital = np.array([form != form.lower() for form in forms])
    first, last = text.offsets[:-1], text.offsets[1:] - 1
    for _ in range(2):  # past an opening quote or bracket
        first = np.where(cased[text.ids[first]], first, np.minimum(first + 1, last))
    everywhere = tally(text.ids, len(forms))
    inside = everywhere - capital * tally(text.ids[first], len(forms))
    ranked = np.lexsort((everywhere, ~capital, inside, word_of))
    best = ranked[np.diff(word_of[ranked], append=-1) != 0]
    data = np.frombuffer(encode(" ".join([*map(forms.__getitem__, best.tolist()), ""])), np.uint8)
    ends = np.flatnonzero(data == 32)
    return Spellings(
        np.append(data[data != 32], np.frombuffer(PADDING, np.uint8)),
        np.append(0, ends - np.arange(len(ends))),
    )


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
