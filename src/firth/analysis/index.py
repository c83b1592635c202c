"""The words of a corpus without its punctuation, and where each one occurs.

All that takes a pass over the whole text is done here once, so that queries are quick. A term is
a distinct word, and terms are numbered from the commonest. A position counts words.
"""

import re
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from firth._core.arrays import (
    Array,
    Ids,
    Offsets,
    cut,
    group,
    index_type,
    offsets_of,
    tally,
)
from firth._core.errors import InputError, one_of
from firth._core.jit import kernel
from firth._core.threads import run
from firth.analysis.language import FORMS, detect, languages, roots, without_elision
from firth.text.corpus import Corpus
from firth.text.vocabulary import SPECIALS

WINDOW = 100  # words, for the moving-average type-token ratio
SEGMENTS = 10  # stand in for documents where there is only one


class Bags(NamedTuple):
    """Slice i has the terms `terms[offsets[i]:offsets[i + 1]]`, each with its count.

    `variety` is the sum, over each run of WINDOW words in the slice, of its distinct terms.
    """

    offsets: Offsets
    terms: Ids
    counts: Array
    variety: Offsets


class Index:
    """`ids[position]` is a term.

    `sentences` and `documents` have the positions where each starts.
    """

    def __init__(self, corpus: Corpus, language: str | None, forms: str) -> None:
        if corpus.weights is not None:
            raise InputError("A weighted corpus has no running text. Read it without weights.")
        self.corpus, self.forms, self.places = corpus, one_of("forms", forms, FORMS), corpus.places
        words, frequencies = corpus.vocabulary.words, corpus.frequencies()
        self.letters = np.array(
            [len(w) if w.isalnum() else sum(map(str.isalnum, w)) for w in words], np.int32
        )
        self.letters[: len(SPECIALS)] = 0
        self.written_counts = frequencies * (self.letters > 0)
        used = np.argsort(-self.written_counts, kind="stable")[
            : np.count_nonzero(self.written_counts)
        ]
        if not len(used):
            raise InputError("The corpus has no words. Give a text that has some.")
        spelt, counts = corpus.vocabulary.spell(used.tolist()), frequencies[used]
        self.language = (
            one_of("language", language, languages())
            if language
            else detect(spelt[:100], counts[:100].tolist(), int(counts.sum()))
        )
        term_of = np.full(len(words), -1, np.int32)
        term_of[used] = self._number_terms(spelt, counts)
        self.ids, self.tokens = (
            np.empty(counts.sum(), np.int32),
            np.empty(counts.sum(), index_type(len(corpus.ids))),
        )
        self.sentences, sentence_letters = (
            np.zeros(len(corpus) + 1, np.int64),
            np.zeros(len(corpus) + 1, np.int64),
        )
        _keep_words(
            corpus.ids,
            corpus.offsets,
            term_of,
            self.letters,
            self.ids,
            self.tokens,
            self.sentences,
            sentence_letters,
        )
        self.documents = self.sentences[corpus.document_offsets]
        self.document_letters = np.diff(sentence_letters[corpus.document_offsets])
        self.opens = np.zeros(len(self.ids) + 1, bool)  # whether a sentence starts at each position
        self.opens[self.sentences] = True
        self.spread_over = self.documents if len(self.documents) > 2 else self.segments(SEGMENTS)
        jobs: list[Any] = [lambda: group(self.ids, len(self.terms)), self._measure]
        (self.positions, self.starts), _ = run("Indexing", lambda job: job(), jobs, None)

    def _number_terms(self, words: list[str], counts: Array) -> Array:
        plain = without_elision(words, self.language)
        keys = roots(plain, self.forms, self.language)
        labels = dict(
            zip(keys[::-1], (plain if self.forms == "stem" else keys)[::-1], strict=True)
        )  # a stem's commonest form
        in_order = sorted(labels)
        places = dict(zip(in_order, range(len(in_order)), strict=True))
        numbers = np.fromiter(map(places.__getitem__, keys), np.int64, len(keys))
        totals = np.bincount(numbers, counts).astype(np.int64)
        self.alphabetical = np.argsort(-totals, kind="stable")  # each term's place in that order
        ranked = list(map(in_order.__getitem__, self.alphabetical.tolist()))
        self.terms, self.counts = list(map(labels.__getitem__, ranked)), totals[self.alphabetical]
        self.by_key = dict(zip(ranked, range(len(ranked)), strict=True))
        return np.argsort(self.alphabetical)[numbers]

    def _measure(self) -> None:
        self.bags = self.bags_of(self.documents)
        self.in_documents = tally(self.bags.terms, len(self.terms))
        bags = self.bags if self.spread_over is self.documents else self.bags_of(self.spread_over)
        sizes = np.repeat(np.diff(self.spread_over) / len(self.ids), np.diff(bags.offsets))
        excess = np.maximum(bags.counts / self.counts[bags.terms] - sizes, 0)
        self.dispersion: Array = np.bincount(bags.terms, excess, len(self.terms))  # Gries' DP

    def bags_of(self, cuts: Offsets) -> Bags:
        """The terms of each slice between neighbouring positions."""
        parts, variety = [], np.zeros(len(cuts) - 1, np.int64)
        sizes, scratch = np.zeros_like(variety), np.zeros((len(self.terms), 2), self.tokens.dtype)
        for first, last in cut(cuts, 1 << 22):
            room = min(int(cuts[last] - cuts[first]), (last - first) * len(self.terms))
            terms, counts = np.empty(room, np.int32), np.empty(room, self.tokens.dtype)
            size = _fill_bags(
                self.ids,
                cuts[first : last + 1],
                scratch,
                terms,
                counts,
                sizes[first:],
                variety[first:],
            )
            parts.append((terms[:size], counts[:size]))
        terms, counts = map(np.concatenate, zip(*parts, strict=True))
        return Bags(offsets_of(sizes), terms, counts, variety)

    def segments(self, count: int) -> Offsets:
        """The positions that cut the whole into equal parts."""
        count = min(count, len(self.ids))
        return np.arange(count + 1) * len(self.ids) // count

    def where(self, term: int) -> Array:
        """The positions of a term, in order."""
        found: Array = self.positions[self.starts[term] : self.starts[term + 1]]
        return found

    def keys(self, words: list[str]) -> list[str]:
        """What `by_key` calls these typed words."""
        plain = list(map(self.corpus.tokenizer.normalise, words))
        return roots(without_elision(plain, self.language), self.forms, self.language)

    def named(self, label: str) -> str:
        """A document's name, given that or its short label."""
        return self.names[self.labels.index(label)] if label in self.labels else label

    def document_of(self, positions: Any) -> Any:
        return self.documents.searchsorted(positions, "right") - 1

    @cached_property
    def names(self) -> list[str]:
        return [document.name for document in self.corpus.documents]

    @cached_property
    def labels(self) -> list[str]:
        """Short names for the documents, all different."""
        short = [
            re.sub(r"\.[a-z]\w{1,4}(\.gz|\.xz|\.bz2|\.zst)?$", "", name) for name in self.names
        ]
        for names in [name.rpartition("/")[2] for name in short], short, self.names:
            if len(set(names)) == len(names):
                return names
        return [f"{name} ({number})" for number, name in enumerate(self.names, 1)]


