"""A table of numbers as a map in two or three dimensions, with a reading of that map."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypedDict, Unpack

import numpy as np
from numpy.typing import ArrayLike

from firth._core.arrays import Array, Floats
from firth._core.errors import InputError, one_of, whole_number
from firth._core.results import Paragraphs, Record, Table
from firth.analysis import axes, wording
from firth.analysis.wording import Axis, Point

METHODS = {
    "ca": "Correspondence analysis",
    "pca": "Principal components",
    "similarity": "Similarity",
    "tsne": "t-SNE",
}
DISTANCES = {
    "cosine-delta": "Cosine Delta, 1 - the cosine of z-scores",
    "delta": "Burrows' Delta",
    "cosine": "1 - the cosine",
    "chi-squared": "chi-squared distance",
}
MOST_POINTS = 2000

_MEASURES = {"cosine-delta": axes.cosine_delta, "delta": axes.delta, "cosine": axes.cosine_distance}


class Drawing(TypedDict, total=False):
    """The keywords of every projection."""

    dimensions: int
    clusters: int
    distance: str
    perplexity: float
    iterations: int
    seed: int


class Neighbour(NamedTuple):
    label: str
    distance: float
    rank_in_picture: int


class Side(NamedTuple):
    """The rows or the columns of a table. `groups` colour the points in place of clusters."""

    kind: str
    labels: Sequence[str]
    counts: Array | None = None
    groups: Sequence[str] | None = None

    def only(self, kept: Array) -> "Side":
        labels, groups = (
            v and [v[i] for i in np.flatnonzero(kept).tolist()] for v in (self.labels, self.groups)
        )
        return Side(
            self.kind, labels or [], None if self.counts is None else self.counts[kept], groups
        )


@dataclass(frozen=True, repr=False)
class Projection(Record):
    """`points` has the coordinates.

    `reading` says in words what the picture shows, and what not.
    """

    title: str
    axes: Table[Axis]
    reading: Paragraphs
    dimensions: int = field(repr=False)
    points: Table[Point] = field(repr=False)
    distances: dict[str, Floats] = field(repr=False)  # in the data, among the points of each kind

    def neighbours(self, label: str, k: int = 5, kind: str | None = None) -> Table[Neighbour]:
        """The points of the same kind that are nearest in the data, whatever the picture shows."""
        found = [
            point for point in self.points if point.label == label and kind in (None, point.kind)
        ]
        if not found:
            raise InputError(f"There is no point {label!r}. Take a label from `points`.")
        same = [point for point in self.points if point.kind == found[0].kind]
        at, places = same.index(found[0]), np.array([point[2:5] for point in same])
        true, seen = self.distances[found[0].kind][at], np.linalg.norm(places - places[at], axis=1)
        nearest = [i for i in np.argsort(true, kind="stable") if i != at][: whole_number("k", k, 1)]
        return Table(
            Neighbour(same[i].label, float(true[i]), max(int((seen < seen[i]).sum()), 1))
            for i in nearest
        )

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"points": self.points.to_dicts()}


def project(
    source: Any,
    method: str = "pca",
    *,
    labels: Iterable[str] | None = None,
    top: int = 100,
    **drawing: Unpack[Drawing],
) -> Projection:
    """Project Vectors, the result of `firth.contextual`, or the rows of a matrix.

    labels: the rows' names, or the words to draw: by default the `top` off the stop list.
    """
    from firth.analysis.language import detect, stop_list
    from firth.vectors.nearest import dense, unit

    names, groups, kind, notes = None if labels is None else list(labels), None, "row", []
    if hasattr(source, "occurrences"):
        kind, table = "occurrence", unit(source.vectors)
        names = [
            f"{' '.join(o.before.split()[-2:])} {o.word} {' '.join(o.after.split()[:2])}".strip()
            for o in source.occurrences
        ]
        groups = [f"sense {o.sense}" for o in source.occurrences]
    elif hasattr(source, "key_to_index"):
        if names is None:
            words = source.index_to_key[: whole_number("top", top, 3) + 2000]
            language = detect(words[:100], [1] * len(words[:100]), len(words[:100]))
            stop = stop_list(language) if language else frozenset()
            names = [
                w
                for w in words
                if w.lower() not in stop and any(map(str.isalpha, w)) and w[0] != "<"
            ][:top]
        kind, table = "word", unit(np.array([dense(source[name]).ravel() for name in names]))
    else:
        table = _as_table(source)
        names = names or [f"row {i + 1}" for i in range(len(table))]
    if kind != "row":
        one_of("For vectors, the method", method, ("pca", "tsne"))
        notes.append("Vectors are scaled to length 1, so that near means a high cosine.")
    if len(names) != len(table):
        raise InputError(f"There are {len(table):,} rows and {len(names):,} labels. Give one each.")
    columns = Side(
        "column", [f"column {i + 1}" for i in range(table.shape[1])] if kind == "row" else []
    )
    return of_table(
        table.astype(float), Side(kind, names, None, groups), columns, method, notes, **drawing
    )


def _as_table(source: ArrayLike) -> Floats:
    try:
        table = np.array(source, float)
    except (TypeError, ValueError):
        table = np.zeros(0)
    if table.ndim != 2 or not np.isfinite(table).all():
        raise InputError(
            "Expected Vectors, contextual vectors or a full matrix. For a corpus, use "
            "Analysis.project."
        )
    return table


def of_table(
    table: Floats,
    rows: Side,
    columns: Side,
    method: str,
    notes: list[str],
    *,
    dimensions: int = 2,
    clusters: int = 3,
    distance: str = "cosine-delta",
    perplexity: float = 15,
    iterations: int = 1000,
    seed: int = 0,
) -> Projection:
    """Project the rows of a table and, by correspondence analysis, its columns too."""
    one_of("method", method, METHODS), one_of("distance", distance, DISTANCES)
    dimensions, seed = (
        whole_number("dimensions", dimensions, 2, 3),
        whole_number("seed", seed, 0, 2**32 - 1),
    )
    counted = method == "ca" or (method == "similarity" and distance == "chi-squared")
    if counted and (table < 0).any():
        raise InputError("Correspondence analysis needs counts, and some are negative. Use pca.")
    if columns.labels and (counted or rows.kind != "row"):
        full = [np.count_nonzero(table, axis=axis) > 0 for axis in (1, 0)]
        for side, kept in zip((rows, columns), full, strict=True):
            if not kept.all():
                notes = [
                    *notes,
                    f"Left out because all their values are 0: the {side.kind}s "
                    f"{wording.listed(side.only(~kept).labels)}.",
                ]
        table, rows, columns = table[full[0]][:, full[1]], rows.only(full[0]), columns.only(full[1])
    _check_size(table, rows, columns)
    true = None
    if counted:
        found = axes.correspondence(table)
    elif method == "similarity":
        found = axes.scaling(true := _MEASURES[distance](table), table)
    else:
        found = axes.pca(table)
    if not len(found.variances):
        raise InputError(
            f"The {rows.kind}s are all alike, so there is nothing to draw. Give some that differ."
        )
    picture = found.rows[:, :dimensions]
    if method == "tsne":
        if not 1 <= perplexity <= 1000:
            raise InputError(f"perplexity is {perplexity}. Use a number from 1 to 1000.")
        perplexity = min(perplexity, max((len(table) - 1) / 3, 1))
        picture = axes.tsne(
            found.rows,
            dimensions,
            perplexity,
            whole_number("iterations", iterations, 250, 100_000),
            seed,
        )
    numbers = axes.clusters(found.rows[:, :50], whole_number("clusters", clusters, 1, 8), seed)
    distances = {rows.kind: axes.euclidean(found.rows) if true is None else true}
    points = _points(
        rows, picture, distances[rows.kind], rows.groups or [f"cluster {n}" for n in numbers]
    )
    if method == "ca":
        distances[columns.kind] = axes.euclidean(found.columns)
        points += _points(
            columns,
            found.columns[:, :dimensions],
            distances[columns.kind],
            [columns.kind] * table.shape[1],
        )

    named = (
        Table[Axis]()
        if method == "tsne"
        else _axes(table, rows, columns, found, picture, method, counted)
    )
    reading = wording.of_axes(named, dimensions)
    if (
        method == "pca"
        and rows.counts is not None
        and rows.counts.std()
        and abs(r := np.corrcoef(rows.counts, picture[:, 0])[0, 1]) > 0.85
    ):
        reading.append(
            f"Axis 1 is mostly plain frequency (r = {abs(r):.2f}). Correspondence analysis removes "
            "that."
        )
    reading += [
        wording.of_fidelity([point for point in points if point.kind == kind]) for kind in distances
    ]
    reading.append(
        wording.caution(method, rows.kind, columns.kind, DISTANCES[distance], perplexity, seed)
    )
    if rows.groups is None and clusters > 1:
        reading.append(
            f"Colours are k-means clusters in the data. Their number, {numbers.max()}, is a "
            "setting and not a finding."
        )
    title = (
        f"{METHODS[method]} of {len(table):,} {rows.kind}s"
        + f" and {table.shape[1]:,} {columns.kind}s" * (method == "ca")
    )
    return Projection(
        title,
        named,
        Paragraphs([*reading, *notes]),
        max(picture.shape[1], 2),
        Table(points),
        distances,
    )


def _check_size(table: Floats, rows: Side, columns: Side) -> None:
    if len(table) < 3 or table.shape[1] < 2:
        raise InputError(
            f"This analysis needs three {rows.kind}s and two {columns.kind}s with values, and "
            f"there are {len(table)} and {table.shape[1]}. Give more text, or cut it with "
            "--segments."
        )
    if len(table) > MOST_POINTS:
        raise InputError(
            f"There are {len(table):,} {rows.kind}s, and the limit is {MOST_POINTS:,}. Choose "
            "fewer."
        )


def _axes(
    table: Floats,
    rows: Side,
    columns: Side,
    found: Any,
    picture: Floats,
    method: str,
    counted: bool,
) -> Table[Axis]:
    """Each drawn axis with its share, and the items that pull it each way."""
    named: Table[Axis] = Table()
    for axis in range(picture.shape[1]):
        side, pulls = (
            (columns, found.columns[:, axis]) if columns.labels else (rows, picture[:, axis])
        )
        if counted:  # each item's contribution to the axis
            terms_pull = method == "ca"
            side, pulls = (rows, picture[:, axis]) if terms_pull else (side, pulls)
            pulls = pulls * np.sqrt(table.sum(axis=int(terms_pull)))
        ends = (
            wording.listed(
                [
                    side.labels[i]
                    for i in np.argsort(-s * pulls, kind="stable")[:4]
                    if s * pulls[i] > 0.2 * abs(pulls).max()
                ]
            )
            for s in (-1, 1)
        )
        named.append(Axis(axis + 1, float(found.variances[axis] / found.variances.sum()), *ends))
    return named


def _points(side: Side, picture: Floats, true: Floats, groups: Sequence[str]) -> list[Point]:
    """A neighbour in the picture is a true one if it is among the twice as many nearest
    in the data.
    """
    k, itself = min(5, max(1, (len(true) - 1) // 4)), np.diag(np.full(len(true), np.inf))
    seen = np.argsort(axes.euclidean(picture) + itself, axis=1, kind="stable")[:, :k]
    reach = np.sort(true + itself, axis=1)[:, min(2 * k, len(true) - 1) - 1]
    fidelity = (np.take_along_axis(true, seen, 1) <= reach[:, None] * (1 + 1e-9)).mean(axis=1)
    nearest = [side.labels[i] for i in (true + itself).argmin(axis=1)]
    places = np.pad(picture, [(0, 0), (0, 3 - picture.shape[1])]).T.tolist()
    counts = [None] * len(true) if side.counts is None else side.counts.astype(int).tolist()
    return list(
        map(
            Point,
            side.labels,
            [side.kind] * len(true),
            *places,
            groups,
            counts,
            nearest,
            fidelity.tolist(),
        )
    )
