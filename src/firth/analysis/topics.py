"""Topics, by non-negative matrix factorisation of TF-IDF weights (Lee and Seung, 1999)."""

import warnings
from typing import NamedTuple

import numpy as np

from firth._core.arrays import Array
from firth._core.errors import InputError
from firth._core.progress import stage
from firth.analysis.index import Index
from firth.analysis.noted import Noted

_TERMS = 3000
_PASSAGE = 300  # words, or more where that would make over _PASSAGES
_PASSAGES = 4000


class Topic(NamedTuple):
    """`position` starts the passage of that document that has the most of this topic."""

    topic: int
    share: float
    words: str
    strongest_in: str
    position: int


class Topics(Noted[Topic]):
    """`by_document[d, t]` is the share of topic t + 1 in document d."""

    by_document: Array


def topics(index: Index, stopped: Array, count: int, seed: int) -> Topics:
    from scipy.sparse import csr_array
    from sklearn.decomposition import NMF
    from sklearn.feature_extraction.text import TfidfTransformer

    size = max(min(_PASSAGE, len(index.ids) // (4 * count)), len(index.ids) // _PASSAGES, 20)
    lengths = np.diff(index.documents)
    pieces = np.where(lengths > 0, np.maximum(lengths // size, 1), 0)
    owners = np.repeat(np.arange(len(lengths)), pieces)
    steps = np.arange(len(owners)) - np.repeat(pieces.cumsum() - pieces, pieces)
    cuts = np.append(
        index.documents[owners] + steps * lengths[owners] // pieces[owners], len(index.ids)
    )
    bags = index.bags_of(cuts)
    spread = np.bincount(bags.terms, minlength=len(index.terms))
    terms = np.flatnonzero(~stopped & (spread > 1) & (spread <= max(2, len(owners) / 2)))[:_TERMS]
    if min(len(terms), len(owners)) < count:
        raise InputError(
            f"{count} topics need as many passages and recurring terms, and there are "
            f"{len(owners)} and {len(terms)}. Ask for fewer, or give more text."
        )
    table = csr_array(
        (bags.counts.astype(float), bags.terms, bags.offsets), (len(owners), len(index.terms))
    )[:, terms]
    model = NMF(count, init="nndsvda", max_iter=200, tol=1e-3, random_state=seed)
    with stage("Finding topics", None), warnings.catch_warnings(action="ignore"):
        amounts = model.fit_transform(TfidfTransformer(sublinear_tf=True).fit_transform(table))
    amounts *= model.components_.sum(axis=1)
    words = amounts / amounts.sum(axis=1, keepdims=True).clip(1e-12) * np.diff(cuts)[:, None]
    order = np.argsort(-words.sum(axis=0), kind="stable")
    by_document = (
        np.column_stack([np.bincount(owners, words[:, t], len(lengths)) for t in order])
        / lengths.clip(1)[:, None]
    )
    rows = (
        Topic(
            rank + 1,
            float(words[:, t].sum() / len(index.ids)),
            ", ".join(
                index.terms[terms[i]]
                for i in np.argsort(-model.components_[t])[:10]
                if model.components_[t, i] > 0
            ),
            index.labels[by_document[:, rank].argmax()],
            int(cuts[(amounts[:, t] * (owners == by_document[:, rank].argmax())).argmax()]),
        )
        for rank, t in enumerate(order)
    )
    note = (
        f"NMF of the TF-IDF of {len(terms):,} terms in {len(owners):,} passages, which cover the "
        "whole text. share: of all words. "
        "A topic is words that occur together, often names; another number of topics gives others."
    )
    result = Topics(rows, Topic._fields, note)
    result.by_document = by_document
    return result