@kernel
def _keep_words(
    source: Ids,
    offsets: Offsets,
    term_of: Ids,
    letters: Ids,
    ids: Ids,
    tokens: Array,
    sentences: Offsets,
    letter_sums: Offsets,
) -> None:
    size = total = 0
    for s in range(len(offsets) - 1):
        for i in range(offsets[s], offsets[s + 1]):
            if term_of[source[i]] >= 0:
                ids[size], tokens[size] = term_of[source[i]], i
                size, total = size + 1, total + letters[source[i]]
        sentences[s + 1], letter_sums[s + 1] = size, total


@kernel
def _fill_bags(
    ids: Ids,
    cuts: Offsets,
    seen: Array,
    terms: Ids,
    counts: Array,
    sizes: Offsets,
    variety: Offsets,
) -> int:
    """`seen` counts each term in the slice and in the window, and is left all 0."""
    size = 0
    for s in range(len(cuts) - 1):
        first, distinct, total = size, 0, 0
        for i in range(cuts[s], cuts[s + 1]):
            if not seen[ids[i], 0]:
                terms[size] = ids[i]
                size += 1
            seen[ids[i], 0] += 1
            distinct += seen[ids[i], 1] == 0
            seen[ids[i], 1] += 1
            if i - cuts[s] >= WINDOW - 1:
                total += distinct
                seen[ids[i - WINDOW + 1], 1] -= 1
                distinct -= seen[ids[i - WINDOW + 1], 1] == 0
        for k in range(first, size):
            counts[k] = seen[terms[k], 0]
            seen[terms[k], 0] = seen[terms[k], 1] = 0
        sizes[s], variety[s] = size - first, total
    return size
