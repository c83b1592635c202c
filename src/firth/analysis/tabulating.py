"""The tables of frequencies that projections of a corpus start from."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from firth._core.arrays import Array, Floats, owners_of, ranges
from firth.analysis.index import Index
from firth.analysis.parts import Parts
from firth.analysis.projection import MOST_POINTS, Side
from firth.analysis.query import Hits

FREQUENCIES = {"raw": "raw counts", "relative": "relative frequencies", "tfidf": "TF-IDF weights"}
_SENTENCES = 500


class Tabulated(NamedTuple):
    """A row for each term, a column for each part or sentence, and what to tell the reader."""

    table: Floats
    terms: Side
    parts: Side
    notes: list[str]


def _sample(count: int, most: int, kind: str, notes: list[str]) -> Array:
    if count > most:
        notes.append(f"This is an evenly spaced sample of {most:,} of the {count:,} {kind}s.")
    return np.unique(np.linspace(0, count - 1, min(count, most)).round().astype(int))


def by_part(
    index: Index,
    parts: Parts,
    ranked: Array,
    top: int,
    added: list[Hits],
    frequency: str,
    groups: Sequence[str] | None,
) -> Tabulated:
    """The `top` of the `ranked` terms, and the `added` series."""
    notes: list[str] = []
    chosen = _sample(len(parts.labels), MOST_POINTS, parts.kind, notes)
    if frequency == "tfidf":  # which is 0 for a term that is everywhere
        ranked = ranked[: top + 5000]
        everywhere = np.zeros(len(ranked), bool)
        for first in range(0, len(ranked), 500):
            if first - everywhere.sum() < top:
                everywhere[first : first + 500] = parts.counts(
                    map(index.where, ranked[first : first + 500]), chosen
                ).all(axis=1)
        ranked = ranked[~everywhere]
        notes.append(f"Terms found in every {parts.kind} have a TF-IDF of 0, and are passed over.")
    series = {index.terms[t]: index.where(t) for t in ranked[:top]} | {
        hits.label: hits.starts for hits in added
    }
    counts, sizes = parts.counts(series.values(), chosen), parts.sizes[chosen]
    table = counts if frequency == "raw" else counts / sizes.clip(1)
    if frequency == "tfidf":
        table = table * np.log10(len(chosen) / np.count_nonzero(counts, axis=1).clip(1))[:, None]
    side = Side(
        parts.kind, [parts.labels[i] for i in chosen], sizes, groups and [groups[i] for i in chosen]
    )
    return Tabulated(table, Side("term", list(series), counts.sum(axis=1)), side, notes)


def by_sentence(
    index: Index, ranked: Array, top: int, hits: Hits | None, groups: Sequence[str] | None
) -> Tabulated:
    """TF-IDF weights, scaled to length 1, of the terms that are commonest in the chosen
    sentences.
    """
    notes = [
        "Sentences are TF-IDF weights of their terms, scaled to length 1. Sharing no term, two are "
        "as far apart as can be."
    ]
    sentences = np.flatnonzero(np.diff(index.sentences) >= 4)
    if hits is not None:
        sentences = np.unique(index.sentences.searchsorted(hits.starts, "right") - 1)
    sentences = sentences[_sample(len(sentences), _SENTENCES, "sentence", notes)]
    starts, ends = index.sentences[sentences], index.sentences[sentences + 1]
    positions, offsets = ranges(index.sentences, sentences)
    ids, owners = index.ids[positions], owners_of(offsets)
    seen = np.bincount(ids, minlength=len(index.terms))[ranked]
    terms = np.sort(ranked[np.argsort(-seen, kind="stable")[: min(top, np.count_nonzero(seen))]])
    kept, counts = np.isin(ids, terms), np.zeros((len(terms), len(sentences)))
    np.add.at(counts, (terms.searchsorted(ids[kept]), owners[kept]), 1)
    table = counts * np.log10(len(sentences) / np.count_nonzero(counts, axis=1).clip(1))[:, None]
    table /= np.linalg.norm(table, axis=0).clip(1e-12)
    spans = (
        index.places.spans[index.tokens[starts], 0],
        index.places.spans[index.tokens[np.minimum(ends, starts + 6) - 1], 1],
    )
    labels = [
        f"{n + 1}: {' '.join(index.places.between(a, b).split())}"
        for n, a, b in zip(sentences, *spans, strict=True)
    ]
    side = Side("sentence", labels, None, groups and [groups[d] for d in index.document_of(starts)])
    return Tabulated(table, Side("term", [index.terms[t] for t in terms]), side, notes)
