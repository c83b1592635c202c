"""Figures of Markov chains, hidden Markov models and taggers."""

import cmath
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from firth.hmm.chain import Graph, MarkovChain
from firth.hmm.evaluation import Evaluation
from firth.hmm.labels import Labels, Matrix, shown
from firth.hmm.trellis import Trellis
from firth.plots.figure import COLOURS, Figure, layer, limit

_MOST_CELLS = 10_000
_NODE = 22  # pixels of radius


def heat_map(matrix: Matrix, note: str | None = None, counts: Any = None) -> Figure:
    """A cell for each probability."""
    limit(matrix.values.size, _MOST_CELLS, "cells")
    rows, columns = (list(map(shown, labels)) for labels in (matrix.rows, matrix.columns))
    values = [
        {"row": rows[i], "column": columns[j], "probability": float(chance)}
        | {"label": f"{chance:.3f}" if counts is None else str(counts[i][j] or "")}
        for (i, j), chance in np.ndenumerate(matrix.values)
    ]
    numbered = counts is not None or len(columns) <= 14
    step = {"step": 22 if not numbered else 46 if counts is None else 36}
    dark = f"datum.probability > {0.4 * matrix.values.max(initial=0)}"
    slanted = -45 * (max(map(len, columns), default=0) > step["step"] / 9)
    text = {
        "text": {"field": "label"},
        "color": {"condition": {"test": dark, "value": "white"}, "value": "black"},
    }
    shade = {"field": "probability", "type": "quantitative", "title": "Probability"}
    return Figure.of(
        matrix.title,
        [note or f"P({matrix.columns.kind} in the column | {matrix.rows.kind} in the row)"],
        data={"values": values},
        width=step,
        height={"step": 28 if numbered else 22},
        encoding={
            "x": {
                "field": "column",
                "sort": columns,
                "title": None,
                "axis": {"orient": "top", "labelAngle": slanted},
            },
            "y": {"field": "row", "sort": rows, "title": None},
        },
        layer=[
            {
                "mark": "rect",
                "encoding": {
                    "color": shade
                    | {"scale": {"type": "sqrt", "range": ["#f7fbff", "#08519c"], "zero": True}}
                },
            },
            *[{"mark": {"type": "text", "fontSize": 11}, "encoding": text}] * numbered,
        ],
    )


def confusion(result: Evaluation) -> Figure:
    """Counts of each right tag and guess, shaded by their share of the row."""
    tags, counts = (
        Labels(result.confusion.columns[1:], "tag"),
        [row[1:] for row in result.confusion],
    )
    shares = np.array(counts) / np.sum(counts, axis=1, keepdims=True).clip(1)
    matrix = Matrix(f"Confusion of tags: {result.accuracy:.1%} right", tags, tags, shares)
    return heat_map(
        matrix,
        "Rows are the right tags and columns the guesses. The shade is the share of the row.",
        counts,
    )


def graph(matrix: Graph) -> Figure:
    """States on a circle, with an arrow for each transition."""
    count = len(matrix.rows)
    limit(count, 30, "states")
    radius = max(130, 34 * count)
    places = [cmath.rect(radius, math.pi + 2 * math.pi * i / count) for i in range(count)]
    least = 0 if count <= 5 else float(np.sort(matrix.values, axis=None)[-3 * count])
    lines, heads, labels = (list[dict[str, Any]]() for _ in range(3))
    for (i, j), chance in np.ndenumerate(matrix.values):
        if chance > 0 and chance >= least:
            points, label = _arrow(places[i], places[j])
            about = {
                "from": shown(matrix.rows[i]),
                "to": shown(matrix.rows[j]),
                "probability": float(chance),
            }
            lines += [
                _at(p) | about | {"arrow": i * count + j, "step": k}
                for k, p in enumerate(points[:-1])
            ]
            heads.append(
                _at(points[-2])
                | {"angle": (math.degrees(cmath.phase(points[-1] - points[-3])) + 90) % 360}
            )
            labels.append(_at(label) | {"label": f"{chance:.2g}"})
    nodes = [
        _at(place) | {"label": shown(state)}
        for place, state in zip(places, matrix.rows, strict=True)
    ]
    xs, ys = ([p[axis] for p in lines + nodes] for axis in "xy")
    frame = {axis: [min(v) - 40, max(v) + 40] for axis, v in (("x", xs), ("y", ys))}
    place = {
        axis: {
            "field": axis,
            "type": "quantitative",
            "axis": None,
            "scale": {"domain": ends, "nice": False, "reverse": axis == "y"},
        }
        for axis, ends in frame.items()
    }
    thickness = {
        "field": "probability",
        "type": "quantitative",
        "scale": {"range": [0.7, 4]},
        "legend": None,
    }
    note = "An arrow's number is the probability of that step."
    return Figure.of(
        "The chain as a graph",
        [note + f" Those below {least:.2g} are left out." * (least > 0)],
        matrix.table(),
        width=frame["x"][1] - frame["x"][0],
        height=frame["y"][1] - frame["y"][0],
        encoding=place,
        layer=[
            layer(
                lines,
                {"type": "line", "color": "#777"},
                detail={"field": "arrow"},
                order={"field": "step"},
                strokeWidth=thickness,
            ),
            layer(
                heads,
                {
                    "type": "point",
                    "shape": "triangle",
                    "filled": True,
                    "size": 110,
                    "color": "#777",
                    "opacity": 1,
                },
                angle={"field": "angle", "type": "quantitative", "scale": None},
            ),
            layer(
                nodes,
                {
                    "type": "circle",
                    "size": (2 * _NODE) ** 2,
                    "color": "#dcecf7",
                    "stroke": COLOURS[0],
                    "opacity": 1,
                },
            ),
            layer(
                nodes,
                {"type": "text", "fontSize": 13, "fontWeight": "bold"},
                text={"field": "label"},
            ),
            *_haloed(labels),
        ],
    )


