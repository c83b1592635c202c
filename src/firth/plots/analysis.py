"""Figures of a corpus's terms."""

import textwrap
from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np

from firth._core.arrays import Floats
from firth._core.errors import InputError
from firth.analysis.association import Collocates, Keywords, Network
from firth.analysis.frequency import Dispersion, Terms, Trends
from firth.analysis.noted import Noted
from firth.analysis.summary import Growth, Summary, Zipf
from firth.analysis.topics import Topics
from firth.plots.figure import COLOURS, Figure, layer, limit, number
from firth.plots.layout import pack, springs, text_width

_WIDTH = 640


def _figure(title: str, result: Noted[Any], note: str | None = None, **chart: Any) -> Figure:
    if not result:
        raise InputError(
            "There is nothing to draw. "
            f"{result.note if 'Nothing' in result.note else 'Try another query or more text.'}"
        )
    return Figure.of(
        title,
        textwrap.wrap(note or result.note, 110),
        result,
        **{"data": {"values": result.to_dicts()}, "width": _WIDTH} | chart,
    )


def _names(field: str, **more: Any) -> dict[str, Any]:
    return {
        "field": field,
        "type": "nominal",
        "sort": None,
        "title": None,
        "axis": {"labelLimit": 300, "labelOverlap": True},
        **more,
    }


def _bars(
    title: str, result: Noted[Any], name: str, value: str, axis: str, note: str | None = None
) -> Figure:
    limit(len(result), 200, "bars")
    encoding = {"y": _names(name), "x": number(value, axis)}
    if name == "words":
        encoding["y"]["axis"]["labelLimit"] = 420
    return _figure(
        title,
        result,
        note,
        width=460,
        mark={"type": "bar", "color": COLOURS[0], "tooltip": {"content": "data"}},
        encoding=encoding,
    )


def terms(result: Terms, cloud: bool = False) -> Figure:
    """Bars, or a cloud in which a word's height goes with the square root of its count."""
    if not cloud:
        return _bars(
            "Frequent terms",
            result,
            "term",
            "count",
            "Occurrences",
            "How often each term occurs in the corpus.",
        )
    limit(len(result), 500, "words")
    rows = sorted((row for row in result if row.count), key=lambda row: -row.count)
    fonts = np.sqrt([row.count / rows[0].count for row in rows])
    boxes = np.array([(text_width(row.term) + 0.25, 1.08) for row in rows]).reshape(-1, 2)
    fonts = (fonts * min(64, np.sqrt(130_000 / (boxes.prod(axis=1) @ fonts**2 + 1)))).clip(9)
    words, frame = _placed(np.zeros((len(rows), 2)), boxes * fonts[:, None], 1.6)
    values = [
        word
        | {"term": row.term, "count": row.count, "font": round(font, 1), "colour": COLOURS[i % 3]}
        for i, (word, row, font) in enumerate(zip(words, rows, fonts.tolist(), strict=True))
    ]
    frame["encoding"] |= {
        "text": {"field": "term"},
        "size": number("font", scale=None),
        "color": {"field": "colour", "scale": None},
        "tooltip": [{"field": "term"}, {"field": "count", "format": ","}],
    }
    note = "Height goes with the square root of the count. Place and colour mean nothing."
    return _figure("Word cloud", result, note, data={"values": values}, mark="text", **frame)


def _placed(
    targets: Floats, boxes: Floats, stretch: float
) -> tuple[list[dict[str, Any]], dict[str, Any]]:
    """Each box's centre in pixels, and a chart's frame that just holds them."""
    centres = pack(targets, boxes, stretch)
    centres -= (centres - boxes / 2).min(axis=0, initial=np.inf)
    width, height = (centres + boxes / 2).max(axis=0, initial=1).round().tolist()
    encoding = {axis: number(axis, scale=None, axis=None) for axis in "xy"}
    return [{"x": x, "y": y} for x, y in centres.round(1).tolist()], {
        "width": width,
        "height": height,
        "encoding": encoding,
    }


def network(result: Network) -> Figure:
    limit(len(result), 300, "links")
    sources = Counter(edge.source for edge in result)
    nodes = {
        term: i
        for i, term in enumerate(dict.fromkeys([*sources, *(edge.target for edge in result)]))
    }
    linked = np.zeros((len(nodes), len(nodes)), bool)
    for edge in result:
        linked[nodes[edge.source], nodes[edge.target]] = True
    fonts = [18 if term in sources else 13 for term in nodes]
    boxes = np.array(
        [(text_width(term) * font + 12, font + 8) for term, font in zip(nodes, fonts, strict=True)]
    ).reshape(-1, 2)
    places, frame = _placed(springs(linked) * (105, 80) if nodes else boxes, boxes, 1)
    words = [
        p | {"term": t, "font": f, "colour": COLOURS[0] if t in sources else "#333"}
        for p, t, f in zip(places, nodes, fonts, strict=True)
    ]
    edges = [
        places[nodes[e.source]]
        | {
            "x2": places[nodes[e.target]]["x"],
            "y2": places[nodes[e.target]]["y"],
            "strength": e.log_likelihood,
        }
        for e in result
    ]
    text = {"text": {"field": "term"}, "size": number("font", scale=None)}
    thickness = number("strength", scale={"type": "sqrt", "range": [0.5, 6]}, legend=None)
    return _figure(
        "Collocate network",
        result,
        result.note + " A thicker line is stronger evidence. Distances mean nothing.",
        layer=[
            layer(
                edges,
                {"type": "rule", "color": "#b9c6d0"},
                x2={"field": "x2"},
                y2={"field": "y2"},
                strokeWidth=thickness,
            ),
            layer(
                words,
                {"type": "text", "stroke": "white", "strokeWidth": 9, "strokeJoin": "round"},
                **text,
            ),
            layer(words, {"type": "text"}, color={"field": "colour", "scale": None}, **text),
        ],
        **frame,
    )


