"""The measures of terms and of documents that a plain scatter plot can show."""

from typing import Any

import numpy as np

from firth._core.arrays import Array, Floats
from firth._core.errors import one_of
from firth.analysis import frequency
from firth.analysis.index import Index
from firth.analysis.parts import Parts
from firth.analysis.query import Searcher
from firth.analysis.summary import DocumentRow
from firth.text.metadata import fields_of


def of_terms(index: Index, name: str, terms: Array) -> Floats:
    rows = frequency.terms(index, terms, 0).to_dicts()
    own = {key: [row[key] for row in rows] for key in frequency.Term._fields[1:]}
    own |= {"length": [len(row["term"]) for row in rows], "rank": (terms + 1).tolist()}
    if name in own:
        return np.array(own[name], float)
    key, _, value = name.rpartition("=")
    parts = Parts.of(index, key or None)
    at = parts.labels.index(one_of("A measure of terms", value, [*own, *parts.labels]))
    return parts.per_million(parts.counts(map(index.where, terms)))[:, at]


def of_documents(index: Index, search: Searcher, name: str, rows: list[dict[str, Any]]) -> Floats:
    if name.startswith("query:"):
        documents, starts = index.documents, search.hits(name[6:]).starts
        rates: Floats = np.diff(starts.searchsorted(documents)) * 1e6 / np.diff(documents).clip(1)
        return rates
    own = list(DocumentRow._fields[1:-1])
    one_of(
        "A measure of documents",
        name,
        [*own, *fields_of(index.corpus.metadata or ()), "query:WORDS"],
    )
    values = [row[name] for row in rows] if name in own else index.corpus.values(name)
    return np.array([v if isinstance(v, int | float) else np.nan for v in values], float)