def _arrow(source: complex, target: complex) -> tuple[list[complex], complex]:
    """Points of a curve from one node's rim to another's, and where its label goes."""
    t = np.linspace(0, 1, 81)
    if source == target:
        out = source / abs(source)
        curve = source + out * 30 * (1 - np.exp(2j * np.pi * t))
        label = source + out * 60
    else:
        curve = source + (target - source) * (t - 0.4j * t * (1 - t))
        label = curve[26]
    return [p for p in curve.tolist() if min(abs(p - source), abs(p - target)) > _NODE + 2], label


def trellis(cells: Trellis) -> Figure:
    """A node for each cell, a line for each back-pointer, and the best path in colour."""
    limit(len(cells.symbols), 60, "positions")
    states = [shown(state) for state in cells.states if any(cell.state == state for cell in cells)]
    limit(len(states), 60, "states")
    nodes = [
        {
            "x": cell.position,
            "y": shown(cell.state),
            "label": f"{cell.score:.1f}" if abs(cell.score) >= 10 else f"{cell.score:.2f}",
            "best": cell.on_best_path,
        }
        | ({"x2": cell.position - 1, "y2": shown(cell.comes_from)} if cell.position > 1 else {})
        for cell in cells
    ]
    words = [{"x": i, "label": shown(symbol)} for i, symbol in enumerate(cells.symbols, 1)]
    x = {
        "field": "x",
        "type": "quantitative",
        "axis": None,
        "scale": {"domain": [0.5, len(words) + 0.5], "nice": False},
    }
    y = {
        "field": "y",
        "type": "nominal",
        "scale": {"domain": states},
        "title": None,
        "axis": {"grid": True, "domain": False, "ticks": False},
    }

    def by_best(yes: Any, no: Any) -> dict[str, Any]:
        return {"condition": {"test": "datum.best", "value": yes}, "value": no}

    return Figure.of(
        "The Viterbi trellis",
        [
            f"Each cell has the {cells.measure} of the best path to it, and a line back to where "
            "that came from.",
            "The best whole path is orange.",
        ],
        cells,
        width=max(84 * len(words), 200),
        height={"step": 50},
        encoding={"x": x},
        layer=[
            layer(
                [n for n in nodes if "x2" in n],
                {"type": "rule"},
                y=y,
                x2={"field": "x2"},
                y2={"field": "y2"},
                color=by_best(COLOURS[1], "#999"),
                strokeWidth=by_best(3, 1),
            ),
            layer(
                nodes,
                {"type": "circle", "size": 1600, "opacity": 1},
                y=y,
                fill=by_best("#fbe3d0", "#f2f2f2"),
                stroke=by_best(COLOURS[1], "#999"),
            ),
            layer(nodes, {"type": "text", "fontSize": 11}, y=y, text={"field": "label"}),
            layer(
                words,
                {"type": "text", "fontSize": 13, "fontWeight": "bold", "y": -10, "limit": 82},
                text={"field": "label"},
            ),
        ],
    )


def _at(point: complex) -> dict[str, Any]:
    return {"x": round(point.real, 1), "y": round(point.imag, 1)}


def _haloed(labels: list[dict[str, Any]]) -> list[dict[str, Any]]:
    text = {"type": "text", "fontSize": 12}
    halo = text | {"stroke": "white", "strokeWidth": 6, "strokeJoin": "round"}
    return [layer(labels, mark, text={"field": "label"}) for mark in (halo, text)]


FIGURES: dict[type, Callable[[Any], Figure]] = {
    Graph: graph,
    Matrix: heat_map,
    MarkovChain: lambda chain: heat_map(chain.table()),
    Trellis: trellis,
    Evaluation: confusion,
}
