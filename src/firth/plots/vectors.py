"""Figures of word vectors."""

from collections.abc import Callable, Iterator
from typing import Any

from firth.plots.figure import COLOURS, Figure
from firth.vectors.diagnosis import BINS, Diagnosis
from firth.vectors.experiments import Stability, Study

_COSINE = {"field": "cosine", "type": "quantitative", "title": "Cosine of a random pair"}
_SHARE = {"field": "share", "type": "quantitative", "title": "Share of pairs"}
_LINE = {"type": "line", "interpolate": "monotone", "clip": True}


def _points(histogram: list[float], peak: float = 1, **labels: Any) -> Iterator[dict[str, Any]]:
    for start, share in zip(BINS.tolist(), histogram, strict=False):
        yield {"cosine": round(start + 0.01, 2), "share": round(share / peak, 5), **labels}


def diagnosis(result: Diagnosis) -> Figure:
    """The cosines of all words, of each frequency band, and of random vectors."""
    names = list(result.histograms)
    values = [p for name, shares in result.histograms.items() for p in _points(shares, pairs=name)]
    colours = ["#000000", "#999999", *COLOURS][: len(names)]
    return Figure.of(
        f"Similarities of {result.words:,} words: {result.verdict}",
        [f"The mean cosine is {result.cosines[0].mean:.2f}. That of random vectors is 0."],
        data={"values": values},
        width=520,
        height=300,
        mark=_LINE,
        encoding={
            "x": _COSINE | {"scale": {"domain": [-1, 1]}},
            "y": _SHARE | {"axis": {"format": "%"}},
            "color": {
                "field": "pairs",
                "title": "Pairs from",
                "scale": {"domain": names, "range": colours},
            },
            "strokeWidth": {
                "condition": {"test": "datum.pairs == 'all words'", "value": 3},
                "value": 1.5,
            },
        },
    )


def study(result: Study) -> Figure:
    """A panel for each corpus, settings and method, with a curve for each minimum count."""
    values = [
        point
        for cell, shares in zip(result.cells, result.histograms, strict=True)
        for point in _points(
            shares,
            max(shares),
            row=f"{cell.corpus}|{cell.settings} settings",
            method=cell.method,
            least=cell.min_count,
        )
    ]
    rows = {"labelAngle": 0, "labelAlign": "left", "labelExpr": "split(datum.value, '|')"}
    return Figure.of(
        "Distributions of cosine similarity",
        ["Each curve is scaled to its own peak. Near 1, all words look alike: a collapse."],
        data={"values": values},
        facet={
            "row": {
                "field": "row",
                "title": None,
                "sort": list(dict.fromkeys(p["row"] for p in values)),
                "header": rows,
            },
            "column": {
                "field": "method",
                "title": None,
                "sort": list(dict.fromkeys(c.method for c in result.cells)),
            },
        },
        spec={
            "width": 150,
            "height": 90,
            "mark": _LINE | {"strokeWidth": 1.5},
            "encoding": {
                "x": _COSINE
                | {
                    "title": "Cosine",
                    "scale": {"domain": [-1, 1]},
                    "axis": {"values": [-1, -0.5, 0, 0.5, 1]},
                },
                "y": _SHARE | {"axis": None},
                "color": {"field": "least", "type": "nominal", "title": "Minimum count"},
            },
        },
    )


def stability(result: Stability) -> Figure:
    """Each neighbour's mean cosine and interval."""
    values = [
        row._asdict() | {"pair": f"{row.word} – {row.neighbour}"} for row in result.neighbours
    ]
    cosine = {
        "type": "quantitative",
        "title": "Cosine, with its 95% interval",
        "scale": {"zero": False},
    }
    shade = {"domain": [0, 1], "scheme": "viridis", "reverse": True}
    return Figure.of(
        "How stable the neighbours are",
        [f"Over {result.runs} bootstrap samples of {result.resampled}."],
        data={"values": values},
        width=420,
        encoding={"y": {"field": "pair", "type": "nominal", "sort": None, "title": None}},
        layer=[
            {
                "mark": {"type": "rule", "color": "#888"},
                "encoding": {"x": cosine | {"field": "low"}, "x2": {"field": "high"}},
            },
            {
                "mark": {"type": "circle", "size": 90, "opacity": 1},
                "encoding": {
                    "x": cosine | {"field": "similarity"},
                    "color": {
                        "field": "in_top_k",
                        "type": "quantitative",
                        "title": "Runs in the top",
                        "scale": shade,
                        "legend": {"format": "%"},
                    },
                },
            },
        ],
    )


FIGURES: dict[type, Callable[[Any], Figure]] = {
    Diagnosis: diagnosis,
    Study: study,
    Stability: stability,
}
