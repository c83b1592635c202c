"""Scatter plots, each with its reading below it."""

import math
import textwrap
from collections.abc import Callable, Collection, Sequence
from itertools import zip_longest
from typing import Any

import numpy as np

from firth._core.arrays import Floats
from firth.analysis.projection import Projection
from firth.analysis.scatter import Scatter
from firth.plots.figure import COLOURS, Figure, layer, limit, number
from firth.plots.layout import label_offsets

_WIDTH, _HEIGHT, _FONT = 760, 520, 12
_MOST_LABELS = 400
_SHAPES = [
    "circle",
    "diamond",
    "triangle-up",
    "cross",
    "triangle-down",
    "triangle-right",
    "triangle-left",
]
_INTERVAL: dict[str, Any] = {"type": "interval", "encodings": ["x", "y"]}
_ZOOM = {"name": "zoom", "select": _INTERVAL, "bind": "scales"}


def _shortened(label: str) -> str:
    return label if len(label) <= 38 else label[:37] + "…"


def _labelled(
    values: list[dict[str, Any]],
    pixels: Floats,
    wanted: Sequence[bool],
    height: float,
    position: dict[str, Any],
) -> tuple[list[dict[str, Any]], list[str]]:
    """Layers of leader lines and labels, and a note of any with no room. Early points win."""
    texts = [
        _shortened(v["label"]) * (w and i < _MOST_LABELS)
        for i, (v, w) in enumerate(zip(values, wanted, strict=True))
    ]
    radii = np.sqrt([value["size"] for value in values]) / 2
    offsets = label_offsets(
        pixels[: 5 * _MOST_LABELS],
        radii[: 5 * _MOST_LABELS],
        texts[: 5 * _MOST_LABELS],
        _FONT,
        (_WIDTH, height),
    )
    for value, text, offset in zip_longest(values, texts, offsets):
        value |= dict(zip(("dx", "dy", "lx", "ly"), offset or [0] * 4, strict=True))
        value |= {"text": text, "room": int(bool(offset))}
    mark = {
        "type": "text",
        "fontSize": _FONT,
        "fontWeight": {"expr": "datum.weight || 'normal'"},
        "dx": {"expr": "datum.dx"},
        "dy": {"expr": "datum.dy"},
        "clip": True,
        "color": "#222",
        "aria": False,
    }
    encoding = {"text": {"field": "text"}, "opacity": number("room", scale=None)}
    hidden = sum(wanted) - sum(map(bool, offsets))
    notes = [
        f"{hidden:,} label{'s have' if hidden > 1 else ' has'} no room; zoom in on the HTML form "
        "to see more."
    ] * bool(hidden)
    line = {"type": "rule", "color": "#999", "strokeWidth": 0.6, "aria": False}
    line |= {"x2Offset": {"expr": "datum.lx"}, "y2Offset": {"expr": "datum.ly"}}
    ends = {f"{axis}2": {"field": channel["field"]} for axis, channel in position.items()}
    return [
        {
            "name": "leaders",
            "transform": [{"filter": "datum.lx || datum.ly"}],
            "mark": line,
            "encoding": position | ends,
        },
        {
            "name": "labels",
            "transform": [{"filter": "datum.text"}],
            "mark": mark,
            "encoding": position | encoding,
        },
    ], notes


def _reading(lines: Sequence[str], height: float) -> dict[str, Any]:
    text = [
        part
        for line in lines
        for part in textwrap.wrap(
            "• " + line, 128, subsequent_indent="\u00a0\u00a0", break_on_hyphens=False
        )
    ]
    mark = {
        "type": "text",
        "align": "left",
        "baseline": "top",
        "lineHeight": 17,
        "fontSize": 12,
        "color": "#333",
        "clip": False,
    }
    return {"name": "reading"} | layer(
        [{"lines": text}], mark, text={"field": "lines"}, x={"value": 0}, y={"value": height + 56}
    )