def trends(result: Trends) -> Figure:
    limit(len({row.term for row in result}), len(COLOURS), "series")
    limit(len(parts := {row.part for row in result}), 2000, "parts")
    names = {"domain": list(dict.fromkeys(row.term for row in result))}
    series = {"field": "term", "type": "nominal", "scale": names, "title": None}
    slant = {"labelAngle": -35, "labelLimit": 190}
    points = {
        "type": "point",
        "filled": True,
        "size": 55,
        "opacity": 1,
        "tooltip": {"content": "data"},
    }
    return _figure(
        "Trends",
        result,
        height=300,
        encoding={
            "x": _names("part", axis=slant | {"labelOverlap": len(parts) > 30 and "greedy"}),
            "y": number("per_million", "Per million words"),
            "color": series,
        },
        layer=[
            {"mark": {"type": "line", "strokeWidth": 1.8}},
            *[{"mark": points, "encoding": {"shape": series}}] * (len(parts) <= 60),
        ],
    )


def dispersion(result: Dispersion) -> Figure:
    documents, series = ({row[i] for row in result} for i in (1, 0))
    limit(len(series), len(COLOURS), "series")
    limit(len(documents), 200, "documents with hits")
    band = 20 if len(series) == 1 else 9
    order = list(
        dict.fromkeys(row.document for row in sorted(result, key=lambda row: row.position))
    )
    return _figure(
        "Dispersion",
        result,
        "A mark for each place with hits, darker where there are more. Documents with none are not "
        "shown.",
        width=560,
        height=len(documents) * (band * len(series) + 10),
        mark={"type": "tick", "thickness": 1.5, "size": band - 1, "tooltip": {"content": "data"}},
        encoding={
            "x": number(
                "at", "Place in the document", scale={"domain": [0, 1]}, axis={"format": "%"}
            ),
            "y": _names("document", sort=order),
            "yOffset": {"field": "term", "sort": None},
            "color": {"field": "term", "sort": None, "title": None},
            "opacity": number("hits", scale={"type": "sqrt", "range": [0.45, 1]}, legend=None),
        },
    )


def _curve(
    title: str, result: Noted[Any], x: dict[str, Any], y: dict[str, Any], mark: dict[str, Any]
) -> Figure:
    fitted = {
        "mark": {"type": "line", "color": COLOURS[1], "strokeDash": [5, 4], "strokeWidth": 1.5},
        "encoding": {"y": y | {"field": "fitted"}},
    }
    seen = {
        "mark": mark | {"color": COLOURS[0], "tooltip": {"content": "data"}},
        "encoding": {"y": y},
    }
    return _figure(
        title,
        result,
        result.note + " The dashed line is that fit.",
        width=520,
        height=320,
        encoding={"x": x},
        layer=[fitted, seen],
    )


def zipf(result: Zipf) -> Figure:
    log = {"scale": {"type": "log", "nice": False, "padding": 8}, "axis": {"tickCount": 5}}
    return _curve(
        "Zipf's law",
        result,
        number("rank", "Rank (log scale)", **log),
        number("count", "Count (log scale)", **log),
        {"type": "circle", "size": 22},
    )


def growth(result: Growth) -> Figure:
    x, y = (
        number("words", "Words read", axis={"tickCount": 6}),
        number("distinct_words", "Distinct words"),
    )
    return _curve("Vocabulary growth", result, x, y, {"type": "line"})


def lengths(result: Summary) -> Figure:
    def histogram(kind: str) -> dict[str, Any]:
        bars = [bar for bar in result.histograms if bar.length_of == kind]
        running = np.cumsum([bar.number for bar in bars])
        shown = bars[: running.searchsorted(0.995 * running[-1]) + 1]
        values = [
            {
                "length": bar.length,
                "from": bar.length - 0.45,
                "to": bar.length + 0.45,
                "number": bar.number,
            }
            for bar in shown
        ]
        x = number(
            "from",
            f"Length of {kind}",
            scale={"nice": False},
            axis={"tickMinStep": 1, "format": "d"},
        )
        return {"width": 300, "height": 220} | layer(
            values,
            {"type": "rect", "color": COLOURS[0]},
            x=x,
            x2={"field": "to"},
            y=number("number", "How many"),
            y2={"datum": 0},
        )

    panels = [histogram(row.length_of) for row in result.lengths]
    return Figure.of(
        "Lengths of words and sentences",
        ["The longest 0.5% are not drawn."],
        result.histograms,
        hconcat=panels,
    )


FIGURES: dict[type, Callable[..., Figure]] = {
    Terms: terms,
    Network: network,
    Trends: trends,
    Dispersion: dispersion,
    Zipf: zipf,
    Growth: growth,
    Summary: lengths,
    Collocates: lambda rows: _bars("Collocates", rows, "term", "log_likelihood", "Log-likelihood"),
    Keywords: lambda rows: _bars("Keywords", rows, "term", "log_likelihood", "Log-likelihood"),
    Topics: lambda rows: _bars("Topics", rows, "words", "share", "Share of all words"),
}
