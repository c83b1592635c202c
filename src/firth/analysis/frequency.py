"""How often terms occur, and where."""

from typing import NamedTuple

import numpy as np

from firth._core.arrays import Array, Floats
from firth._core.errors import InputError
from firth.analysis.index import Index
from firth.analysis.noted import Noted
from firth.analysis.parts import Parts
from firth.analysis.query import Hits

_MOST_CELLS = 5_000_000


class Term(NamedTuple):
    term: str
    count: int  # type: ignore[assignment]
    per_million: float
    documents: int
    dispersion: float


class Trend(NamedTuple):
    term: str
    part: str
    count: int  # type: ignore[assignment]
    per_million: float


class Hit(NamedTuple):
    """`hits` matches start near a share `at` of the way through a document, the first
    at `position`.
    """

    term: str
    document: str
    at: float
    hits: int
    position: int


class Correlation(NamedTuple):
    term: str
    r: float
    p: float


class Terms(Noted[Term]):
    """`firth.plot` draws these as bars, or as a cloud."""


class Trends(Noted[Trend]):
    """The frequency of each series in each part."""


class Dispersion(Noted[Hit]):
    """Where each series falls in each document."""


def _terms_note(index: Index) -> str:
    parts = len(index.spread_over) - 1
    return (
        f"per_million: of all {len(index.ids):,} words, stop words included. dispersion: Gries' DP "
        f"over {parts:,} "
        f"{'documents' if index.spread_over is index.documents else 'equal segments'}, from 0 "
        "(even) to 1 (all in one place)."
    )


def terms(index: Index, chosen: Array, total: int) -> Terms:
    """Rows for single terms."""
    counts = index.counts[chosen]
    columns = (
        counts,
        counts * 1e6 / len(index.ids),
        index.in_documents[chosen],
        index.dispersion[chosen].round(12),
    )
    rows = map(Term, map(index.terms.__getitem__, chosen.tolist()), *(c.tolist() for c in columns))
    return Terms(rows, Term._fields, _terms_note(index), total)


def series_terms(index: Index, series: list[Hits]) -> Terms:
    """Rows for the series of a query."""
    sizes = np.diff(index.spread_over) / len(index.ids)

    def row(label: str, starts: Array, _: Array) -> Term:
        count, (each, spread) = (
            len(starts),
            (
                np.diff(starts.searchsorted(cuts.astype(starts.dtype)))
                for cuts in (index.documents, index.spread_over)
            ),
        )
        dispersion = float(abs(spread / count - sizes).sum() / 2) if count else 0.0
        return Term(
            label,
            count,
            count * 1e6 / len(index.ids),
            int(np.count_nonzero(each)),
            round(dispersion, 12),
        )

    return Terms((row(*hits) for hits in series), Term._fields, _terms_note(index))


def trends(series: list[Hits], parts: Parts) -> Trends:
    if len(series) * len(parts.labels) > _MOST_CELLS:
        raise InputError(
            "That is over five million rows. Group the documents, or ask for fewer terms."
        )
    counts = parts.counts(hits.starts for hits in series)
    rows = (
        Trend(hits.label, *cells)
        for hits, row, relative in zip(series, counts, parts.per_million(counts), strict=True)
        for cells in zip(parts.labels, row.astype(int).tolist(), relative.tolist(), strict=True)
    )
    return Trends(rows, Trend._fields, f"per_million: of all the words of that {parts.kind}.")


def dispersion(index: Index, series: list[Hits], bins: int) -> Dispersion:
    rows: list[Hit] = []
    for label, starts, _ in series:
        owners = index.document_of(starts)
        cells = (
            owners * bins
            + (starts - index.documents[owners]) * bins // np.diff(index.documents)[owners]
        )
        firsts = np.flatnonzero(np.diff(cells, prepend=-1))
        columns = (
            owners[firsts],
            (cells[firsts] % bins + 0.5) / bins,
            np.diff(firsts, append=len(cells)),
            starts[firsts],
        )
        rows += (
            Hit(label, index.labels[d], *rest)
            for d, *rest in zip(*(c.tolist() for c in columns), strict=True)
        )
    return Dispersion(
        rows, Hit._fields, f"at: the share of its document that comes before, in {bins:,} steps."
    )


def correlations(index: Index, hits: Hits, among: Array, parts: Parts) -> Noted[Correlation]:
    """Pearson's r between the relative frequencies of a series and of each term,
    strongest first.
    """
    from scipy.special import betainc

    filled = np.flatnonzero(parts.sizes)
    if len(filled) < 3:
        raise InputError(
            f"A correlation needs three {parts.kind}s with words, and there are {len(filled)}. Use "
            "--segments."
        )
    among = among[
        ~np.isin(among, index.ids[hits.starts[(hits.ends - hits.starts) == 1]], kind="table")
    ]
    curves = parts.counts([hits.starts, *map(index.where, among)], filled) / parts.sizes[filled]
    curves = standardised(curves.T).T
    r = (curves[1:] @ curves[0] / (len(filled) - 1)).clip(-1, 1)
    order = np.argsort(-abs(r), kind="stable")[: np.count_nonzero(r)]
    p = betainc(len(filled) / 2 - 1, 0.5, 1 - r[order] ** 2)
    note = (
        f"r: Pearson's, between relative frequencies in {len(filled):,} {parts.kind}s. p: "
        "two-sided, for one test. "
        f"{len(among):,} terms were tried, so about {len(among) / 20:,.0f} fall below 0.05 by "
        "chance."
    )
    return Noted(
        map(Correlation, [index.terms[t] for t in among[order]], r[order].tolist(), p.tolist()),
        Correlation._fields,
        note,
    )


def standardised(table: Floats) -> Floats:
    """Each column as z-scores, with n - 1. A constant column becomes 0."""
    deviations = table.std(axis=0, ddof=1)
    varies = deviations > 1e-12 * abs(table).max(axis=0, initial=0)
    scores: Floats = (table - table.mean(axis=0)) / np.where(varies, deviations, np.inf)
    return scores