def projection(
    result: Projection,
    labels: Collection[str] | None = None,
    turn: float = 25,
    tilt: float = 15,
    bold: Collection[str] = (),
    reading: bool = True,
) -> Figure:
    """Both axes have one scale, so that distances can be compared."""
    first = result.points[0].kind
    points = sorted(
        result.points, key=lambda p: (p.label not in bold, p.kind == first, -(p.count or 0))
    )
    places, solid = np.array([point[2:5] for point in points]), result.dimensions == 3
    most = max((p.count or 0 for p in points if p.kind == first), default=0)
    values = [
        point._asdict()
        | {
            "size": 30 + 170 * math.sqrt(point.count / most)
            if point.count and point.kind == "term"
            else 90
            if len(points) < 200
            else 40
        }
        for point in points
    ]
    for value in values:
        value["weight"] = "bold" if value["label"] in bold else "normal"
    titles = [f"Axis {a.axis} ({a.share:.1%})" for a in result.axes] or [
        f"t-SNE {i}" for i in (1, 2, 3)
    ]
    frame: dict[str, Any] = {}
    if solid:
        reach = float(np.linalg.norm(places, axis=1).max())
        flat, centre, span, height = (
            _turned(places, turn, tilt),
            np.zeros(2),
            np.array([2.4 * reach * _WIDTH / 600, 2.4 * reach]),
            600,
        )
        sliders = (("turn", turn, 180), ("tilt", tilt, 90))
        frame["params"] = [
            {
                "name": n,
                "value": float(v),
                "bind": {"input": "range", "min": -m, "max": m, "step": 1, "name": n.title() + " "},
            }
            for n, v, m in sliders
        ]
        frame["transform"] = _TURN
    else:
        flat = places[:, :2]
        centre, extent = (flat.max(axis=0) + flat.min(axis=0)) / 2, np.ptp(flat, axis=0)
        scale = min((_WIDTH - 150) / extent[0], 580 / max(extent[1], 1e-9 * extent[0]))
        height = round(max(extent[1] * scale + 60, 300))
        span = np.array([_WIDTH, height]) / scale
    pixels = ((flat - centre) / span * (1, -1) + 0.5) * (_WIDTH, height)
    position = {
        axis: number(
            "p" + axis if solid else axis,
            title,
            scale={"domain": [c - s / 2, c + s / 2], "nice": False},
            axis=None if solid else {"tickCount": 6, "labels": bool(result.axes)},
        )
        for axis, title, c, s in zip(
            "xy", [*titles, ""], centre.tolist(), span.tolist(), strict=False
        )
    }
    wanted = [labels is None or p.kind in labels for p in points]
    names, notes = _labelled(values, pixels, wanted, height, position)
    groups = sorted({p.cluster for p in points if p.kind == first})
    limit(len(groups), 49, "colours")
    others = [*{p.cluster for p in points if p.kind != first}]
    colours = [
        COLOURS[:6][i % 6] if len(groups) > 7 else [*COLOURS[:6], COLOURS[7]][i]
        for i in range(len(groups))
    ] + ["#000000"] * len(others)
    shapes = [_SHAPES[i % 7] for i in range(len(groups))] + ["square"] * len(others)

    def by_group(marks: list[str]) -> dict[str, Any]:
        return {
            "field": "cluster",
            "type": "nominal",
            "title": None,
            "scale": {"domain": groups + others, "range": marks},
        }

    dots = {
        "name": "points",
        "params": [_ZOOM | {"select": _INTERVAL | {"translate": False}} if solid else _ZOOM],
        "mark": {"type": "point", "clip": True, "strokeWidth": 1.5, "opacity": 1},
        "encoding": {
            **position,
            "stroke": by_group(colours),
            "fill": by_group(colours),
            "shape": by_group(shapes),
            "fillOpacity": {
                "condition": {"test": "datum.fidelity < 0.5", "value": 0},
                "value": 0.8,
            },
            "size": number("size", scale=None),
            "tooltip": [
                {"field": "label"},
                {"field": "count"},
                {"field": "nearest", "title": "nearest in the data"},
            ],
        },
    }
    guides = _spokes(titles, reach, position) if solid else _origin(position) * bool(result.axes)
    if solid:
        notes.append(
            "This is a view of three axes from one side. Turn it in the HTML form before judging "
            "distances."
        )
    return Figure.of(
        result.title,
        [],
        result.points,
        data={"values": values},
        width=_WIDTH,
        height=height,
        layer=[
            *guides,
            names[0],
            dots,
            names[1],
            *[_reading([*result.reading, *notes], height - 40 * solid)] * reading,
        ],
        **frame,
    )


