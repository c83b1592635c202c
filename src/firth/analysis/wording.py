"""The points and axes of a projection, and what they say in plain words."""

from collections.abc import Sequence
from typing import NamedTuple


class Point(NamedTuple):
    """`fidelity` is the share of the point's neighbours in the picture that are near it
    in the data.
    """

    label: str
    kind: str
    x: float
    y: float
    z: float
    cluster: str
    count: int | None  # type: ignore[assignment]
    nearest: str
    fidelity: float


class Axis(NamedTuple):
    axis: int
    share: float
    pulled_negative_by: str
    pulled_positive_by: str


def of_axes(named: Sequence[Axis], wanted: int) -> list[str]:
    ways = [("left", "right"), ("down", "up"), ("back", "forward")]
    reading = []
    for axis, directions in zip(named, ways, strict=False):
        pulls = [
            f" Pulled {way} by {items}."
            for way, items in zip(directions, axis[2:], strict=True)
            if items
        ]
        reading.append(
            f"Axis {axis.axis} explains {axis.share:.1%} of the variation.{''.join(pulls)}"
        )
    if named and len(named) < wanted:
        reading.append(
            f"The data has only {len(named)} dimension{'s' * (len(named) > 1)}, so the picture "
            "loses nothing."
        )
    elif named:
        lost = max(1 - sum(axis.share for axis in named), 0)
        reading.append(
            f"The picture leaves out {lost:.0%} of the variation"
            + ", so treat it as a sketch" * (lost > 0.5)
            + "."
        )
    return reading


def of_fidelity(points: list[Point]) -> str:
    bad, kind = (
        sorted((p for p in points if p.fidelity < 0.5), key=lambda p: p.fidelity),
        points[0].kind,
    )
    if not bad:
        return f"Every {kind} has mostly the same neighbours here as in the data."
    return (
        f"Badly placed (hollow): {len(bad):,} of {len(points):,} {kind}s, whose neighbours here "
        "are mostly not "
        f"their neighbours in the data: {listed([point.label for point in bad])}."
    )


def listed(labels: Sequence[str]) -> str:
    return ", ".join(
        f"“{x}”" if " " in x else x for x in labels[:6]
    ) + f" and {len(labels) - 6:,} more" * (len(labels) > 6)


def caution(method: str, row: str, column: str, distance: str, perplexity: float, seed: int) -> str:
    """What must not be read into a picture."""
    return {
        "ca": f"Compare {row}s with {row}s, and {column}s with {column}s. The distance from a "
        f"{row} to a "
        f"{column} means nothing: they go together if they lie the same way from the centre.",
        "pca": "Points that are far apart here are far apart in the data, but near ones may differ "
        "along an axis that is not drawn.",
        "similarity": f"Distances approximate {distance}. Turning or mirroring the picture changes "
        "nothing.",
        "tsne": f"t-SNE keeps only near neighbours (perplexity {perplexity:.3g}, seed {seed}). The "
        "sizes of clusters, the gaps between them and the axes "
        "mean nothing, and it can show clusters where there are none.",
    }[method]
