"""Descriptive statistics of a corpus and of its documents."""

import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from firth._core.arrays import Array, offsets_of
from firth._core.results import Record, Table
from firth.analysis.index import WINDOW, Index
from firth.analysis.noted import Noted

_NOTE = (
    f"moving_ttr: the mean share of distinct words in each run of {WINDOW} words, which does not "
    "depend on length. readability: Coleman-Liau's US school grade, made for English. "
    "distinctive: the highest relative frequency x log10(documents / documents with the word)."
)


class Spread(NamedTuple):
    length_of: str
    mean: float
    median: float
    mode: int
    standard_deviation: float
    longest: int


class Bar(NamedTuple):
    length_of: str
    length: int
    number: int


class Lengths(Table[Bar]):
    """How many words have each number of letters, and sentences each number of words."""


class DocumentRow(NamedTuple):
    document: str
    words: int
    distinct_words: int
    words_seen_once: int
    type_token_ratio: float | None
    moving_ttr: float | None
    sentences: int
    sentence_length: float | None
    word_length: float | None
    readability: float | None
    distinctive: str


@dataclass(frozen=True, repr=False)
class Summary(Record):
    """A word is a token with a letter or a digit. `readability` is Coleman-Liau's school grade."""

    documents: int
    sentences: int
    words: int
    distinct_words: int
    words_seen_once: int
    type_token_ratio: float
    moving_ttr: float | None
    readability: float
    language: str | None
    commonest: tuple[str, ...]
    lengths: Table[Spread]
    left_out: dict[str, str] | None
    histograms: Lengths = field(repr=False)


def summary(index: Index, stopped: Array) -> Summary:
    """The corpus as a whole."""
    words, lengths = len(index.ids), np.diff(index.sentences)
    histograms = {
        "words, in letters": np.bincount(index.letters, index.written_counts).astype(np.int64),
        "sentences, in words": np.bincount(lengths[lengths > 0]),
    }
    sentences, windows = (
        np.count_nonzero(lengths),
        (np.diff(index.documents) - WINDOW + 1).clip(0).sum(),
    )
    return Summary(
        len(index.documents) - 1,
        int(sentences),
        words,
        len(index.terms),
        int(np.count_nonzero(index.counts == 1)),
        len(index.terms) / words,
        float(index.bags.variety.sum() / windows / WINDOW) if windows else None,
        _readability(int(index.document_letters.sum()), words, int(sentences)),
        index.language,
        tuple(index.terms[term] for term in np.flatnonzero(~stopped)[:10]),
        Table(_spread(name, counts) for name, counts in histograms.items()),
        dict(index.corpus.left_out) or None,
        Lengths(
            Bar(name, int(n), int(counts[n]))
            for name, counts in histograms.items()
            for n in counts.nonzero()[0]
        ),
    )


def _readability(letters: int, words: int, sentences: int) -> float:
    return 5.88 * letters / words - 29.6 * sentences / words - 15.8


def _spread(name: str, counts: Array) -> Spread:
    values, total = np.arange(len(counts)), int(counts.sum())
    mean = float(values @ counts / total)
    middle = counts.cumsum().searchsorted([(total - 1) // 2, total // 2], "right")
    deviation = math.sqrt((values - mean) ** 2 @ counts / max(total - 1, 1))
    return Spread(
        name, mean, float(middle.mean()), int(counts.argmax()), deviation, len(counts) - 1
    )


def documents(index: Index, stopped: Array, chosen: slice) -> Noted[DocumentRow]:
    """A row for each document."""
    bags, count = index.bags, len(index.names)
    rarity = np.log10(count / index.in_documents) * ~stopped
    sentences = np.diff(offsets_of(np.diff(index.sentences) > 0)[index.corpus.document_offsets])
    columns = np.diff(index.documents), sentences, index.document_letters, bags.variety

    def row(d: int, words: int, sentences: int, letters: int, variety: int) -> DocumentRow:
        terms, counts = (array[bags.offsets[d] : bags.offsets[d + 1]] for array in bags[1:3])
        scores = counts * rarity[terms]
        best = np.flatnonzero(scores > 0)
        best = best[np.argsort(-scores[best], kind="stable")[:5]]
        return DocumentRow(
            index.names[d],
            words,
            len(terms),
            int(np.count_nonzero(counts == 1)),
            _ratio(len(terms), words),
            _ratio(variety, WINDOW * (words - WINDOW + 1)),
            sentences,
            _ratio(words, sentences),
            _ratio(letters, words),
            _readability(letters, words, sentences) if words else None,
            ", ".join(index.terms[term] for term in terms[best]),
        )

    rows = map(row, range(count)[chosen], *(column[chosen].tolist() for column in columns))
    return Noted(rows, DocumentRow._fields, _NOTE, count)


def _ratio(a: int, b: int) -> float | None:
    return a / b if b > 0 else None


class Zipf(Noted[tuple[Any, ...]]):
    """Counts at evenly spaced log ranks, beside the power law that fits them."""


class Growth(Noted[tuple[Any, ...]]):
    """The distinct words so far, beside the power law that fits them."""


def zipf(index: Index) -> Zipf:
    ranks = _log_spaced(len(index.terms))
    counts, words = index.counts[ranks - 1], [index.terms[rank - 1] for rank in ranks]
    fitted, law = _power_law(ranks, counts, "rank")
    rows = zip(ranks.tolist(), words, counts.tolist(), fitted, strict=True)
    return Zipf(
        rows,
        ["rank", "term", "count", "fitted"],
        f"Least squares on the logarithms: count = {law}. Zipf's law has the power -1.",
    )


def growth(index: Index) -> Growth:
    read = index.segments(200)[1:]
    distinct = np.sort(index.positions[index.starts[:-1]]).searchsorted(read)
    fitted, law = _power_law(read, distinct, "words")
    rows = zip(read.tolist(), distinct.tolist(), fitted, strict=True)
    return Growth(
        rows,
        ["words", "distinct_words", "fitted"],
        f"Heaps' law, by least squares on the logarithms: distinct words = {law}.",
    )


def _log_spaced(count: int) -> Array:
    return np.unique(np.geomspace(1, count, 200).round().astype(np.int64))


def _power_law(x: Array, y: Array, name: str) -> tuple[list[float], str]:
    power, scale = np.polyfit(np.log(x), np.log(y), 1) if len(x) > 1 else (0.0, np.log(y[0]))
    return (np.exp(scale) * x**power).tolist(), f"{np.exp(scale):,.1f} x {name}^{power:.2f}"