_TURN = [
    {"calculate": "datum.x * cos(turn * PI / 180) + datum.z * sin(turn * PI / 180)", "as": "px"},
    {"calculate": "datum.z * cos(turn * PI / 180) - datum.x * sin(turn * PI / 180)", "as": "pz"},
    {"calculate": "datum.y * cos(tilt * PI / 180) - datum.pz * sin(tilt * PI / 180)", "as": "py"},
]


def _turned(places: Floats, turn: float, tilt: float) -> Floats:
    (x, y, z), a, b = places.T, math.radians(turn), math.radians(tilt)
    return np.column_stack(
        [
            x * math.cos(a) + z * math.sin(a),
            y * math.cos(b) - (z * math.cos(a) - x * math.sin(a)) * math.sin(b),
        ]
    )


def _spokes(titles: list[str], reach: float, position: dict[str, Any]) -> list[dict[str, Any]]:
    ends = [
        {"x": 0, "y": 0, "z": 0, axis: side * reach, "spoke": axis, "title": title * (side > 0)}
        for axis, title in zip("xyz", titles, strict=False)
        for side in (-0.5, 1.12)
    ]
    return [
        {"transform": _TURN}
        | layer(
            ends,
            {"type": "line", "color": "#bbb", "strokeWidth": 1, "clip": True},
            detail={"field": "spoke"},
            **position,
        ),
        {"transform": _TURN}
        | layer(
            ends,
            {
                "type": "text",
                "color": "#666",
                "dy": -8,
                "fontSize": 11,
                "fontStyle": "italic",
                "clip": True,
            },
            text={"field": "title"},
            **position,
        ),
    ]


def _origin(position: dict[str, Any]) -> list[dict[str, Any]]:
    return [
        layer(
            [{axis: 0}], {"type": "rule", "color": "#aaa", "clip": True}, **{axis: position[axis]}
        )
        for axis in "xy"
    ]


def scatter(result: Scatter, labels: Collection[str] | None = None, reading: bool = True) -> Figure:
    limit(len(result.points), 50_000, "points")
    points = sorted(result.points, key=lambda point: -abs(point.residual))
    values = [point._asdict() | {"size": 50 if len(points) < 1000 else 14} for point in points]
    pixels, position = np.array([point[1:3] for point in points]), {}
    for i, (axis, title, logged) in enumerate(
        zip("xy", (result.x, result.y), result.logarithmic, strict=True)
    ):
        steps = np.log10(pixels[:, i]) if logged else pixels[:, i]
        ends = np.array([steps.min(), steps.max()]) + np.ptp(steps) * np.array([-0.07, 0.07])
        pixels[:, i] = abs(i - (steps - ends[0]) / np.ptp(ends)) * (_WIDTH, _HEIGHT)[i]
        scale = {
            "type": "log" if logged else "linear",
            "domain": (10**ends if logged else ends).tolist(),
            "nice": False,
        } | ({} if logged else {"zero": False})
        position[axis] = number(
            axis,
            title.replace("_", " ") + " (log scale)" * logged,
            scale=scale,
            axis={"tickCount": 8, "format": ",~r" if logged or abs(steps).max() >= 1e4 else "~r"},
        )
    wanted = [labels != () and (point.outlier or len(points) <= 200) for point in points]
    names, notes = _labelled(values, pixels, wanted, _HEIGHT, position)
    trend = [
        {"x": p.x, "y": p.trend}
        for p in (min(points, key=lambda p: p.x), max(points, key=lambda p: p.x))
    ]
    colour = {"condition": {"test": "datum.outlier", "value": COLOURS[1]}, "value": COLOURS[0]}
    dots = {
        "name": "points",
        "params": [_ZOOM],
        "mark": {"type": "circle", "clip": True, "opacity": 0.8},
        "encoding": position
        | {
            "color": colour,
            "size": number("size", scale=None),
            "tooltip": [{"field": f} for f in ("label", "x", "y")],
        },
    }
    line = layer(
        trend, {"type": "line", "color": "#888", "strokeDash": [5, 4], "clip": True}, **position
    )
    return Figure.of(
        f"{result.y} against {result.x}".replace("_", " "),
        [],
        result.points,
        data={"values": values},
        width=_WIDTH,
        height=_HEIGHT,
        layer=[
            line,
            names[0],
            dots,
            names[1],
            *[_reading([*result.reading, *notes], _HEIGHT)] * reading,
        ],
    )


FIGURES: dict[type, Callable[..., Figure]] = {Projection: projection, Scatter: scatter}
